//! `machine add`, `machine list` and `machine remove`.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use status_engine::{Engine, Scope};
use status_machine::{bootstrap, check_name, command_line, logins, protocol, try_once};
use status_source::clock;
use status_store::{Heard, Machine, Machines, NAME, Outbox, Paths, Stored};

use crate::arguments::{AddMachine, MachineCommand};
use crate::output::{complain, say};

pub async fn run(paths: &Paths, command: MachineCommand) -> Result<ExitCode> {
    match command {
        MachineCommand::Add(arguments) => return add(paths, arguments).await,
        MachineCommand::List { json } => list(paths, json).await?,
        MachineCommand::Remove { name } => remove(paths, &name)?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn add(paths: &Paths, arguments: AddMachine) -> Result<ExitCode> {
    let AddMachine { name, install, always, command } = arguments;
    check_name(&name)?;
    // A name that was added with a command must not become an ssh destination by an oversight.
    let earlier = Machines::load(paths)?.machines.remove(&name).filter(|_| command.is_empty());
    let mut machine = earlier.unwrap_or(Machine { command, ..Machine::default() });
    if machine.is_imported {
        say(format_args!("Connecting with: {}", command_line(&name, &machine)))?;
    }
    machine.always |= always;
    machine.ask(clock::now());
    if install {
        let said = bootstrap::install(paths, &name, &machine)
            .await
            .with_context(|| format!("{name} was not added"))?;
        said.iter().try_for_each(|line| say(format_args!("{name}: {line}")))?;
    }
    let tried = try_once(paths, &name, &machine).await;
    machine.failed_try = tried.as_ref().err().map(|cause| cause.to_failed_try(clock::now()));
    Machines::edit(paths, |list| drop(list.machines.insert(name.clone(), machine.clone())))?;
    match tried {
        Ok(count) => {
            say(format_args!("Added {name}. Sessions there now: {count}"))?;
            Ok(ExitCode::SUCCESS)
        }
        Err(cause) => {
            let outage = cause.outage(&name, &machine, clock::now());
            complain(format_args!("added {name}, but it is out of reach: {}. {}", outage.cause, outage.fix));
            Ok(ExitCode::FAILURE)
        }
    }
}

async fn list(paths: &Paths, json: bool) -> Result<()> {
    let machines = Machines::load(paths)?.machines;
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let outages = &engine.board().outages;
    let mut listed = Vec::new();
    for (name, machine) in &machines {
        let outage = outages.iter().find(|outage| *outage.machine == *name);
        let count = engine.board().sessions.iter().filter(|row| row.machine.as_deref() == Some(name)).count();
        let text = match outage {
            Some(outage) => format!("out of reach since {}: {}. {}", outage.since, outage.cause, outage.fix),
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
