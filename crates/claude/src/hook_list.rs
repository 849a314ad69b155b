//! Our hook registration, from `hooks/events.json`.
//!
//! The list is fixed. An event name that a version does not know stops its start-up at a dialog, and
//! makes old versions skip the whole settings file.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::Version;

/// The first version known to accept the whole list. Older ones get the events that 2.0.71 knows.
pub const KNOWS_ALL: Version = Version(2, 1, 133);

#[derive(Deserialize)]
struct List {
    command: String,
    /// From toolbox and distrobox, a system package's binary is below `/run/host`.
    packaged_command: String,
    /// The time-out is in seconds.
    timeout: u32,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    name: String,
    /// False for the last events of a run: `claude -p` kills async hooks when it exits.
    #[serde(rename = "async")]
    in_background: bool,
    in_old_versions: bool,
}

static LIST: LazyLock<List> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../hooks/events.json")).expect("the embedded list is valid")
});

/// One hook as `settings.json` spells it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hook {
    #[serde(skip)]
    pub event: &'static str,
    #[serde(rename = "type")]
    kind: &'static str,
    command: &'static str,
    timeout: u32,
    #[serde(rename = "async", skip_serializing_if = "std::ops::Not::not")]
    in_background: bool,
}

/// Returns the hook's command, which is the same on every machine and is silent where the binary is missing.
pub fn command() -> &'static str {
    &LIST.command
}

/// Either is right on any machine, since `settings.json` may be shared with one that has the other.
pub fn is_current(command: &str) -> bool {
    command == LIST.command || command == LIST.packaged_command
}

impl Hook {
    pub fn for_package(self) -> Self {
        Self { command: &LIST.packaged_command, ..self }
    }
}

/// Says whether `command` runs our hook directly and does nothing else, as any release or a user might have
/// written it. One that goes through another program, such as `flatpak-spawn`, is the user's own.
pub fn is_ours(command: &str) -> bool {
    let command = command.trim().trim_end_matches("|| true").trim_end().trim_end_matches("2>/dev/null");
    if command.contains([';', '&', '|', '\n', '`', '(', '<', '>']) {
        return false;
    }
    let words = shlex::split(command).unwrap_or_default();
    let (program, argument) = match &words[..] {
        [program, argument] => (program, argument),
        [path, program, argument] if path.starts_with("PATH=") => (program, argument),
        _ => return false,
    };
    argument == "hook" && program.rsplit('/').next() == Some("claude-code-status")
}

/// The hooks to register for a Claude Code of `version`, if that is known.
pub fn hooks_for(version: Option<Version>) -> Vec<Hook> {
    let old = version.is_some_and(|version| version < KNOWS_ALL);
    let events = LIST.events.iter().filter(|event| event.in_old_versions || !old);
    events
        .map(|event| Hook {
            event: &event.name,
            kind: "command",
            command: command(),
            timeout: LIST.timeout,
            in_background: event.in_background && !old,
        })
        .collect()
}
