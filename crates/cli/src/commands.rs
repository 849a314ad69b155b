//! One module for each command, apart from the hook and those that set up.

mod config;
mod explain;
mod focus;
mod hold;
mod machine;
mod marks;
mod pick;
mod reopen;
mod select;
mod serve;
mod tmux;
mod tray;
mod wait;
mod watch;

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::Result;
use status_helper::protocol::Scope;
use status_helper::{Client, Purpose, resident};
use status_model::{Finding, Time};
use status_setup::doctor;
use status_store::Paths;

use crate::arguments::{Command, scope};
use crate::manuals;
use crate::output::{Voice, complain, complain_of, say, table};

pub async fn run(command: Command, started_at: Time) -> Result<ExitCode> {
    let voice = Voice::to(command.origin().and_then(|origin| origin.from.clone()));
    let is_a_jump = matches!(command, Command::Focus { .. } | Command::Next(_) | Command::Back(_));
    let _hold = is_a_jump.then(|| hold::plan(&voice));
    let result = dispatch(command, &voice, started_at).await;
    if let Err(error) = &result {
        // Further lines list the sessions that could be named, which a key cannot do.
        voice.show_in_tmux(format!("{error:#}").lines().next().unwrap_or_default(), false).await;
    }
    result
}

async fn dispatch(command: Command, voice: &Voice, started_at: Time) -> Result<ExitCode> {
    let paths = &Paths::find()?;
    if !command.must_change_nothing() {
        status_setup::import::run_once(paths)?;
    }
    let client = |purpose| Client::new(paths, doctor::set_up_check, purpose);
    let (reader, front_end) = (&client(Purpose::OneLook), &client(Purpose::FrontEnd));
    match command {
        Command::Status { json, local } => status(reader, json, scope(local)).await?,
        Command::Watch(arguments) if arguments.tray => tray::run(front_end, &arguments).await?,
        Command::Watch(arguments) if arguments.tmux => tmux::run(front_end, &arguments).await?,
        Command::Watch(arguments) => watch::run(front_end, arguments).await?,
        Command::Wait(arguments) => return wait::run(&client(Purpose::Waiting), arguments, started_at).await,
        Command::Focus { session, attach: true, .. } => focus::attach(reader, session.as_deref()).await?,
        Command::Focus { unless_idle: true, .. } if focus::is_idle(reader).await? => {}
        Command::Focus { session, jump, .. } => {
            return focus::focus(front_end, session.as_deref(), jump, voice).await;
        }
        Command::Next(jump) => return focus::next(front_end, jump, voice).await,
        Command::Back(jump) => return focus::back(front_end, jump, voice).await,
        Command::Pick { origin, opened_from } => pick::run(front_end, origin, opened_from).await?,
        Command::Hold { pid } => hold::run(pid).await?,
        Command::Init(arguments) => status_setup::init(paths, arguments).await?,
        Command::Config { key, value } => config::run(paths, key.as_deref(), value.as_deref())?,
        Command::Snooze(arguments) => {
            let answer = marks::snooze(reader, &arguments).await;
            marks::tell(reader, voice, answer, arguments.toggle).await?;
        }
        Command::Seen(arguments) => {
            let answer = marks::seen(reader, &arguments).await;
            marks::tell(reader, voice, answer, arguments.toggle).await?;
        }
        Command::Dismiss(arguments) => marks::dismiss(reader, arguments).await?,
        Command::Reopen(arguments) => reopen::run(front_end, arguments, voice).await?,
        Command::Resume { key } => reopen::resume(reader, &key).await?,
        Command::Explain { session } => explain::run(reader, session.as_deref()).await?,
        Command::Machine(command) => return machine::run(paths, reader, command).await,
        Command::Serve { attach: Some(key), .. } => serve::attach(reader, &key).await?,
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
        Command::Report(_) => return Ok(crate::report::run()),
        Command::Daemon => resident::run_on_the_bus(paths, doctor::set_up_check).await?,
        Command::Helper => resident::run(paths, doctor::set_up_check).await?,
        Command::Agents => say(status_setup::agents::describe_all(paths)?)?,
        Command::Stage { root } => status_setup::stage(&root, &manuals::all()?)?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn status(client: &Client, json: bool, scope: Scope) -> Result<()> {
    let mut board = client.view(scope).await?.board;
    board.outages.iter().for_each(complain_of);
    board.crowded.iter().for_each(|machine| complain(Finding::crowded(machine).message));
    if json {
        return Ok(say(serde_json::to_string(&board.to_wire())?)?);
    }
    // Scripts read this table, so it names only the faults that leave rows out.
    board.faults = board.gaps().cloned().collect();
    say(table::board(&board, table::Look::of_stdout()))?;
    // A script that reads the list has shown it to nobody.
    if std::io::stdout().is_terminal() { client.acknowledge(&board.cut_off).await } else { Ok(()) }
}
