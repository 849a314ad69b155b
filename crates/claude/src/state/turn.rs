//! Where the turn stands, by the hooks and the transcript together.

use status_model::{SECOND, Time, Witness};

use super::{Ending, Evidence, Hooks, Phase, Progress, Prompt, Transcript};

#[derive(Clone, Debug)]
pub(crate) struct Turn {
    pub stage: Stage,
    pub at: Time,
    pub witness: Witness,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stage {
    Working,
    /// The reply is complete, and the Stop hooks have not been seen to let it stand.
    Closing,
    Ended(Ending),
}

/// Returns `None` where nothing has been asked since the session started or was resumed.
pub(crate) fn latest_turn(evidence: &Evidence<'_>, now: Time) -> Option<Turn> {
    let transcript = current_transcript(evidence);
    let by_transcript = transcript.and_then(|transcript| {
        let stage = match &transcript.progress {
            Progress::Empty => return None,
            Progress::Working => Stage::Working,
            Progress::Replied => Stage::Closing,
            Progress::Ended(ending) => Stage::Ended(ending.clone()),
        };
        Some(Turn { stage, at: transcript.at, witness: Witness::Transcript })
    });
    let Some(hooks) = evidence.hooks else { return by_transcript };
    let stage = match &hooks.phase {
        Phase::Fresh | Phase::Closed => return by_transcript,
        Phase::Working => Stage::Working,
        Phase::Ended(ending) => Stage::Ended(ending.clone()),
    };
    let by_hooks = Turn { stage, at: hooks.since, witness: Witness::Hook };
    match (transcript, by_transcript) {
        (Some(transcript), Some(logged)) if is_same_turn(hooks, &logged, now) => {
            Some(reconcile(hooks, by_hooks, transcript, logged))
        }
        _ => Some(by_hooks),
    }
}

/// A resumed session's transcript holds turns that this process never ran.
pub(crate) fn current_transcript<'a>(evidence: &Evidence<'a>) -> Option<&'a Transcript> {
    // Ignore a start time later than that witness's last update: the clock was set back.
    let by_hooks = evidence.hooks.and_then(|hooks| hooks.started_at.filter(|at| *at <= hooks.changed_at));
    let by_registry =
        evidence.registry.and_then(|entry| entry.started_at.filter(|at| *at <= entry.status_at + SECOND));
    evidence.transcript.filter(|transcript| Some(transcript.at) >= by_hooks.max(by_registry))
}

fn is_same_turn(hooks: &Hooks, logged: &Turn, now: Time) -> bool {
    // Our hook runs beside the one that rejects the message, and may come second.
    let slack = if logged.stage == Stage::Ended(Ending::Rejected) { SECOND } else { 0 };
    // A start in the future means that the clock was set back during the turn.
    hooks
        .turn_began
        .is_none_or(|began| logged.at + slack >= began || began > now.min(hooks.changed_at) + SECOND)
}

fn reconcile(hooks: &Hooks, hooked: Turn, transcript: &Transcript, logged: Turn) -> Turn {
    let at = hooked.at.max(logged.at);
    let stop_hooks_may_run = transcript.logs_requests && !hooks.confirmed;
    match (&hooked.stage, &logged.stage) {
        // A side query can fail after the turn has finished.
        (Stage::Ended(Ending::Failed(_)), Stage::Ended(Ending::Finished)) if logged.at <= hooked.at => {
            if hooks.turn_began.is_some() {
                logged
            } else {
                hooked
            }
        }
        (Stage::Ended(Ending::Failed(_)), Stage::Closing) if logged.at <= hooked.at => hooked,
        (Stage::Ended(Ending::Finished), Stage::Ended(Ending::Finished)) => Turn { at, ..hooked },
        // Claude Code sends no hook on Esc, and old versions send Stop on a failure.
        (_, Stage::Ended(_)) => logged,
        (Stage::Working, Stage::Working) => hooked,
        (Stage::Working, Stage::Closing) => logged,
        // A queued message, or a Stop hook that refused, goes on without a hook event.
        (_, Stage::Working) if logged.at > hooked.at => {
            Turn { at: transcript.turn_began.unwrap_or(logged.at), ..logged }
        }
        (Stage::Ended(Ending::Finished), _) if stop_hooks_may_run => {
            Turn { stage: Stage::Closing, at, ..hooked }
        }
        (_, Stage::Closing) => Turn { stage: Stage::Ended(Ending::Finished), at, ..hooked },
        _ => hooked,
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
