//! Finds out what would open a session again. Only its own process is asked, since a record may be forged.

use std::ffi::OsString;

use status_model::{Launch, Line, Resume};
use status_process::Process;

pub(super) fn of(process: &Process, resume: &Resume, reported_folder: &str) -> Launch {
    let is_trusted = process.is_trusted();
    let own_folder = || process.cwd().filter(|_| is_trusted)?.into_os_string().into_string().ok();
    let value = |name: &str| process.variable(name).filter(|_| is_trusted)?.into_string().ok();
    Launch {
        words: resume.words.clone(),
        folder: resume.folder.clone().or_else(own_folder).unwrap_or_else(|| reported_folder.to_owned()),
        variables: resume.variables.iter().map(|name| ((*name).to_owned(), value(name))).collect(),
        obstacle: obstacle(process, resume).map(|text| Line::new(&text)),
        may_start_work: resume.may_start_work,
    }
}

/// A reopened session must never have more rights than it had.
fn obstacle(process: &Process, resume: &Resume) -> Option<String> {
    if !process.is_trusted() {
        return Some("it ran in a sandbox, a container or under sudo".to_owned());
    }
    if !resume.is_vouched_for {
        return Some("it is known only from a record, which a sandbox can write".to_owned());
    }
    let arguments = process.arguments();
    let is_given = |limit: &&&str| {
        let is_its_flag = |word: &OsString| word.to_string_lossy().split('=').next() == Some(**limit);
        arguments.iter().any(is_its_flag) || process.variable(limit).is_some()
    };
    resume.limits.iter().find(is_given).map(|limit| format!("it ran with {limit}, which resuming loses"))
}
