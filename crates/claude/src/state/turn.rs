//! Where the turn stands, by the hooks and the transcript together.

use crate::{Ending, Evidence, Hooks, Phase, Progress, Prompt, SECOND, Source, Time, Transcript};

#[derive(Clone, Debug)]
pub(crate) struct Turn {
    pub stage: Stage,
    pub at: Time,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stage {
    Working,
    /// The reply is complete, and the Stop hooks have not been seen to let it stand.
    Closing,
    Ended(Ending),
}

/// `None` where nothing has been asked since the session started or was resumed.
pub(crate) fn latest_turn(evidence: &Evidence<'_>, now: Time) -> Option<Turn> {
    let transcript = current_transcript(evidence);
    let by_transcript = transcript.and_then(|transcript| {
        let stage = match &transcript.progress {
            Progress::Empty => return None,
            Progress::Working => Stage::Working,
            Progress::Replied => Stage::Closing,
            Progress::Ended(ending) => Stage::Ended(ending.clone()),
        };
        Some(Turn { stage, at: transcript.at, source: Source::Transcript })
    });
    let Some(hooks) = evidence.hooks else { return by_transcript };
    let stage = match &hooks.phase {
        Phase::Fresh | Phase::Closed => return by_transcript,
        Phase::Working => Stage::Working,
        Phase::Ended(ending) => Stage::Ended(ending.clone()),
    };
    let by_hooks = Turn { stage, at: hooks.since, source: Source::Hook };
    match (transcript, by_transcript) {
        (Some(transcript), Some(told)) if is_same_turn(hooks, &told, now) => {
            Some(reconcile(hooks, by_hooks, transcript, told))
        }
        _ => Some(by_hooks),
    }
}

/// A resumed session's transcript holds turns that this process never ran.
pub(crate) fn current_transcript<'a>(evidence: &Evidence<'a>) -> Option<&'a Transcript> {
    // A start dated after the same witness's latest word means that the clock was set back, and orders nothing.
    let by_hooks = evidence.hooks.and_then(|hooks| hooks.started_at.filter(|at| *at <= hooks.changed_at));
    let by_registry =
        evidence.registry.and_then(|entry| entry.started_at.filter(|at| *at <= entry.status_at + SECOND));
    evidence.transcript.filter(|transcript| Some(transcript.at) >= by_hooks.max(by_registry))
}

fn is_same_turn(hooks: &Hooks, told: &Turn, now: Time) -> bool {
    // Our hook runs beside the one that rejects the message, and may come second.
    let slack = if told.stage == Stage::Ended(Ending::Rejected) { SECOND } else { 0 };
    // A start in the future means that the clock was set back during the turn.
    hooks
        .turn_began
        .is_none_or(|began| told.at + slack >= began || began > now.min(hooks.changed_at) + SECOND)
}

fn reconcile(hooks: &Hooks, heard: Turn, transcript: &Transcript, told: Turn) -> Turn {
    let at = heard.at.max(told.at);
    let stop_hooks_may_run = transcript.keeps_books && !hooks.confirmed;
    match (&heard.stage, &told.stage) {
        // A side query can fail after the turn has finished.
        (Stage::Ended(Ending::Failed(_)), Stage::Ended(Ending::Finished)) if told.at <= heard.at => {
            if hooks.turn_began.is_some() { told } else { heard }
        }
        (Stage::Ended(Ending::Failed(_)), Stage::Closing) if told.at <= heard.at => heard,
        (Stage::Ended(Ending::Finished), Stage::Ended(Ending::Finished)) => Turn { at, ..heard },
        // Claude Code sends no hook on Esc, and old versions send Stop on a failure.
        (_, Stage::Ended(_)) => told,
        (Stage::Working, Stage::Working) => heard,
        (Stage::Working, Stage::Closing) => told,
        // A queued message, or a Stop hook that refused, goes on without a hook event.
        (_, Stage::Working) if told.at > heard.at => {
            Turn { at: transcript.turn_began.unwrap_or(told.at), ..told }
        }
        (Stage::Ended(Ending::Finished), _) if stop_hooks_may_run => {
            Turn { stage: Stage::Closing, at, ..heard }
        }
        (_, Stage::Closing) => Turn { stage: Stage::Ended(Ending::Finished), at, ..heard },
        _ => heard,
    }
}

/// The prompts that hooks opened and the transcript has not closed, oldest first.
pub(crate) fn open_prompts<'a>(evidence: &Evidence<'a>) -> impl DoubleEndedIterator<Item = &'a Prompt> {
    let transcript = evidence.transcript;
    let prompts = evidence.hooks.map_or(&[][..], |hooks| &hooks.prompts);
    prompts
        .iter()
        .filter(move |prompt| transcript.and_then(|transcript| closed_at(prompt, transcript)).is_none())
}

/// No hook reports an approval, a denial or Esc. Mere growth of the transcript closes nothing.
pub fn closed_at(prompt: &Prompt, transcript: &Transcript) -> Option<Time> {
    let id = prompt.call.as_ref().and_then(|call| call.id.as_ref());
    let moved_on = prompt.subagent.is_none() || transcript.progress == Progress::Ended(Ending::Interrupted);
    id.and_then(|id| transcript.answered_at(id))
        .or((moved_on && transcript.unblocked_at > prompt.at).then_some(transcript.unblocked_at))
}
