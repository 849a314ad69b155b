//! A background session, which has no terminal until `claude attach` gives it one.

use std::ffi::OsString;

use status_process::Process;

/// Its job id. The caller vouches that this is a plain word.
#[derive(Clone, Debug, PartialEq)]
pub struct BackgroundJob(pub String);

impl BackgroundJob {
    /// A `claude attach` that already shows it.
    pub(crate) fn viewer(&self) -> Option<Process> {
        let attaches = |process: &Process| {
            process.arguments().get(1..).is_some_and(|words| words == ["attach", &self.0])
        };
        Process::all().find(|process| process.has_terminal() && attaches(process))
    }

    /// `None` for a session in a sandbox.
    pub(crate) fn attach_command(&self, session: &Process) -> Option<Vec<OsString>> {
        // A sandbox that shares the registry can name any process in it, so only Claude Code's binary is run.
        let program = session.named_program()?;
        let is_claude = session.name.starts_with("claude")
            || session.binary_path().to_string_lossy().contains("claude/versions/");
        let mut command = with_variables_of(session, &["CLAUDE_CONFIG_DIR"]);
        command.push(if is_claude { program.into() } else { "claude".into() });
        command.extend(["attach".into(), (&self.0).into()]);
        Some(command)
    }
}

/// The start of a command that runs with these variables as `process` has them.
pub(crate) fn with_variables_of(process: &Process, names: &[&str]) -> Vec<OsString> {
    let assignments = names.iter().filter_map(|name| {
        let mut assignment = OsString::from(format!("{name}="));
        assignment.push(process.variable(name)?);
        Some(assignment)
    });
    std::iter::once("env".into()).chain(assignments).collect()
}
