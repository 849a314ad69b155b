//! GNU screen: selects a window by the number in its `WINDOW`.

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use status_model::{Host, Line, Shown};
use status_process::Process;

use crate::background::with_variables_of;
use crate::command::{own_program, run, stdout_of};
use crate::pane::{Layer, Pane, Switched};
use crate::trail::Bookmark;
use crate::{Shortfall, Trail};

/// With other values than the server's, a command looks for the session in the wrong folder.
const SOCKET_VARIABLES: [&str; 2] = ["SCREENDIR", "HOME"];

pub(super) struct Screen;

struct Server(Process);

#[async_trait(?Send)]
impl Layer for Screen {
    fn host(&self) -> Host {
        Host::Program(Line::new("GNU screen"))
    }

    fn pane_name(&self) -> Option<&'static str> {
        Some("screen window")
    }

    fn is_server(&self, process: &Process) -> bool {
        process.name.to_lowercase().starts_with("screen")
            && process.arguments().first().is_some_and(|word| word == "SCREEN")
    }

    /// The server holds each client's terminal open.
    async fn attached_clients(&self, pane: &Pane) -> Result<Vec<Process>> {
        let held = pane.server.open_files();
        let is_client = |process: &Process| {
            process.name.starts_with("screen") && process.pty().is_some_and(|pty| held.contains(&pty))
        };
        Ok(Process::all().filter(is_client).collect())
    }

    fn can_be_attached(&self) -> bool {
        true
    }

    async fn attach_command(&self, pane: &Pane) -> Result<Option<Vec<OsString>>> {
        let mut command = with_variables_of(&pane.server, &SOCKET_VARIABLES[..1]);
        command.push(pane.server.named_program().context("it is in a sandbox")?.into());
        command.extend(
            ["-p", &window_of(pane)?.to_string(), "-x", &pane.server.pid.to_string()].map(OsString::from),
        );
        Ok(Some(command))
    }

    /// A window's number can change after its processes have learnt it, which is too weak a proof for "seen".
    async fn clients_showing(&self, panes: &[Pane]) -> Result<Vec<Vec<(Process, Shown)>>> {
        let clients = self.attached_clients(&panes[0]).await?;
        Ok(vec![clients.into_iter().map(|client| (client, Shown::Maybe)).collect(); panes.len()])
    }

    async fn switch(&self, pane: &Pane, trail: &Trail) -> Result<Switched> {
        let server = Server(pane.server.clone());
        let window = window_of(pane)?;
        let clients = self.attached_clients(pane).await?;
        if clients.is_empty() {
            return Ok(Switched::Detached);
        }
        let before = server.current().await?;
        trail.note(&pane.server, clients[0].pid, before, &pane.siblings_with("WINDOW", before));
        let missed = server.select(window).await.err().map(|_| Shortfall::NoPane);
        Ok(Switched::Attached { clients, missed })
    }

    async fn restore(&self, server: &Process, bookmark: Bookmark) -> Result<()> {
        Server(server.clone()).select(serde_json::from_value(bookmark)?).await
    }
}

fn window_of(pane: &Pane) -> Result<u32> {
    Ok(pane.variable("WINDOW").context("the window has no number")?.parse()?)
}

impl Server {
    async fn call(&self, arguments: &[&str]) -> Result<String> {
        let mut screen = own_program(&self.0, &SOCKET_VARIABLES)?;
        screen.arg("-S").arg(self.0.pid.to_string()).args(arguments);
        stdout_of(run(&mut screen).await?)
    }

    /// The `@` keeps the answer off the user's screen.
    async fn current(&self) -> Result<u32> {
        Ok(self.call(&["-Q", "@number"]).await?.split(' ').next().unwrap_or_default().parse()?)
    }

    async fn select(&self, window: u32) -> Result<()> {
        self.call(&["-X", "@select", &window.to_string()]).await?;
        ensure!(self.current().await? == window, "screen stayed in another window");
        Ok(())
    }
}
