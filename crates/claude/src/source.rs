//! Feeds the tracker from every state folder and every account's registry, and from the kernel.

mod folders;
mod sandboxes;
mod sweep;
mod teams;
mod transcripts;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use status_model::{Digest, ProcessId, SECOND, SessionId, Settings, State, Time, Update};
use status_process::Environment;
use status_source::{Context, Explanation, FileChange, Following, Mailbox, Source, clock};
use status_store::Receipt;

use crate::state::{Record, Team};
use crate::system::Linux;
use crate::{TrackedProcess, Tracker, account, explain, registry};
use folders::{Records, RegistryFile, StateFolders};
use sandboxes::Sandboxes;
use sweep::Sweeper;
use teams::TeamReader;
use transcripts::Transcripts;

/// Sub-agents are looked at from this long before a stall, which leaves the engine two ticks.
const BEFORE_STALL_MS: i64 = 40 * SECOND;
/// Sandboxes can have any number of them.
const MAX_ACCOUNTS: usize = 256;

enum Message {
    StateFolders(Vec<PathBuf>),
    Receipt(Box<Receipt>),
    Records(Vec<FileChange<Record>>),
    Registry(Vec<FileChange<RegistryFile>>),
    Teams(PathBuf, Vec<(SessionId, Team)>),
    Sandboxes(sandboxes::Found),
}

pub struct ClaudeCode {
    context: Context,
    machine: Digest,
    mailbox: Mailbox<Message>,
    tracker: Tracker<Linux>,
    _lists: [Following; 2],
    sandbox_finder: Following,
    state_folders: BTreeMap<PathBuf, Following>,
    /// Each account has one reader for its registry and one for its teams.
    accounts: BTreeMap<PathBuf, [Following; 2]>,
    /// The accounts that were found in sandboxes.
    sandboxes: BTreeSet<PathBuf>,
    /// The teams are keyed by account.
    teams: BTreeMap<PathBuf, Vec<(SessionId, Team)>>,
    transcripts: Transcripts,
    sweeper: Sweeper,
    tidies_at: Option<Time>,
}

impl ClaudeCode {
    pub fn new(context: &Context) -> Self {
        let mailbox = Mailbox::new(&context.wake);
        let paths = &context.paths;
        let mut source = Self {
            context: context.clone(),
            machine: Digest::of(status_process::machine_name()),
            tracker: Tracker::new(Linux::default()),
            sandbox_finder: context.follow(Sandboxes::new(paths), &mailbox, Message::Sandboxes),
            _lists: [
                context.follow(StateFolders(paths.clone()), &mailbox, Message::StateFolders),
                context.follow_stored(&mailbox, |receipt: Receipt| Message::Receipt(Box::new(receipt))),
            ],
            state_folders: BTreeMap::new(),
            accounts: BTreeMap::new(),
            sandboxes: BTreeSet::new(),
            teams: BTreeMap::new(),
            transcripts: Transcripts::new(context),
            sweeper: Sweeper::new(&context.watcher),
            tidies_at: None,
            mailbox,
        };
        source.add_account(account::default(paths));
        source
    }

    fn add_account(&mut self, account: PathBuf) {
        if !self.accounts.contains_key(&account) && self.accounts.len() < MAX_ACCOUNTS {
            let reader =
                self.context.follow(folders::registry_reader(&account), &self.mailbox, Message::Registry);
            let folder = account.clone();
            let to_message = move |teams| Message::Teams(folder.clone(), teams);
            let teams = self.context.follow(TeamReader::new(&account), &self.mailbox, to_message);
            self.accounts.insert(account, [reader, teams]);
        }
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::StateFolders(folders) => {
                for folder in folders {
                    let start =
                        || self.context.follow(Records::new(folder.clone()), &self.mailbox, Message::Records);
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
            Message::Sandboxes(sandboxes::Found { in_sandboxes: accounts, outside }) => {
                for gone in self.sandboxes.difference(&accounts) {
                    self.accounts.remove(gone);
                    self.teams.remove(gone);
                }
                self.sandboxes.clone_from(&accounts);
                accounts.into_iter().chain(outside).for_each(|account| self.add_account(account));
            }
        }
    }

    /// Follows the transcripts of these slots, and lets go of those that are gone.
    fn follow_sessions(&mut self, slots: BTreeSet<String>) {
        for slot in slots {
            let Some(session) = self.tracker.session(&slot) else {
                self.transcripts.forget(&slot);
                continue;
            };
            if session.origin.sandbox_root.is_some() && !self.transcripts.is_following(&slot) {
                self.sandbox_finder.outdate();
            }
            self.transcripts.follow(session);
            // A record only says which process to ask, since anyone may have written it.
            if let Some(account) = session.origin.account.clone().filter(|_| session.sighting.entry.is_some())
            {
                self.add_account(account);
            }
        }
    }

    /// A sub-agent's work is progress, and must be known before the session would count as stalled.
    fn look_at_silent_sessions(&mut self, again: bool, now: Time) {
        let silent_since = now + (BEFORE_STALL_MS - self.tracker.settings().stall_ms());
        for session in self.tracker.sessions() {
            let report = session.report().filter(|report| report.verdict.state == State::Busy);
            if report.is_some_and(|report| report.active_at <= silent_since) {
                self.transcripts.look_at_subagents(&session.slot, again);
            }
        }
    }
}

impl Source for ClaudeCode {
    fn updates(&mut self, now: Time) -> Vec<Update> {
        self.mailbox.take().into_iter().for_each(|message| self.receive(message));
        self.transcripts.deliver(&mut self.tracker);
        let updates = self.tracker.updates(now);
        let touched = self.tracker.take_touched();
        self.follow_sessions(touched);
        if !updates.is_empty() {
            self.look_at_silent_sessions(false, now);
        }
        let tidying = self.tracker.tidy(self.machine, clock::booted_at(), now);
        self.tidies_at = tidying.again_at;
        self.sweeper.add(tidying.changes);
        updates
    }

    fn due(&self) -> Option<Time> {
        [self.tidies_at, self.tracker.due()].into_iter().flatten().min()
    }

    fn processes(&self) -> Vec<ProcessId> {
        self.tracker
            .sessions()
            .filter_map(|session| session.process)
            .chain(self.tracker.at_dialogs())
            .collect()
    }

    fn process_exited(&mut self, process: ProcessId) {
        self.tracker.check_processes(|session| session.process == Some(process));
    }

    fn take_quits(&mut self) -> Vec<status_model::Quit> {
        self.tracker.take_quits()
    }

    fn tick(&mut self) {
        self.look_at_silent_sessions(true, clock::now());
    }

    fn look_again(&mut self) {
        self.tracker.check_processes(|_| true);
    }

    fn configure(&mut self, settings: &Settings) {
        self.tracker.configure(settings);
        self.tick();
    }

    fn learn_from(&mut self, caller: &Environment) {
        caller.path("CLAUDE_CONFIG_DIR").into_iter().for_each(|account| self.add_account(account));
    }

    fn explain(&self) -> Explanation {
        let facts = |session: &TrackedProcess| {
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
