//! tmux: one `switch-client` sets session, window and pane. Only ids go into a command, never names.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use async_trait::async_trait;
use status_model::{Host, Settings};
use status_process::{Process, UnixSockets};
use tokio::process::Command;

use crate::Trail;
use crate::command::{nonce, run, stdout_of};
use crate::pane::{Layer, Pane, Shown, Switched, Tabs};
use crate::trail::Bookmark;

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

    async fn attached_clients(&self, pane: &Pane) -> Result<Vec<Process>> {
        let (_, clients) = Server::of(pane)?.list().await?;
        Ok(clients.iter().filter_map(|client| Process::find(client.pid)).collect())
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

    async fn clients_showing(&self, panes: &[Pane]) -> Result<Vec<Vec<(Process, Shown)>>> {
        let (listed, clients) = Server::of(&panes[0])?.list().await?;
        let showing = |pane: &Pane, client: &Client| {
            let in_front = listed.iter().find(|listed| listed.target == client.target);
            let shown = match in_front.filter(|listed| listed.pid == pane.processes[0].pid) {
                Some(listed) if listed.is_covered => Shown::Maybe,
                found => found.is_some().into(),
            };
            Some((Process::find(client.pid)?, shown))
        };
        Ok(panes
            .iter()
            .map(|pane| clients.iter().filter_map(|client| showing(pane, client)).collect())
            .collect())
    }

    async fn switch(&self, pane: &Pane, trail: &Trail) -> Result<Switched> {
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
        trail.note(&pane.server, client.pid, (&server.socket, &client.name, &client.target));
        server.switch(&client.name, target).await?;
        Ok(Switched::Attached { clients: Process::find(client.pid).into_iter().collect(), missed: None })
    }

    async fn restore(&self, server: &Process, bookmark: Bookmark) -> Result<()> {
        let (socket, client, target): (PathBuf, String, String) = serde_json::from_value(bookmark)?;
        Server { process: server.clone(), socket }.switch(&client, &target).await
    }

    async fn tabs(&self, panes: &[Pane]) -> Result<Tabs> {
        let (listed, clients) = Server::of(&panes[0])?.list().await?;
        let name = |pane: &Pane| {
            Some(listed.iter().find(|listed| listed.pid == pane.processes[0].pid)?.window_name.clone())
        };
        Ok(Tabs { names: panes.iter().map(name).collect(), detached: clients.is_empty() })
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
