//! What it takes to undo a round of jumps. It is plain data, so any process can.

use serde::{Deserialize, Serialize};
use status_process::Process;

use crate::trail::Step;
use crate::{Desktop, Outcome, Reached, Shortfall, Trail, Window, layer, terminal};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct WayBack {
    /// The id and the pid of the window that had the focus.
    window: Option<(u64, u32)>,
    steps: Vec<Step>,
}

impl WayBack {
    pub fn to(window: Option<&Window>) -> Self {
        Self { window: window.map(|window| (window.id, window.pid)), steps: Vec::new() }
    }

    /// Only the first switch of each client counts: that is where the user was.
    pub fn add(&mut self, trail: &Trail) {
        for step in trail.steps() {
            if self.steps.iter().all(|earlier| earlier.switched != step.switched) {
                self.steps.push(step);
            }
        }
    }

    pub async fn go(self, desktop: Option<&dyn Desktop>) -> Outcome {
        let mut outcome = Outcome::default();
        // Some terminals select a tab only while they have the focus.
        let raised = match desktop.zip(self.window) {
            Some((desktop, (id, _))) => Some(desktop.activate(id).await),
            None => None,
        };
        for Step { owner, bookmark, .. } in self.steps {
            let Some(owner) = Process::with_id(owner) else { continue };
            let is_in_that_window = self.window.is_some_and(|(_, pid)| pid == owner.pid);
            let (restored, reached, shortfall) = match (layer::served_by(&owner), desktop) {
                (Some(layer), _) => {
                    let pane = Reached::Pane(layer.pane_name().unwrap_or_default());
                    (layer.restore(&owner, bookmark).await, pane, Shortfall::NoPane)
                }
                (None, Some(desktop)) if is_in_that_window => {
                    (terminal::restore(&owner, bookmark, desktop).await, Reached::Tab, Shortfall::NoTab)
                }
                // A tab in another window is not where the user was.
                (None, _) => continue,
            };
            match restored.inspect_err(|error| tracing::debug!("{error:#}")) {
                Ok(()) if outcome.reached.contains(&reached) => {}
                Ok(()) => outcome.reached.push(reached),
                Err(_) => outcome.fall_short(shortfall),
            }
        }
        match raised {
            Some(Ok(())) => outcome.reached.push(Reached::Window),
            Some(Err(_)) => outcome.fall_short(Shortfall::NoWindow),
            None if outcome.reached.is_empty() => outcome.fall_short(Shortfall::NoWayBack),
            None => {}
        }
        outcome
    }
}
