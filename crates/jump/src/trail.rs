//! The switches that jumps make. Each is noted before it is made, so that a jump that is cut short can be undone.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard};

use serde::Serialize;
use status_model::ProcessId;
use status_process::Process;

use crate::{Scene, Seat, Window};

/// The pane or the tab that was in front, in the words of the layer or the terminal that can show it again.
pub(crate) type Bookmark = serde_json::Value;

#[derive(Clone)]
pub(crate) struct Step {
    /// The layer's server, or the terminal.
    pub owner: ProcessId,
    /// The client or the terminal that was switched.
    pub switched: u32,
    pub bookmark: Bookmark,
    /// Once all of these have ended, that pane or tab is gone. Empty where that cannot be told.
    pub holders: Vec<ProcessId>,
}

#[derive(Clone, Default)]
pub(crate) struct Notes {
    /// The id and the pid of the window in which the round began.
    pub window: Option<(u64, u32)>,
    pub scene: Scene,
    pub steps: Vec<Step>,
    /// Each of these machines keeps the steps that were taken there.
    pub machines: BTreeSet<String>,
}

impl Notes {
    /// Only the first switch of each client counts: that is where the user was.
    fn add(&mut self, step: Step) {
        if !self.has_switched(step.switched) {
            self.steps.push(step);
        }
    }

    fn has_switched(&self, client: u32) -> bool {
        self.steps.iter().any(|earlier| earlier.switched == client)
    }
}

/// The clones of a trail share their notes.
#[derive(Clone, Default)]
pub struct Trail {
    notes: Arc<Mutex<Notes>>,
    /// The terminal that the jump is made from.
    pub seat: Option<Seat>,
}

impl Trail {
    pub(crate) fn notes(&self) -> MutexGuard<'_, Notes> {
        status_source::workers::lock(&self.notes)
    }

    pub(crate) fn note(&self, owner: &Process, switched: u32, bookmark: impl Serialize, holders: &[Process]) {
        let holders = holders.iter().map(Process::id).collect();
        self.notes().add(Step {
            owner: owner.id(),
            switched,
            bookmark: serde_json::json!(bookmark),
            holders,
        });
    }

    pub fn note_machine(&self, name: &str) {
        self.notes().machines.insert(name.to_owned());
    }

    /// The one of a terminal's windows in which the round began, while its front tab is still to be noted.
    pub(crate) fn origin_among<'a>(&self, windows: &'a [Window]) -> Option<&'a Window> {
        let notes = self.notes();
        let origin = windows.iter().find(|window| Some((window.id, window.pid)) == notes.window);
        origin.filter(|window| !notes.has_switched(window.pid))
    }
}
