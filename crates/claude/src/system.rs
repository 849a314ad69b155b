//! What the kernel says of a session's process. The process decides, whatever any file says.

use std::collections::HashMap;
use std::path::PathBuf;

use status_model::{MINUTE, ProcessId, SECOND, SessionId};
use status_process::Process;
use status_source::clock;

use crate::state::{Life, Owner, Registration, Sighting};

/// With one of these arguments, Claude Code starts no session that a person would attend to.
const NO_SESSION: [&str; 15] = [
    "-p",
    "--print",
    "--parent-session-id",
    "agents",
    "attach",
    "auth",
    "config",
    "daemon",
    "doctor",
    "install",
    "mcp",
    "plugin",
    "remote-control",
    "setup-token",
    "update",
];

/// The trace replay has a system of its own.
pub trait System {
    fn boot(&self) -> &str;

    /// Our pid namespace.
    fn namespace(&self) -> u64;

    /// Finds the process by our count of pids. Where it is not found, says whether it is dead or out of sight.
    fn find(&mut self, sighting: &Sighting) -> Result<ProcessId, Life>;

    fn life(&self, process: ProcessId) -> Life;

    /// Says whether not finding this process is proof enough to delete its record.
    fn can_prove_exit(&self, owner: &Owner) -> bool {
        owner.namespace == self.namespace() || self.namespace() == status_process::FIRST_PID_NAMESPACE
    }

    fn origin(&self, process: ProcessId) -> Origin;

    /// Returns `None` unless this is a Claude Code that is on its way to a session in a terminal.
    fn start_of(&self, pid: u32) -> Option<Start>;

    /// What was cached for one round of changes no longer holds.
    fn begin_round(&mut self) {}
}

/// A Claude Code that has no session yet.
pub struct Start {
    pub process: ProcessId,
    pub cwd: String,
    /// The process has nothing to do but wait for a key.
    pub is_at_rest: bool,
}

/// What a process tells of who started it.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub ancestors: Vec<ProcessId>,
    /// The session named by the variables that it inherited. That may have ended long ago.
    pub parent_pid: Option<u32>,
    pub parent_id: Option<SessionId>,
    /// A teammate has this, which is the session that leads its team.
    pub lead: Option<SessionId>,
    /// The process's binary is Claude Code's own.
    pub is_claude: bool,
    /// The paths of a process that is not trusted must not lead out of this folder.
    pub sandbox_root: Option<PathBuf>,
    /// A trusted process names this account in its own variables.
    pub account: Option<PathBuf>,
}

pub struct Linux {
    boot: String,
    namespace: u64,
    /// Every process by its start time. One listing serves a round.
    by_start: Option<HashMap<u64, Vec<Process>>>,
}

impl Default for Linux {
    fn default() -> Self {
        Self { boot: status_process::boot_id(), namespace: status_process::pid_namespace(), by_start: None }
    }
}

impl Linux {
    /// A start time is the same in every pid namespace, and a pid is not.
    fn started_at(&mut self, start: u64) -> &[Process] {
        let by_start = self.by_start.get_or_insert_with(|| {
            let mut by_start = HashMap::<u64, Vec<Process>>::new();
            Process::all().for_each(|process| by_start.entry(process.start).or_default().push(process));
            by_start
        });
        by_start.get(&start).map_or(&[], Vec::as_slice)
    }
}

impl System for Linux {
    fn boot(&self) -> &str {
        &self.boot
    }

    fn namespace(&self) -> u64 {
        self.namespace
    }

    fn find(&mut self, sighting: &Sighting) -> Result<ProcessId, Life> {
        let owner = sighting.owner().ok_or(Life::Unknown)?;
        if owner.namespace == self.namespace {
            return Ok(ProcessId { pid: owner.pid, start: owner.start });
        }
        let mut alike = self
            .started_at(owner.start)
            .iter()
            .filter(|found| found.inner_pid() == Some(owner.pid))
            .peekable();
        let has_lookalike = alike.peek().is_some();
        if let Some(found) =
            alike.find(|found| found.pid_namespace().is_none_or(|theirs| theirs == owner.namespace))
        {
            return Ok(found.id());
        }
        let would_be_visible =
            owner.start > 0 && status_process::can_see_into(owner.namespace) && !has_lookalike;
        let is_dead = would_be_visible && is_from_this_boot(sighting) || predates_this_boot(sighting);
        Err(if is_dead { Life::Dead } else { Life::Unknown })
    }

    fn life(&self, process: ProcessId) -> Life {
        if Process::has_exited(process) { Life::Dead } else { Life::Running }
    }

    fn origin(&self, process: ProcessId) -> Origin {
        let Some(process) = Process::with_id(process) else {
            return Origin::default();
        };
        let environment: HashMap<_, _> = process.environment().collect();
        let variable = |name: &str| environment.get(std::ffi::OsStr::new(name))?.to_str();
        let id = |text: &str| SessionId::try_from(text.to_owned()).ok();
        let arguments = process.arguments();
        let mut after_flag = arguments.iter().skip_while(|word| *word != "--parent-session-id").skip(1);
        let is_trusted = process.is_trusted();
        Origin {
            parent_pid: variable("CLAUDE_PID").and_then(|pid| pid.parse().ok()),
            parent_id: variable("CLAUDE_CODE_SESSION_ID").and_then(id),
            lead: after_flag.next().and_then(|word| id(word.to_str()?)),
            is_claude: crate::caller::is_native_claude(&process),
            sandbox_root: (!is_trusted).then(|| process.root()),
            account: crate::account::named_by(&process).filter(|_| is_trusted),
            ancestors: process.lineage().skip(1).map(|each| each.id()).collect(),
        }
    }

    fn start_of(&self, pid: u32) -> Option<Start> {
        let process = Process::find(pid).filter(crate::caller::is_claude)?;
        let arguments = process.arguments();
        let is_no_session = |word: &std::ffi::OsString| NO_SESSION.iter().any(|known| word == known);
        if arguments.iter().any(is_no_session) {
            return None;
        }
        Some(Start {
            process: process.id(),
            cwd: process.cwd()?.to_string_lossy().into_owned(),
            is_at_rest: process.reads_single_keys()? && process.is_asleep(),
        })
    }

    fn begin_round(&mut self) {
        self.by_start = None;
    }
}

/// A hook names its boot. A registry entry gives its start by both clocks, and so tells when its kernel booted.
/// That differs for a virtual machine, and for another machine that shares the folder.
fn is_from_this_boot(sighting: &Sighting) -> bool {
    let booted_at = |registry: &Registration| {
        Some(registry.started_at? + -(status_process::ticks_to_millis(registry.start?) as i64))
    };
    let by_registry = sighting.registry.as_ref().and_then(booted_at);
    sighting.entry.is_some()
        || by_registry.is_some_and(|theirs| (theirs - clock::booted_at()).abs() < 10 * MINUTE)
}

fn predates_this_boot(sighting: &Sighting) -> bool {
    let is_older = |registry: &Registration| registry.written_at + MINUTE < clock::booted_at();
    sighting.entry.is_none() && sighting.registry.as_ref().is_some_and(is_older)
}

/// Serves an entry without `procStart`, by taking the process with its pid unless that began after the entry did.
pub(crate) fn infer_start(registration: &Registration) -> Option<u64> {
    let is_ours = registration.namespace.is_none_or(|namespace| namespace == status_process::pid_namespace());
    let process = Process::find(registration.pid).filter(|_| is_ours)?;
    let registered_at = registration.started_at.unwrap_or(registration.written_at);
    (clock::booted_at() + process.start_ms() as i64 <= registered_at + 2 * SECOND).then_some(process.start)
}
