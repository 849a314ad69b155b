//! Where the user is, and who can take them from there to a session.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::Result;
use status_helper::engine::{Engine, Scope};
use status_helper::service::bus;
use status_helper::service::client::{self, Answer};
use status_helper::visit::{Arrival, Goal, Situation, Surroundings, Visitor};
use status_jump::desktops::Kind;
use status_jump::{Desktop, Seat, Shortfall};
use status_model::{Session, Shown, Target};
use status_process::Process;
use status_store::Paths;
use tokio::sync::watch;

use super::turn::Turn;
use crate::arguments::Place;

pub struct Here {
    /// Only the helper can ask GNOME Shell, so it jumps for us.
    is_gnome: bool,
    pub desktop: Option<Arc<dyn Desktop>>,
    pub seat: Option<Seat>,
    /// The window in which a round begins, if that is not the one in front.
    pub origin: Option<u64>,
}

/// One beside GNOME, if the environment names it.
pub async fn other_desktop() -> Option<Arc<dyn Desktop>> {
    Some(Kind::from_environment()?.desktop(bus::connect(bus::TIMEOUT).await.ok()))
}

pub fn situation_of(engine: &Engine) -> Situation {
    Situation { board: engine.board().clone(), settings: engine.settings().clone() }
}

pub fn surroundings(
    engine: &Engine,
    desktop: Option<Arc<dyn Desktop>>,
    situation: watch::Receiver<Situation>,
) -> Surroundings {
    Surroundings {
        paths: engine.context().paths.clone(),
        links: engine.links().clone(),
        desktop,
        seat: None,
        origin: None,
        situation,
    }
}

impl Here {
    pub async fn find(engine: &Engine, place: &Place) -> Result<Self> {
        let desktop = other_desktop().await;
        let is_gnome = desktop.is_none() && client::is_gnome_running().await;
        let mut here = Self { is_gnome, desktop, seat: None, origin: None };
        here.seat = match &place.from {
            Some(tty) => Some(Seat::at(tty, engine.settings()).await?),
            None if here.has_desktop() && !place.floating => None,
            None => Seat::of_caller(engine.settings()).await,
        };
        Ok(here)
    }

    /// The same, for a command that needs its own pane no longer.
    pub async fn find_and_step_aside(engine: &Engine, place: &Place) -> Result<Self> {
        let here = Self::find(engine, place).await?;
        if place.floating {
            status_jump::toggle_own_pane().await?;
        }
        Ok(here)
    }

    pub fn has_desktop(&self) -> bool {
        self.is_gnome || self.desktop.is_some()
    }

    fn around(&self, engine: &Engine) -> Surroundings {
        let around = surroundings(engine, self.desktop.clone(), watch::channel(situation_of(engine)).1);
        Surroundings { origin: self.origin, ..around }
    }

    /// `None` where there is no next session to go to.
    pub async fn go(&self, engine: &Engine, goal: Goal, turn: Turn) -> Option<Answer> {
        if self.is_gnome {
            // The helper keeps jumps in their order, and lets a later one cut an earlier one short.
            drop(turn);
            match client::go(&goal, self.seat.as_ref()).await {
                // A helper with other variables than ours may not know the session.
                Ok(Some(answer)) if answer.shortfall == Some(Shortfall::Gone.to_string()) => {}
                Ok(answer) => return answer,
                Err(error) => tracing::debug!("{error:#}"),
            }
        }
        let visit = Visitor::new(self.around(engine)).go(goal, self.seat.clone()).await?;
        if let Some(Err(error)) = visit.arrival.as_ref().map(leave_a_watcher) {
            tracing::warn!("the session will not be marked as seen: {error:#}");
        }
        Some(visit.into())
    }

    /// The session that has started this command, or else the one that has the keyboard.
    pub async fn session(&self, engine: &Engine) -> Option<Arc<Session>> {
        let sessions = &engine.board().sessions;
        let runs_in = |process: Process| {
            let is_its = |target: &Target| target.process == process.id() && target.shown != Shown::No;
            sessions.iter().find(|session| session.target.as_ref().is_some_and(is_its))
        };
        if let Some(session) =
            Process::find(std::process::id()).and_then(|own| own.lineage().find_map(runs_in))
        {
            return Some(session.clone());
        }
        if self.is_gnome && self.seat.is_none() {
            let key =
                client::first_in_front(sessions.iter().map(|session| session.key.as_str())).await.ok()??;
            return engine.board().session(key).cloned();
        }
        status_helper::visit::first_in_front(
            sessions.clone(),
            &self.around(engine).at(self.seat.clone()).await,
        )
        .await
    }
}

/// A key's command must end at once, and a popup closes only then. So a process of its own waits to see.
fn leave_a_watcher(arrival: &Arrival) -> Result<()> {
    let mut command = Command::new("/proc/self/exe");
    command.arg0(status_store::NAME).arg("arrived").arg(serde_json::to_string(arrival)?).process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(tokio::process::Command::from(command).spawn().map(drop)?)
}

/// What that process does.
pub async fn stay_to_see(paths: &Paths, arrival: &str) -> Result<()> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let around = surroundings(&engine, other_desktop().await, watch::channel(situation_of(&engine)).1);
    status_helper::visit::note_arrival(around, serde_json::from_str(arrival)?).await;
    super::marks::send(&engine, &engine.board().sessions).await;
    Ok(())
}
