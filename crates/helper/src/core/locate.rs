//! Finds out where a caller's user is: at which terminal, and on which desktop.

use std::sync::Arc;

use anyhow::Result;
use status_jump::Seat;
use status_jump::desktops::{Address, Wayland};
use status_process::{Environment, Process};
use status_source::workers;

use super::{Caller, Core};
use crate::bus;
use crate::protocol::{OwnPane, StartingPoint};
use crate::visit::{Spot, Viewpoint};

/// Each log-in has a desktop of its own, and the earliest are forgotten.
const MAX_DESKTOPS: usize = 4;

impl Core {
    pub(super) fn nowhere(&self) -> Viewpoint {
        Viewpoint {
            paths: self.paths.clone(),
            links: self.links.clone(),
            view: self.views(),
            spot: Spot::Unknown,
            desktop: None,
            user: None,
            seat: None,
            opened_from: None,
        }
    }

    pub(super) fn on_gnome(&self) -> Viewpoint {
        let (desktop, user) = self.gnome.get().cloned().unzip();
        Viewpoint { spot: Spot::Gnome, desktop, user, ..self.nowhere() }
    }

    pub(super) async fn on_other_desktop(&self, environment: &Environment) -> Option<Viewpoint> {
        let address = Address::of(environment)?;
        let mut desktops = self.desktops.lock().await;
        let desktop = match desktops.iter().position(|known| *known.address() == address) {
            Some(index) => desktops.remove(index).for_caller(environment.clone()),
            None => Wayland::new(address.clone(), bus::connect(environment).await.ok(), environment.clone()),
        };
        desktops.push(desktop.clone());
        if desktops.len() > MAX_DESKTOPS {
            desktops.remove(0);
        }
        let desktop = Arc::new(desktop);
        let spot = Spot::Desktop(address);
        Some(Viewpoint { spot, desktop: Some(desktop.clone()), user: Some(desktop), ..self.nowhere() })
    }

    /// Returns the desktop that these variables name. A process with our bus and no other desktop is on GNOME.
    async fn on_desktop(&self, environment: &Environment) -> Option<Viewpoint> {
        if let Some(viewpoint) = self.on_other_desktop(environment).await {
            return Some(viewpoint);
        }
        let our_bus = self.gnome.get()?.0.bus()?;
        let is_on_gnome = bus::address_in(environment).is_some() && bus::has_owner(our_bus, bus::SHELL).await;
        is_on_gnome.then(|| self.on_gnome())
    }

    /// A command's own pane in zellij is put away here, once it has shown which terminal it is in.
    pub(super) async fn locate(&self, caller: &Caller, from: &StartingPoint) -> Result<Viewpoint> {
        let Some(process) = caller.process.clone() else { return Ok(self.on_gnome()) };
        let own = self.on_desktop(&caller.environment).await;
        let is_on_a_desktop = own.as_ref().is_some_and(Viewpoint::has_a_live_desktop);
        let mut seat = None;
        if from.terminal.is_some() || from.own_pane.is_some() || !is_on_a_desktop {
            seat = self.seat_of(process, from.clone(), own.is_some()).await?;
        }
        let viewpoint = match seat {
            Some(seat) => self.at_seat(seat, own).await,
            None => own.unwrap_or_else(|| self.nowhere()),
        };
        Ok(Viewpoint { opened_from: from.opened_from.clone(), ..viewpoint })
    }

    async fn seat_of(
        &self,
        command: Process,
        from: StartingPoint,
        names_a_desktop: bool,
    ) -> Result<Option<Seat>> {
        let settings = self.views().borrow().settings.clone();
        workers::run_async(async move || {
            let seat = match &from.terminal {
                Some(terminal) => Some(Seat::at(terminal, &settings).await?),
                None => Seat::around(command.clone(), &settings).await,
            };
            let own_terminal = command.pty().filter(|_| from.is_interactive && !names_a_desktop);
            match from.own_pane {
                Some(OwnPane::Floating) => status_jump::toggle_pane_of(&command).await?,
                // A command that has no helper must stay, to make the jump itself.
                Some(OwnPane::InPlace) if command.pid != std::process::id() => {
                    status_jump::close_pane_of(&command).await?;
                }
                _ => {}
            }
            Ok(seat.or(own_terminal.map(|tty| Seat { tty })))
        })
        .await
    }

    /// A tmux server hands on the variables of the log-in that started it. Those of the terminal are today's.
    async fn at_seat(&self, seat: Seat, commands_own: Option<Viewpoint>) -> Viewpoint {
        let in_terminal = seat.process().filter(Process::is_trusted);
        let environment = in_terminal.as_ref().map(Environment::of).unwrap_or_default();
        let terminals_own = self.on_desktop(&environment).await.filter(Viewpoint::has_a_live_desktop);
        if let Some(viewpoint) = terminals_own.or(commands_own)
            && let Some(desktop) = &viewpoint.desktop
            && seat.is_in_one_of(&desktop.windows().await.unwrap_or_default())
        {
            return Viewpoint { seat: Some(seat), ..viewpoint };
        }
        Viewpoint { spot: Spot::Seat(seat.clone()), seat: Some(seat), ..self.nowhere() }
    }
}
