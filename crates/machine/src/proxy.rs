//! What a link's ssh may run on its way to a machine.
//!
//! ssh runs each `ProxyCommand`, `ProxyJump` and `Match exec` as `$SHELL -c LINE`, at any depth. For a link,
//! `SHELL` names our own program, which so sees each line as it is about to run. It holds back a proxy that
//! might start a billed machine or open a browser, and keeps a nested ssh from becoming a shared connection.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{self, ExitCode};

use tokio::process::Command;

/// On stderr, this tells the link why its ssh has failed.
pub(crate) const HELD_BACK: &str = "claude-code-status: this proxy waits for the user";
/// These options are for an ssh that others start on our behalf. It may use a shared connection of the user's, and never
/// becomes one: that would end with the link. It asks nothing, and says why it fails.
pub(crate) const NESTED_OPTIONS: &str =
    "-o ControlMaster=no -o ControlPersist=no -o BatchMode=yes -o LogLevel=DEBUG";

/// Holds the user's own `SHELL`.
const USERS_SHELL: &str = "CLAUDE_CODE_STATUS_SHELL";
/// This variable is set where any proxy may run.
const MAY_RUN: &str = "CLAUDE_CODE_STATUS_MAY_RUN_PROXY";

/// These start a stopped machine, or open a browser when their log-in has expired.
const COSTLY_PROGRAMS: [&str; 19] = [
    "aws",
    "az",
    "boundary",
    "brev",
    "cloudflared",
    "coder",
    "daytona",
    "devpod",
    "doctl",
    "fly",
    "flyctl",
    "gcloud",
    "gh",
    "gitpod",
    "multipass",
    "oci",
    "sft",
    "step",
    "tsh",
];

/// Says whether a command line names such a program, also inside a script that it passes to a shell.
pub(crate) fn names_a_costly_program(line: &str) -> bool {
    let words = line.split(|char: char| char.is_whitespace() || "\"'`;&|()".contains(char));
    words.map(program_name).any(|name| COSTLY_PROGRAMS.contains(&name))
}

pub(crate) fn program_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Has `ssh` pass each line that it would run through [`act_as_shell`].
pub(crate) fn supervise(ssh: &mut Command, may_run_any: bool) {
    let users_shell = env::var_os("SHELL").filter(|shell| !shell.is_empty());
    ssh.env(USERS_SHELL, users_shell.unwrap_or_else(|| "/bin/sh".into()));
    ssh.env("SHELL", format!("/proc/{}/exe", process::id()));
    if may_run_any {
        ssh.env(MAY_RUN, "1");
    }
}

/// Returns `None` unless a link's ssh has started this program as its shell.
pub fn act_as_shell() -> Option<ExitCode> {
    let users_shell = env::var_os(USERS_SHELL)?;
    let mut arguments = env::args_os().skip(1);
    arguments.next().filter(|flag| flag == "-c")?;
    let line = arguments.next()?.to_string_lossy().into_owned();

    // ssh puts `exec` before a proxy, and not before the test of a `Match exec`.
    let proxy = line.strip_prefix("exec ");
    let mut shell = process::Command::new(&users_shell);
    match proxy.and_then(as_nested_ssh) {
        Some(nested) => shell.args(["-c", &nested]),
        None if env::var_os(MAY_RUN).is_none() && (proxy.is_some() || names_a_costly_program(&line)) => {
            eprintln!("{HELD_BACK}");
            return Some(ExitCode::FAILURE);
        }
        None => shell.args(["-c", &line]).env("SHELL", &users_shell),
    };
    eprintln!("cannot run {}: {}", users_shell.display(), shell.exec());
    Some(ExitCode::FAILURE)
}

/// The line to run in place of a proxy that is ssh itself. `None` for any other.
fn as_nested_ssh(proxy: &str) -> Option<String> {
    let (program, rest) = proxy.trim_start().split_once(char::is_whitespace)?;
    // With `-q`, a refused log-in would look like a fault of the network, and be repeated.
    let rest = format!(" {rest}").replace(" -q ", " ").replace(" -qW", " -W");
    let is_ssh = program_name(program.trim_matches(['"', '\''])) == "ssh";
    is_ssh.then(|| format!("exec {program} {NESTED_OPTIONS}{rest}"))
}
