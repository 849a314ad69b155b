//! What time and a dismissal do to a verdict. Time can add `stalled` or `expired`, and nothing else.

use crate::attention::assess;
use crate::{EpisodeMarks, Reason, Report, Settings, State, Time, Verdict, Witness};

pub(crate) struct Aged {
    /// This is `None` once a session whose process cannot be seen has been silent for too long.
    pub verdict: Option<Verdict>,
    /// When time alone will change it.
    pub changes_at: Option<Time>,
}

pub(crate) fn age(report: &Report, marks: &EpisodeMarks, settings: &Settings, now: Time) -> Aged {
    // Nothing tells us when such a process exits, so its row must not stay for ever.
    let is_out_of_sight = report.target.is_none() && report.remote.is_none();
    let forgotten_at = is_out_of_sight.then_some(report.active_at + settings.forget_ms());
    if forgotten_at.is_some_and(|at| at <= now) {
        return Aged { verdict: None, changes_at: None };
    }

    let mut verdict = report.verdict.clone();
    if let Some(dismissed_at) = marks.dismissed_at.filter(|_| verdict.state.needs_user()) {
        verdict = verdict.into_idle(Some(Reason::Dismissed), "the user dismissed it");
        verdict.since = dismissed_at;
    }

    if verdict.is_carried_over && assess(&verdict, marks, settings, now).seen {
        verdict = verdict.into_idle(Some(Reason::Scheduled), "its reply was read, and a wake-up is pending");
    }

    if report.remote.is_some() {
        return Aged { verdict: Some(verdict), changes_at: None };
    }
    let counts_from = if verdict.is_ending() || verdict.is_failure() {
        let is_unread = settings.track_seen && !assess(&verdict, marks, settings, now).seen;
        (!is_unread || is_out_of_sight).then_some(verdict.since)
    } else {
        (verdict.state == State::Busy || is_out_of_sight).then_some(report.active_at)
    };
    // The user can do nothing before a limit resets, and has asked not to be called before a snooze ends.
    let not_before = verdict.resets_at.max(marks.snoozed_until).unwrap_or_default();
    let expires_at = counts_from.map(|from| from.max(not_before) + settings.expiry_ms());
    if let Some(since) = expires_at.filter(|at| *at <= now) {
        let why = "nothing has happened for longer than the expiry time";
        let expired = verdict.into_idle(Some(Reason::Expired), why).inferred();
        return Aged {
            verdict: Some(Verdict { since, witness: Witness::Silence, ..expired }),
            changes_at: forgotten_at,
        };
    }
    if verdict.state != State::Busy {
        return Aged { verdict: Some(verdict), changes_at: expires_at };
    }

    let stalls_at = report.active_at + settings.stall_ms();
    if stalls_at > now {
        return Aged { verdict: Some(verdict), changes_at: expires_at.min(Some(stalls_at)) };
    }
    let stalled = Verdict {
        reason: Some(Reason::Stalled),
        quiet_since: Some(report.active_at),
        witness: Witness::Silence,
        why: "it is busy, with no sign of progress for longer than the stall time",
        ..verdict.inferred()
    };
    Aged { verdict: Some(stalled), changes_at: expires_at }
}
