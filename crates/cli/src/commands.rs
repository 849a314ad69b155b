//! One module for each command, apart from the hook and those that set up.

#[path = "../../service/src/daemon.rs"]
mod daemon;
mod dismiss;
mod explain;
pub mod focus;
mod wait;
mod watch;

use std::process::ExitCode;

use anyhow::{Result, bail};
use status_model::{Board, Row};

use crate::arguments::Command;
use crate::engine::Engine;
use crate::output::{self, say, table};
use crate::paths::Paths;
use crate::setup;

pub async fn run(command: Command) -> Result<ExitCode> {
    let paths = &Paths::find()?;
    match command {
        Command::Status { json: true } => say(serde_json::to_string(&Engine::once(paths).await?.board)?)?,
        Command::Status { json: false } => {
            say(table::board(&Engine::once(paths).await?.board, table::Look::of_stdout()))?
        }
        Command::Watch { json, waybar } => watch::run(paths, json, waybar).await?,
        Command::Wait(arguments) => return wait::run(paths, arguments).await,
        Command::Focus { session } => return focus::run(paths, session.as_deref()).await,
        Command::Dismiss(arguments) => dismiss::run(paths, arguments).await?,
        Command::Explain { session } => explain::run(paths, session.as_deref()).await?,
        Command::Install(arguments) => return setup::install(paths, arguments).await,
        Command::Uninstall { dry_run } => return setup::uninstall(paths, dry_run).await,
        Command::Doctor { json } => return setup::doctor::run(paths, json).await,
        Command::Completions { shell } => {
            say(String::from_utf8_lossy(&setup::completions(shell)).trim_end())?
        }
        Command::Hook => crate::hook::run(),
        Command::Daemon => daemon::run(paths).await?,
        Command::Stage { root } => setup::stage(&root).await?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The one session that `word` means. The error lists the candidates.
fn select<'a>(board: &'a Board, word: &str) -> Result<&'a Row> {
    let list = |rows: Vec<&Row>| {
        rows.iter()
            .map(|row| format!("\n  {}  {}  {}", row.key, row.name, output::summary(&row.verdict)))
            .collect::<String>()
    };
    match board.candidates(word) {
        rows if rows.len() == 1 => Ok(rows[0]),
        rows if !rows.is_empty() => bail!("{word:?} could mean any of these sessions:{}", list(rows)),
        _ if board.sessions.is_empty() => bail!("no session matches {word:?}: none is running"),
        _ => {
            bail!("no session matches {word:?}. These are running:{}", list(board.sessions.iter().collect()))
        }
    }
}
