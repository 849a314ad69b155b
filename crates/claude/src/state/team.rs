//! How a team bears on its lead. The lead's registry entry stays `busy` for as long as a teammate's process lives.

use status_model::{SECOND, State, Time};

use super::turn::{Stage, Turn};
use super::{Ask, Ending, Evidence, Role, Status, decide};

/// A lead is woken about a second after a teammate has stopped.
pub const HANDOVER: i64 = 3 * SECOND;

/// The teammates that have processes of their own, taken together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Team {
    pub is_working: bool,
    /// Their latest sign of progress. If none works, that is when the last one stopped.
    pub active_at: Time,
    /// The latest call that has been neither approved nor declined.
    pub open_call: Option<(Ask, Time)>,
}

impl Team {
    pub fn add(&mut self, member: &Evidence<'_>, now: Time) {
        let Some(verdict) = decide(&Evidence { role: Role::Attended, ..*member }, now) else { return };
        let has_stopped = verdict.state == State::Waiting || verdict.is_failure();
        self.is_working |= !has_stopped;
        self.active_at = self.active_at.max(if has_stopped { verdict.since } else { member.last_activity() });
        let calls = member.transcript.into_iter().flat_map(|transcript| transcript.open_calls());
        let asks = calls.filter_map(|(ask, at)| Some((ask?.clone(), at)));
        self.open_call = asks.chain(self.open_call.take()).max_by_key(|(_, at)| *at);
    }
}

/// When a teammate stopped, if the lead's finished `turn` is older, so that it is about to be woken.
pub(super) fn handover_began(evidence: &Evidence<'_>, turn: &Turn) -> Option<Time> {
    let in_own_process = evidence.team.filter(|team| !team.is_working).map(|team| team.active_at);
    let in_this_process = match (evidence.hooks, evidence.registry, evidence.transcript) {
        (Some(hooks), ..) => hooks.team.stopped_at,
        (None, Some(registry), Some(transcript)) if transcript.has_started_teammate => {
            let is_at_rest = matches!(registry.status, Status::AtRest { .. });
            Some(registry.status_at).filter(|at| is_at_rest && *at > turn.at + SECOND)
        }
        _ => None,
    };
    // A teammate's end can move the time of the hooks' turn, but not the transcript's.
    let ended_at = evidence.transcript.map_or(turn.at, |transcript| transcript.at);
    in_own_process
        .max(in_this_process)
        .filter(|at| *at >= ended_at && turn.stage == Stage::Ended(Ending::Finished))
}

/// Says whether the lead's turn is over, and its team works or is about to wake it.
pub(super) fn keeps_lead_busy(evidence: &Evidence<'_>, turn: &Turn, now: Time) -> bool {
    let is_working = match evidence.team {
        Some(team) => team.is_working,
        None => evidence.registry.is_none() && evidence.hooks.is_some_and(|hooks| hooks.team.has_new_member),
    };
    let is_handing_over = handover_began(evidence, turn).is_some_and(|at| (at..at + HANDOVER).contains(&now));
    turn.stage == Stage::Ended(Ending::Finished) && (is_working || is_handing_over)
}
