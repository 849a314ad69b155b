//! Codex as a source of sessions. Nothing is installed in it.
//!
//! A thread lives while a process holds its lock file. If that is the shared daemon, its socket tells the
//! state and the terminal. The thread's rollout file tells how a turn ended, and all the rest without a daemon.

mod daemon;
mod locks;
pub mod rollout;
mod rollout_file;
pub mod thread;
pub mod threads;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use status_model::{ProcessId, SessionId, Settings, Time};
use status_process::Process;
use status_source::conversations::Terminal;
use status_source::workers::Task;
use status_source::{Agent, AgentSession, AgentSpec, Context, Following, Mailbox, clock, warn_once};

use locks::LockReader;
use rollout::Rollout;
use rollout_file::RolloutReader;
use thread::{Holder, Live, Role, Whereabouts};
use threads::Threads;

/// How long a command waits for the daemon's first answers.
const CONNECT_MS: i64 = 1000;

pub const SPEC: AgentSpec = AgentSpec {
    name: "codex",
    label: "Codex",
    notice: "The helper connects to Codex's daemon as claude_code_status. Codex sends that name to OpenAI, in your User-Agent",
    limit: Some(
        "Outside its daemon (--no-daemon, -c, --profile, an editor), only a command's permission prompt shows, and others look like work",
    ),
    usual_folder: |paths| paths.home.join(".codex"),
    folder_variable: Some("CODEX_HOME"),
    plugin: None,
    start,
};

enum Message {
    Locks(BTreeMap<SessionId, Holder>),
    Rollout(SessionId, Rollout),
    Live(SessionId, Option<Live>),
    Opened(SessionId),
    Found(SessionId, Whereabouts),
    Listed,
    Disconnected(String),
    GivenUp,
    Exited(ProcessId),
}

struct Codex {
    context: Context,
    folder: PathBuf,
    mailbox: Mailbox<Message>,
    locks: Following,
    /// The rollouts are keyed by their thread and the process that holds it.
    rollouts: BTreeMap<(SessionId, ProcessId), Following>,
    /// This is the client's task, with the daemon that it talks to.
    client: Option<(ProcessId, Task)>,
    connects_by: Option<Time>,
    has_answered: bool,
    threads: Threads,
    due: Option<Time>,
    shows_last_line: bool,
}

fn start(context: &Context, folder: &Path) -> Box<dyn Agent> {
    let mailbox = Mailbox::new(&context.wake);
    Box::new(Codex {
        locks: context.follow(LockReader(folder.to_owned()), &mailbox, Message::Locks),
        context: context.clone(),
        folder: folder.to_owned(),
        mailbox,
        rollouts: BTreeMap::new(),
        client: None,
        connects_by: None,
        has_answered: false,
        threads: Threads::default(),
        due: None,
        shows_last_line: false,
    })
}

impl Agent for Codex {
    fn sessions(&mut self, settings: &Settings, now: Time) -> Option<Vec<AgentSession>> {
        let messages = self.mailbox.take();
        let has_setting_changed =
            std::mem::replace(&mut self.shows_last_line, settings.show_last_line) != settings.show_last_line;
        if messages.is_empty() && !has_setting_changed && self.due().is_none_or(|due| now < due) {
            return None;
        }
        messages.into_iter().for_each(|message| self.receive(message, now));
        if self.connects_by.take_if(|at| *at <= now).is_some() && !self.has_answered {
            self.lose_daemon("it does not answer");
        }
        self.threads.look_for_commands(last_command);
        let sessions;
        (sessions, self.due) = self.threads.sessions(self.shows_last_line, now);
        Some(sessions)
    }

    fn processes(&self) -> Vec<ProcessId> {
        self.threads.processes()
    }

    fn process_exited(&mut self, process: ProcessId) {
        self.mailbox.sender().send(Message::Exited(process));
    }

    fn due(&self) -> Option<Time> {
        self.due.into_iter().chain(self.connects_by).min()
    }

    fn is_connecting(&self) -> bool {
        self.connects_by.is_some()
    }
}

impl Codex {
    fn receive(&mut self, message: Message, now: Time) {
        match message {
            Message::Locks(locks) => {
                self.follow_rollouts(&locks);
                self.connect(&locks);
                self.threads.set_locks(locks);
            }
            Message::Rollout(id, rollout) => self.threads.set_rollout(id, rollout),
            Message::Live(id, live) => {
                self.has_answered = true;
                self.threads.set_live(id, live, now);
            }
            Message::Opened(id) => self.threads.set_opened(id, now),
            Message::Found(id, whereabouts) => self.threads.set_whereabouts(&id, whereabouts, now),
            Message::Listed => self.connects_by = None,
            Message::Disconnected(cause) => self.lose_daemon(&cause),
            // The next thread or message has it tried again.
            Message::GivenUp => self.client = None,
            Message::Exited(process) => {
                self.threads.lose_process(process, now);
                self.locks.outdate();
            }
        }
    }

    fn lose_daemon(&mut self, cause: &str) {
        let socket = daemon::socket(&self.folder);
        warn_once(format!("Codex's daemon cannot be followed, so its files decide: {cause}"), &socket);
        self.connects_by = None;
        self.threads.lose_daemon();
    }

    fn follow_rollouts(&mut self, locks: &BTreeMap<SessionId, Holder>) {
        let mut before = std::mem::take(&mut self.rollouts);
        for (id, holder) in locks {
            let key = (id.clone(), holder.terminal.process);
            let own = id.clone();
            let reader = RolloutReader::new(&self.folder, id, holder.terminal.process);
            let to_message = move |rollout| Message::Rollout(own.clone(), rollout);
            let start = || self.context.follow(reader, &self.mailbox, to_message);
            // A thread that goes on in a new file takes its lock anew.
            let following = before.remove(&key).inspect(Following::outdate).unwrap_or_else(start);
            self.rollouts.insert(key, following);
        }
    }

    /// Connects only once the daemon has a thread. It labels every session with its first client's name, and that
    /// must not be ours.
    fn connect(&mut self, locks: &BTreeMap<SessionId, Holder>) {
        let Some(holder) = locks.values().find(|holder| holder.role == Role::Daemon) else { return };
        let daemon = holder.terminal.process;
        if self.client.as_ref().is_some_and(|(known, _)| *known == daemon) {
            return;
        }
        (self.connects_by, self.has_answered) = (Some(clock::now() + CONNECT_MS), false);
        let (home, sender) = (self.folder.clone(), self.mailbox.sender());
        let follow = async move { daemon::keep_following(&home, daemon, &sender).await };
        self.client = Some((daemon, Task::spawn(follow)));
    }
}

/// When the youngest of a process's commands started. The host that runs a model's scripts is none.
fn last_command(holder: ProcessId) -> Option<Time> {
    // The kernel counts a start in steps of 10 ms, rounded down.
    const ROUNDING_MS: i64 = 20;
    let children = Process::with_id(holder)?.children();
    let commands = children.iter().filter(|child| !child.name.starts_with("codex-code-mode"));
    commands.map(|command| Terminal::of(command).started_at + ROUNDING_MS).max()
}
