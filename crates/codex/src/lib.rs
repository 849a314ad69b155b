//! Codex as a source of sessions. Nothing is installed in it.
//!
//! A thread lives while a process holds its lock file. If that is the shared daemon, its socket tells the
//! state and the terminal. The thread's rollout file tells how a turn ended, and all the rest without a daemon.

mod daemon;
mod locks;
pub mod rollout;
pub mod threads;

use std::collections::BTreeMap;
use std::path::PathBuf;

use status_model::{ProcessId, SessionId, Settings, Time};
use status_source::workers::Task;
use status_source::{Agent, AgentSession, AgentSpec, Context, Following, Mailbox, clock, warn_once};
use status_store::{Paths, folder_variable};

use locks::LockReader;
use rollout::{Rollout, RolloutReader};
use threads::{Holder, Live, Threads};

/// How long a command waits for the daemon's first answers.
const CONNECT_MS: i64 = 1000;

pub const SPEC: AgentSpec = AgentSpec {
    name: "codex",
    label: "Codex",
    notice: "The helper connects to Codex's daemon as claude_code_status. Codex sends that name to OpenAI, in your User-Agent",
    limit: Some(
        "In a session outside its daemon (--no-daemon, -c, --profile), a permission prompt looks like work",
    ),
    folder: home,
    plugin: None,
    start,
};

fn home(paths: &Paths) -> PathBuf {
    folder_variable("CODEX_HOME").unwrap_or_else(|| paths.home.join(".codex"))
}

enum Message {
    Locks(BTreeMap<SessionId, Holder>),
    Rollout(SessionId, Rollout),
    Live(SessionId, Option<Live>),
    Listed,
    Disconnected(String),
    Exited(ProcessId),
}

struct Codex {
    context: Context,
    mailbox: Mailbox<Message>,
    locks: Following,
    rollouts: BTreeMap<SessionId, Following>,
    /// With the daemon that it is for. One that has failed is not asked again.
    client: Option<(ProcessId, Task)>,
    connects_by: Option<Time>,
    threads: Threads,
    due: Option<Time>,
    shows_last_line: bool,
}

fn start(context: &Context) -> Box<dyn Agent> {
    let mailbox = Mailbox::new(&context.wake);
    Box::new(Codex {
        locks: context.follow(LockReader(home(&context.paths)), &mailbox, Message::Locks),
        context: context.clone(),
        mailbox,
        rollouts: BTreeMap::new(),
        client: None,
        connects_by: None,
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
        self.connects_by.take_if(|at| *at <= now);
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
            Message::Live(id, live) => self.threads.set_live(id, live, now),
            Message::Listed => self.connects_by = None,
            Message::Disconnected(cause) => {
                warn_once(
                    format!("Codex's daemon cannot be followed, so its files decide: {cause}"),
                    &daemon::socket(&home(&self.context.paths)),
                );
                self.connects_by = None;
                self.threads.lose_daemon();
            }
            Message::Exited(process) => {
                self.threads.lose_process(process, now);
                self.locks.outdate();
            }
        }
    }

    fn follow_rollouts(&mut self, locks: &BTreeMap<SessionId, Holder>) {
        self.rollouts.retain(|id, _| locks.contains_key(id));
        for id in locks.keys() {
            let own = id.clone();
            let reader = RolloutReader::new(&home(&self.context.paths), id);
            let to_message = move |rollout| Message::Rollout(own.clone(), rollout);
            let start = || self.context.follow(reader, &self.mailbox, to_message);
            self.rollouts.entry(id.clone()).or_insert_with(start);
        }
    }

    /// Connects only once the daemon has a thread. It labels every session with its first client's name, and that
    /// must not be ours.
    fn connect(&mut self, locks: &BTreeMap<SessionId, Holder>) {
        let Some(daemon) = locks.values().find(|holder| holder.is_daemon).map(|holder| holder.process) else {
            return;
        };
        if self.client.as_ref().is_some_and(|(known, _)| *known == daemon) {
            return;
        }
        self.threads.expect_daemon();
        self.connects_by = Some(clock::now() + CONNECT_MS);
        let (home, sender) = (home(&self.context.paths), self.mailbox.sender());
        let follow = async move {
            let Err(error) = daemon::follow(&home, daemon, &sender).await;
            sender.send(Message::Disconnected(format!("{error:#}")));
        };
        self.client = Some((daemon, Task::spawn(follow)));
    }
}
