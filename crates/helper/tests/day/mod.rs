//! A [`Core`] with some sessions, a fake desktop and a fake user. It needs no bus, and its clock can be paused.

#[path = "../../../jump/tests/fake/mod.rs"]
mod fake;
mod user;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use fake::{FakeDesktop, FakeSession};
use serde_json::json;
use status_helper::protocol::{Freshness, Goal, JumpResult, StartingPoint, Trip};
use status_helper::{Caller, Core, Lifetime};
use status_model::{Finding, Reason, Session};
use status_process::{Environment, Process};
use status_source::{Changes, Reader, Reading, clock};
use status_store::Paths;
use user::FakeUser;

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
pub struct Day {
    pub core: Arc<Core>,
    pub user: Arc<FakeUser>,
    paths: Paths,
    desktop: Arc<FakeDesktop>,
    sessions: Vec<FakeSession>,
    _home: tempfile::TempDir,
}

pub fn name_of(window: usize) -> String {
    char::from(b'a' + window as u8).to_string()
}

impl Day {
    /// A session with no reason is at work.
    pub async fn new(reasons: &[Option<Reason>]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let paths = Paths { home: home.path().to_owned() };
        let sessions: Vec<_> = reasons.iter().map(|_| FakeSession::in_terminal("foot")).collect();
        for (index, reason) in reasons.iter().enumerate() {
            write_session(&paths, index, &sessions[index], *reason, index as i64 - 60);
        }
        let desktop = Arc::new(FakeDesktop {
            owners: sessions.iter().map(|session| session.terminal).chain([u32::MAX]).collect(),
            raised: vec![sessions.len() as u64].into(),
            ..FakeDesktop::default()
        });
        let user = Arc::new(FakeUser::new());
        let core = Core::start(&paths, |_| Box::new(NoFaults), Lifetime::OneCommand, Environment::default());
        core.set_gnome(desktop.clone(), user.clone());
        core.catch_up(&Caller::default(), Freshness::Thorough).await.unwrap();
        Self { core, user, paths, desktop, sessions, _home: home }
    }

    pub async fn stop(&self, index: usize, reason: Reason) {
        write_session(&self.paths, index, &self.sessions[index], Some(reason), 0);
        assert_eq!(self.session(index).await.reason, Some(reason));
    }

    pub async fn go(&self, goal: Goal) -> Option<JumpResult> {
        match self.core.go(&Caller::default(), goal, StartingPoint::default()).await.unwrap() {
            Trip::Made(jump) => Some(jump.result),
            Trip::Stayed(_) => None,
        }
    }

    pub fn focused(&self) -> usize {
        *self.desktop.raised.lock().unwrap().last().unwrap() as usize
    }

    pub fn raise(&self, window: usize) {
        self.desktop.raised.lock().unwrap().push(window as u64);
    }

    /// Looks at the board first, as a command does.
    pub async fn session(&self, index: usize) -> Arc<Session> {
        self.core.catch_up(&Caller::default(), Freshness::Noticed).await.unwrap();
        let board = self.core.views().borrow().board.clone();
        board.sessions.into_iter().find(|session| session.id.as_str() == name_of(index)).unwrap()
    }
}

/// Writes what Claude Code would, for a session that came to this reason so many seconds from now.
fn write_session(paths: &Paths, index: usize, session: &FakeSession, reason: Option<Reason>, seconds: i64) {
    let (id, at) = (name_of(index), clock::now() + seconds * 1000);
    let process = Process::with_id(session.target.process).unwrap();
    let status = reason.map_or("busy", |reason| if reason.is_prompt() { "waiting" } else { "idle" });
    let entry = json!({
        "pid": process.pid, "procStart": process.start.to_string(), "sessionId": id, "cwd": "/project",
        "entrypoint": "cli", "status": status, "statusUpdatedAt": at, "waitingFor": "permission prompt",
    });
    let asked = json!({"type": "user", "timestamp": (at + -500).to_string(), "message": {"content": "Go."}});
    let answered = json!({
        "type": "assistant", "timestamp": at.to_string(), "message": {"content": "Done.", "stop_reason": "end_turn"},
        "isApiErrorMessage": reason.is_some_and(Reason::is_failure),
    });
    let has_a_reply = reason.is_some_and(|reason| reason != Reason::Interrupted);
    let transcript = if has_a_reply { format!("{asked}\n{answered}\n") } else { format!("{asked}\n") };
    let files = [
        (format!("projects/-project/{id}.jsonl"), transcript),
        (format!("sessions/{}.json", process.pid), entry.to_string()),
    ];
    for (name, text) in files {
        let path = paths.home.join(".claude").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}
