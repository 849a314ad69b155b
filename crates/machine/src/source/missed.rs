//! What a machine that is out of reach had going on, and when that is worth an alarm.

use std::collections::BTreeSet;
use std::time::Duration;

use status_model::{Counts, Line, MINUTE, Outage, Time};
use status_source::clock;
use status_store::Heard;

/// How long a link has to come back, from its loss or from a resume, before the panel shows it.
const GRACE_MS: i64 = MINUTE;

#[derive(Default)]
pub(super) struct Missed {
    pub heard: Heard,
    time_asleep: Option<Duration>,
    resumed_at: Time,
    overdue: BTreeSet<Line>,
    /// When the next machine will be overdue.
    pub due: Option<Time>,
}

impl Missed {
    pub fn had_anything(&self, machine: &str) -> bool {
        self.heard.machines.get(machine).is_some_and(|last| last.counts != Counts::default())
    }

    /// Fills in each outage's `had` and `is_overdue`. Counts that this process has heard itself come first.
    pub fn assess(&mut self, outages: Vec<(Outage, Option<Counts>)>, now: Time) -> Vec<Outage> {
        let time_asleep = clock::time_asleep();
        if self
            .time_asleep
            .replace(time_asleep)
            .is_some_and(|before| time_asleep > before + Duration::from_secs(1))
        {
            self.resumed_at = now;
        }
        let was_overdue = std::mem::take(&mut self.overdue);
        self.due = None;
        let mut assessed = Vec::new();
        for (mut outage, counts) in outages {
            let stored = self.heard.machines.get(&*outage.machine).copied().unwrap_or_default();
            outage.had =
                if stored.is_dismissed { Counts::default() } else { counts.unwrap_or(stored.counts) };
            let overdue_at = outage.since.max(self.resumed_at) + GRACE_MS;
            let was_clock_set_back = overdue_at > now + 2 * GRACE_MS;
            outage.is_overdue =
                overdue_at <= now || was_clock_set_back || was_overdue.contains(&outage.machine);
            if outage.is_overdue {
                self.overdue.insert(outage.machine.clone());
            } else if outage.is_missed() {
                self.due = self.due.into_iter().chain([overdue_at]).min();
            }
            assessed.push(outage);
        }
        assessed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alarm_waits_a_minute_from_the_loss_or_a_resume_and_then_stays() {
        let lost_at = Time(1_800_000_000_000);
        let calls = |missed: &mut Missed, busy, later| {
            let cause = crate::Cause::new(status_store::FailureKind::Network, "");
            let outage = cause.outage("dev", &Default::default(), lost_at);
            missed.assess(vec![(outage, Some(Counts { wanting: 0, busy }))], lost_at + later)[0].calls()
        };
        let mut missed = Missed::default();
        assert!(!calls(&mut missed, 1, MINUTE - 1));
        assert_eq!(missed.due, Some(lost_at + MINUTE));
        missed.resumed_at = lost_at + 10 * MINUTE;
        assert!(!calls(&mut missed, 1, 11 * MINUTE - 1));
        assert!(calls(&mut missed, 1, 11 * MINUTE));
        missed.resumed_at = lost_at + 20 * MINUTE;
        assert!(calls(&mut missed, 1, 20 * MINUTE));
        assert!(!calls(&mut missed, 0, 20 * MINUTE), "a machine that had nothing going on stays quiet");
    }
}
