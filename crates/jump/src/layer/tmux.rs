//! tmux: one `switch-client` sets session, window and pane. Only ids go into a command, never names.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use status_model::{Host, Settings};
use status_process::{Process, UnixSockets};
use tokio::process::Command;

use crate::Desktop;
use crate::command::{nonce, run, stdout_of};
use crate::pane::{Layer, Pane, Switched, Tabs};
use crate::way_back::Restore;

pub(super) struct Tmux;

struct Server {
    process: Process,
    socket: PathBuf,
}

/// A pane is listed once for each session of a group.
struct Listed {
    pid: u32,
    /// `$SESSION:@WINDOW.%PANE`. A bare pane id could pull the client into a sibling session.
    target: String,
    /// Copy mode or a chooser covers it.
    is_covered: bool,
    window_name: String,
}

struct Client {
    pid: u32,
    /// The pane that it shows.
    target: String,
    activity: u64,
    name: String,
}

/// Where a client was.
struct Before {
    server: Server,
    client: String,
    target: String,
}

#[async_trait(?Send)]
impl Layer for Tmux {
    fn host(&self) -> Host {
        Host::Tmux
    }

    fn pane_name(&self) -> Option<&'static str> {
        Some("tmux pane")
    }

    fn is_server(&self, process: &Process) -> bool {
        process.name == "tmux: server"
    }

    fn is_on(&self, settings: &Settings) -> bool {
        settings.tmux
    }

    async fn clients(&self, pane: &Pane) -> Result<Vec<Process>> {
        let (_, clients) = Server::of(pane)?.list().await?;
        Ok(clients.iter().filter_map(|client| Process::find(client.pid)).collect())
    }

    async fn onlookers(&self, pane: &Pane) -> Result<Vec<Process>> {
        let (mut listed, clients) = Server::of(pane)?.list().await?;
        listed.retain(|listed| listed.pid == pane.processes[0].pid);
        let showing =
            clients.iter().filter(|client| listed.iter().any(|listed| listed.target == client.target));
        Ok(showing.filter_map(|client| Process::find(client.pid)).collect())
    }

    async fn attach_command(&self, pane: &Pane) -> Result<Option<Vec<OsString>>> {
        let server = Server::of(pane)?;
        let (listed, _) = server.list().await?;
        let found = listed
            .iter()
            .find(|listed| listed.pid == pane.processes[0].pid)
            .context("tmux does not list the pane")?;
        let program = server.process.named_program().context("it is in a sandbox")?;
        let start = [program.into(), "-S".into(), server.socket.into()];
        Ok(Some([start, ["attach", "-t", &found.target].map(OsString::from)].concat()))
    }

    async fn viewers(&self, panes: &[Pane]) -> Result<Vec<Option<Process>>> {
        let (listed, clients) = Server::of(&panes[0])?.list().await?;
        let viewer = |pane: &Pane| {
            let is_it = |listed: &&Listed| listed.pid == pane.processes[0].pid && !listed.is_covered;
            let shows_it =
                |client: &&Client| listed.iter().filter(is_it).any(|listed| listed.target == client.target);
            Process::find(clients.iter().filter(shows_it).max_by_key(|client| client.activity)?.pid)
        };
        Ok(panes.iter().map(viewer).collect())
    }

    async fn switch(&self, pane: &Pane) -> Result<Switched> {
        let server = Server::of(pane)?;
        let (mut listed, clients) = server.list().await?;
        listed.retain(|listed| listed.pid == pane.processes[0].pid);
        let in_session_of = |client: &Client| {
            listed.iter().find(|listed| session_of(&listed.target) == session_of(&client.target))
        };
        let first = listed.first().context("tmux does not list the pane")?;

        let Some(client) =
            clients.iter().max_by_key(|client| (in_session_of(client).is_some(), client.activity))
        else {
            return Ok(Switched::Detached);
        };
        let target = &in_session_of(client).unwrap_or(first).target;
        server.switch(&client.name, target).await?;
        let before = Before { server, client: client.name.clone(), target: client.target.clone() };
        let clients = Process::find(client.pid).into_iter().collect();
        Ok(Switched::Attached { clients, missed: None, restore: Some(Arc::new(before)) })
    }

    async fn tabs(&self, panes: &[Pane]) -> Result<Tabs> {
        let (listed, clients) = Server::of(&panes[0])?.list().await?;
        let name = |pane: &Pane| {
            Some(listed.iter().find(|listed| listed.pid == pane.processes[0].pid)?.window_name.clone())
        };
        Ok(Tabs { names: panes.iter().map(name).collect(), detached: clients.is_empty() })
    }
}

#[async_trait(?Send)]
impl Restore for Before {
    async fn restore(&self, _: Option<&dyn Desktop>) -> Result<()> {
        self.server.switch(&self.client, &self.target).await
    }
}

fn session_of(target: &str) -> Option<&str> {
    target.split(':').next()
}

impl Server {
    fn of(pane: &Pane) -> Result<Self> {
        // `TMUX` is `SOCKET,SERVER_PID,SESSION`, and the path may hold commas.
        let named = pane.trusted_variable("TMUX").and_then(|value| {
            let [_, pid, socket] = value.rsplitn(3, ',').collect::<Vec<_>>().try_into().ok()?;
            (pid.parse() == Ok(pane.server.pid)).then(|| pane.server.cwd().unwrap_or_default().join(socket))
        });
        let socket = named.or_else(|| UnixSockets::of(&pane.server).ok()?.listening_file());
        Ok(Self {
            process: pane.server.clone(),
            socket: socket.context("the tmux server's socket is unknown")?,
        })
    }

    async fn call(&self, arguments: &[&str]) -> Result<String> {
        let mut tmux = Command::new(self.process.program().context("it is in a sandbox")?);
        // Without `-u`, and with no locale, tmux turns all that is not ASCII into `_`.
        tmux.env_clear().arg("-u").arg("-S").arg(&self.socket).args(arguments);
        stdout_of(run(&mut tmux).await?)
    }

    async fn switch(&self, client: &str, target: &str) -> Result<()> {
        self.call(&["switch-client", "-c", client, "-t", target]).await.map(drop)
    }

    /// Names can hold newlines, so each record starts with a word that no name can know.
    async fn list(&self) -> Result<(Vec<Listed>, Vec<Client>)> {
        let mark = nonce();
        let target = "#{session_id}:#{window_id}.#{pane_id}";
        let panes = format!("{mark}pane #{{pane_pid}} {target} #{{pane_in_mode}} #{{window_name}}");
        let clients = format!(
            "{mark}client#{{client_control_mode}} #{{client_pid}} {target} #{{client_activity}} #{{client_name}}"
        );
        let output =
            self.call(&["list-panes", "-a", "-F", &panes, ";", "list-clients", "-F", &clients]).await?;

        let (mut panes, mut clients) = (Vec::new(), Vec::new());
        for record in output.split(&mark) {
            let fields: Vec<_> = record.strip_suffix('\n').unwrap_or(record).splitn(5, ' ').collect();
            let [kind, pid, target, number, name] = fields[..] else { continue };
            let (pid, target, name) = (pid.parse()?, target.to_owned(), name.to_owned());
            match kind {
                "pane" => panes.push(Listed { pid, target, is_covered: number != "0", window_name: name }),
                "client0" => clients.push(Client { pid, target, activity: number.parse()?, name }),
                _ => {}
            }
        }
        Ok((panes, clients))
    }
}
