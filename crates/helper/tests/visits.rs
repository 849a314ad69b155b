//! Presses and marks through a [`Core`], with a fake desktop and no bus.

#[path = "../../jump/tests/fake/mod.rs"]
mod fake;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use fake::{FakeDesktop, FakeSession};
use futures_util::future::join_all;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;
use status_helper::protocol::{Freshness, Goal, StartingPoint, Trip};
use status_helper::visit::rule::{AWAY, STAY};
use status_helper::{Caller, Core, Lifetime};
use status_jump::Presence;
use status_model::{Finding, Marking, Reason, Session};
use status_process::{Environment, Process};
use status_source::{Changes, Reader, Reading, clock, workers};
use status_store::{Paths, Seen, Stored};

struct NoFaults;

impl Reader for NoFaults {
    type Output = Vec<Finding>;

    fn paths(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn read(&mut self, _: &Changes) -> Reading<Vec<Finding>> {
        Reading::of(Some(Vec::new()))
    }
}

/// The sessions `a`, `b` and so on, each in a window of its own. The user is in one more window.
struct Day {
    paths: Paths,
    core: Arc<Core>,
    desktop: Arc<FakeDesktop>,
    tasks_at_rest: usize,
    _sessions: Vec<FakeSession>,
    _home: tempfile::TempDir,
}

/// Writes what Claude Code would for a session that has stopped for this reason.
fn write_session(paths: &Paths, index: usize, session: &FakeSession, reason: Reason) {
    let (id, at) = (name_of(index as u64), clock::now() + (index as i64 - 60) * 1000);
    let process = Process::with_id(session.target.process).unwrap();
    let entry = json!({
        "pid": process.pid, "procStart": process.start.to_string(), "sessionId": id, "cwd": "/project",
        "entrypoint": "cli", "status": if reason.is_prompt() { "waiting" } else { "idle" }, "statusUpdatedAt": at,
        "waitingFor": "permission prompt",
    });
    let asked = json!({"type": "user", "timestamp": (at + -500).to_string(), "message": {"content": "Go."}});
    let answered = json!({
        "type": "assistant", "timestamp": at.to_string(), "message": {"content": "Done."},
        "isApiErrorMessage": reason.is_failure(),
    });
    let files = [
        (format!("sessions/{}.json", process.pid), entry.to_string()),
        (format!("projects/-project/{id}.jsonl"), format!("{asked}\n{answered}\n")),
    ];
    for (name, text) in files {
        let path = paths.home.join(".claude").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

fn alive_tasks() -> usize {
    tokio::runtime::Handle::current().metrics().num_alive_tasks()
}

impl Day {
    async fn new(reasons: &[Reason], presence: Option<Presence>) -> Self {
        let home = tempfile::tempdir().unwrap();
        let paths = Paths { home: home.path().to_owned() };
        let sessions: Vec<_> = reasons.iter().map(|_| FakeSession::in_terminal("foot")).collect();
        for (index, (session, reason)) in sessions.iter().zip(reasons).enumerate() {
            write_session(&paths, index, session, *reason);
        }
        let desktop = Arc::new(FakeDesktop {
            owners: sessions.iter().map(|session| session.terminal).chain([u32::MAX]).collect(),
            raised: vec![sessions.len() as u64].into(),
            presence,
            ..FakeDesktop::default()
        });
        let core = Core::start(&paths, |_| Box::new(NoFaults), Lifetime::OneCommand, Environment::default());
        core.set_gnome(desktop.clone(), desktop.clone());
        core.catch_up(&Caller::default(), Freshness::Thorough).await.unwrap();
        Self { paths, core, desktop, tasks_at_rest: alive_tasks(), _sessions: sessions, _home: home }
    }

    /// Returns the key of the session that a press of `next` has chosen.
    async fn go(&self, goal: Goal) -> Option<String> {
        match self.core.go(&Caller::default(), goal, StartingPoint::default()).await.unwrap() {
            Trip::Made(jump) => jump.result.key,
            Trip::Stayed(_) => None,
        }
    }

    fn focused(&self) -> String {
        name_of(*self.desktop.raised.lock().unwrap().last().unwrap())
    }

    async fn press(&self, times: usize) -> String {
        let mut names = String::new();
        for _ in 0..times {
            self.go(Goal::Next).await;
            names += &self.focused();
        }
        names
    }

    /// Looks at the board first, as a command does.
    async fn session(&self, index: usize) -> Arc<Session> {
        self.core.catch_up(&Caller::default(), Freshness::Noticed).await.unwrap();
        self.core.views().borrow().board.session(&name_of(index as u64)).unwrap().clone()
    }

    /// Waits until every arrival has been judged.
    async fn seen(&self) -> Vec<String> {
        while alive_tasks() > self.tasks_at_rest {
            tokio::time::sleep(STAY / 20).await;
        }
        Seen::load(&self.paths).unwrap().0.sessions.into_keys().collect()
    }
}

fn name_of(window: u64) -> String {
    char::from(b'a' + window as u8).to_string()
}

#[tokio::test]
async fn two_open_prompts_do_not_keep_the_user_from_the_rest_and_back_returns() {
    let day =
        Day::new(&[Reason::Finished, Reason::Permission, Reason::Error, Reason::Permission], None).await;
    assert_eq!(day.press(6).await, "bdcabd");
    day.go(Goal::Back).await;
    assert_eq!(day.focused(), "e");
    assert_eq!(day.press(1).await, "b");
}

#[tokio::test]
async fn leaving_by_hand_begins_a_new_round_in_which_the_session_in_front_comes_last() {
    let day = Day::new(&[Reason::Permission, Reason::Finished, Reason::Finished], None).await;
    assert_eq!(day.press(2).await, "ab");
    day.desktop.raised.lock().unwrap().push(0);
    assert_eq!(day.press(3).await, "bca");
}

#[tokio::test]
async fn only_the_session_that_the_user_stays_in_is_seen() {
    let day = Day::new(&[Reason::Finished; 3], None).await;
    assert_eq!(day.press(2).await, "ab");
    assert_eq!(day.seen().await, ["b"]);
}

#[tokio::test]
async fn a_jump_in_front_of_an_empty_chair_or_behind_something_marks_nothing() {
    for (idle, is_covered) in [(AWAY, false), (Duration::ZERO, true)] {
        let day = Day::new(&[Reason::Finished], Some(Presence { idle, is_covered })).await;
        assert_eq!(day.press(1).await, "a");
        assert!(day.seen().await.is_empty());
    }
}

const PROMPTS: usize = 4;

/// Each caller makes its marks on a session of its own. All of them, and all the presses, begin at once.
async fn press_and_mark(presses: usize, callers: Vec<Vec<Marking>>) {
    let reasons = [vec![Reason::Permission; PROMPTS], vec![Reason::Finished; callers.len()]].concat();
    let day = &Day::new(&reasons, None).await;
    let pressed = join_all((0..presses).map(|_| day.go(Goal::Next)));
    let marked = join_all(callers.iter().zip(PROMPTS..).map(|(markings, index)| async move {
        for marking in markings {
            let before = day.session(index).await;
            day.core.mark(&[before.current_episode()], *marking).await.unwrap();
            let after = day.session(index).await;
            let holds = match marking {
                _ if before.need_for(*marking).is_none() => after.marks == before.marks,
                Marking::Seen => after.seen,
                Marking::Unseen => !after.seen,
                Marking::Dismissed => after.reason == Some(Reason::Dismissed),
                _ => after.reason == Some(Reason::Finished),
            };
            assert!(holds, "{marking:?} led from {before:?} to {after:?}");
        }
        day.session(index).await.marks
    }));
    let (chosen, marks) = tokio::join!(pressed, marked);

    let in_order: Vec<_> = (0..presses as u64).map(|index| Some(name_of(index))).collect();
    assert_eq!(chosen, in_order);
    assert_eq!(day.focused(), name_of(presses as u64 - 1));
    for (index, marks) in (PROMPTS..).zip(marks) {
        assert_eq!(day.session(index).await.marks, marks, "another caller's write undid a mark");
    }
}

#[test]
fn presses_keep_their_order_and_no_mark_is_lost_among_several_callers() {
    let marking = select(vec![Marking::Seen, Marking::Unseen, Marking::Dismissed, Marking::BroughtBack]);
    let callers = prop::collection::vec(prop::collection::vec(marking, 1..5), 2..5);
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 16,
        max_shrink_iters: 20,
        ..ProptestConfig::default()
    };
    proptest!(config, |(presses in 1..=PROMPTS, callers in callers)| {
        workers::runtime().unwrap().block_on(press_and_mark(presses, callers));
    });
}
