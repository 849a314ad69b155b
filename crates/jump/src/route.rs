//! The jump: through each layer from the inside out, and then to the window.

use std::ffi::OsString;
use std::time::Duration;

use status_model::{Settings, Target};
use status_process::Process;

use crate::layer::{MAX_NESTING, has_unknown_layer, pane_around};
use crate::pane::{Pane, Switched, shortfall_of};
use crate::way_back::Step;
use crate::{Desktop, Outcome, Reached, Request, Shortfall, WayBack, background, terminal};

const ATTACH_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Jump {
    pub outcome: Outcome,
    /// Without the window that the jump began in.
    pub way_back: WayBack,
}

struct Route<'a> {
    settings: &'a Settings,
    desktop: Option<&'a dyn Desktop>,
    jump: Jump,
}

/// Without a desktop, it switches panes and raises no window.
pub async fn jump(target: &Target, settings: &Settings, desktop: Option<&dyn Desktop>) -> Jump {
    let mut route = Route { settings, desktop, jump: Jump::default() };
    if let Err(shortfall) = route.follow(target).await {
        route.jump.outcome.fall_short(shortfall);
    }
    route.jump
}

impl Route<'_> {
    async fn follow(&mut self, target: &Target) -> Result<(), Shortfall> {
        let mut process =
            Process::find_exactly(target.process.pid, target.process.start).ok_or(Shortfall::Gone)?;
        if let Some(attach) = &target.attach {
            match background::viewer(attach) {
                Some(viewer) => process = viewer,
                None => {
                    return self
                        .open_terminal(background::command(attach, &process).ok_or(Shortfall::Sandboxed)?)
                        .await;
                }
            }
        }
        for _ in 0..MAX_NESTING {
            let Some(pane) = pane_around(&process) else {
                let desktop = self.desktop.ok_or(Shortfall::NoDesktop)?;
                let chat = target.chat.as_deref();
                terminal::raise(
                    &process,
                    chat,
                    self.settings,
                    desktop,
                    &mut self.jump.outcome,
                    &mut self.jump.way_back,
                )
                .await;
                return Ok(());
            };
            match self.pass_through(&pane).await? {
                Some(client) => process = client,
                None => return Ok(()),
            }
        }
        Err(Shortfall::NoWindow)
    }

    /// Switches one layer, and returns the client that now shows the pane. There is none in a new terminal.
    async fn pass_through(&mut self, pane: &Pane) -> Result<Option<Process>, Shortfall> {
        if let Some(obstacle) = pane.obstacle(self.settings) {
            return Err(obstacle);
        }
        if has_unknown_layer(pane.processes.iter().rev()) {
            self.jump.outcome.fall_short(Shortfall::UnknownLayer);
        }
        let reached = pane.layer.pane_name().map(Reached::Pane);
        match pane.layer.switch(pane).await.map_err(|error| shortfall_of(&error))? {
            Switched::Attached { mut clients, missed, restore } => {
                match missed {
                    Some(shortfall) => self.jump.outcome.fall_short(shortfall),
                    None => self.jump.outcome.reached.extend(reached),
                }
                if let (Some(client), Some(what), Some(restore)) = (clients.first(), reached, restore) {
                    self.jump.way_back.add(Step { pid: client.pid, what, restore });
                }
                match clients.len() {
                    0 => Err(Shortfall::NoWindow),
                    1 => Ok(clients.pop()),
                    _ => Err(Shortfall::SeveralClients),
                }
            }
            Switched::Detached => {
                let command = pane.layer.attach_command(pane).await.map_err(|error| shortfall_of(&error))?;
                self.open_terminal(command.ok_or(Shortfall::Detached)?).await?;
                match tokio::time::timeout(ATTACH_TIMEOUT, pane.layer.switch_once_attached(pane)).await {
                    Ok(None) => {}
                    Ok(Some(Ok(Switched::Attached { missed: None, .. }))) => {
                        self.jump.outcome.reached.splice(..0, reached);
                    }
                    _ => return Err(Shortfall::NoPane),
                }
                Ok(None)
            }
        }
    }

    async fn open_terminal(&mut self, command: Vec<OsString>) -> Result<(), Shortfall> {
        let words: Option<Vec<_>> = command.into_iter().map(|word| word.into_string().ok()).collect();
        let (desktop, words) = self.desktop.zip(words).ok_or(Shortfall::Detached)?;
        let terminal = desktop.ask(Request::OpenTerminal(&words)).await.unwrap_or_default().text;
        if terminal.is_empty() {
            return Err(Shortfall::Detached);
        }
        self.jump.outcome.reached.push(Reached::NewTerminal);
        Ok(())
    }
}
