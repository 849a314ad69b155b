//! `wait`: returns when a session needs the user.

use std::process::ExitCode;

use anyhow::Result;
use status_model::Row;

use crate::arguments::Wait;
use crate::engine::Engine;
use crate::output::{complain, say, table};
use crate::paths::Paths;

const ENDED: u8 = 3;
/// As timeout(1) has it.
const TIMED_OUT: u8 = 124;

pub async fn run(paths: &Paths, arguments: Wait) -> Result<ExitCode> {
    let timeout = tokio::time::sleep(arguments.timeout.unwrap_or_default());
    tokio::pin!(timeout);
    let mut engine = Engine::watching(paths).await?;
    let chosen =
        arguments.session.map(|word| super::select(&engine.view().board, &word).cloned()).transpose()?;
    let is_wanted = |row: &&Row| {
        chosen.as_ref().is_none_or(|chosen| chosen.key == row.key)
            && arguments.states.contains(&row.verdict.state)
    };

    loop {
        let board = &engine.view().board;
        if let Some(row) = board.sessions.iter().find(is_wanted) {
            say(if arguments.json { serde_json::to_string(row)? } else { table::row(row) })?;
            return Ok(ExitCode::SUCCESS);
        }
        if let Some(chosen) = chosen.as_ref().filter(|chosen| board.row(&chosen.key).is_none()) {
            complain(format_args!("{} has ended", chosen.name));
            return Ok(ENDED.into());
        }
        tokio::select! {
            advanced = engine.advance() => advanced?,
            () = &mut timeout, if arguments.timeout.is_some() => return Ok(TIMED_OUT.into()),
        }
    }
}
