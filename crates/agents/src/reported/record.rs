//! What `report` writes, and the row that follows from it. A sandbox can write such a record too.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use status_model::{Line, Reason, Report, Starter, State, Time, Verdict, Witness};
use status_process::{Owner, Process};
use status_source::starter_of;
use status_store::Paths;
use status_store::file::{self, Change, IfDamaged};

use super::{owner, records_folder};
use crate::{AGENTS, process_record};

const MAX_APP_CHARS: usize = 32;
/// A longer one could make a line too long for a link to another machine.
const MAX_FOLDER_BYTES: usize = 4096;

/// Tell the state of any program, so that it has a row
#[derive(clap::Parser)]
#[command(
    name = "report",
    max_term_width = 80,
    after_help = "It prints nothing, and exits 0.\nOnly at a terminal does a fault give a message, and exit 1."
)]
pub struct Call {
    state: Word,
    /// The program's name, which becomes the row's agent. Give the same each time
    #[arg(long, value_name = "NAME", default_value = "script", value_parser = app_name)]
    app: Line,
    /// What a blocked program needs
    #[arg(long, default_value = "question")]
    kind: Kind,
    /// One line for the row
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<std::ffi::OsString>,
    /// The process that the row belongs to [default: the nearest ancestor that is not a shell run for one command]
    #[arg(long)]
    pid: Option<u32>,
}

/// These are the words of the Program Status Protocol.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Word {
    Idle,
    Working,
    Blocked,
    Done,
    Error,
    Clear,
}

#[derive(Clone, Copy, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Permission,
    Question,
    Auth,
}

fn app_name(text: &str) -> Result<Line, String> {
    let name = Line::visible(text).filter(|name| name.chars().count() <= MAX_APP_CHARS);
    let name = name.ok_or(format!("a name has 1 to {MAX_APP_CHARS} characters"))?;
    let letters = name.appearance().to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let is_built_in =
        ["claude", "claudecode"].contains(&&*letters) || AGENTS.iter().any(|agent| agent.name == letters);
    if is_built_in {
        Err("that is the name of an agent which we follow ourselves".to_owned())
    } else {
        Ok(name)
    }
}

/// This is what one call of `report` has said.
#[derive(Clone, Serialize, Deserialize)]
struct Told {
    word: Word,
    app: String,
    kind: Kind,
    message: Option<Line>,
    cwd: String,
    /// When the command started, by the boot clock.
    nanos: u64,
    at: Time,
    /// A repeated `working` is progress, and keeps this.
    since: Time,
}

/// The two reports are kept apart, so that the result is the same in whatever order they arrive.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    #[serde(flatten)]
    pub owner: Owner,
    starter: Starter,
    last_idle: Option<Told>,
    last_other: Option<Told>,
}

impl file::Format for Record {
    const VERSION: u32 = 1;
}

impl Record {
    /// An `idle` never clears what is unread.
    fn current(&self) -> Option<&Told> {
        let Some(other) = &self.last_other else { return self.last_idle.as_ref() };
        let ends_it =
            |idle: &&Told| idle.nanos > other.nanos && !matches!(other.word, Word::Done | Word::Error);
        self.last_idle.as_ref().filter(ends_it).or(Some(other))
    }

    fn add(&mut self, mut told: Told) {
        if let Some(current) = self.current() {
            let goes_on = current.word == told.word && matches!(told.word, Word::Working | Word::Idle);
            // Two calls within a millisecond must still be two.
            told.since = if goes_on { current.since } else { told.at.max(current.since + 1) };
        }
        let last = if told.word == Word::Idle { &mut self.last_idle } else { &mut self.last_other };
        if last.as_ref().is_none_or(|last| last.nanos <= told.nanos) {
            *last = Some(told);
        }
        // A line is kept only while it shows.
        if self.current().is_some_and(|current| current.word == Word::Idle) {
            self.last_other.iter_mut().for_each(|ended| ended.message = None);
        }
    }

    pub fn report(&self, process: &Process) -> Option<Report> {
        let told = self.current().filter(|told| told.cwd.len() <= MAX_FOLDER_BYTES)?;
        let (state, reason) = match (told.word, told.kind) {
            (Word::Clear, _) => return None,
            (Word::Idle, _) => (State::Idle, None),
            (Word::Working, _) => (State::Busy, None),
            (Word::Blocked, Kind::Permission) => (State::Blocked, Some(Reason::Permission)),
            (Word::Blocked, Kind::Question) => (State::Blocked, Some(Reason::Question)),
            (Word::Blocked, Kind::Auth) => (State::Blocked, Some(Reason::Auth)),
            (Word::Done, _) => (State::Waiting, Some(Reason::Finished)),
            (Word::Error, _) => (State::Blocked, Some(Reason::Error)),
        };
        let verdict =
            Verdict::new(state, reason, Time::plausible(told.since.0)?, Witness::Hook, "it has reported so");
        let verdict = Verdict { detail: told.message.clone(), ..verdict };
        let key = format!("report:{}:{}", process.pid, process.start);
        let id = format!("{}-{}", process.pid, process.start).try_into().ok()?;
        let app = app_name(&told.app).ok()?;
        Some(Report {
            title: Some(app.clone()),
            active_at: Time::plausible(told.at.0)?,
            cwd: told.cwd.clone(),
            target: Some(process.id().into()),
            starter: Some(self.starter.clone()),
            is_self_reported: true,
            goes_when_seen: owner::is_a_shell(process),
            ..Report::new(key, id, &app, verdict)
        })
    }
}

/// `began` and `at` are the command's start, by the boot clock and by the wall clock.
pub fn write(paths: &Paths, call: Call, began: Duration, at: Time) -> Result<()> {
    let own = Process::own().context("this process cannot be found in /proc")?;
    let path_of = |process: &Process| records_folder(paths).join(process_record::file_name(process.id()));
    let process = match call.pid {
        Some(pid) => Process::find(pid).with_context(|| format!("there is no process {pid}"))?,
        None => {
            let nearest =
                owner::of(own.clone()).context("no process is left for the row. Name one with --pid")?;
            owner::behind_helper(&nearest).filter(|program| path_of(program).exists()).unwrap_or(nearest)
        }
    };
    let cwd = std::env::current_dir().ok().or_else(|| process.cwd()).unwrap_or_default();
    let message = call.message.filter(|_| !matches!(call.state, Word::Idle | Word::Working | Word::Clear));
    let told = Told {
        word: call.state,
        app: call.app.to_string(),
        kind: call.kind,
        message: message.and_then(|text| Line::with_both_ends(&text.to_string_lossy())),
        cwd: cwd.to_string_lossy().into_owned(),
        nanos: began.as_nanos() as u64,
        at,
        since: at,
    };
    let (owner, is_a_shell) = (Owner::of(process.id()), owner::is_a_shell(&process));
    let mut starter = starter_of(if call.pid.is_some() { &process } else { &own }, false);
    starter.ancestors.push(process.id());
    let mut holder = None;
    let add = |found: Result<Record, _>| {
        let new =
            || Record { owner: owner.clone(), starter: starter.clone(), last_idle: None, last_other: None };
        let mut record = found.ok().filter(|record| record.owner == owner).unwrap_or_else(new);
        // A script that an agent runs must not overwrite that agent's state.
        let is_anothers =
            |current: &&Told| !is_a_shell && current.app != told.app && current.word != Word::Clear;
        holder = record.current().filter(is_anothers).map(|current| Line::new(&current.app));
        if holder.is_some() {
            return Change::Keep;
        }
        record.add(told.clone());
        Change::Write(record)
    };
    let path = path_of(&process);
    file::update(&path, file::LOCK_TIMEOUT, IfDamaged::Replace, add)
        .with_context(|| format!("cannot write {}", path.display()))?;
    ensure!(holder.is_none(), "process {} has a row already, as {}", process.pid, holder.unwrap_or_default());
    Ok(())
}

#[cfg(test)]
mod tests {
    use Word::*;

    use super::*;

    fn shown(words: &[Word], order: &[usize]) -> Word {
        let owner = Owner { boot: String::new(), namespace: 0, pid: 0, start: 0 };
        let mut record = Record { owner, starter: Starter::default(), last_idle: None, last_other: None };
        for &index in order {
            let (nanos, at) = (index as u64, Time(index as i64));
            let (app, cwd) = Default::default();
            record.add(Told {
                word: words[index],
                app,
                kind: Kind::Question,
                message: None,
                cwd,
                nanos,
                at,
                since: at,
            });
        }
        record.current().unwrap().word
    }

    #[test]
    fn three_reports_give_one_result_in_every_order_of_arrival() {
        for (words, expected) in [
            ([Working, Done, Idle], Done),
            ([Working, Idle, Error], Error),
            ([Working, Blocked, Idle], Idle),
            ([Done, Working, Idle], Idle),
            ([Idle, Blocked, Working], Working),
            ([Working, Done, Clear], Clear),
            ([Done, Clear, Idle], Idle),
        ] {
            for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
                assert!(shown(&words, &order) == expected, "{order:?}");
            }
        }
    }
}
