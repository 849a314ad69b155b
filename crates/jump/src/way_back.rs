//! What it takes to undo a round of jumps. It is plain data, so any process can.

use serde::{Deserialize, Serialize};
use status_process::Process;

use crate::trail::{Notes, Step};
use crate::{Desktop, Outcome, Reached, Shortfall, Trail, Window, layer, terminal};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct WayBack(Notes);

impl WayBack {
    pub fn to(window: Option<&Window>) -> Self {
        Self(Notes { window: window.map(|window| (window.id, window.pid)), ..Notes::default() })
    }

    /// For the round's next jump.
    pub fn trail(&self) -> Trail {
        Trail::continuing(self.0.clone())
    }

    pub fn add(&mut self, trail: &Trail) {
        let notes = trail.notes().clone();
        notes.steps.into_iter().for_each(|step| self.0.add(step));
        self.0.machines.extend(notes.machines);
    }

    /// The machines on which panes were switched.
    pub fn machines(&self) -> impl Iterator<Item = &String> {
        self.0.machines.iter()
    }

    /// Whether the window, the tab or the pane in which the round began has been closed.
    pub async fn is_gone(&self, desktop: Option<&dyn Desktop>) -> bool {
        if let Some((desktop, (id, _))) = desktop.zip(self.0.window)
            && desktop.windows().await.is_ok_and(|windows| windows.iter().all(|window| window.id != id))
        {
            return true;
        }
        self.0.steps.iter().any(|step| has_closed(step) && self.leads_to_origin(step))
    }

    /// A client in another window is put back too, but the user was not there.
    fn leads_to_origin(&self, step: &Step) -> bool {
        let mut lineage = Process::find(step.switched).into_iter().flat_map(Process::lineage);
        self.0.window.is_none_or(|(_, pid)| lineage.any(|process| process.pid == pid))
    }

    pub async fn go(&self, desktop: Option<&dyn Desktop>) -> Outcome {
        let mut outcome = Outcome::default();
        // Some terminals select a tab only while they have the focus.
        let raised = match desktop.zip(self.0.window) {
            Some((desktop, (id, _))) => Some(desktop.activate(id).await),
            None => None,
        };
        for step in self.0.steps.iter().filter(|step| !has_closed(step)) {
            let Some(owner) = Process::with_id(step.owner) else { continue };
            let bookmark = step.bookmark.clone();
            let (restored, reached, shortfall) = match (layer::served_by(&owner), desktop) {
                (Some(layer), _) => {
                    let pane = Reached::Pane(layer.pane_name().unwrap_or_default());
                    (layer.restore(&owner, bookmark).await, pane, Shortfall::NoPane)
                }
                (None, Some(desktop)) => {
                    (terminal::restore(&owner, bookmark, desktop).await, Reached::Tab, Shortfall::NoTab)
                }
                (None, None) => continue,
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
            None => {}
        }
        outcome
    }
}

fn has_closed(step: &Step) -> bool {
    !step.holders.is_empty() && step.holders.iter().all(|holder| Process::has_exited(*holder))
}
