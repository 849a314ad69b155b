//! Finds the process that a report is about.

use status_process::Process;

/// The word after one of these options of a shell is no script.
const TAKE_A_VALUE: [&str; 6] = ["--rcfile", "--init-file", "-o", "-O", "-C", "--init-command"];

/// A script's process has the script's name, so its binary is asked too.
pub fn is_a_shell(process: &Process) -> bool {
    let binary = process.binary_path();
    process.is_shell()
        || binary.file_name().is_some_and(|name| status_process::is_shell(&name.to_string_lossy()))
}

/// Says whether it is a shell that runs one command or one script.
fn is_a_passing_shell(process: &Process) -> bool {
    let words: Vec<_> = process.arguments().iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let is_an_operand =
        |pair: &[String]| !pair[1].starts_with(['-', '+']) && !TAKE_A_VALUE.contains(&&*pair[0]);
    is_a_shell(process) && words.windows(2).any(is_an_operand)
}

/// Returns the nearest ancestor that is not a passing shell.
///
/// A terminal, a multiplexer, sshd or systemd outlives what it has started, and is not what the report is about.
/// Below one of those, the outermost shell is.
pub fn of(command: Process) -> Option<Process> {
    let mut outermost_shell = None;
    for ancestor in command.clone().lineage().skip(1) {
        let is_outside = command.has_terminal() && !ancestor.shares_terminal_with(&command);
        if is_outside || ancestor.is_init() || ancestor.name.starts_with("sshd") {
            break;
        }
        if !is_a_passing_shell(&ancestor) {
            return Some(ancestor);
        }
        outermost_shell = Some(ancestor);
    }
    outermost_shell
}

/// Returns the program that has started a copy of itself, with no terminal, to run a hook. Qwen Code does so after a failure.
pub fn behind_helper(process: &Process) -> Option<Process> {
    let parent = Process::find(process.parent).filter(|_| !process.has_terminal() && !is_a_shell(process))?;
    (parent.binary_path() == process.binary_path()).then_some(parent)
}
