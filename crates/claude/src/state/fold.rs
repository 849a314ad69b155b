//! From evidence to a verdict. Pure: the same evidence and `now` always give the same answer.

use crate::turn::{Stage, Turn, closed_at, current_transcript, latest_turn, open_prompts};
use crate::{
    Ask, AskKind, Dismissal, Ending, Evidence, Life, Phase, Reason, Registration, Role, SECOND, Settings,
    Source, State, Status, Time, Transcript, Verdict, Wanted,
};

/// How far apart two witnesses may date one event.
const SKEW: i64 = SECOND;
/// How long after its event an async hook may start.
const HOOK_LAG: i64 = 250;

/// `None` where the session has no row.
pub fn decide(
    evidence: &Evidence<'_>,
    dismissal: Option<Dismissal>,
    settings: &Settings,
    now: Time,
) -> Option<Verdict> {
    let forgotten = evidence.life == Life::Unknown && now - evidence.last_activity() >= settings.forget_ms();
    let vacant = match evidence.registry {
        Some(registry) => registry.vacant,
        None => evidence.hooks.is_none_or(|hooks| hooks.phase == Phase::Closed),
    };
    if evidence.life == Life::Dead || evidence.role == Role::Nested || vacant || forgotten {
        return None;
    }

    let turn = latest_turn(evidence, now);
    let verdict = if evidence.life == Life::Stopped {
        let since = evidence.last_activity();
        Verdict::new(
            State::Waiting,
            Some(Reason::Suspended),
            since,
            Source::Process,
            "the process is stopped",
        )
    } else {
        let by_registry =
            evidence.registry.and_then(|registry| by_registry(evidence, registry, turn.as_ref()));
        by_registry.unwrap_or_else(|| by_hooks(evidence, turn.as_ref()))
    };
    Some(match dismissal {
        Some(Dismissal { episode, at }) if verdict.state.needs_user() && episode == verdict.episode => {
            let dismissed =
                Verdict { since: at, ..verdict.into_idle(Some(Reason::Dismissed), "the user dismissed it") };
            aged(dismissed, evidence, settings, now)
        }
        _ => aged(verdict, evidence, settings, now),
    })
}

/// `None` hands the decision to the hooks.
fn by_registry(evidence: &Evidence<'_>, registry: &Registration, turn: Option<&Turn>) -> Option<Verdict> {
    if evidence.hooks.is_some_and(|hooks| registry.is_frozen(hooks)) {
        return None;
    }
    match registry.status {
        Status::Absent | Status::Unknown(_) => None,
        Status::Busy => busy_by_registry(evidence, registry, turn),
        Status::Asking(Wanted::Answer(kind)) => Some(asking(evidence, registry, kind)),
        Status::Asking(Wanted::MenuOrDialog) if holds_up_the_turn(evidence, registry) => {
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
    let reason = compacting(evidence).map(|_| Reason::Compacting).or(subagents.then_some(Reason::Subagents));
    Some(Verdict::new(State::Busy, reason, registry.status_at, Source::Registry, "the registry says busy"))
}

fn holds_up_the_turn(evidence: &Evidence<'_>, registry: &Registration) -> bool {
    open_prompts(evidence).any(|prompt| prompt.at + SKEW >= registry.status_at)
        || current_transcript(evidence).is_some_and(|transcript| transcript.open_calls().next().is_some())
}

/// The registry knows that a prompt is open. The others may know which.
fn asking(evidence: &Evidence<'_>, registry: &Registration, kind: AskKind) -> Verdict {
    let heard = open_prompts(evidence)
        .find(|prompt| prompt.at + SKEW >= registry.status_at)
        .or_else(|| open_prompts(evidence).next_back());
    let told = || {
        let mut calls = current_transcript(evidence)?.open_calls();
        let (ask, at) = calls.next().filter(|_| calls.next().is_none())?;
        ask.filter(|ask| ask.kind != AskKind::Permission || kind == AskKind::Permission).map(|ask| (ask, at))
    };
    let verdict = |ask: &Ask| {
        prompted(ask, registry.status_at, Source::Registry, "the registry says that a prompt is open")
    };
    match (heard, told()) {
        // A reminder comes 6 s into the episode, and must not begin another.
        (Some(prompt), _) if prompt.call.is_none() && prompt.ask.kind != AskKind::Question => {
            verdict(&prompt.ask)
        }
        (Some(prompt), _) => Verdict { episode: prompt.at, ..verdict(&prompt.ask) },
        (None, Some((ask, _))) if kind != AskKind::Dialog => verdict(ask),
        (None, _) => verdict(&Ask::bare(kind)),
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

    let unwitnessed = |reason, episode, why| {
        let verdict = Verdict::new(State::Waiting, Some(reason), registry.status_at, Source::Registry, why);
        unless_scripted(Verdict { episode, ..verdict.inferred() }, evidence)
    };
    let Some(turn) = turn else {
        return match prompted_at {
            Some(at) => unwitnessed(Reason::Finished, at, "the registry says that a turn ran and is over"),
            None => {
                let since = restarted.or(registry.started_at).unwrap_or(registry.status_at);
                Verdict::new(State::Idle, None, since, Source::Registry, "nothing has been asked yet")
            }
        };
    };
    match &turn.stage {
        Stage::Working => {
            unwitnessed(Reason::Interrupted, turn.at, "the registry says at rest, and the turn has no end")
        }
        Stage::Closing | Stage::Ended(Ending::Finished) => {
            Verdict { source: Source::Registry, ..over(evidence, &Ending::Finished, turn) }
        }
        Stage::Ended(ending) => over(evidence, ending, turn),
    }
}

fn by_hooks(evidence: &Evidence<'_>, turn: Option<&Turn>) -> Verdict {
    let Some(hooks) = evidence.hooks.filter(|hooks| hooks.phase != Phase::Closed) else {
        let since = evidence.registry.map(|registry| registry.status_at).unwrap_or_default();
        let why = "the registry has no status that we know, and no hook has reported";
        return Verdict::new(State::Idle, Some(Reason::Unknown), since, Source::Registry, why).inferred();
    };
    if let Some(prompt) = open_prompts(evidence).next() {
        return prompted(
            &prompt.ask,
            prompt.at,
            Source::Hook,
            "a hook reported a prompt, and nothing has closed it",
        );
    }
    if let Some(began) = compacting(evidence) {
        let since = turn.filter(|turn| turn.stage == Stage::Working).map_or(began, |turn| turn.at);
        return Verdict::new(
            State::Busy,
            Some(Reason::Compacting),
            since,
            Source::Hook,
            "a compaction is running",
        );
    }
    let Some(turn) = turn else {
        return Verdict::new(State::Idle, None, hooks.since, Source::Hook, "nothing has been asked yet");
    };
    let answered = hooks.prompts.iter().filter_map(|prompt| closed_at(prompt, evidence.transcript?)).max();
    let busy = |reason, since: Time, why| {
        Verdict::new(State::Busy, reason, since.max(answered.unwrap_or_default()), turn.source, why)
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
    let is_over = |told: &Transcript| told.unblocked_at > began || told.command_over_at + HOOK_LAG > began;
    Some(began).filter(|_| !evidence.transcript.is_some_and(is_over))
}

fn prompted(ask: &Ask, since: Time, source: Source, why: &'static str) -> Verdict {
    let verdict = Verdict::new(State::Blocked, Some(ask.kind.into()), since, source, why);
    Verdict { tool: ask.tool.clone(), detail: ask.detail.clone(), ..verdict }
}

fn over(evidence: &Evidence<'_>, ending: &Ending, turn: &Turn) -> Verdict {
    let verdict = |state, why| Verdict::new(state, Some(ending.reason()), turn.at, turn.source, why);
    let verdict = match ending {
        Ending::Failed(failure) => Verdict {
            detail: failure.detail.clone(),
            resets_at: failure.resets_at,
            ..verdict(State::Blocked, "the turn ended in an error")
        },
        Ending::Finished if will_wake_itself(evidence) => verdict(State::Waiting, "")
            .into_idle(Some(Reason::Scheduled), "a schedule began the turn, and another wake-up is pending"),
        Ending::Finished => verdict(State::Waiting, "the turn is over"),
        Ending::Interrupted => verdict(State::Waiting, "the turn was interrupted"),
        Ending::Rejected => verdict(State::Waiting, "a hook rejected the message"),
    };
    unless_scripted(verdict, evidence)
}

fn will_wake_itself(evidence: &Evidence<'_>) -> bool {
    let transcript = evidence.transcript.filter(|transcript| transcript.scheduled);
    match evidence.hooks {
        Some(hooks) => !hooks.wakeups.is_empty() && (hooks.scheduled || transcript.is_some()),
        None => transcript.is_some_and(|transcript| transcript.wakeup),
    }
}

fn unless_scripted(verdict: Verdict, evidence: &Evidence<'_>) -> Verdict {
    match evidence.role {
        Role::Scripted => verdict.into_idle(None, "a scripted run ended, and nobody is asked to answer it"),
        _ => verdict,
    }
}

/// Time can add `stalled` or `expired`, and nothing else.
fn aged(verdict: Verdict, evidence: &Evidence<'_>, settings: &Settings, now: Time) -> Verdict {
    let active = evidence.last_activity();
    let unseen = evidence.life == Life::Unknown;
    let forgotten_at = unseen.then_some(active + settings.forget_ms());
    let expires_at = match verdict.state {
        _ if verdict.is_ending() || verdict.is_failure() => Some(verdict.since + settings.expiry_ms()),
        State::Busy => Some(active + settings.expiry_ms()),
        _ => unseen.then_some(active + settings.expiry_ms()),
    };
    if let Some(since) = expires_at.filter(|at| *at <= now) {
        let expired =
            verdict.into_idle(Some(Reason::Expired), "nothing has happened for longer than the expiry time");
        return Verdict { since, source: Source::Silence, lapses_at: forgotten_at, ..expired.inferred() };
    }

    let stalls_at = active + settings.stall_ms();
    match verdict.state {
        State::Busy if stalls_at <= now => Verdict {
            reason: Some(Reason::Stalled),
            quiet_since: Some(active),
            source: Source::Silence,
            lapses_at: expires_at,
            why: "it is busy, with no sign of progress for longer than the stall time",
            ..verdict.inferred()
        },
        State::Busy => Verdict { lapses_at: expires_at.min(Some(stalls_at)), ..verdict },
        _ => Verdict { lapses_at: expires_at, ..verdict },
    }
}
