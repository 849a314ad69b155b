//! tmux: one `switch-client` sets session, window and pane. Only ids go into a command, never names.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use status_process::{Process, UnixSockets};
use tokio::process::Command;

use crate::command::{nonce, run, stdout_of};
use crate::multiplexer::{Pane, Switched};
use crate::survey::Tabs;

struct Server<'a> {
    process: &'a Process,
    socket: PathBuf,
}

/// A pane is listed once for each session of a group.
struct Listed {
    pid: u32,
    session: String,
    /// `$SESSION:@WINDOW.%PANE`. A bare pane id could pull the client into a sibling session.
    target: String,
    window_name: String,
}

struct Client {
    activity: u64,
    pid: u32,
    session: String,
    name: String,
}

pub(crate) async fn switch(pane: &Pane) -> Result<Switched> {
    let server = Server::of(pane)?;
    let (mut listed, clients) = server.list().await?;
    listed.retain(|listed| listed.pid == pane.processes[0].pid);
    let in_session_of = |client: &Client| listed.iter().find(|listed| listed.session == client.session);
    let first = listed.first().context("tmux does not list the pane")?;

    let Some(client) = clients.iter().max_by_key(|client| (in_session_of(client).is_some(), client.activity))
    else {
        let words = ["attach", "-t", &first.target].map(OsString::from);
        let start = [
            server.process.named_program().context("it is in a sandbox")?.into(),
            "-S".into(),
            server.socket.into(),
        ];
        return Ok(Switched::Detached([start, words].concat()));
    };
    let target = &in_session_of(client).unwrap_or(first).target;
    server.call(&["switch-client", "-c", &client.name, "-t", target]).await?;
    Ok(Switched::Attached { clients: Process::find(client.pid).into_iter().collect(), missed: None })
}

pub(crate) async fn tabs(panes: &[Pane]) -> Result<Tabs> {
    let (listed, clients) = Server::of(&panes[0])?.list().await?;
    let name = |pane: &Pane| {
        Some(listed.iter().find(|listed| listed.pid == pane.processes[0].pid)?.window_name.clone())
    };
    Ok(Tabs { names: panes.iter().map(name).collect(), detached: clients.is_empty() })
}

impl<'a> Server<'a> {
    fn of(pane: &'a Pane) -> Result<Self> {
        // `TMUX` is `SOCKET,SERVER_PID,SESSION`, and the path may hold commas.
        let named = pane.trusted_variable("TMUX").and_then(|value| {
            let [_, pid, socket] = value.rsplitn(3, ',').collect::<Vec<_>>().try_into().ok()?;
            (pid.parse() == Ok(pane.server.pid)).then(|| pane.server.cwd().unwrap_or_default().join(socket))
        });
        let socket = named.or_else(|| UnixSockets::of(&pane.server).ok()?.listening_file());
        Ok(Self { process: &pane.server, socket: socket.context("the tmux server's socket is unknown")? })
    }

    async fn call(&self, arguments: &[&str]) -> Result<String> {
        // Without `-u`, and with no locale, tmux turns all that is not ASCII into `_`.
        stdout_of(
            run(Command::new(self.process.program().context("it is in a sandbox")?)
                .env_clear()
                .arg("-u")
                .arg("-S")
                .arg(&self.socket)
                .args(arguments))
            .await?,
        )
    }

    /// Names can hold newlines, so each record starts with a word that no name can know.
    async fn list(&self) -> Result<(Vec<Listed>, Vec<Client>)> {
        let mark = nonce();
        let panes =
            format!("{mark}pane #{{pane_pid}} #{{session_id}} #{{window_id}}.#{{pane_id}} #{{window_name}}");
        let clients = format!(
            "{mark}client#{{client_control_mode}} #{{client_pid}} #{{session_id}} #{{client_activity}} #{{client_name}}"
        );
        let output =
            self.call(&["list-panes", "-a", "-F", &panes, ";", "list-clients", "-F", &clients]).await?;

        let (mut panes, mut clients) = (Vec::new(), Vec::new());
        for record in output.split(&mark) {
            let fields: Vec<_> = record.strip_suffix('\n').unwrap_or(record).splitn(5, ' ').collect();
            let [kind, pid, session, third, name] = fields[..] else { continue };
            let (pid, session, name) = (pid.parse()?, session.to_owned(), name.to_owned());
            match kind {
                "pane" => panes.push(Listed {
                    pid,
                    target: format!("{session}:{third}"),
                    session,
                    window_name: name,
                }),
                "client0" => clients.push(Client { activity: third.parse()?, pid, session, name }),
                _ => {}
            }
        }
        Ok((panes, clients))
    }
}
