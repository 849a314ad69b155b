//! Keeps the roster in step with the board, and decides what each session's end has meant.

use std::collections::{BTreeMap, BTreeSet};

use status_model::{
    Board, CutOff, Had, Launch, Line, News, ProcessId, Quit, Resume, RosterEntries, RosterEntry, SECOND,
    Session, State, Time, Update, Verdict, roster_key,
};
use status_process::Process;
use status_process::terminal::{INPUT_TIME_STEP, InputClock};

use super::launch;

/// A session is judged by what it had this long before its end, and this long after it. An agent may interrupt its
/// turn as it dies, and its word that the user has quit may come late.
const MARGIN: i64 = SECOND;
/// A process that outlives its row by this long has gone on to another conversation.
const LONGEST_EXIT: i64 = 5 * SECOND;
/// So many sessions do not end at one moment because the user has closed each.
const SEVERAL: usize = 3;

/// What a source has told of one row.
struct Reported {
    process: ProcessId,
    resume: Resume,
    /// This is `None` for a process that has no terminal.
    launch: Option<Launch>,
    name: Option<Line>,
}

/// What is known of an entry whose session has lived while this process has run.
#[derive(Default)]
struct Witnessed {
    input: Option<InputClock>,
    resume: Resume,
    /// What it had before its last change.
    had_before: Option<Had>,
    /// When its row went.
    left_at: Option<Time>,
}

#[derive(Default)]
pub(crate) struct RollCall {
    /// This is `None` until the file has been read.
    entries: Option<RosterEntries>,
    boot: String,
    /// These are keyed by the row's key.
    reported: BTreeMap<String, Reported>,
    /// The key that each slot reports now.
    slots: BTreeMap<String, String>,
    /// These are keyed by the entry's key.
    witnessed: BTreeMap<String, Witnessed>,
    /// The call of each reopened session. It outlasts the states that an agent passes through as it starts.
    brought_back: BTreeMap<String, Verdict>,
    /// These tell entries apart, and are keyed by them. A title is made from the conversation, so it stays in memory.
    titles: BTreeMap<String, Line>,
    quits: Vec<Quit>,
    /// When each of the latest sessions went that the user did not quit.
    recent_ends: Vec<Time>,
    /// The entries may have to change although the board has not.
    pub has_news: bool,
    pub due: Option<Time>,
}

impl RollCall {
    /// Once the roster is loaded, the entries in memory are the true ones.
    pub fn load_once(&mut self, entries: RosterEntries) {
        self.boot = status_process::boot_id();
        if self.entries.is_none() {
            (self.entries, self.has_news) = (Some(entries), true);
        }
    }

    pub fn entries(&self) -> Option<&RosterEntries> {
        self.entries.as_ref()
    }

    pub fn edit(&mut self, edit: impl FnOnce(&mut RosterEntries)) {
        if let Some(entries) = &mut self.entries {
            edit(entries);
            self.has_news = true;
        }
    }

    pub fn add_titles(&mut self, titles: Vec<(String, Line)>) {
        self.titles.extend(titles);
        self.has_news = true;
    }

    pub fn cut_off(&self, board: &Board) -> Vec<CutOff> {
        self.entries.iter().flat_map(|entries| entries.cut_off(&self.titles, board)).collect()
    }

    pub fn note_quits(&mut self, quits: Vec<Quit>) {
        if quits.is_empty() {
            return;
        }
        let entries = || self.entries.iter().flat_map(|entries| entries.0.values());
        let is_pending = |quit: &Quit| entries().any(|entry| is_of(quit, entry) && !entry.has_ended);
        let mut all = std::mem::take(&mut self.quits);
        all.extend(quits);
        all.retain(is_pending);
        all.dedup();
        self.quits = all;
    }

    /// Takes note of an update. A session that was opened again calls for what was open in it.
    pub fn hear(&mut self, update: &mut Update) {
        self.slots.remove(&update.slot);
        let News::Report(report) = &mut update.news else { return };
        let key = roster_key(&report.agent, &report.id);
        let entry = self.entries.as_ref().and_then(|all| all.0.get(&key));
        let unread = entry.and_then(|entry| entry.had.unread_verdict());
        let reopened = entry.filter(|entry| entry.has_ended);
        if reopened.is_some() || report.verdict.state == State::Waiting {
            self.brought_back.remove(&key);
        }
        if let Some(verdict) = reopened.and_then(RosterEntry::call_after_reopening) {
            self.brought_back.insert(key.clone(), verdict);
        }
        let is_fresh =
            (report.verdict.state, report.verdict.reason) == (State::Idle, None) && report.remote.is_none();
        if let Some(verdict) = unread.or_else(|| self.brought_back.get(&key).cloned()).filter(|_| is_fresh) {
            report.verdict = verdict;
        }
        let (Some(resume), Some(target)) = (&report.resume, &report.target) else { return };
        self.slots.insert(update.slot.clone(), report.key.clone());
        let known = self.reported.remove(&report.key);
        let known = known.filter(|known| known.process == target.process && known.resume == *resume);
        self.has_news |= known.is_none();
        let launch = match known {
            Some(known) => known.launch,
            None => Process::with_id(target.process)
                .filter(Process::has_terminal)
                .map(|process| launch::of(&process, resume, &report.cwd)),
        };
        let reported =
            Reported { process: target.process, resume: resume.clone(), launch, name: report.name.clone() };
        self.reported.insert(report.key.clone(), reported);
    }

    pub fn follow(&mut self, board: &Board, now: Time) {
        let Some(mut entries) = self.entries.take() else { return };
        let mut alive = BTreeSet::new();
        for session in board.sessions.iter().filter(|session| session.remote.is_none()) {
            let key = roster_key(&session.agent, &session.id);
            if alive.insert(key.clone()) {
                self.note_alive(&mut entries, key, session, now);
            }
        }
        let shown = board.sessions.iter().map(|session| &session.key);
        let in_use: BTreeSet<_> = shown.chain(self.slots.values()).collect();
        self.reported.retain(|key, _| in_use.contains(key));

        let is_missing = |(key, entry): &(&String, &RosterEntry)| !entry.has_ended && !alive.contains(*key);
        let missing: Vec<_> = entries.0.iter().filter(is_missing).map(|(key, _)| key.clone()).collect();
        for key in &missing {
            if let Some(witnessed) =
                self.witnessed.get_mut(key).filter(|witnessed| witnessed.left_at.is_none())
            {
                witnessed.left_at = Some(now);
                self.recent_ends
                    .extend(self.quits.iter().all(|quit| !is_of(quit, &entries.0[key])).then_some(now));
            }
        }
        // A session whose end no helper saw was still alive at the last write of the helper that listed it.
        let unwitnessed = missing.iter().filter(|key| !self.witnessed.contains_key(*key));
        let last_write = unwitnessed.map(|key| entries.0[key].changed_at).max().unwrap_or_default();
        self.due = missing.iter().filter_map(|key| self.judge(&mut entries, key, last_write, now)).min();
        self.recent_ends.retain(|at| self.due.is_some() && *at <= now);
        self.witnessed.retain(|key, _| entries.0.get(key).is_some_and(|entry| !entry.has_ended));
        entries.prune(now);
        self.brought_back.retain(|key, _| entries.0.contains_key(key));
        self.titles.retain(|key, _| entries.0.contains_key(key));
        self.entries = Some(entries);
    }

    fn note_alive(&mut self, entries: &mut RosterEntries, key: String, session: &Session, now: Time) {
        let reported = self.reported.get(&session.key);
        let old = entries.0.remove(&key);
        let launch = reported.and_then(|reported| reported.launch.clone());
        let launch = launch.or_else(|| Some(old.as_ref()?.launch.clone()));
        let Some((launch, target)) = launch.zip(session.target.as_ref()) else { return };

        let witnessed = self.witnessed.entry(key.clone()).or_default();
        let old = old.filter(|old| old.process == target.process && !old.has_ended);
        if old.is_none() || witnessed.input.is_none() {
            let terminal = Process::with_id(target.process).and_then(|process| process.pty());
            witnessed.input = terminal.and_then(|terminal| InputClock::of(&terminal));
        }
        witnessed.resume = reported.map(|reported| reported.resume.clone()).unwrap_or_default();
        witnessed.left_at = None;
        self.titles.extend(session.title.clone().map(|title| (key.clone(), title)));
        let had = Had::of(session);
        if let Some(old) = old.as_ref().filter(|old| old.had != had) {
            witnessed.had_before = Some(old.had);
        }
        let entry = RosterEntry {
            id: session.id.clone(),
            agent: session.agent.clone(),
            // The row's own name may hold a title, which is made from the conversation.
            name: reported
                .and_then(|reported| reported.name.clone())
                .unwrap_or_else(|| session.project.full_name()),
            discreet_name: session.project.name.clone(),
            boot: self.boot.clone(),
            process: target.process,
            had,
            launch,
            changed_at: old.filter(|old| old.had == had).map_or(now, |old| old.changed_at),
            has_ended: false,
            was_end_missed: false,
            is_acknowledged: false,
        };
        entries.0.insert(key, entry);
    }

    /// Lists or forgets an entry that has no row. Returns when to look again, if it is too early to tell.
    fn judge(&mut self, entries: &mut RosterEntries, key: &str, last_write: Time, now: Time) -> Option<Time> {
        let entry = entries.0.get_mut(key)?;
        let is_running = entry.boot == self.boot && !Process::has_exited(entry.process);
        let was_quit = self.quits.iter().any(|quit| is_of(quit, entry));
        if is_running {
            self.witnessed.entry(key.to_owned()).or_default().left_at.get_or_insert(now);
        }
        let is_listed =
            match self.witnessed.get(key).and_then(|witnessed| Some((witnessed, witnessed.left_at?))) {
                // It went down with the helper: at a log-out, a shutdown or a power cut.
                None => {
                    (entry.changed_at, entry.was_end_missed) = (last_write, true);
                    !was_quit
                }
                Some((witnessed, left_at)) => {
                    let patience =
                        if is_running { LONGEST_EXIT } else { MARGIN.max(witnessed.resume.returns_within) };
                    if (left_at..left_at + patience).contains(&now) {
                        return Some((now + MARGIN).min(left_at + patience));
                    }
                    let was_changed_by_its_end = left_at < entry.changed_at + MARGIN;
                    if let Some(before) =
                        witnessed.had_before.filter(|_| was_changed_by_its_end && !entry.had.is_open)
                    {
                        entry.had = before;
                    }
                    entry.changed_at = left_at;
                    let ended_with_it =
                        self.recent_ends.iter().filter(|at| (**at - left_at).abs() < MARGIN).count();
                    let seems_quit =
                        !witnessed.resume.tells_of_quitting && witnessed.had_input_before(left_at);
                    !is_running && !was_quit && (ended_with_it >= SEVERAL || entry.had.is_open && !seems_quit)
                }
            };
        if is_listed {
            entry.has_ended = true;
        } else {
            entries.0.remove(key);
        }
        None
    }
}

impl Witnessed {
    /// Where an agent does not tell that the user has quit, a key in its terminal is the only sign of that.
    fn had_input_before(&self, end: Time) -> bool {
        let last_input = self.input.as_ref().and_then(InputClock::last_input);
        last_input.is_some_and(|at| end < at + INPUT_TIME_STEP + MARGIN)
    }
}

fn is_of(quit: &Quit, entry: &RosterEntry) -> bool {
    quit.id == entry.id && quit.start == entry.process.start
}
