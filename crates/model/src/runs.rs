//! A run that one session's tool has started is part of that session, whichever agents the two are.

use crate::{Report, State, Verdict};

pub(crate) fn is_run_of(run: &Report, parent: &Report) -> bool {
    let (Some(starter), Some(target)) = (&run.starter, &parent.target) else { return false };
    // A shell's own row takes in nothing that is started from that shell.
    let can_hold_it = !parent.is_self_reported || run.is_self_reported && !parent.goes_when_seen;
    if !can_hold_it || run.key == parent.key {
        return false;
    }
    starter.sessions.contains(&parent.id) || starter.ancestors.contains(&target.process)
}

/// A run's prompt blocks its parent, and its work keeps the parent busy.
pub(crate) fn verdict_with_runs<'a>(parent: &Report, all: impl Iterator<Item = &'a Report>) -> Verdict {
    let mut verdict = &parent.verdict;
    for run in all.filter(|run| !parent.is_behind() && !run.is_self_reported && is_run_of(run, parent)) {
        let is_at_rest = matches!(verdict.state, State::Waiting | State::Idle);
        if run.verdict.is_prompt() && !verdict.is_prompt() || run.verdict.state == State::Busy && is_at_rest {
            verdict = &run.verdict;
        }
    }
    verdict.clone()
}
