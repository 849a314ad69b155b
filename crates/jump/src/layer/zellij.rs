//! zellij: finds a server's present name, its clients and its layout, and has the client steered.

mod dump;
mod layout;
mod steer;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Output;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use status_model::{Host, Settings};
use status_process::{Process, UnixSockets};
use tokio::process::Command;

use crate::background::with_variables_of;
use crate::command::run;
use crate::pane::{Layer, Pane, Switched, Tabs, shortfall_of};
use crate::way_back::Restore;
use crate::{Desktop, Shortfall};
use layout::Layout;
use steer::{Remote, Target};

/// With other values than the server's, a command looks for the session in the wrong folder.
const SOCKET_VARIABLES: [&str; 4] = ["ZELLIJ_SOCKET_DIR", "XDG_RUNTIME_DIR", "TMPDIR", "HOME"];

struct Server<'a> {
    process: &'a Process,
    sockets: UnixSockets,
    /// After a rename, only the socket file has the new name.
    name: OsString,
    /// The socket's folder: `0.43.1`, or `contract_version_1` from 0.44 on.
    edition: OsString,
}

pub(super) struct Zellij;

/// The pane that the client was in.
struct Before {
    server: Process,
    target: Target,
}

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

    async fn clients(&self, pane: &Pane) -> Result<Vec<Process>> {
        Ok(Server::of(&pane.server)?.clients())
    }

    async fn attach_command(&self, pane: &Pane) -> Result<Option<Vec<OsString>>> {
        let server = Server::of(&pane.server)?;
        let mut command = with_variables_of(server.process, &SOCKET_VARIABLES[..3]);
        command.push(server.process.named_program().context("it is in a sandbox")?.into());
        command.extend(["attach".into(), "--".into(), server.name]);
        Ok(Some(command))
    }

    async fn viewers(&self, panes: &[Pane]) -> Result<Vec<Option<Process>>> {
        let server = Server::of(&panes[0].server)?;
        let mut clients = server.clients();
        let Some(client) = clients.pop() else { return Ok(vec![None; panes.len()]) };
        ensure!(clients.is_empty(), "zellij does not tell which of several clients is which");
        let focused = steer::focused_panes(&server).await?;
        let is_focused = |pane: &Pane| target(pane).is_ok_and(|target| focused == [target.pane]);
        Ok(panes.iter().map(|pane| is_focused(pane).then(|| client.clone())).collect())
    }

    async fn switch(&self, pane: &Pane) -> Result<Switched> {
        let server = Server::of(&pane.server)?;
        let clients = server.clients();
        // Actions hang on a detached session, or are forgotten at the next attach.
        if clients.is_empty() {
            return Ok(Switched::Detached);
        }
        let target = target(pane)?;
        let mut restore = None;
        let steer = async {
            let before = steer::focused_panes(&server).await?;
            if let [before] = before[..] {
                let cwd = folder_of(before, &pane.server);
                restore = Some(Arc::new(Before {
                    server: pane.server.clone(),
                    target: Target { pane: before, cwd },
                }) as _);
            }
            anyhow::Ok(before.contains(&target.pane) || steer::steer(&server, &target).await?)
        };
        let missed = match steer.await {
            Ok(has_landed) => (!has_landed).then_some(Shortfall::NoPane),
            Err(error) => Some(shortfall_of(&error)),
        };
        Ok(Switched::Attached { clients, missed, restore })
    }

    async fn switch_once_attached(&self, pane: &Pane) -> Option<Result<Switched>> {
        let switch = async {
            loop {
                tokio::time::sleep(Duration::from_millis(100)).await;
                let server = Server::of(&pane.server)?;
                // A client connects some time before the server counts it as attached.
                if !server.clients().is_empty() && !steer::focused_panes(&server).await?.is_empty() {
                    return self.switch(pane).await;
                }
            }
        };
        Some(switch.await)
    }

    async fn tabs(&self, panes: &[Pane]) -> Result<Tabs> {
        let server = Server::of(&panes[0].server)?;
        let detached = server.clients().is_empty();
        let targets = panes.iter().map(|pane| target(pane).ok());
        let layout = match server.metadata().await {
            None if server.lists_panes() => steer::listed_layout(&server).await.ok(),
            layout => layout,
        };
        let names = match layout {
            Some(layout) => targets.map(|target| Some(layout.pane(target?.pane)?.tab_name.clone())).collect(),
            None if detached => Vec::new(),
            None => {
                let dump = steer::dumped_layout(&server).await?;
                targets.map(|target| Some(dump.only_tab_with(&target?.cwd?)?.1.name.clone())).collect()
            }
        };
        Ok(Tabs { names, detached })
    }
}

#[async_trait(?Send)]
impl Restore for Before {
    async fn restore(&self, _: Option<&dyn Desktop>) -> Result<()> {
        ensure!(
            steer::steer(&Server::of(&self.server)?, &self.target).await?,
            "zellij stayed in another pane"
        );
        Ok(())
    }
}

fn folder_of(pane: layout::PaneId, server: &Process) -> Option<PathBuf> {
    let id_of = |child: &Process| {
        Some(layout::PaneId::Terminal(child.variable("ZELLIJ_PANE_ID")?.to_str()?.parse().ok()?))
    };
    Process::all().find(|child| child.parent == server.pid && id_of(child) == Some(pane))?.cwd()
}

fn target(pane: &Pane) -> Result<Target> {
    let id = pane.variable("ZELLIJ_PANE_ID").context("the pane has no ZELLIJ_PANE_ID")?.parse()?;
    // zellij reports the folder of the process that it started.
    Ok(Target { pane: layout::PaneId::Terminal(id), cwd: pane.processes[0].cwd() })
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
        let is_command =
            |process: &Process| process.arguments().iter().any(|word| word == "action" || word == "pipe");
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
        let variables = SOCKET_VARIABLES.iter().filter_map(|name| Some((name, self.process.variable(name)?)));
        let mut session = OsString::from("--session=");
        session.push(&self.name);
        run(Command::new(self.process.program().context("it is in a sandbox")?)
            .env_clear()
            .envs(variables)
            .arg(session)
            .arg("action")
            .args(arguments))
        .await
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
