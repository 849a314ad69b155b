//! The walk that switches: through each layer from the inside out, and then to the window.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Context;
use status_model::{Settings, Shown, Target};
use status_process::Process;

use crate::command::poll;
use crate::layer::pane_around;
use crate::nesting::{MAX_NESTING, has_unknown_layer};
use crate::pane::{Pane, Switched};
use crate::terminal::{TITLES, TerminalTab};
use crate::{Desktop, NoDesktop, Outcome, Reached, Shortfall, Trail, background, editor};

/// A new terminal gets this long to start and to run its command.
pub const NEW_TERMINAL_PATIENCE: Duration = Duration::from_secs(8);
/// Its window then gets this long to show.
const NEW_WINDOW_PATIENCE: Duration = Duration::from_secs(4);

struct Route<'a> {
    settings: &'a Settings,
    desktop: Option<&'a dyn Desktop>,
    trail: &'a Trail,
    outcome: Outcome,
}

/// Without a desktop, a jump switches panes and raises no window.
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

/// The last step of a jump that has opened a terminal, in which `process` now shows the session.
pub async fn jump_to_new_terminal(
    process: &Process,
    settings: &Settings,
    desktop: &dyn Desktop,
    trail: &Trail,
) -> Outcome {
    let has_focus = async || {
        let windows = desktop.windows().await.ok()?;
        let tab = TerminalTab::of(process, &windows, settings, desktop)?;
        let focused = tab.tab.windows.iter().find(|window| window.focused)?;
        (tab.is_shown_in(focused, || true).await.ok()? != Shown::No).then_some(())
    };
    // A new window gets the focus by itself, unless the user has typed meanwhile.
    let mut outcome = match poll(NEW_WINDOW_PATIENCE, has_focus).await {
        Some(()) => Outcome::default(),
        None => Box::pin(jump(&process.id().into(), settings, Some(desktop), trail)).await,
    };
    outcome.reached = vec![Reached::NewTerminal];
    outcome
}

impl Route<'_> {
    async fn follow(&mut self, target: &Target) -> Result<(), Shortfall> {
        let mut process = Process::with_id(target.process).ok_or(Shortfall::Gone)?;
        if let Some(attach) = &target.attach {
            match background::viewer(attach) {
                Some(viewer) => process = viewer,
                None => {
                    let command = background::command(attach, &process).ok_or(Shortfall::Sandboxed)?;
                    return self.open_terminal(command, async || background::viewer(attach)).await;
                }
            }
        }
        match target.shown {
            Shown::Yes => {}
            Shown::Maybe => self.outcome.fall_short(Shortfall::MaybeBehind),
            Shown::No => self.outcome.fall_short(Shortfall::Behind),
        }
        for _ in 0..MAX_NESTING {
            if self.trail.seat.as_ref().is_some_and(|seat| seat.holds(&process)) {
                self.outcome.reached.extend(self.outcome.reached.is_empty().then_some(Reached::Tab));
                return Ok(());
            }
            let Some(pane) = pane_around(&process) else {
                let lack =
                    if self.trail.seat.is_some() { Shortfall::Elsewhere } else { Shortfall::NoDesktop };
                let desktop = self.desktop.ok_or(lack)?;
                return self.raise(&process, target.chat.as_deref(), desktop).await.map_err(|error| {
                    tracing::debug!("{error:#}");
                    if error.is::<NoDesktop>() { Shortfall::NoDesktop } else { Shortfall::NoWindow }
                });
            };
            match self.pass_through(pane).await? {
                Some(client) => process = client,
                None => return Ok(()),
            }
        }
        Err(Shortfall::NoWindow)
    }

    /// Switches one layer, and returns the client that now shows the pane. There is none in a new terminal.
    async fn pass_through(&mut self, mut pane: Pane) -> Result<Option<Process>, Shortfall> {
        if let Some(obstacle) = pane.obstacle(self.settings) {
            return Err(obstacle);
        }
        if let Some(seat) = &self.trail.seat {
            let client =
                seat.client_of(&pane, self.settings).await.map_err(|error| pane.shortfall_of(&error))?;
            if client.is_none() && self.desktop.is_none() {
                return Err(Shortfall::Elsewhere);
            }
            pane.users_client = client.map(|client| client.pid);
        }
        let pane = &pane;
        if has_unknown_layer(pane.processes.iter().rev()) {
            self.outcome.fall_short(Shortfall::UnknownLayer);
        }
        let reached = pane.layer.pane_name().map(Reached::Pane);
        match pane.layer.switch(pane, self.trail).await.map_err(|error| pane.shortfall_of(&error))? {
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
                let command =
                    pane.layer.attach_command(pane).await.map_err(|error| pane.shortfall_of(&error))?;
                let client = async || pane.layer.attached_clients(pane).await.ok()?.pop();
                self.open_terminal(command.ok_or(Shortfall::Detached)?, client).await?;
                match tokio::time::timeout(
                    NEW_WINDOW_PATIENCE,
                    pane.layer.switch_once_attached(pane, self.trail),
                )
                .await
                {
                    Ok(None) => {}
                    Ok(Some(Ok(Switched::Attached { missed: None, .. }))) => {
                        self.outcome.reached.splice(..0, reached);
                    }
                    Ok(Some(Ok(Switched::Attached { missed: Some(missed), .. }))) => return Err(missed),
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

    /// The terminal counts as reached only once `viewer` finds the command running.
    async fn open_terminal(
        &mut self,
        command: Vec<OsString>,
        viewer: impl AsyncFnMut() -> Option<Process>,
    ) -> Result<(), Shortfall> {
        let words: Option<Vec<_>> = command.into_iter().map(|word| word.into_string().ok()).collect();
        let (desktop, words) = self.desktop.zip(words).ok_or(Shortfall::Detached)?;
        desktop.open_terminal(&words).await.map_err(|_| Shortfall::Detached)?;
        let viewer = poll(NEW_TERMINAL_PATIENCE, viewer).await.ok_or(Shortfall::Detached)?;
        let last_step = jump_to_new_terminal(&viewer, self.settings, desktop, self.trail).await;
        self.outcome.extend(last_step);
        Ok(())
    }
}
