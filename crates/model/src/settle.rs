//! Keeps blips off the panel: a change shows only once it has lasted, and a blip resets no age.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Reason, Report, State, Time, Verdict};

/// An agent's files can show a wrong state for up to 125 ms, and one file can lag another by about 100 ms.
pub const SETTLE_MS: u64 = 200;
/// A session that never comes to rest is shown as it is after this long.
const MAX_WAIT_MS: u64 = 1000;

/// An age that the evidence alone does not give. It is stored, so that every reader agrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredAge {
    pub state: State,
    /// The `since` that the evidence gives.
    pub found: Time,
    pub since: Time,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ages {
    /// The ages are keyed by the session's key.
    pub sessions: BTreeMap<String, StoredAge>,
}

/// A report with its aged verdict.
pub(crate) struct Candidate {
    pub report: Report,
    pub verdict: Verdict,
}

struct Pending {
    state: Option<State>,
    due: u64,
    latest: u64,
}

/// Settles one row. Its `ticks` are milliseconds on any clock that never goes back.
#[derive(Default)]
pub(crate) struct Settler {
    pub shown: Option<Candidate>,
    /// The `since` that the evidence gives for what is shown.
    found: Time,
    pending: Option<Pending>,
}

impl Settler {
    /// When to look again, because a change will have lasted by then.
    pub fn due(&self) -> Option<u64> {
        self.pending.as_ref().map(|pending| pending.due)
    }

    /// Says whether `next` can be shown now. If not, it starts or goes on waiting.
    pub fn has_settled(&mut self, next: Option<&Candidate>, ticks: u64) -> bool {
        match (&self.shown, next) {
            (None, None) => return true,
            (Some(shown), Some(next)) if needs_no_wait(shown, next) => return true,
            _ => {}
        }
        let state = next.map(|next| next.verdict.state);
        let first = Pending { state, due: ticks + SETTLE_MS, latest: ticks + MAX_WAIT_MS };
        let pending = self.pending.get_or_insert(first);
        if pending.state != state {
            pending.state = state;
            pending.due = pending.latest.min(ticks + SETTLE_MS);
        }
        ticks >= pending.due
    }

    pub fn show(&mut self, mut next: Option<Candidate>, ages: &Ages, now: Time) {
        if let Some(next) = &mut next {
            self.found = next.verdict.since;
            let stored = ages.sessions.get(&next.report.key);
            let stored = stored.filter(|age| age.state == next.verdict.state && age.found == self.found);
            let since = match (&self.shown, stored) {
                (Some(shown), _) if continues(shown, next) => shown.verdict.since,
                (_, Some(stored)) => stored.since,
                _ if next.report.remote.is_some() => self.found,
                // Nothing records when a process was stopped, so it dates from when we noticed.
                _ if next.verdict.reason == Some(Reason::Suspended) => now,
                _ => self.found,
            };
            // After the clock is set back, evidence is dated in the future.
            next.verdict.since = since.min(now);
        }
        self.shown = next;
        self.pending = None;
    }

    /// The age that is shown, with its key, if the evidence gives another.
    pub fn age_to_store(&self) -> Option<(String, StoredAge)> {
        let Candidate { report, verdict } =
            self.shown.as_ref().filter(|shown| shown.verdict.since != self.found)?;
        Some((
            report.key.clone(),
            StoredAge { state: verdict.state, found: self.found, since: verdict.since },
        ))
    }
}

fn continues(shown: &Candidate, next: &Candidate) -> bool {
    let (old, new) = (&shown.verdict, &next.verdict);
    let is_suspended = |verdict: &Verdict| verdict.reason == Some(Reason::Suspended);
    let is_same_need = match new.state {
        State::Busy => true,
        State::Idle => old.reason == new.reason && (new.reason.is_none() || old.episode == new.episode),
        State::Blocked | State::Waiting => {
            old.episode == new.episode && is_suspended(old) == is_suspended(new)
        }
    };
    shown.report.key == next.report.key && old.state == new.state && is_same_need
}

fn needs_no_wait(shown: &Candidate, next: &Candidate) -> bool {
    let (old, new) = (&shown.verdict, &next.verdict);
    let is_by_the_user =
        old.episode == new.episode && [old.reason, new.reason].contains(&Some(Reason::Dismissed));
    is_by_the_user || continues(shown, next) && old.reason == new.reason
}
