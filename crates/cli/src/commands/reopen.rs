//! `reopen`, and `resume`, which runs in the window that a session is reopened in.

use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use status_helper::Client;
use status_helper::protocol::{Reopened, Scope, StartingPoint};
use status_model::{CutOff, Launch, Settings};
use tokio::signal::unix::{SignalKind, signal};

use super::select;
use crate::arguments::Reopen;
use crate::output::{Voice, complain, say, table, words};

pub async fn run(client: &Client, arguments: Reopen, voice: &Voice) -> Result<()> {
    let view = client.view(Scope::Local).await?;
    let chosen = match &arguments.session {
        Some(word) => vec![select::cut_off(&view.board, word)?.clone()],
        None => view.board.cut_off.clone(),
    };
    if chosen.is_empty() {
        // What `--print` prints is run by a shell.
        if arguments.print {
            complain("no session was cut off");
            return Ok(());
        }
        return Ok(voice.say("No session was cut off").await?);
    }
    client.acknowledge(&chosen).await?;
    if arguments.print {
        return print(client, &chosen).await;
    }
    if arguments.session.is_none() && !arguments.all {
        return Ok(say(table::cut_off(&chosen, table::Look::of_stdout()).join("\n"))?);
    }
    for entry in chosen {
        let name = entry.shown_name(&view.settings);
        let caution = words::caution(&entry);
        if arguments.all && !entry.needs_no_word() {
            voice.say(&format!("Left {name} out: {}", caution.unwrap_or_default())).await?;
            continue;
        }
        if let Some(caution) = caution.filter(|_| entry.obstacle.is_none()) {
            voice.say(&format!("{name}: {caution}")).await?;
        }
        if one(client, &entry, &view.settings, arguments.origin.starting_point()).await? == Reopened::NoWindow
        {
            let is_interactive = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
            ensure!(
                is_interactive && !arguments.all,
                "there is no multiplexer or desktop to open a window in. Reopen each by its name, in a terminal of its own"
            );
            return Err(command_of(&client.launch(&entry.key, true).await?).exec())
                .context("cannot start its agent");
        }
        voice.say(&format!("Reopened {name}")).await?;
    }
    Ok(())
}

pub async fn one(
    client: &Client,
    entry: &CutOff,
    settings: &Settings,
    from: StartingPoint,
) -> Result<Reopened> {
    client
        .reopen(&entry.key, from)
        .await
        .with_context(|| format!("{} was not reopened", entry.shown_name(settings)))
}

async fn print(client: &Client, chosen: &[CutOff]) -> Result<()> {
    for entry in chosen {
        let Launch { words, folder, variables, .. } = client.launch(&entry.key, false).await?;
        let mut line = vec!["(cd".to_owned(), "--".to_owned(), quoted(&folder), "&&".to_owned()];
        for (name, value) in variables {
            match value {
                Some(value) => line.extend([format!("export {name}={}", quoted(&value)), "&&".to_owned()]),
                None if std::env::var_os(&name).is_some() => line.push(format!("unset {name} &&")),
                None => {}
            }
        }
        line.extend(words.iter().map(|word| quoted(word)));
        // One that would have more rights than it had is a comment, so that no pipe into a shell starts it.
        match &entry.obstacle {
            Some(obstacle) => {
                say(format_args!("# Complete this first, because {obstacle}:\n# {})", line.join(" ")))?
            }
            None => say(format_args!("{})", line.join(" ")))?,
        }
    }
    Ok(())
}

/// Quotes a word for a shell, on one line and with no byte that a terminal would act on.
fn quoted(word: &str) -> String {
    if !word.contains(char::is_control) {
        return shlex::try_quote(word).unwrap_or_default().into_owned();
    }
    format!("$'{}'", word.as_bytes().escape_ascii())
}

fn command_of(launch: &Launch) -> Command {
    let mut command = Command::new(&launch.words[0]);
    command.args(&launch.words[1..]).current_dir(&launch.folder).env("PWD", &launch.folder);
    for (name, value) in &launch.variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}

/// The window keeps a shell in the session's folder, whatever becomes of the agent.
pub async fn resume(client: &Client, key: &str) -> Result<()> {
    let mut shell = Command::new(std::env::var_os("SHELL").unwrap_or_else(|| "/bin/sh".into()));
    let result = match client.launch(key, true).await {
        Ok(launch) => {
            // A terminal names its window after the folder that we are in.
            let _ = std::env::set_current_dir(&launch.folder);
            run_agent(&launch).await
        }
        Err(error) => Err(error),
    };
    if let Err(error) = result {
        complain(format_args!("{error:#}"));
        // The message is in this window too.
        let _ = client.report_failed_start(key, format!("{error:#}")).await;
    }
    Err(shell.exec()).context("cannot start your shell")
}

async fn run_agent(launch: &Launch) -> Result<()> {
    let program = &launch.words[0];
    // Ctrl-C is for the agent, and must not close the window.
    let _ignored = signal(SignalKind::interrupt())?;
    let status = match tokio::process::Command::from(command_of(launch)).status().await {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            bail!("`{program}` is not on your PATH")
        }
        status => status.with_context(|| format!("cannot run {program}"))?,
    };
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}
