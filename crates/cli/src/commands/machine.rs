//! `machine add`, `machine list` and `machine remove`.

use std::env;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use status_helper::engine::{Engine, Scope};
use status_helper::service::bus;
use status_machine::{Cause, bootstrap, check_command, check_name, command_line, logins, protocol, try_once};
use status_process::Process;
use status_source::clock;
use status_store::{Heard, Machine, Machines, NAME, Outbox, Paths, Stored};

use crate::arguments::{AddMachine, MachineCommand};
use crate::output::{complain, say};

/// Beyond the time that our own try took.
const HELPER_PATIENCE: Duration = Duration::from_secs(35);
/// The starts of the variables that every terminal has, and no link needs.
const SHELLS_OWN: [&str; 14] = [
    "_", "COLOR", "GNOME_", "LANG", "LC_", "LESS", "LS_", "OLDPWD", "PATH", "PWD", "SHLVL", "TERM", "TMUX",
    "VTE_",
];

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
    let helper = helper_of(paths).await;
    Machines::edit(paths, |list| drop(list.machines.insert(name.clone(), machine.clone())))?;

    let explain = |cause: Cause| cause.outage(&name, &machine, clock::now()).with_fix();
    let (count, left_out) = match tried {
        Ok(counts) => counts,
        Err(cause) => {
            complain(format_args!("added {name}{route}, but it is out of reach: {}", explain(cause)));
            return Ok(ExitCode::FAILURE);
        }
    };
    if let Some(helper) = helper
        && let Err(cause) = helpers_try(paths, &name, began.elapsed()).await
    {
        let why = cause.map_or("it has not tried yet".to_owned(), explain);
        complain(format_args!(
            "added {name}. This terminal reaches it, but the panel's helper does not: {why}"
        ));
        name_missing_variables(&helper);
        return Ok(ExitCode::FAILURE);
    }
    let unlisted = if left_out > 0 { format!(", of which {left_out} are not listed") } else { String::new() };
    say(format_args!("Added {name}. Sessions there now: {count}{unlisted}"))?;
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

/// The running one, if it serves this home folder.
async fn helper_of(paths: &Paths) -> Option<Process> {
    let helper = bus::owner_of(&bus::connect(bus::TIMEOUT).await.ok()?, bus::NAME).await?;
    paths.is_home(helper.variable("HOME")?).then_some(helper)
}

/// The helper connects as soon as it sees the stored machine. The error is `None` if it says nothing.
async fn helpers_try(paths: &Paths, name: &str, own_try: Duration) -> Result<(), Option<Cause>> {
    let stored = async || Machines::read(paths).ok()?.machines.remove(name)?.helpers_try;
    let outcome = status_jump::poll(own_try + HELPER_PATIENCE, stored).await.ok_or(None)?;
    outcome.map_err(|failed| Some(failed.into()))
}

fn name_missing_variables(helper: &Process) {
    let is_missing = |(name, value): &(String, String)| {
        let is_the_shells = SHELLS_OWN.iter().any(|start| name.starts_with(start));
        !is_the_shells && !value.is_empty() && helper.variable(name).is_none_or(|theirs| theirs != **value)
    };
    let own =
        env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let names: Vec<_> = own.filter(is_missing).map(|(name, _)| name).collect();
    if !names.is_empty() {
        complain(format_args!(
            "the helper lacks this terminal's {}. To hand one over, run `systemctl --user import-environment \
             VARIABLE` and `systemctl --user restart {NAME}`, and add the machine again",
            names.join(", ")
        ));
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
        let count = count + engine.board().left_out.get(name).map_or(0, |more| *more as usize);
        let text = match outage {
            Some(outage) => format!("out of reach since {}: {}", outage.since, outage.with_fix()),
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
