//! One module for each command, apart from the hook and those that set up.

mod config;
mod explain;
mod focus;
mod here;
mod hold;
mod init;
mod machine;
mod marks;
mod pick;
mod select;
mod serve;
mod tray;
mod turn;
mod wait;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use status_helper::engine::{Engine, Scope};
use status_model::{Finding, Time};
use status_setup::doctor;
use status_store::Paths;

use crate::arguments::Command;
use crate::manuals;
use crate::output::{Voice, complain, complain_of, say, table};

pub async fn run(command: Command, started_at: Time) -> Result<ExitCode> {
    let voice = Voice::to(command.place().and_then(|place| place.from.clone()));
    let is_a_jump = matches!(command, Command::Focus { .. } | Command::Next(_) | Command::Back(_));
    let _hold = is_a_jump.then(|| hold::plan(&voice));
    let result = dispatch(command, &voice, started_at).await;
    if let Err(error) = &result {
        // Further lines list the sessions that could be named, which a key cannot do.
        voice.show_in_tmux(format!("{error:#}").lines().next().unwrap_or_default()).await;
    }
    result
}

async fn dispatch(command: Command, voice: &Voice, started_at: Time) -> Result<ExitCode> {
    let paths = &Paths::find()?;
    if !command.must_change_nothing() {
        status_setup::import::run_once(paths)?;
    }
    match command {
        Command::Status { json, local } => {
            status(paths, json, if local { Scope::Local } else { Scope::COMMAND }).await?
        }
        Command::Watch(arguments) if arguments.tray => tray::run(paths, &arguments).await?,
        Command::Watch(arguments) => watch::run(paths, arguments).await?,
        Command::Wait(arguments) => return wait::run(paths, arguments, started_at).await,
        Command::Focus { session, attach: true, .. } => focus::attach(paths, session.as_deref()).await?,
        Command::Focus { session, jump, .. } => {
            return focus::focus(paths, session.as_deref(), jump, voice).await;
        }
        Command::Next(jump) => return focus::next(paths, jump, voice).await,
        Command::Back(jump) => return focus::back(paths, jump, voice).await,
        Command::Pick { place, opened_from } => pick::run(paths, place, opened_from).await?,
        Command::Arrived { arrival } => here::stay_to_see(paths, &arrival).await?,
        Command::Hold { pid } => hold::run(pid).await?,
        Command::Init(arguments) => init::run(paths, arguments).await?,
        Command::Config { key, value } => config::run(paths, key.as_deref(), value.as_deref())?,
        Command::Snooze(arguments) => voice.say(&marks::snooze(paths, arguments).await?).await?,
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
            status_helper::service::run(paths, doctor::Problems::new(paths), doctor::polling()).await?
        }
        Command::Agents => say(status_setup::agents::describe_all(paths)?)?,
        Command::Stage { root } => status_setup::stage(&root, &manuals::all()?)?,
    }
    Ok(ExitCode::SUCCESS)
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
