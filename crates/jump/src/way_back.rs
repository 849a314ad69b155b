//! What it takes to undo a round of jumps.

use anyhow::Result;
use async_trait::async_trait;
use std::sync::Arc;

use crate::{Desktop, Outcome, Reached, Request, Shortfall, Window};

/// Shows again the pane or the tab that a jump switched away from.
#[async_trait(?Send)]
pub(crate) trait Restore: Send + Sync {
    async fn restore(&self, desktop: Option<&dyn Desktop>) -> Result<()>;
}

#[derive(Clone)]
pub(crate) struct Step {
    /// The client or the terminal that was switched.
    pub pid: u32,
    pub what: Reached,
    pub restore: Arc<dyn Restore>,
}

#[derive(Clone, Default)]
pub struct WayBack {
    /// The window that had the focus.
    pub window: Option<Window>,
    steps: Vec<Step>,
}

impl WayBack {
    pub fn is_empty(&self) -> bool {
        self.window.is_none() && self.steps.is_empty()
    }

    /// Only the first switch of each client counts: that is where the user was.
    pub(crate) fn add(&mut self, step: Step) {
        if !self.steps.iter().any(|earlier| earlier.pid == step.pid) {
            self.steps.push(step);
        }
    }

    /// Adds a later jump of the same round.
    pub fn extend(&mut self, later: Self) {
        later.steps.into_iter().for_each(|step| self.add(step));
    }

    pub async fn go(self, desktop: Option<&dyn Desktop>) -> Outcome {
        if self.is_empty() {
            return Outcome::nothing(Shortfall::NoWayBack);
        }
        let mut outcome = Outcome::default();
        // Some terminals select a tab only while they have the focus.
        let has_focus = match (desktop, &self.window) {
            (Some(desktop), Some(window)) => Some(
                desktop.ask(Request::Activate(window)).await.is_ok_and(|reply| !reply.windows.is_empty()),
            ),
            _ => None,
        };
        for step in &self.steps {
            // A tab in another window is not where the user was.
            if step.what == Reached::Tab && self.window.as_ref().is_none_or(|window| window.pid != step.pid) {
                continue;
            }
            match step.restore.restore(desktop).await.inspect_err(|error| tracing::debug!("{error:#}")) {
                Ok(()) if outcome.reached.contains(&step.what) => {}
                Ok(()) => outcome.reached.push(step.what),
                Err(_) if step.what == Reached::Tab => outcome.fall_short(Shortfall::NoTab),
                Err(_) => outcome.fall_short(Shortfall::NoPane),
            }
        }
        match has_focus {
            Some(true) => outcome.reached.push(Reached::Window),
            Some(false) => outcome.fall_short(Shortfall::NoWindow),
            None if outcome.reached.is_empty() => outcome.fall_short(Shortfall::NoWayBack),
            None => {}
        }
        outcome
    }
}
