//! Keeps blips off the panel: a change shows only once it has lasted, and a blip resets no age.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Reason, Row, Seat, State, Time};

/// Claude Code's registry has blips of up to 125 ms, and its transcript lags by about 100 ms.
pub const SETTLE_MS: u64 = 200;
/// A session that never comes to rest is shown as it is after this long.
const PATIENCE_MS: u64 = 1000;

/// An age that a blip would have reset. Stored, so that other readers and a restarted helper agree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptAge {
    pub state: State,
    /// The `since` that the evidence gives.
    pub found: Time,
    pub since: Time,
}

#[derive(Default)]
struct Slot {
    shown: Option<Row>,
    found: Time,
    pending: Option<Pending>,
}

struct Pending {
    state: Option<State>,
    due: u64,
    latest: u64,
}

/// Its `ticks` are milliseconds on any clock that never goes back.
#[derive(Default)]
pub struct Settler {
    slots: BTreeMap<Seat, Slot>,
}

impl Settler {
    /// Takes what the evidence says now. Unless `at_once`, a change of state waits to be confirmed.
    pub fn observe(
        &mut self,
        mut rows: BTreeMap<Seat, Row>,
        kept: &BTreeMap<String, KeptAge>,
        at_once: bool,
        ticks: u64,
        now: Time,
    ) {
        for seat in rows.keys() {
            if !self.slots.contains_key(seat) {
                self.slots.insert(seat.clone(), Slot::default());
            }
        }
        self.slots.retain(|seat, slot| {
            let row = rows.remove(seat);
            if at_once || slot.has_settled(row.as_ref(), ticks) {
                slot.show(row, kept, now);
            }
            slot.shown.is_some() || slot.pending.is_some()
        });
    }

    /// The death of a process is no blip.
    pub fn drop_dead(&mut self, is_dead: impl Fn(&Seat) -> bool) {
        self.slots.retain(|seat, _| !is_dead(seat));
    }

    pub fn rows(&self) -> impl Iterator<Item = (&Seat, &Row)> {
        self.slots.iter().filter_map(|(seat, slot)| Some((seat, slot.shown.as_ref()?)))
    }

    /// When to observe again, because a change will have lasted by then.
    pub fn due(&self) -> Option<u64> {
        self.slots.values().filter_map(|slot| Some(slot.pending.as_ref()?.due)).min()
    }

    pub fn kept_ages(&self) -> BTreeMap<String, KeptAge> {
        let shown = self.slots.values().filter_map(|slot| Some((slot.shown.as_ref()?, slot.found)));
        shown
            .filter(|(row, found)| row.verdict.since != *found)
            .map(|(row, found)| {
                (row.key.clone(), KeptAge { state: row.verdict.state, found, since: row.verdict.since })
            })
            .collect()
    }
}

impl Slot {
    fn has_settled(&mut self, row: Option<&Row>, ticks: u64) -> bool {
        match (&self.shown, row) {
            (None, None) => return true,
            (Some(shown), Some(row)) if needs_no_wait(shown, row) => return true,
            _ => {}
        }
        let state = row.map(|row| row.verdict.state);
        let pending = self.pending.get_or_insert(Pending {
            state,
            due: ticks + SETTLE_MS,
            latest: ticks + PATIENCE_MS,
        });
        if pending.state != state {
            (pending.state, pending.due) = (state, pending.latest.min(ticks + SETTLE_MS));
        }
        ticks >= pending.due
    }

    fn show(&mut self, mut row: Option<Row>, kept: &BTreeMap<String, KeptAge>, now: Time) {
        if let Some(row) = &mut row {
            self.found = row.verdict.since;
            let kept =
                kept.get(&row.key).filter(|age| (age.state, age.found) == (row.verdict.state, self.found));
            let since = match &self.shown {
                Some(shown) if continues(shown, row) => shown.verdict.since,
                _ => kept.map_or(self.found, |age| age.since),
            };
            // After the clock is set back, evidence is dated in the future.
            row.verdict.since = since.min(now);
        }
        (self.shown, self.pending) = (row, None);
    }
}

fn continues(shown: &Row, row: &Row) -> bool {
    let (old, new) = (&shown.verdict, &row.verdict);
    shown.key == row.key
        && old.state == new.state
        && match new.state {
            State::Busy => true,
            State::Idle => old.reason == new.reason && (new.reason.is_none() || old.episode == new.episode),
            State::Blocked | State::Waiting => old.episode == new.episode,
        }
}

fn needs_no_wait(shown: &Row, row: &Row) -> bool {
    let (old, new) = (&shown.verdict, &row.verdict);
    let by_the_user =
        old.episode == new.episode && [old.reason, new.reason].contains(&Some(Reason::Dismissed));
    by_the_user || continues(shown, row) && old.reason == new.reason
}
