//! A background session, which has no terminal until a command such as `claude attach` gives it one.

use std::ffi::OsString;

use status_model::Attach;
use status_process::Process;

use crate::command::LIBRARY_PATH;

/// Returns a process that shows the session already.
pub(crate) fn viewer(attach: &Attach) -> Option<Process> {
    let running = |arguments: &[String]| -> Vec<Process> {
        let wanted = || arguments.iter().map(OsString::from);
        let has_them = |process: &Process| process.arguments().into_iter().skip(1).eq(wanted());
        Process::all().filter(|process| process.has_terminal() && has_them(process)).collect()
    };
    running(&attach.arguments).pop().or_else(|| {
        // Of several lists, nothing tells which one has it open.
        let [only] = running(attach.open_in.as_ref()?).try_into().ok()?;
        Some(only)
    })
}

/// Returns `None` for a session in a sandbox.
pub(crate) fn command(attach: &Attach, session: &Process) -> Option<Vec<OsString>> {
    let own_program = session.named_program()?;
    let names: Vec<_> = attach.variables.iter().map(String::as_str).collect();
    let mut command = with_variables_of(session, &names);
    command.push(attach.program.as_ref().map_or(own_program.into(), OsString::from));
    command.extend(attach.arguments.iter().map(OsString::from));
    Some(command)
}

/// The start of a command that runs with these variables as `process` has them.
pub(crate) fn with_variables_of(process: &Process, names: &[&str]) -> Vec<OsString> {
    let assignments = names.iter().chain(&[LIBRARY_PATH]).filter_map(|name| {
        let mut assignment = OsString::from(format!("{name}="));
        assignment.push(process.variable(name)?);
        Some(assignment)
    });
    std::iter::once("env".into()).chain(assignments).collect()
}
