//! Feeds the tracker from every state folder and every account's registry, and from the kernel.

mod folders;
mod sandboxes;
mod sweep;
mod teams;
mod transcripts;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use status_model::{Digest, ProcessId, SECOND, SessionId, Settings, State, Time, Update};
use status_source::{
    Context, Exits, Explanation, FileChange, Following, Mailbox, Reader, Source, StoredReader, clock,
};
use status_store::Receipt;

use crate::state::{Life, Record, Team};
use crate::system::Linux;
use crate::{Session, Tracker, account, explain, registry};
use folders::{Records, RegistryFile, StateFolders};
use sandboxes::Sandboxes;
use sweep::Sweeper;
use teams::TeamReader;
use transcripts::Transcripts;

/// Ctrl-Z shows only in `/proc`, as does an exit where there is no pidfd.
const CHECK_INTERVAL: i64 = 20 * SECOND;
/// Sandboxes can have any number of them.
const MAX_ACCOUNTS: usize = 256;

enum Message {
    StateFolders(Vec<PathBuf>),
    Receipt(Box<Receipt>),
    Records(Vec<FileChange<Record>>),
    Registry(Vec<FileChange<RegistryFile>>),
    Teams(PathBuf, Vec<(SessionId, Team)>),
    Sandboxes(BTreeSet<PathBuf>),
    Exited(ProcessId),
}

pub struct ClaudeCode {
    context: Context,
    machine: Digest,
    mailbox: Mailbox<Message>,
    tracker: Tracker<Linux>,
    _lists: [Following; 2],
    sandbox_finder: Following,
    state_folders: BTreeMap<PathBuf, Following>,
    /// With the readers of each one's registry and teams.
    accounts: BTreeMap<PathBuf, [Following; 2]>,
    /// The accounts that were found in sandboxes.
    sandboxes: BTreeSet<PathBuf>,
    /// By account.
    teams: BTreeMap<PathBuf, Vec<(SessionId, Team)>>,
    transcripts: Transcripts,
    sweeper: Sweeper,
    exits: Exits,
    /// Each slot's process, and whether its exit will be reported.
    processes: HashMap<String, (ProcessId, bool)>,
    checks_at: Option<Time>,
    tidies_at: Option<Time>,
}

impl ClaudeCode {
    pub fn new(context: &Context) -> Self {
        let mailbox = Mailbox::new(&context.wake);
        let exited = mailbox.sender();
        let paths = &context.paths;
        let mut source = Self {
            context: context.clone(),
            machine: Digest::of(status_process::machine_name()),
            tracker: Tracker::new(Linux::default()),
            sandbox_finder: follow(context, &mailbox, Sandboxes::new(paths), Message::Sandboxes),
            _lists: [
                follow(context, &mailbox, StateFolders(paths.clone()), Message::StateFolders),
                follow(context, &mailbox, StoredReader::new(paths), |receipt| {
                    Message::Receipt(Box::new(receipt))
                }),
            ],
            state_folders: BTreeMap::new(),
            accounts: BTreeMap::new(),
            sandboxes: BTreeSet::new(),
            teams: BTreeMap::new(),
            transcripts: Transcripts::new(context),
            sweeper: Sweeper::new(&context.watcher),
            exits: Exits::new(move |process| exited.send(Message::Exited(process))),
            processes: HashMap::new(),
            checks_at: None,
            tidies_at: None,
            mailbox,
        };
        source.add_account(account::default(paths));
        source.add_account(account::current(paths));
        source
    }

    fn add_account(&mut self, account: PathBuf) {
        if !self.accounts.contains_key(&account) && self.accounts.len() < MAX_ACCOUNTS {
            let reader =
                follow(&self.context, &self.mailbox, folders::registry_reader(&account), Message::Registry);
            let (sender, folder) = (self.mailbox.sender(), account.clone());
            let deliver = move |teams| sender.send(Message::Teams(folder.clone(), teams));
            let teams = Following::start(&self.context.watcher, TeamReader::new(&account), deliver);
            self.accounts.insert(account, [reader, teams]);
        }
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::StateFolders(folders) => {
                for folder in folders {
                    let start = || {
                        follow(&self.context, &self.mailbox, Records::new(folder.clone()), Message::Records)
                    };
                    self.state_folders.entry(folder.clone()).or_insert_with(start);
                }
            }
            Message::Receipt(receipt) => {
                receipt.accounts.into_keys().for_each(|account| self.add_account(account))
            }
            Message::Records(changes) => {
                for FileChange { path, contents } in changes {
                    self.tracker.set_record(&path, contents);
                }
            }
            Message::Registry(changes) => {
                for FileChange { path, contents } in changes {
                    match (contents, registry::place_of(&path)) {
                        (Some(RegistryFile::Entry(registration)), _) => self.tracker.register(*registration),
                        (Some(RegistryFile::Key(pid, at)), _) => self.tracker.set_key(&path, Some((pid, at))),
                        (Some(RegistryFile::Unreadable), Some((account, pid))) => {
                            self.tracker.mark_unreadable(account, pid)
                        }
                        (None, Some((account, pid))) => self.tracker.unregister(account, pid),
                        (_, None) => self.tracker.set_key(&path, None),
                    }
                }
            }
            Message::Teams(account, teams) => {
                self.teams.insert(account, teams);
                self.tracker.set_teams(self.teams.values().flatten().cloned().collect());
            }
            Message::Sandboxes(accounts) => {
                for gone in self.sandboxes.difference(&accounts) {
                    self.accounts.remove(gone);
                    self.teams.remove(gone);
                }
                self.sandboxes.clone_from(&accounts);
                accounts.into_iter().for_each(|account| self.add_account(account));
            }
            Message::Exited(process) => {
                self.exits.forget(process);
                self.tracker.check_processes(|session| session.process == Some(process))
            }
        }
    }

    /// Follows the transcripts and the processes of these slots, and lets go of those that are gone.
    fn follow_sessions(&mut self, slots: BTreeSet<String>) {
        for slot in slots {
            let Some(session) = self.tracker.session(&slot) else {
                self.transcripts.forget(&slot);
                if let Some((process, _)) = self.processes.remove(&slot) {
                    self.exits.forget(process);
                }
                continue;
            };
            if session.origin.sandbox_root.is_some() && !self.transcripts.is_following(&slot) {
                self.sandbox_finder.outdate();
            }
            self.transcripts.follow(session);
            if let Some(process) = session.process.filter(|_| !self.context.watcher.is_for_one_look()) {
                self.processes.insert(slot, (process, self.exits.follow(process)));
            }
            // A record only says which process to ask, since anyone may have written it.
            if let Some(account) = session.origin.account.clone().filter(|_| session.sighting.entry.is_some())
            {
                self.add_account(account);
            }
        }
    }

    /// Whether its process can change in a way that matters, with no notice.
    fn needs_checks(&self, session: &Session) -> bool {
        let is_busy = session.report().is_some_and(|report| report.verdict.state == State::Busy);
        let has_no_notice = || self.processes.get(&session.slot).is_some_and(|(_, has_notice)| !has_notice);
        is_busy || session.life == Life::Stopped || has_no_notice()
    }

    /// A sub-agent's work is progress, and must be known before the session would count as stalled.
    fn look_at_silent_sessions(&mut self, again: bool, now: Time) {
        let silent_since = now + (2 * CHECK_INTERVAL - self.tracker.settings().stall_ms());
        for session in self.tracker.sessions() {
            let report = session.report().filter(|report| report.verdict.state == State::Busy);
            if report.is_some_and(|report| report.active_at <= silent_since) {
                self.transcripts.look_at_subagents(&session.slot, again);
            }
        }
    }
}

fn follow<R: Reader>(
    context: &Context,
    mailbox: &Mailbox<Message>,
    reader: R,
    wrap: fn(R::Output) -> Message,
) -> Following {
    let sender = mailbox.sender();
    Following::start(&context.watcher, reader, move |output| sender.send(wrap(output)))
}

impl Source for ClaudeCode {
    fn updates(&mut self, now: Time) -> Vec<Update> {
        self.mailbox.take().into_iter().for_each(|message| self.receive(message));
        self.transcripts.deliver(&mut self.tracker);
        // A time too far ahead means that the clock was set back.
        let is_check_due = self.checks_at.take_if(|at| *at <= now || *at > now + CHECK_INTERVAL).is_some();
        if is_check_due {
            self.tracker.check_processes(|session| session.process.is_some());
        }

        let updates = self.tracker.updates(now);
        let touched = self.tracker.take_touched();
        self.follow_sessions(touched);
        for process in self.tracker.at_dialogs().filter(|_| !self.context.watcher.is_for_one_look()) {
            self.exits.follow(process);
        }
        if is_check_due || !updates.is_empty() {
            self.look_at_silent_sessions(is_check_due, now);
            let needs_checks = self.tracker.sessions().any(|session| self.needs_checks(session));
            self.checks_at = needs_checks.then(|| self.checks_at.unwrap_or(now + CHECK_INTERVAL));
        }
        let tidying = self.tracker.tidy(self.machine, clock::booted_at(), now);
        self.tidies_at = tidying.again_at;
        self.sweeper.add(tidying.changes);
        updates
    }

    fn due(&self) -> Option<Time> {
        [self.checks_at, self.tidies_at, self.tracker.due()].into_iter().flatten().min()
    }

    fn look_again(&mut self) {
        self.tracker.check_processes(|_| true);
    }

    fn configure(&mut self, settings: &Settings) {
        self.tracker.configure(settings);
        self.checks_at = Some(Time::default());
    }

    fn explain(&self) -> Explanation {
        let facts = |session: &Session| {
            (session.key(), explain::facts(session, self.transcripts.path(&session.slot)))
        };
        Explanation {
            general: vec![
                ("accounts", format!("{:?}", self.accounts.keys().collect::<Vec<_>>())),
                ("records", format!("{:?}", self.state_folders.keys().collect::<Vec<_>>())),
            ],
            sessions: self.tracker.sessions().map(facts).collect(),
        }
    }
}
