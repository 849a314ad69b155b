//! Which Claude Code process ran the hook.

use std::time::Duration;

use status_process::Process;

use crate::hook::Sender;
use crate::state::Owner;

pub enum Caller {
    Known(Owner),
    Unknown,
    /// An async hook can outlive its session, and must not bring it back.
    Gone,
    /// Another program that runs the hooks in Claude Code's settings.
    Foreign,
}

impl Caller {
    /// `began` is the hook's own start, by the boot clock.
    pub fn identify(boot: &str, began: Duration, sender: Sender) -> Self {
        let known = |process: Process| {
            let namespace = status_process::pid_namespace();
            Self::Known(Owner { boot: boot.to_owned(), namespace, pid: process.pid, start: process.start })
        };
        // Older versions do not set this, and then it may be inherited from an outer session. So ancestry comes first.
        let named = std::env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse::<u32>().ok());
        let mut orphaned = None;
        for ancestor in
            Process::find(std::os::unix::process::parent_id()).into_iter().flat_map(Process::lineage)
        {
            if Some(ancestor.pid) == named && sender != Sender::Other {
                return known(ancestor);
            }
            // Claude Code runs a hook itself or through a shell, so only the first other ancestor can be it.
            if orphaned.is_none() && !ancestor.is_shell() {
                if is_claude(&ancestor) {
                    return known(ancestor);
                }
                orphaned = Some(ancestor.is_init());
            }
        }
        match named.map(Process::find) {
            _ if sender == Sender::Other => Self::Foreign,
            // One that started after the hook has merely been given the same pid.
            Some(Some(process)) if u128::from(process.start_ms()) <= began.as_millis() => known(process),
            Some(_) => Self::Gone,
            None if orphaned == Some(true) => Self::Gone,
            None if sender == Sender::Claude => Self::Unknown,
            None => Self::Foreign,
        }
    }
}

/// The native binary, or the npm package.
pub fn is_claude(process: &Process) -> bool {
    let is_its_script = |word: &std::ffi::OsString| {
        let word = word.to_string_lossy();
        word.ends_with("/claude") || word.ends_with("claude-code/cli.js")
    };
    match process.name.as_str() {
        "node" | "bun" | "MainThread" => process.arguments().iter().any(is_its_script),
        _ => is_native_claude(process),
    }
}

/// Claude Code's installer keeps the binary as `claude/versions/<number>`.
pub(crate) fn is_native_claude(process: &Process) -> bool {
    let is_numbered = process.name.starts_with(|char: char| char.is_ascii_digit());
    matches!(process.name.as_str(), "claude" | "claude.exe" | ".claude-wrapped")
        || is_numbered && process.binary_path().to_string_lossy().contains("claude/versions/")
}
