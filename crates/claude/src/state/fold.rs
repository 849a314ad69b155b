//! From evidence to a verdict. Pure: the same evidence and `now` always give the same answer.

use super::team::{handover_began, keeps_lead_busy};
use super::turn::{Stage, Turn, closed_at, current_transcript, latest_turn, open_prompts};
use status_model::{Line, Reason, SECOND, State, Time, Verdict, Witness};

use super::{
    Ask, AskKind, Ending, Evidence, HANDOVER, Life, Phase, Registration, Role, Status, Transcript, Wanted,
};

/// How far apart two witnesses may date one event.
const SKEW: i64 = SECOND;
/// How long after its event an async hook may start.
const HOOK_LAG: i64 = 250;
/// Nobody has opened a menu this soon after the start. A dialog that opens by itself takes a tenth of a second.
const START_UP: i64 = 2 * SECOND;

/// Returns `None` where the session has no row.
pub fn decide(evidence: &Evidence<'_>, now: Time) -> Option<Verdict> {
    let is_vacant = match evidence.registry {
        Some(registry) => registry.vacant,
        None => evidence.hooks.is_none_or(|hooks| hooks.phase == Phase::Closed),
    };
    if evidence.life == Life::Dead || matches!(evidence.role, Role::Nested | Role::Teammate) || is_vacant {
        return None;
    }
    let turn = latest_turn(evidence, now);
    let by_registry = evidence.registry.and_then(|registry| by_registry(evidence, registry, turn.as_ref()));
    let verdict = by_registry.unwrap_or_else(|| by_hooks(evidence, turn.as_ref()));
    let verdict = call_hidden_by_the_record(evidence, &verdict, now).unwrap_or(verdict);
    let retry = current_transcript(evidence).and_then(|transcript| transcript.retry.as_ref());
    Some(match (verdict.state, &turn, retry) {
        (State::Busy, _, Some(retry)) if verdict.reason.is_none() => Verdict {
            reason: Some(Reason::Retrying),
            detail: Some(Line::new(&format!("attempt {}, {}", retry.attempt, retry.cause))),
            ..verdict
        },
        (State::Waiting, Some(turn), _) if keeps_lead_busy(evidence, turn, now) => {
            let why = "a teammate is working, or is about to report";
            Verdict::new(State::Busy, Some(Reason::Subagents), verdict.since, verdict.witness, why)
        }
        _ => verdict,
    })
}

/// A sandbox can write any record. So a call stands that the registry and the transcript make without the record.
fn call_hidden_by_the_record(evidence: &Evidence<'_>, verdict: &Verdict, now: Time) -> Option<Verdict> {
    let (registry, hooks) = evidence.registry.zip(evidence.hooks)?;
    if verdict.state.needs_user() || registry.is_frozen(hooks, evidence.transcript) {
        return None;
    }
    // The transcript of a conversation that was just cleared or resumed has no turn from the last message on.
    let transcript = evidence.transcript?;
    let has_last_turn = registry.prompted_at.is_some_and(|at| transcript.at >= at);
    let without_record = Evidence { hooks: None, ..*evidence };
    let call = by_registry(&without_record, registry, latest_turn(&without_record, now).as_ref())?;
    let is_confirmed_as_quiet = verdict.reason == Some(Reason::Scheduled) && transcript.scheduled;
    (call.state.needs_user() && has_last_turn && !is_confirmed_as_quiet).then_some(call)
}

/// When time alone will change the verdict.
pub fn changes_at(evidence: &Evidence<'_>, now: Time) -> Option<Time> {
    let handover_ends = handover_began(evidence, &latest_turn(evidence, now)?)? + HANDOVER;
    Some(handover_ends).filter(|at| *at > now)
}

/// The dialog at which a turn is paused after a refusal.
fn refusal(evidence: &Evidence<'_>) -> Option<Verdict> {
    let transcript = current_transcript(evidence).filter(|transcript| transcript.is_refused)?;
    let ask = Ask { detail: Some(Line::new("Paused after a refusal")), ..Ask::bare(AskKind::Dialog) };
    Some(prompted(
        &ask,
        transcript.at,
        Witness::Transcript,
        "the last reply was a refusal, and no request followed",
    ))
}

/// `None` hands the decision to the hooks.
fn by_registry(evidence: &Evidence<'_>, registry: &Registration, turn: Option<&Turn>) -> Option<Verdict> {
    if evidence.hooks.is_some_and(|hooks| registry.is_frozen(hooks, evidence.transcript)) {
        return None;
    }
    match registry.status {
        Status::Absent | Status::Unknown(_) => None,
        Status::Busy => busy_by_registry(evidence, registry, turn),
        Status::Asking(Wanted::Answer(kind)) => Some(asking(evidence, registry, kind)),
        Status::Asking(Wanted::MenuOrDialog) if refusal(evidence).is_some() => refusal(evidence),
        Status::Asking(Wanted::MenuOrDialog)
            if holds_up_the_start(registry) || holds_up_the_turn(evidence, registry) =>
        {
            Some(asking(evidence, registry, AskKind::Dialog))
        }
        Status::Asking(Wanted::MenuOrDialog) => Some(at_rest(evidence, registry, turn)),
        Status::AtRest { background_shell } => {
            Some(Verdict { background_shell, ..at_rest(evidence, registry, turn) })
        }
    }
}

fn busy_by_registry(
    evidence: &Evidence<'_>,
    registry: &Registration,
    turn: Option<&Turn>,
) -> Option<Verdict> {
    let ended = turn.filter(|turn| matches!(turn.stage, Stage::Ended(_)));
    let subagents =
        ended.is_some() && (has_subagents(evidence) || evidence.transcript.is_some_and(|t| t.subagents));
    if let Some(turn) = ended
        && let Stage::Ended(ending) = &turn.stage
        && registry.shells_count_as_busy
        && turn.at > registry.status_at
        && !subagents
        && compacting(evidence).is_none()
    {
        let why = "the turn is over, and this version of Claude Code stays busy for a background shell";
        return Some(Verdict { background_shell: true, why, ..over(evidence, ending, turn).inferred() });
    }
    if let Some(turn) = ended
        && let Stage::Ended(ending) = &turn.stage
        && evidence.team.is_some()
        && registry.prompted_at <= Some(turn.at)
        && !subagents
        && compacting(evidence).is_none()
    {
        let why = "the turn is over, and the registry stays busy for as long as a teammate's process lives";
        return Some(Verdict { why, ..over(evidence, ending, turn).inferred() });
    }
    let reason = compacting(evidence).map(|_| Reason::Compacting).or(subagents.then_some(Reason::Subagents));
    Some(Verdict::new(State::Busy, reason, registry.status_at, Witness::Registry, "the registry says busy"))
}

fn holds_up_the_start(registry: &Registration) -> bool {
    let is_at_the_start =
        registry.started_at.is_some_and(|at| (at..at + START_UP).contains(&registry.status_at));
    is_at_the_start && registry.prompted_at.is_none()
}

fn holds_up_the_turn(evidence: &Evidence<'_>, registry: &Registration) -> bool {
    open_prompts(evidence).any(|prompt| prompt.at + SKEW >= registry.status_at)
        || current_transcript(evidence).is_some_and(|transcript| transcript.open_calls().next().is_some())
}

/// The registry knows that a prompt is open. The others may know which.
fn asking(evidence: &Evidence<'_>, registry: &Registration, kind: AskKind) -> Verdict {
    let from_hooks = open_prompts(evidence)
        .find(|prompt| prompt.at + SKEW >= registry.status_at)
        .or_else(|| open_prompts(evidence).next_back());
    let from_transcript = || {
        let mut calls = current_transcript(evidence)?.open_calls();
        let (ask, at) = calls.next().filter(|_| calls.next().is_none())?;
        ask.filter(|ask| ask.kind != AskKind::Permission || kind == AskKind::Permission).map(|ask| (ask, at))
    };
    let verdict = |ask: &Ask| {
        prompted(ask, registry.status_at, Witness::Registry, "the registry says that a prompt is open")
    };
    match (from_hooks, from_transcript()) {
        // A forged record could show a harmless command for the one that waits. A sub-agent's has another transcript.
        (Some(prompt), Some((ask, _)))
            if prompt.subagent.is_none()
                && kind == AskKind::Permission
                && prompt.call.is_some()
                && prompt.ask != *ask =>
        {
            Verdict { episode: prompt.at, ..verdict(ask) }
        }
        // Notification repeats the prompt 6 s later. Keep the episode, so that a dismissal holds.
        (Some(prompt), _) if prompt.call.is_none() && prompt.ask.kind != AskKind::Question => {
            verdict(&prompt.ask)
        }
        (Some(prompt), _) => Verdict { episode: prompt.at, ..verdict(&prompt.ask) },
        (None, Some((ask, _))) if kind != AskKind::Dialog => verdict(ask),
        (None, _) => match evidence.team.and_then(|team| team.open_call.as_ref()) {
            Some((ask, _)) if kind != AskKind::Dialog => verdict(ask),
            _ => verdict(&Ask::bare(kind)),
        },
    }
}

/// The registry knows that no turn runs. The others may know how and when the last one ended.
fn at_rest(evidence: &Evidence<'_>, registry: &Registration, turn: Option<&Turn>) -> Verdict {
    let restarted =
        evidence.hooks.filter(|hooks| hooks.phase == Phase::Fresh).and_then(|hooks| hooks.started_at);
    let prompted_at =
        registry.prompted_at.filter(|at| restarted.is_none_or(|restarted| *at + SKEW > restarted));
    let hooks_saw_a_turn = evidence.hooks.is_some_and(|hooks| hooks.phase != Phase::Fresh);
    let turn = turn.filter(|turn| match prompted_at {
        // A prompt dated after the status began no turn yet, or predates the clock being set back.
        Some(at) => turn.at >= at || turn.stage == Stage::Working || at > registry.status_at,
        // Another process that has this session open writes to the same transcript.
        None => hooks_saw_a_turn || turn.at <= registry.status_at + SKEW,
    });

    let inferred_end = |reason, episode, why| {
        let verdict = Verdict::new(State::Waiting, Some(reason), registry.status_at, Witness::Registry, why);
        unless_scripted(Verdict { episode, ..verdict.inferred() }, evidence)
    };
    let Some(turn) = turn else {
        return match prompted_at {
            Some(at) => inferred_end(Reason::Finished, at, "the registry says that a turn ran and is over"),
            None => {
                let since = restarted.or(registry.started_at).unwrap_or(registry.status_at);
                Verdict::new(State::Idle, None, since, Witness::Registry, "nothing has been asked yet")
            }
        };
    };
    match &turn.stage {
        Stage::Working if refusal(evidence).is_some() => {
            let why = "the last reply was a refusal, and the turn went no further";
            unless_scripted(
                Verdict::new(State::Blocked, Some(Reason::Error), registry.status_at, Witness::Registry, why),
                evidence,
            )
            .inferred()
        }
        Stage::Working => {
            inferred_end(Reason::Interrupted, turn.at, "the registry says at rest, and the turn has no end")
        }
        Stage::Closing | Stage::Ended(Ending::Finished) => {
            Verdict { witness: Witness::Registry, ..over(evidence, &Ending::Finished, turn) }
        }
        Stage::Ended(ending) => over(evidence, ending, turn),
    }
}

fn by_hooks(evidence: &Evidence<'_>, turn: Option<&Turn>) -> Verdict {
    let Some(hooks) = evidence.hooks.filter(|hooks| hooks.phase != Phase::Closed) else {
        let since = evidence.registry.map(|registry| registry.status_at).unwrap_or_default();
        let why = "the registry has no status that we know, and no hook has reported";
        return Verdict::new(State::Idle, Some(Reason::Unknown), since, Witness::Registry, why).inferred();
    };
    if let Some(paused) = refusal(evidence).filter(|_| hooks.phase == Phase::Working) {
        return paused;
    }
    if let Some((ask, called_at)) = evidence.team.and_then(|team| team.open_call.as_ref())
        && let Some(asked_at) = hooks.team.asked_at.filter(|at| *at >= *called_at)
    {
        return prompted(ask, asked_at, Witness::Hook, "a teammate asked, and its call has not started");
    }
    if let Some(prompt) = open_prompts(evidence).next() {
        return prompted(
            &prompt.ask,
            prompt.at,
            Witness::Hook,
            "a hook reported a prompt, and nothing has closed it",
        );
    }
    if let Some(began) = compacting(evidence) {
        let since = turn.filter(|turn| turn.stage == Stage::Working).map_or(began, |turn| turn.at);
        return Verdict::new(
            State::Busy,
            Some(Reason::Compacting),
            since,
            Witness::Hook,
            "a compaction is running",
        );
    }
    let Some(turn) = turn else {
        return Verdict::new(State::Idle, None, hooks.since, Witness::Hook, "nothing has been asked yet");
    };
    let answered = hooks.prompts.iter().filter_map(|prompt| closed_at(prompt, evidence.transcript?)).max();
    let busy = |reason, since: Time, why| {
        Verdict::new(State::Busy, reason, since.max(answered.unwrap_or_default()), turn.witness, why)
    };
    let began = if hooks.phase == Phase::Working { hooks.since } else { hooks.turn_began.unwrap_or(turn.at) };
    match &turn.stage {
        Stage::Working => busy(None, turn.at, "a turn began and has not ended"),
        Stage::Closing => {
            busy(None, began, "the reply is complete, and a Stop hook may continue it").inferred()
        }
        Stage::Ended(Ending::Finished) if has_subagents(evidence) => {
            busy(Some(Reason::Subagents), began, "a sub-agent has still to report")
        }
        Stage::Ended(ending) => {
            Verdict { background_shell: hooks.tasks.shell, ..over(evidence, ending, turn) }
        }
    }
}

fn has_subagents(evidence: &Evidence<'_>) -> bool {
    evidence.hooks.is_some_and(|hooks| !hooks.tasks.subagents.is_empty())
}

/// When the compaction began, if one is still running.
fn compacting(evidence: &Evidence<'_>) -> Option<Time> {
    let began = evidence.hooks?.compacting?;
    // `/compact` can give up before its own hook has run.
    let is_over = |transcript: &Transcript| {
        transcript.unblocked_at > began || transcript.command_over_at + HOOK_LAG > began
    };
    Some(began).filter(|_| !evidence.transcript.is_some_and(is_over))
}

fn prompted(ask: &Ask, since: Time, witness: Witness, why: &'static str) -> Verdict {
    let verdict = Verdict::new(State::Blocked, Some(ask.kind.into()), since, witness, why);
    let tool_kind = ask.tool.as_deref().map(super::tools::kind);
    Verdict { tool: ask.tool.clone(), tool_kind, detail: ask.detail.clone(), ..verdict }
}

fn over(evidence: &Evidence<'_>, ending: &Ending, turn: &Turn) -> Verdict {
    let verdict = |state, why| Verdict::new(state, Some(ending.reason()), turn.at, turn.witness, why);
    let verdict = match ending {
        Ending::Failed(failure) => Verdict {
            detail: failure.detail.clone(),
            resets_at: failure.resets_at,
            ..verdict(State::Blocked, "the turn ended in an error")
        },
        Ending::Finished if will_wake_itself(evidence) => match earlier_reply(evidence) {
            Some(at) => Verdict {
                since: at,
                episode: at,
                is_carried_over: true,
                ..verdict(State::Waiting, "only a schedule has begun a turn since the reply to the user")
            },
            None => verdict(State::Waiting, "").into_idle(
                Some(Reason::Scheduled),
                "a schedule began the turn, and another wake-up is pending",
            ),
        },
        Ending::Finished => verdict(State::Waiting, "the turn is over"),
        // Only the transcript says that the user did it. From hooks we merely conclude that the turn is over.
        Ending::Interrupted => Verdict {
            is_users_doing: turn.witness == Witness::Transcript,
            ..verdict(State::Waiting, "the turn was interrupted")
        },
        Ending::Rejected => verdict(State::Waiting, "a hook rejected the message"),
    };
    unless_scripted(verdict, evidence)
}

/// Returns the end of the last turn that the user began, if this process ran it.
fn earlier_reply(evidence: &Evidence<'_>) -> Option<Time> {
    let started_at = evidence.registry.and_then(|registry| registry.started_at);
    let started_at = started_at.or(evidence.hooks.and_then(|hooks| hooks.started_at));
    let by_transcript = evidence.transcript.and_then(|transcript| transcript.earlier_reply);
    by_transcript
        .filter(|at| Some(*at) >= started_at)
        .or(evidence.hooks.and_then(|hooks| hooks.earlier_reply))
}

fn will_wake_itself(evidence: &Evidence<'_>) -> bool {
    let transcript = evidence.transcript.filter(|transcript| transcript.scheduled);
    match evidence.hooks {
        Some(hooks) => {
            (hooks.tasks.monitor || !hooks.wakeups.is_empty()) && (hooks.scheduled || transcript.is_some())
        }
        None => transcript.is_some_and(|transcript| transcript.wakeup),
    }
}

fn unless_scripted(verdict: Verdict, evidence: &Evidence<'_>) -> Verdict {
    match evidence.role {
        Role::Scripted => verdict.into_idle(None, "a scripted run ended, and nobody is asked to answer it"),
        _ => verdict,
    }
}
