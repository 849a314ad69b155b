//! The rows of programs that call `report`. This source is always on, since to call that command is to ask for it.

mod owner;
mod record;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use status_model::{ProcessId, Report, Settings, Time};
use status_source::{Agent, AgentSession, AgentSpec, Context, FileChange, FolderReader, Following, Mailbox};
use status_store::{Paths, file};

use crate::process_record;
use record::Record;
pub use record::{Call, write};

const MAX_ROWS: usize = 64;

pub const SPEC: AgentSpec = AgentSpec {
    name: "report",
    label: "",
    notice: "",
    limit: None,
    usual_folder: records_folder,
    folder_variable: None,
    plugin: None,
    start,
};

pub fn records_folder(paths: &Paths) -> PathBuf {
    paths.default_state().join("reported")
}

/// A process that has reported, and its row unless it has cleared that.
type Reporter = (ProcessId, Option<Report>);

struct Reported {
    changes: Mailbox<Vec<FileChange<Reporter>>>,
    _reader: Following,
    reporters: BTreeMap<PathBuf, Reporter>,
    has_one_exited: bool,
}

fn load(path: &Path, written_at: Time) -> io::Result<Reporter> {
    let record: Record = file::load(path)?;
    let process = process_record::living_owner(&record.owner, path, written_at)?;
    // A process has one row, however many records name it.
    let is_its_own = path.ends_with(process_record::file_name(process.id()));
    Ok((process.id(), record.report(&process).filter(|_| is_its_own)))
}

fn start(context: &Context, folder: &Path) -> Box<dyn Agent> {
    let changes = Mailbox::new(&context.wake);
    let reader = FolderReader::new(folder.to_owned(), process_record::is_record, load);
    let reader = context.follow(reader, &changes, |read| read);
    Box::new(Reported { changes, _reader: reader, reporters: BTreeMap::new(), has_one_exited: false })
}

impl Agent for Reported {
    fn sessions(&mut self, _: &Settings, _: Time) -> Option<Vec<AgentSession>> {
        let changes = self.changes.take();
        if !std::mem::take(&mut self.has_one_exited) && changes.is_empty() {
            return None;
        }
        for FileChange { path, contents } in changes.into_iter().flatten() {
            match contents {
                Some(reporter) => self.reporters.insert(path, reporter),
                None => self.reporters.remove(&path),
            };
        }
        let mut reports: Vec<_> = self.reporters.values().filter_map(|(_, report)| report.as_ref()).collect();
        reports.sort_by_key(|report| (!report.verdict.state.needs_user(), Reverse(report.active_at)));
        let session = |report: &Report| {
            let fact = format!("{} since {}", report.verdict.state, report.verdict.since);
            AgentSession { report: report.clone(), facts: vec![("report", fact)] }
        };
        Some(reports.into_iter().take(MAX_ROWS).map(session).collect())
    }

    fn processes(&self) -> Vec<ProcessId> {
        self.reporters.values().map(|(process, _)| *process).collect()
    }

    fn process_exited(&mut self, process: ProcessId) {
        for (path, _) in self.reporters.extract_if(.., |_, (reporter, _)| *reporter == process) {
            self.has_one_exited = true;
            process_record::remove_soon(path);
        }
    }
}
