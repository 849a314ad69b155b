//! What it takes to undo a round of jumps.

use status_process::Process;

use crate::trail::Step;
use crate::{Desktop, Outcome, Reached, Scene, Seat, Shortfall, Trail, Window, layer, terminal};

#[derive(Clone, Default)]
pub struct WayBack(Trail);

impl WayBack {
    pub fn to(window: Option<&Window>) -> Self {
        let trail = Trail::default();
        trail.notes().window = window.map(|window| (window.id, window.pid));
        Self(trail)
    }

    pub fn with_scene(self, scene: Scene) -> Self {
        self.0.notes().scene = scene;
        self
    }

    /// Returns the trail for the round's next jump. All that the jump notes in it becomes a part of this way back.
    pub fn trail(&self, seat: Option<Seat>) -> Trail {
        let mut trail = self.0.clone();
        trail.seat = seat;
        trail
    }

    /// Returns the machines on which panes were switched.
    pub fn machines(&self) -> Vec<String> {
        self.0.notes().machines.iter().cloned().collect()
    }

    fn window(&self) -> Option<(u64, u32)> {
        self.0.notes().window
    }

    fn steps(&self) -> Vec<Step> {
        self.0.notes().steps.clone()
    }

    /// Says whether the window, the tab or the pane in which the round began has been closed.
    pub async fn is_gone(&self, desktop: Option<&dyn Desktop>) -> bool {
        if let Some((desktop, (id, _))) = desktop.zip(self.window())
            && desktop.windows().await.is_ok_and(|windows| windows.iter().all(|window| window.id != id))
        {
            return true;
        }
        self.steps().iter().any(|step| has_closed(step) && self.leads_to_origin(step))
    }

    /// A client in another window is put back too, but the user was not there.
    fn leads_to_origin(&self, step: &Step) -> bool {
        let mut lineage = Process::find(step.switched).into_iter().flat_map(Process::lineage);
        self.window().is_none_or(|(_, pid)| lineage.any(|process| process.pid == pid))
    }

    pub async fn go(&self, desktop: Option<&dyn Desktop>) -> Outcome {
        let mut outcome = Outcome::default();
        let scene = self.0.notes().scene.clone();
        if let Some(desktop) = desktop
            && desktop.restore_scene(&scene).await.is_ok()
        {
            outcome.reached.extend(scene.empty_workspace.map(|_| Reached::Workspace));
        }
        // Some terminals select a tab only while they have the focus.
        let raised = match desktop.zip(self.window()) {
            Some((desktop, (id, _))) => Some(desktop.activate(id).await),
            None => None,
        };
        for step in self.steps().iter().filter(|step| !has_closed(step)) {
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
