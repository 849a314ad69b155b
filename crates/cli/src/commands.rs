//! One module for each command, apart from the hook and those that set up.

mod explain;
mod focus;
mod machine;
mod marks;
mod select;
mod serve;
mod wait;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use status_engine::{Engine, Scope};
use status_model::{Finding, Time};
use status_setup::doctor;
use status_store::Paths;

use crate::arguments::Command;
use crate::manuals;
use crate::output::{complain, complain_of, say, table};

pub async fn run(command: Command, started_at: Time) -> Result<ExitCode> {
    let paths = &Paths::find()?;
    if !command.must_change_nothing() {
        status_setup::import::run_once(paths)?;
    }
    match command {
        Command::Status { json, local } => status(paths, json, scope(local)).await?,
        Command::Watch { json, waybar, local } => watch::run(paths, json, waybar, scope(local)).await?,
        Command::Wait(arguments) => return wait::run(paths, arguments, started_at).await,
        Command::Focus { session, jump } => return focus::focus(paths, session.as_deref(), jump).await,
        Command::Next(jump) => return focus::next(paths, jump).await,
        Command::Back(jump) => return focus::back(paths, jump).await,
        Command::Snooze(arguments) => marks::snooze(paths, arguments).await?,
        Command::Seen { sessions, undo } => marks::seen(paths, &sessions, undo).await?,
        Command::Dismiss(arguments) => marks::dismiss(paths, arguments).await?,
        Command::Explain { session } => explain::run(paths, session.as_deref()).await?,
        Command::Machine(command) => return machine::run(paths, command).await,
        Command::Serve { attach: Some(key), .. } => serve::attach(paths, &key).await?,
        Command::Serve { attach: None, .. } => serve::run(paths).await?,
        Command::Install(flags) => return status_setup::install(paths, flags, &manuals::all()?).await,
        Command::Uninstall { agent, dry_run } if !agent.is_empty() => {
            return status_setup::agents::turn_off(paths, &agent, dry_run);
        }
        Command::Uninstall { dry_run, .. } => return status_setup::uninstall(paths, dry_run).await,
        Command::Doctor { json } => return doctor::run(paths, json).await,
        Command::Completions { shell } => {
            say(String::from_utf8_lossy(&manuals::completions(shell)).trim_end())?
        }
        Command::Hook => crate::hook::run(),
        Command::Daemon => {
            status_service::run(paths, doctor::Problems::new(paths), doctor::polling()).await?
        }
        Command::Agents => say(status_setup::agents::describe_all(paths)?)?,
        Command::Stage { root } => status_setup::stage(&root, &manuals::all()?)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn scope(is_local: bool) -> Scope {
    if is_local { Scope::Local } else { Scope::COMMAND }
}

async fn status(paths: &Paths, json: bool, scope: Scope) -> Result<()> {
    let engine = Engine::once(paths, scope).await?;
    let board = engine.board();
    board.outages.iter().for_each(complain_of);
    board.left_out.iter().for_each(|each| complain(Finding::left_out(each).message));
    let text = if json {
        serde_json::to_string(&board.to_wire())?
    } else {
        table::board(board, table::Look::of_stdout())
    };
    Ok(say(text)?)
}
