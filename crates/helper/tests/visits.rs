//! Rounds, back and arrivals, with a fake desktop and no bus.

mod boards;
#[path = "../../jump/tests/fake/mod.rs"]
mod fake;

use std::sync::Arc;
use std::time::Duration;

use fake::{FakeDesktop, FakeSession};
use status_helper::visit::rule::{AWAY, STAY};
use status_helper::visit::{Goal, Situation, Surroundings, Visitor};
use status_jump::Presence;
use status_model::{Board, Reason};
use status_source::clock;
use status_store::{Paths, Seen, Stored};
use tokio::sync::watch;

/// The sessions `a`, `b` and so on, each in a window of its own. The user is in one more window.
struct Day {
    home: tempfile::TempDir,
    board: Board,
    desktop: Arc<FakeDesktop>,
    _sessions: Vec<FakeSession>,
}

impl Day {
    fn new(reasons: &[Reason], presence: Option<Presence>) -> Self {
        let sessions: Vec<_> = reasons.iter().map(|_| FakeSession::in_terminal("foot")).collect();
        let reports = sessions.iter().zip(reasons).enumerate().map(|(index, (session, reason))| {
            boards::report(
                &name_of(index as u64),
                *reason,
                clock::now() + index as i64,
                session.target.clone(),
            )
        });
        let desktop = FakeDesktop {
            owners: sessions.iter().map(|session| session.terminal).chain([u32::MAX]).collect(),
            raised: vec![sessions.len() as u64].into(),
            presence,
            ..FakeDesktop::default()
        };
        let board = boards::board_of(reports.collect(), clock::now());
        Self { home: tempfile::tempdir().unwrap(), board, desktop: Arc::new(desktop), _sessions: sessions }
    }

    fn paths(&self) -> Paths {
        Paths { home: self.home.path().to_owned() }
    }

    /// Each time by another visitor, as if by another process. Returns the name of the window that has the focus.
    async fn go(&self, goal: Goal) -> String {
        let situation = watch::channel(Situation { board: self.board.clone(), ..Situation::default() }).1;
        let desktop = Some(self.desktop.clone() as _);
        Visitor::new(Surroundings {
            paths: self.paths(),
            links: Default::default(),
            desktop,
            seat: None,
            origin: None,
            situation,
        })
        .go(goal, None)
        .await;
        name_of(*self.desktop.raised.lock().unwrap().last().unwrap())
    }

    async fn press(&self, times: usize) -> String {
        let mut names = String::new();
        for _ in 0..times {
            names += &self.go(Goal::Next).await;
        }
        names
    }

    /// Once every arrival has been judged.
    async fn seen(&self) -> Vec<String> {
        let runtime = tokio::runtime::Handle::current().metrics();
        while runtime.num_alive_tasks() > 0 {
            tokio::time::sleep(STAY / 20).await;
        }
        Seen::load(&self.paths()).unwrap().0.sessions.into_keys().collect()
    }
}

fn name_of(window: u64) -> String {
    char::from(b'a' + window as u8).to_string()
}

#[tokio::test]
async fn two_open_prompts_do_not_keep_the_user_from_the_rest_and_any_process_can_go_back() {
    let day = Day::new(&[Reason::Finished, Reason::Permission, Reason::Auth, Reason::Question], None);
    assert_eq!(day.press(6).await, "bdcabd");
    assert_eq!(day.go(Goal::Back).await, "e");
    assert_eq!(day.press(1).await, "b");
}

#[tokio::test]
async fn leaving_by_hand_begins_a_new_round_in_which_the_session_in_front_comes_last() {
    let day = Day::new(&[Reason::Permission, Reason::Finished, Reason::Finished], None);
    assert_eq!(day.press(2).await, "ab");
    day.desktop.raised.lock().unwrap().push(0);
    assert_eq!(day.press(3).await, "bca");
}

#[tokio::test]
async fn only_the_session_that_the_user_stays_in_is_seen() {
    let day = Day::new(&[Reason::Finished; 3], None);
    assert_eq!(day.press(2).await, "ab");
    assert_eq!(day.seen().await, ["b"]);
}

#[tokio::test]
async fn a_jump_in_front_of_an_empty_chair_or_behind_something_marks_nothing() {
    for (idle, is_covered) in [(AWAY, false), (Duration::ZERO, true)] {
        let day = Day::new(&[Reason::Finished], Some(Presence { idle, is_covered }));
        assert_eq!(day.press(1).await, "a");
        assert!(day.seen().await.is_empty());
    }
}
