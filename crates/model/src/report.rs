//! What a source tells the engine about its sessions.

use serde::{Deserialize, Serialize};

use crate::{Digest, EpisodeMarks, Line, Need, Place, Reason, SessionId, Time, Verdict};

#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    /// Names a row's place on the board, and is unique among all sources. It stays the same when a
    /// process moves on to another session, so that the row changes and does not blink.
    pub slot: String,
    pub news: News,
}

#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Report(Box<Report>),
    /// The session has no row. That may be a blip, so it waits to be confirmed.
    Hidden,
    /// The session with this key has no row here, because it is moving to another process.
    Moved(String),
    /// The session's process is gone. The row goes at once.
    Ended,
}

/// A session as the evidence shows it, before time or the user have any say.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub key: String,
    pub id: SessionId,
    pub agent: Line,
    pub verdict: Verdict,
    /// The latest sign of progress.
    pub active_at: Time,
    /// When the evidence last changed in a way that may turn out to be a blip.
    pub changed_at: Time,
    /// The name that the user gave it.
    pub name: Option<Line>,
    pub title: Option<Line>,
    pub cwd: String,
    /// This is `None` where its process cannot be seen from here.
    pub target: Option<Target>,
    pub is_in_container: bool,
    /// The key that it had before it moved to this process, or before its first message.
    pub former_key: Option<String>,
    /// This is set where another session's tool may have started the session.
    pub starter: Option<Starter>,
    pub remote: Option<Remote>,
    /// This is set for a session that a person has sent a message to, and that can be opened again.
    pub resume: Option<Resume>,
    /// Nothing else would end the row, so it goes once it has nothing for the user.
    pub goes_when_seen: bool,
    /// A program has told it with `report`, so it never bears on an agent's session.
    pub is_self_reported: bool,
}

/// How a session can be opened again after its process has ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resume {
    /// The first word is a program on `PATH`. All are plain words.
    pub words: Vec<String>,
    /// With `None`, the session is reopened in the folder of its process.
    pub folder: Option<String>,
    /// The variables that choose its account.
    pub variables: &'static [&'static str],
    /// The flags and variables that limit it, and that resuming loses.
    pub limits: &'static [&'static str],
    /// The session is known from more than a file that a sandbox can write.
    pub is_vouched_for: bool,
    pub may_start_work: bool,
    /// The source tells when the user quits the session.
    pub tells_of_quitting: bool,
    /// The turn goes on without its terminal, and has a row again after at most this many milliseconds.
    pub returns_within: i64,
}

impl Resume {
    pub fn by(program: &str, option: &str, id: &SessionId) -> Self {
        Self { words: [program, option, id.as_str()].map(str::to_owned).into(), ..Self::default() }
    }
}

/// A session that the user has quit, with the start time of the process that had it.
#[derive(Clone, Debug, PartialEq)]
pub struct Quit {
    pub id: SessionId,
    pub start: u64,
}

/// A session on another machine. That machine has aged its verdict, held back blips and found its place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remote {
    pub machine: Line,
    /// The machine is reached by plain ssh, so that a terminal can log in there too.
    pub is_ssh: bool,
    /// This is the session's key on that machine.
    pub key: String,
    /// This is the start time of the session's process, which is the same by every route to it.
    pub start: Option<u64>,
    pub project: Line,
    /// Releases before 0.4.0 send none.
    pub label: Option<Line>,
    pub place: Place,
    /// Why it needed the user, if it has expired there.
    pub former_reason: Option<Reason>,
    /// These three are as last heard, so that a mark can be made while the link is down.
    pub need: Option<Need>,
    pub marks: EpisodeMarks,
    pub revision: Digest,
}

impl Report {
    /// Makes a report in which nothing is known beyond the verdict.
    pub fn new(key: String, id: SessionId, agent: &str, verdict: Verdict) -> Self {
        Self {
            key,
            id,
            agent: Line::new(agent),
            active_at: verdict.since,
            changed_at: verdict.since,
            verdict,
            name: None,
            title: None,
            cwd: String::new(),
            target: None,
            is_in_container: false,
            former_key: None,
            starter: None,
            remote: None,
            resume: None,
            goes_when_seen: false,
            is_self_reported: false,
        }
    }

    /// Says whether its process shows another conversation in front of it.
    pub(crate) fn is_behind(&self) -> bool {
        self.target.as_ref().is_some_and(|target| target.shown == Shown::No)
    }

    /// Two reports that have this in common are of one session.
    pub(crate) fn identity(&self) -> Option<(SessionId, u64)> {
        let start = self.target.as_ref().map(|target| target.process.start);
        Some((self.id.clone(), start.or(self.remote.as_ref().and_then(|remote| remote.start))?))
    }
}

/// A process in our pid namespace. A pid alone names none, because pids are reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    /// The start is in clock ticks since boot.
    pub start: u64,
}

/// What a process tells of who started it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Starter {
    pub ancestors: Vec<ProcessId>,
    /// The process's variables name these sessions. A tool that a shared daemon runs has no other tie to its session.
    pub sessions: Vec<SessionId>,
}

/// Where a jump to a session starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub process: ProcessId,
    /// Only a background session has this.
    pub attach: Option<Attach>,
    /// For a chat in an editor, this is the link that shows it there, without its scheme.
    pub chat: Option<String>,
    /// This says whether the session is in front, where the process holds several conversations.
    pub shown: Shown,
}

impl From<ProcessId> for Target {
    fn from(process: ProcessId) -> Self {
        Self { process, attach: None, chat: None, shown: Shown::Yes }
    }
}

/// This says whether a session is in view. The surest comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shown {
    No,
    /// Nothing can prove it either way.
    Maybe,
    Yes,
}

impl From<bool> for Shown {
    fn from(is_shown: bool) -> Self {
        if is_shown { Self::Yes } else { Self::No }
    }
}

/// The command that shows a background session in a terminal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attach {
    /// A program on `PATH`. `None` for the binary that the session itself runs.
    pub program: Option<String>,
    /// The source vouches that these are plain words.
    pub arguments: Vec<String>,
    /// The command needs these variables of the session.
    pub variables: Vec<String>,
    /// The arguments of a command that lists many sessions. It is set while such a command has this one open.
    pub open_in: Option<Vec<String>>,
}
