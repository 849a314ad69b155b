//! Which of the conversations in one terminal get a row, and which of them is in front.

use status_model::{ProcessId, SECOND, Shown, Time, Verdict};
use status_process::Process;

use crate::{AgentSession, clock};

/// A turn whose terminal has gone gets a row of its own after this long, unless a new terminal takes it over.
pub const TAKE_OVER_MS: i64 = 20 * SECOND;

/// Returns how long a session with this verdict can be without a row, where a shared process runs its turns.
pub fn returns_within(verdict: &Verdict) -> i64 {
    if verdict.is_in_turn() { TAKE_OVER_MS + 2 * SECOND } else { 0 }
}

/// The process through which the user deals with a conversation.
#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub process: ProcessId,
    pub started_at: Time,
}

impl Terminal {
    pub fn of(process: &Process) -> Self {
        Self { process: process.id(), started_at: clock::booted_at() + process.start_ms() as i64 }
    }
}

pub struct Conversation {
    pub session: AgentSession,
    /// The moments at which it was known to be in front: it was opened, or the user wrote in it.
    pub in_front_at: Vec<Time>,
}

/// This says whether an agent tells us each time that its terminal turns to another conversation.
#[derive(Clone, Copy, PartialEq)]
pub enum Switches {
    AllTold,
    SomeUntold,
}

impl Conversation {
    fn last_in_front(&self) -> Option<Time> {
        self.in_front_at.iter().copied().max()
    }

    /// Says whether its turn is still under way, or ended after `time`.
    fn went_on_after(&self, time: Option<Time>) -> bool {
        let verdict = &self.session.report.verdict;
        verdict.is_in_turn() || verdict.need().is_some_and(|need| Some(need.episode) > time)
    }
}

/// The one in front has a row. So has each that went on after the user left it: the rest they have read.
pub fn rows_of_one_terminal(mut all: Vec<Conversation>, switches: Switches) -> Vec<AgentSession> {
    all.sort_by_key(|each| (each.last_in_front(), each.session.report.verdict.since));
    let moments: Vec<_> = all.iter().flat_map(|each| each.in_front_at.clone()).collect();
    let Some(front) = all.pop() else { return Vec::new() };
    all.retain(|each| {
        let left_at = moments.iter().copied().filter(|at| Some(*at) > each.last_in_front()).min();
        each.went_on_after(left_at)
    });
    let may_have_switched =
        switches == Switches::SomeUntold && all.iter().any(|each| each.went_on_after(front.last_in_front()));
    let front = front.session.shown(if may_have_switched { Shown::Maybe } else { Shown::Yes });
    all.into_iter().map(|each| each.session.shown(Shown::No)).chain([front]).collect()
}

#[cfg(test)]
mod tests {
    use status_model::{Reason, Report, State, Witness};

    use super::*;

    /// Makes a conversation that is at work unless it has ended.
    fn conversation(key: &str, in_front_at: &[i64], ended_at: Option<i64>) -> Conversation {
        let verdict = match ended_at {
            Some(at) => Verdict::new(State::Waiting, Some(Reason::Finished), Time(at), Witness::Hook, ""),
            None => Verdict::new(State::Busy, None, Time(0), Witness::Hook, ""),
        };
        let mut report = Report::new(key.to_owned(), key.to_owned().try_into().unwrap(), "test", verdict);
        report.target = Some(ProcessId { pid: 1, start: 1 }.into());
        let session = AgentSession { report, facts: Vec::new() };
        Conversation { session, in_front_at: in_front_at.iter().copied().map(Time).collect() }
    }

    #[test]
    fn what_went_on_out_of_sight_keeps_its_row() {
        use Shown::*;
        for (ended_at, second_in_front_at, switches, expected) in [
            (Some(2), [3, 4], Switches::SomeUntold, vec![Yes]),
            (None, [3, 4], Switches::SomeUntold, vec![No, Maybe]),
            (None, [3, 4], Switches::AllTold, vec![No, Yes]),
            (Some(5), [3, 4], Switches::SomeUntold, vec![No, Maybe]),
            (Some(5), [3, 6], Switches::SomeUntold, vec![No, Yes]),
        ] {
            let both = vec![
                conversation("second", &second_in_front_at, None),
                conversation("first", &[1], ended_at),
            ];
            let rows = rows_of_one_terminal(both, switches);
            let shown: Vec<_> = rows.iter().map(|row| row.report.target.as_ref().unwrap().shown).collect();
            assert_eq!((shown, rows.last().unwrap().report.key.as_str()), (expected, "second"));
        }
    }
}
