//! zellij: finds a server's present name, its clients and its layout, and has the client steered.

mod layout;
mod steer;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Output;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use status_model::{Host, Settings, Shown};
use status_process::{Process, UnixSockets, terminate};

use crate::background::with_variables_of;
use crate::command::{own_program, poll, run, stdout_of};
use crate::pane::{Layer, Pane, Switched, Tabs};
use crate::trail::Bookmark;
use crate::{Shortfall, Trail};
use layout::{Layout, PaneId};
use steer::Remote;

/// With other values than the server's, a command looks for the session in the wrong folder.
const SOCKET_VARIABLES: [&str; 4] = ["ZELLIJ_SOCKET_DIR", "XDG_RUNTIME_DIR", "TMPDIR", "HOME"];
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

struct Server<'a> {
    process: &'a Process,
    sockets: UnixSockets,
    /// After a rename, only the socket file has the new name.
    name: OsString,
    /// The socket's folder: `0.43.1`, or `contract_version_1` from 0.44 on.
    edition: OsString,
}

pub(super) struct Zellij;

fn is_zellij(process: &Process) -> bool {
    // A client that we attached after an update has replaced the binary was run as `/proc/PID/exe`.
    let named =
        |path: PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().contains("zellij"));
    process.name.contains("zellij") || process.name == "exe" || named(process.binary_path())
}

#[async_trait(?Send)]
impl Layer for Zellij {
    fn host(&self) -> Host {
        Host::Zellij
    }

    fn pane_name(&self) -> Option<&'static str> {
        Some("zellij pane")
    }

    fn is_server(&self, process: &Process) -> bool {
        !process.is_shell()
            && is_zellij(process)
            && process.arguments().get(1).is_some_and(|flag| flag == "--server")
    }

    fn is_on(&self, settings: &Settings) -> bool {
        settings.zellij
    }

    async fn attached_clients(&self, pane: &Pane) -> Result<Vec<Process>> {
        Ok(Server::of(&pane.server)?.clients())
    }

    fn can_be_attached(&self) -> bool {
        true
    }

    async fn attach_command(&self, pane: &Pane) -> Result<Option<Vec<OsString>>> {
        let server = Server::of(&pane.server)?;
        let mut command = with_variables_of(server.process, &SOCKET_VARIABLES[..3]);
        command.push(server.process.named_program().context("it is in a sandbox")?.into());
        command.extend(["attach".into(), "--".into(), server.name]);
        Ok(Some(command))
    }

    async fn clients_showing(&self, panes: &[Pane]) -> Result<Vec<Vec<(Process, Shown)>>> {
        let server = Server::of(&panes[0].server)?;
        let clients = server.clients();
        let focused = if clients.is_empty() { Vec::new() } else { steer::focused_panes(&server).await? };
        let showing = |pane: &Pane| {
            let is_focused = target(pane).is_ok_and(|target| focused.contains(&target));
            // zellij does not tell which of several clients is which.
            let shown = if is_focused && clients.len() > 1 { Shown::Maybe } else { is_focused.into() };
            clients.iter().map(|client| (client.clone(), shown)).collect()
        };
        Ok(panes.iter().map(showing).collect())
    }

    async fn switch(&self, pane: &Pane, trail: &Trail) -> Result<Switched> {
        let server = Server::of(&pane.server)?;
        let clients = server.clients();
        // Actions hang on a detached session, or are forgotten at the next attach.
        if clients.is_empty() {
            return Ok(Switched::Detached);
        }
        let target = target(pane)?;
        let steer = async {
            let before = steer::focused_panes(&server).await?;
            if let [before] = before[..] {
                let holders = match before {
                    PaneId::Terminal(id) => pane.siblings_with("ZELLIJ_PANE_ID", id),
                    _ => Vec::new(),
                };
                trail.note(&pane.server, clients[0].pid, before, &holders);
            }
            anyhow::Ok(before.contains(&target) || steer::steer(&server, target).await?)
        };
        let missed = match steer.await {
            Ok(has_landed) => (!has_landed).then_some(Shortfall::NoPane),
            Err(error) => Some(pane.shortfall_of(&error)),
        };
        Ok(Switched::Attached { clients, missed })
    }

    async fn switch_once_attached(&self, pane: &Pane, trail: &Trail) -> Option<Result<Switched>> {
        let switch = async {
            loop {
                tokio::time::sleep(Duration::from_millis(100)).await;
                let server = Server::of(&pane.server)?;
                // A client connects some time before the server counts it as attached.
                if !server.clients().is_empty() && !steer::focused_panes(&server).await?.is_empty() {
                    return self.switch(pane, trail).await;
                }
            }
        };
        Some(switch.await)
    }

    async fn restore(&self, server: &Process, bookmark: Bookmark) -> Result<()> {
        let target = serde_json::from_value(bookmark)?;
        ensure!(steer::steer(&Server::of(server)?, target).await?, "zellij stayed in another pane");
        Ok(())
    }

    async fn toggle_floating(&self, pane: &Pane) -> Result<()> {
        Server::of(&pane.server)?.act(&["toggle-floating-panes"]).await.map(drop)
    }

    async fn open_tab(&self, pane: &Pane, name: &str, command: &[String]) -> Result<bool> {
        let server = Server::of(&pane.server)?;
        stdout_of(server.act(&["new-tab", "--name", name]).await?)?;
        let mut arguments = vec!["new-pane", "--in-place", "--close-on-exit", "--"];
        arguments.extend(command.iter().map(String::as_str));
        stdout_of(server.act(&arguments).await?).map(|_| true)
    }

    async fn close(&self, pane: &Pane) -> Result<()> {
        let (server, own) = (Server::of(&pane.server)?, target(pane)?);
        terminate(pane.processes.last().context("the pane has no process")?.id()).await;
        let has_closed = async || {
            let focused = steer::focused_panes(&server).await.ok()?;
            (!focused.is_empty() && !focused.contains(&own)).then_some(())
        };
        poll(CLOSE_PATIENCE, has_closed).await.context("zellij has not closed the pane")
    }

    async fn tabs(&self, panes: &[Pane]) -> Result<Tabs> {
        let server = Server::of(&panes[0].server)?;
        let detached = server.clients().is_empty();
        let layout = match server.metadata().await {
            None if server.lists_panes() => steer::listed_layout(&server).await.ok(),
            layout => layout,
        };
        let tab_name = |pane| Some(layout.as_ref()?.pane(target(pane).ok()?)?.tab_name.clone());
        let names = panes.iter().map(tab_name).collect();
        Ok(Tabs { names, detached })
    }
}

/// Says whether this is a command or a viewer, and no client that types. A session may have any of these names.
fn only_asks_or_watches(arguments: &[OsString]) -> bool {
    const WITH_VALUE: [&str; 12] = [
        "-s",
        "--session",
        "-l",
        "--layout",
        "-n",
        "--new-session-with-layout",
        "-c",
        "--config",
        "--config-dir",
        "--data-dir",
        "--max-panes",
        "--layout-string",
    ];
    let is_a_value = |pair: &[OsString]| WITH_VALUE.iter().any(|option| pair[0] == *option);
    let is_an_option = |pair: &[OsString]| pair[1].as_encoded_bytes().starts_with(b"-");
    let subcommand = arguments.windows(2).find(|pair| !is_a_value(pair) && !is_an_option(pair));
    subcommand.is_some_and(|pair| !["attach", "a", "options"].iter().any(|word| pair[1] == *word))
}

fn target(pane: &Pane) -> Result<PaneId> {
    let id = pane.variable("ZELLIJ_PANE_ID").context("the pane has no ZELLIJ_PANE_ID")?.parse()?;
    Ok(PaneId::Terminal(id))
}

impl<'a> Server<'a> {
    fn of(process: &'a Process) -> Result<Self> {
        let sockets = UnixSockets::of(process)?;
        let socket = sockets.listening_file().context("the zellij server's socket is gone")?;
        let name = socket.file_name().unwrap_or_default().to_owned();
        let edition = socket.parent().and_then(|folder| folder.file_name()).unwrap_or_default().to_owned();
        Ok(Self { process, sockets, name, edition })
    }

    fn clients(&self) -> Vec<Process> {
        let is_command = |process: &Process| only_asks_or_watches(&process.arguments());
        let candidates =
            Process::all().filter(|process| process.has_terminal() && process.pid != self.process.pid);
        candidates
            .filter(|process| is_zellij(process) && self.sockets.is_client(process) && !is_command(process))
            .collect()
    }
}

impl Remote for Server<'_> {
    fn lists_panes(&self) -> bool {
        self.edition.as_encoded_bytes().starts_with(b"contract_version")
    }

    async fn act(&self, arguments: &[&str]) -> Result<Output> {
        let mut session = OsString::from("--session=");
        session.push(&self.name);
        run(own_program(self.process, &SOCKET_VARIABLES)?.arg(session).arg("action").args(arguments)).await
    }

    async fn metadata(&self) -> Option<Layout> {
        let variable =
            |name| self.process.variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))?;
        let file = cache
            .join("zellij")
            .join(&self.edition)
            .join("session_info")
            .join(&self.name)
            .join("session-metadata.kdl");
        // It is rewritten in place, so a read can find it empty or cut short.
        for _ in 0..3 {
            let text = file.is_file().then(|| std::fs::read_to_string(&file).ok()).flatten()?;
            if let Some(layout) = Layout::from_metadata(&text) {
                return Some(layout);
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        None
    }
}
