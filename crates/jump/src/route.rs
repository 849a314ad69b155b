//! The walk that switches: through each layer from the inside out, and then to the window.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Context;
use status_model::{Settings, Target};
use status_process::Process;

use crate::layer::pane_around;
use crate::nesting::{MAX_NESTING, has_unknown_layer};
use crate::pane::{Pane, Switched, shortfall_of};
use crate::terminal::{TITLES, TerminalTab};
use crate::{Desktop, NoDesktop, Outcome, Reached, Shortfall, Trail, background, editor};

const ATTACH_TIMEOUT: Duration = Duration::from_secs(10);

struct Route<'a> {
    settings: &'a Settings,
    desktop: Option<&'a dyn Desktop>,
    trail: &'a Trail,
    outcome: Outcome,
}

/// Without a desktop, it switches panes and raises no window.
pub async fn jump(
    target: &Target,
    settings: &Settings,
    desktop: Option<&dyn Desktop>,
    trail: &Trail,
) -> Outcome {
    let mut route = Route { settings, desktop, trail, outcome: Outcome::default() };
    if let Err(shortfall) = route.follow(target).await {
        route.outcome.fall_short(shortfall);
    }
    route.outcome
}

impl Route<'_> {
    async fn follow(&mut self, target: &Target) -> Result<(), Shortfall> {
        let mut process = Process::with_id(target.process).ok_or(Shortfall::Gone)?;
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
                return self.raise(&process, target.chat.as_deref(), desktop).await.map_err(|error| {
                    tracing::debug!("{error:#}");
                    if error.is::<NoDesktop>() { Shortfall::NoDesktop } else { Shortfall::NoWindow }
                });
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
            self.outcome.fall_short(Shortfall::UnknownLayer);
        }
        let reached = pane.layer.pane_name().map(Reached::Pane);
        match pane.layer.switch(pane, self.trail).await.map_err(|error| shortfall_of(&error))? {
            Switched::Attached { mut clients, missed } => {
                match missed {
                    Some(shortfall) => self.outcome.fall_short(shortfall),
                    None => self.outcome.reached.extend(reached),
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
                match tokio::time::timeout(ATTACH_TIMEOUT, pane.layer.switch_once_attached(pane, self.trail))
                    .await
                {
                    Ok(None) => {}
                    Ok(Some(Ok(Switched::Attached { missed: None, .. }))) => {
                        self.outcome.reached.splice(..0, reached);
                    }
                    _ => return Err(Shortfall::NoPane),
                }
                Ok(None)
            }
        }
    }

    /// `chat` is the link that shows the session in an editor's own chat.
    async fn raise(
        &mut self,
        process: &Process,
        chat: Option<&str>,
        desktop: &dyn Desktop,
    ) -> anyhow::Result<()> {
        let _titles = TITLES.lock().await;
        let windows = desktop.windows().await?;
        if editor::show(process, chat, desktop, &mut self.outcome).await {
            return Ok(());
        }
        let tab =
            TerminalTab::of(process, &windows, self.settings, desktop).context("it has no window here")?;
        tab.reach(&mut self.outcome, self.trail).await
    }

    async fn open_terminal(&mut self, command: Vec<OsString>) -> Result<(), Shortfall> {
        let words: Option<Vec<_>> = command.into_iter().map(|word| word.into_string().ok()).collect();
        let (desktop, words) = self.desktop.zip(words).ok_or(Shortfall::Detached)?;
        desktop.open_terminal(&words).await.map_err(|_| Shortfall::Detached)?;
        self.outcome.reached.push(Reached::NewTerminal);
        Ok(())
    }
}
