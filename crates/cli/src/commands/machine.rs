//! `machine add`, `machine list` and `machine remove`.

use std::env;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use status_helper::Client;
use status_helper::protocol::Scope;
use status_machine::{Cause, bootstrap, check_command, check_name, command_line, logins, protocol, try_once};
use status_model::Finding;
use status_source::clock;
use status_store::{Heard, Machine, Machines, NAME, Outbox, Paths, Stored};

use crate::arguments::{AddMachine, MachineCommand};
use crate::output::{complain, say};

pub async fn run(paths: &Paths, client: &Client, command: MachineCommand) -> Result<ExitCode> {
    match command {
        MachineCommand::Add(arguments) => return add(paths, client, arguments).await,
        MachineCommand::List { json } => list(paths, client, json).await?,
        MachineCommand::Remove { name } => remove(paths, &name)?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn add(paths: &Paths, client: &Client, arguments: AddMachine) -> Result<ExitCode> {
    let AddMachine { name, install, always, command } = arguments;
    check_name(&name)?;
    check_command(&command)?;
    // A name that was added with a command must not become an ssh destination by an oversight.
    // A list that cannot be read is set aside, or refused, when this machine is stored.
    let earlier =
        Machines::read(paths).unwrap_or_default().machines.remove(&name).filter(|_| command.is_empty());
    let remembered = earlier.as_ref().filter(|earlier| !earlier.command.is_empty());
    let route =
        remembered.map_or(String::new(), |earlier| format!(" (by `{}`)", command_line(&name, earlier)));
    let mut machine = earlier.unwrap_or(Machine { command, ..Machine::default() });
    if machine.is_imported {
        say(format_args!("Connecting with: {}", command_line(&name, &machine)))?;
    }
    machine.always |= always;
    remember_surroundings(&mut machine)?;
    machine.ask(clock::now());
    if install {
        let said = bootstrap::install(paths, &name, &machine)
            .await
            .with_context(|| format!("{name}{route} was not added"))?;
        said.iter().try_for_each(|line| say(format_args!("{name}: {line}")))?;
    }
    let began = Instant::now();
    let tried = try_once(paths, &name, &machine).await;
    machine.failed_try = tried.as_ref().err().map(|cause| cause.to_failed_try(clock::now()));
    let helpers_failure = if tried.is_ok() && client.running_helper().await.is_some() {
        client.add_machine(&name, machine.clone(), began.elapsed()).await?
    } else {
        Machines::edit(paths, |list| drop(list.machines.insert(name.clone(), machine.clone())))?;
        None
    };

    let explain = |cause: Cause| cause.outage(&name, &machine, clock::now()).with_fix();
    let (count, is_crowded) = match tried {
        Ok(found) => found,
        Err(cause) => {
            complain(format_args!("added {name}{route}, but it is out of reach: {}", explain(cause)));
            return Ok(ExitCode::FAILURE);
        }
    };
    if let Some(failure) = helpers_failure {
        let why = explain(failure.into());
        complain(format_args!("added {name}. This terminal reaches it, but the helper does not: {why}"));
        complain(
            "the helper gets only this terminal's PATH and ssh agent. If the link needs another variable, \
             add the machine with a command that sets it, such as `-- env NAME=VALUE ssh HOST`",
        );
        return Ok(ExitCode::FAILURE);
    }
    say(format_args!("Added {name}. Sessions there now: {count}"))?;
    if is_crowded {
        complain(Finding::crowded(&status_model::Line::new(&name)).message);
    }
    Ok(ExitCode::SUCCESS)
}

/// The helper has neither this terminal's `PATH` nor its working folder.
fn remember_surroundings(machine: &mut Machine) -> Result<()> {
    let path = env::var_os("PATH").unwrap_or_default();
    machine.path = env::split_paths(&path).filter(|folder| folder.is_absolute()).collect();
    if let Some(program) = machine.command.first_mut().filter(|program| program.contains('/')) {
        *program = std::path::absolute(&*program)?.to_string_lossy().into_owned();
    }
    Ok(())
}

async fn list(paths: &Paths, client: &Client, json: bool) -> Result<()> {
    let machines = Machines::load(paths)?.machines;
    let board = client.view(Scope::AllMachines).await?.board;
    let mut listed = Vec::new();
    for (name, machine) in &machines {
        let outage = board.outages.iter().find(|outage| *outage.machine == *name);
        let count = board.sessions.iter().filter(|row| row.machine.as_deref() == Some(name)).count();
        let text = match outage {
            Some(outage) => format!("out of reach since {}: {}", outage.since, outage.with_fix()),
            None if board.crowded.iter().any(|machine| **machine == *name) => {
                format!("connected; sessions: more than {count}")
            }
            None => format!("connected; sessions: {count}"),
        };
        if !json {
            say(format_args!("{name}  {text}"))?;
        }
        listed.push(json!({
            "name": name,
            "command": machine.command,
            "always": machine.always,
            "connected": outage.is_none(),
            "sessions": count,
            "cause": outage.map(|outage| &outage.cause),
            "fix": outage.map(|outage| &outage.fix),
        }));
    }
    let mut offered = logins::destinations();
    offered.retain(|name| !machines.contains_key(name));
    if json {
        say(json!({"version": 1, "machines": listed, "logged_in": offered}))?;
    } else if machines.is_empty() {
        say(format_args!("No machine is added. `{NAME} machine add NAME --install` adds one"))?;
    }
    Ok(())
}

fn remove(paths: &Paths, name: &str) -> Result<()> {
    ensure!(Machines::load(paths)?.machines.contains_key(name), "no machine is called {name:?}");
    Machines::edit(paths, |list| drop(list.machines.remove(name)))?;
    Heard::edit(paths, |heard| heard.machines.retain(|other, _| other != name))?;
    Outbox::edit(paths, |outbox| outbox.sessions.retain(|key, _| protocol::key_there(name, key).is_none()))?;
    Ok(say(format_args!(
        "Removed {name}. To remove the program and its hooks too, run this there: ~/.local/bin/{NAME} uninstall"
    ))?)
}
