//! Finds out which session's tool may have started a process.

use status_model::{SessionId, Starter};
use status_process::Process;

/// A process with one of these serves many sessions, and descends from whichever came first.
const FLAGS_OF_A_DAEMON: [&str; 2] = ["--listen", "--service"];

pub fn starter_of(process: &Process, is_scripted: bool) -> Starter {
    let mut lineage: Vec<_> = process.clone().lineage().collect();
    let daemon = lineage.iter().position(|each| each.has_argument(&FLAGS_OF_A_DAEMON));
    lineage.truncate(daemon.unwrap_or(usize::MAX));
    // An editor or a multiplexer that a tool once started keeps handing its variables on.
    let believed = match daemon {
        Some(_) => &lineage[..],
        None if is_scripted && !process.has_terminal() => std::slice::from_ref(process),
        None => &[],
    };
    Starter {
        sessions: believed.iter().flat_map(sessions_named_by).collect(),
        ancestors: lineage.iter().skip(1).map(Process::id).collect(),
    }
}

/// Agents give their tools a variable such as `CODEX_THREAD_ID`.
fn sessions_named_by(process: &Process) -> impl Iterator<Item = SessionId> + use<> {
    process.environment().filter_map(|(name, value)| {
        let name = name.to_str()?;
        let id = value
            .into_string()
            .ok()
            .filter(|_| name.ends_with("_SESSION_ID") || name.ends_with("_THREAD_ID"))?;
        id.try_into().ok()
    })
}
