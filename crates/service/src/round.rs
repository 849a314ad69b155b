//! A round of jumps. It goes on, however long, while each jump starts where the last one ended.

use std::sync::Arc;

use status_jump::WayBack;
use status_model::wire::Timestamp;
use status_model::{Board, Session};

#[derive(Default)]
pub(crate) struct Round {
    /// Oldest first, and each session once.
    visits: Vec<Visit>,
    /// `None` while a jump is under way.
    pub ending: Option<Ending>,
    pub way_back: WayBack,
}

struct Visit {
    session: Arc<Session>,
    /// Going there again would not get it seen, or not get there at all.
    fell_short: bool,
}

/// Where the last jump left the user.
#[derive(Clone, Copy)]
pub(crate) struct Ending {
    pub window: Option<u64>,
    pub has_landed: bool,
}

fn episode(session: &Session) -> (&str, Timestamp) {
    (&session.key, session.episode)
}

impl Round {
    pub fn last(&self) -> Option<&Arc<Session>> {
        self.visits.last().map(|visit| &visit.session)
    }

    pub fn begin_jump(&mut self, session: &Arc<Session>) {
        self.visits.retain(|visit| visit.session.key != session.key);
        self.visits.push(Visit { session: session.clone(), fell_short: false });
        self.ending = None;
    }

    pub fn end_jump(&mut self, ending: Ending) {
        self.ending = Some(ending);
        if let Some(visit) = self.visits.last_mut() {
            visit.fell_short = !ending.has_landed;
        }
    }

    /// The sessions that want attention, in the order in which to try them: the headline first.
    /// Those with the same claim take turns, and one that a jump fell short of goes behind all others.
    pub fn order<'a>(&self, board: &'a Board) -> Vec<&'a Arc<Session>> {
        let wanting = board.sessions.iter().filter(|session| session.wants_attention() && session.reachable);
        let mut sessions: Vec<_> = wanting.collect();
        sessions.sort_by_key(|session| {
            let turn = self.visits.iter().position(|visit| episode(&visit.session) == episode(session));
            let fell_short = turn.is_some_and(|turn| self.visits[turn].fell_short);
            (fell_short, (!fell_short).then_some(session.attention), turn)
        });
        sessions
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use status_model::{
        Composer, News, ProcessId, Reason, Report, State, Target, Time, Update, Verdict, Witness,
    };

    use super::*;

    /// Oldest first.
    pub fn board_of(sessions: &[(&str, State)]) -> Board {
        let mut composer = Composer::default();
        for (index, (name, state)) in sessions.iter().enumerate() {
            let reason = if *state == State::Blocked { Reason::Permission } else { Reason::Finished };
            let at = Time(index as i64);
            let report = Report {
                key: name.to_string(),
                id: name.to_string().try_into().unwrap(),
                agent: status_model::Line::new("test"),
                verdict: Verdict::new(*state, Some(reason), at, Witness::Hook, ""),
                active_at: at,
                changed_at: at,
                name: None,
                title: None,
                cwd: format!("/{name}"),
                target: Some(Target { process: ProcessId { pid: 1, start: 1 }, attach: None, chat: None }),
                is_in_container: false,
                former_key: None,
                remote: None,
            };
            composer.apply(Update { slot: name.to_string(), news: News::Report(Box::new(report)) });
        }
        composer.compose(Time(100), 0, true);
        composer.board().clone()
    }

    /// Where six presses lead while nothing is answered or seen.
    fn presses(sessions: &[(&str, State)], falls_short_of: &str) -> String {
        let (board, mut round) = (board_of(sessions), Round::default());
        let mut press = || {
            let is_elsewhere = |session: &&Arc<Session>| round.last() != Some(session);
            let next = round.order(&board).into_iter().find(is_elsewhere).unwrap();
            round.begin_jump(next);
            round.end_jump(Ending { window: None, has_landed: !falls_short_of.contains(&next.key) });
            next.key.clone()
        };
        (0..6).map(|_| press()).collect()
    }

    #[test]
    fn open_prompts_take_turns() {
        assert_eq!(
            presses(&[("a", State::Blocked), ("b", State::Blocked), ("c", State::Blocked)], ""),
            "abcabc"
        );
    }

    #[test]
    fn the_headline_comes_first_whenever_the_user_is_not_there() {
        assert_eq!(
            presses(&[("a", State::Waiting), ("b", State::Waiting), ("p", State::Blocked)], ""),
            "papbpa"
        );
    }

    #[test]
    fn sessions_that_a_jump_falls_short_of_trap_nothing() {
        let sessions = [("p", State::Blocked), ("q", State::Blocked), ("a", State::Waiting)];
        assert_eq!(presses(&sessions, "pqa"), "pqapqa");
    }
}
