//! The commands that reach a machine. Every word of them is ours or the user's.

use std::env;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use status_source::workers;
use status_store::{Machine, NAME, Paths, SSH_CONFIG, SSH_SHIM, file};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use crate::{proxy, ssh_agent};

/// The first value of an option wins, so these override the user's. They are in a file because `-o` does not
/// reach a jump host. Each keeps a link from costing the user something, or the stream from being broken.
/// Only from `LogLevel DEBUG` on does ssh say how far a log-in has come.
const OVERRIDES: &str = "\
IgnoreUnknown *
BatchMode yes
LogLevel DEBUG
ControlMaster no
ControlPath none
ClearAllForwardings yes
ForwardAgent no
ForwardX11 no
Tunnel no
RemoteCommand none
SessionType default
StdinNull no
ChannelTimeout none
RequestTTY no
PermitLocalCommand no
ForkAfterAuthentication no
UpdateHostKeys no
AddKeysToAgent no
";
/// These come last, so the user's own beat them. Keys that wait for a touch are left out.
const DEFAULTS: &str = "\
ConnectTimeout 30
PubkeyAcceptedAlgorithms -sk-*,webauthn-*
";
/// Some programs pass their input on only in whole blocks of this size.
const BLOCK_BYTES: usize = 8192;

pub fn check_name(name: &str) -> Result<()> {
    let is_plain = |char: char| char.is_alphanumeric() || "@.:/[]%+_-".contains(char);
    ensure!(!name.starts_with('-'), "a machine's name must not start with \"-\"");
    ensure!(
        (1..=100).contains(&name.len()) && name.chars().all(is_plain),
        "{name:?} is no machine's name: use up to 100 letters, digits and @.:/[]%+_-"
    );
    Ok(())
}

const CONTAINER_TOOLS: [&str; 5] = ["docker", "podman", "nerdctl", "kubectl", "oc"];

/// A script that runs our program there. `~/.local/bin` is not on a remote command's `PATH`.
pub(crate) fn our_program(arguments: &str) -> String {
    format!(r#"PATH="$HOME/.local/bin:$PATH"; exec {NAME} {arguments}"#)
}

/// This form means the same to bash, zsh, fish and tcsh, if the script has no quote, backslash or `!`.
fn for_any_shell(script: &str) -> String {
    format!("exec sh -c '{script}'")
}

/// What connecting runs, whole, and with nothing in it that a reader could miss or a terminal act on.
pub fn command_line(name: &str, machine: &Machine) -> String {
    let shown = |word: &String| {
        let is_plain = !word.is_empty() && word.chars().all(|char| char.is_ascii_graphic() && char != '"');
        if is_plain { word.clone() } else { format!("\"{}\"", word.escape_default()) }
    };
    match &machine.command[..] {
        [] => format!("ssh {name}"),
        words => words.iter().map(shown).collect::<Vec<_>>().join(" "),
    }
}

/// Refuses the slips that would otherwise end in a hang, or in words that do not name them.
pub fn check_command(words: &[String]) -> Result<()> {
    if let Some(flag) = words.iter().find(|word| ["--install", "--always"].contains(&word.as_str())) {
        bail!("put {flag} before the `--`: all that follows is the command");
    }
    let is_for_containers = |program: &String| CONTAINER_TOOLS.contains(&proxy::program_name(program));
    let Some(exec) =
        words.iter().position(|word| word == "exec").filter(|at| words[..*at].iter().any(is_for_containers))
    else {
        return Ok(());
    };
    let has = |letter: char, long: &[&str]| {
        let is_short = |word: &str| {
            word.strip_prefix('-')
                .is_some_and(|all| all.contains(letter) && all.chars().all(|each| "it".contains(each)))
        };
        words[exec..].iter().any(|word| is_short(word) || long.contains(&word.trim_end_matches("=true")))
    };
    ensure!(
        has('i', &["--interactive", "--stdin"]) || words.iter().any(|word| word == "compose"),
        "add -i after `exec`, so that it passes its input on"
    );
    ensure!(!has('t', &["--tty"]), "use -i without -t: a terminal would garble the link");
    let ends_in_a_shell =
        words.last().is_some_and(|word| ["sh", "bash", "zsh"].contains(&proxy::program_name(word)));
    ensure!(!ends_in_a_shell, "leave the shell out at the end: `sh` is added for you");
    Ok(())
}

/// What one connection may use on its way.
#[derive(Clone)]
pub(crate) struct Means {
    /// Unless this is true, ssh runs no proxy but ssh.
    pub may_run_any_proxy: bool,
    pub ssh_agent: Option<PathBuf>,
}

impl Means {
    /// The user has asked for this connection, in the command that makes it.
    pub fn of_the_user() -> Self {
        Self { may_run_any_proxy: true, ssh_agent: ssh_agent::own() }
    }
}

/// Starts `script` there, with three pipes.
pub(crate) async fn start(
    paths: &Paths,
    name: &str,
    machine: &Machine,
    script: &str,
    means: Means,
) -> Result<Child> {
    let (paths, name, own_machine, own_script) =
        (paths.clone(), name.to_owned(), machine.clone(), script.to_owned());
    let spawn = move || {
        let mut command = command(&paths, &name, &own_machine, &own_script, means)?;
        let program = command.as_std().get_program().to_owned();
        command.spawn().with_context(|| format!("{program:?} cannot be started here"))
    };
    let mut child = workers::run(spawn).await?;
    // The user's command may pass its words on, or join them for a shell as ssh does. The word `sh` survives
    // both, and takes the script from its input. It is one line, so that all that follows is the script's to read.
    if let Some(input) = child.stdin.as_mut().filter(|_| !machine.command.is_empty()) {
        // If this fails, the command has ended, and its exit says why.
        let _ = input.write_all(format!("{script:width$}\n", width = BLOCK_BYTES - 1).as_bytes()).await;
    }
    Ok(child)
}

/// This writes files.
fn command(paths: &Paths, name: &str, machine: &Machine, script: &str, means: Means) -> Result<Command> {
    check_name(name)?;
    write_files(paths)?;
    let program = machine.command.first().map_or("ssh", String::as_str);
    let mut command = Command::new(program);
    match machine.command.split_first() {
        Some((_, arguments)) => command.args(arguments).arg("sh"),
        None => {
            command.arg("-F").arg(paths.kept().join(SSH_CONFIG)).args(["--", name, &for_any_shell(script)])
        }
    };
    if proxy::program_name(program) == "ssh" {
        proxy::supervise(&mut command, means.may_run_any_proxy);
    }
    command.env_remove(ssh_agent::VARIABLE).envs(means.ssh_agent.map(|socket| (ssh_agent::VARIABLE, socket)));
    // A script or a cloud's tool that runs `ssh` finds the shim first.
    let own_path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let folders = [paths.kept()].into_iter().chain(env::split_paths(&own_path)).chain(machine.path.clone());
    command.env("PATH", env::join_paths(folders)?);
    // The same wherever it is started from, as for the helper.
    command.current_dir(&paths.home);
    command.env("SSH_ASKPASS_REQUIRE", "never").kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // SAFETY: `setsid` is async-signal-safe. Without a terminal, nothing can ask for a password on it.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    Ok(command)
}

/// An ordinary log-in of the user's, for a terminal, that shows one session.
pub(crate) fn attach_command(name: &str, key: &str) -> Vec<String> {
    let script = for_any_shell(&our_program(&format!("serve --attach {key}")));
    ["ssh", "-t", "-o", "RemoteCommand=none", "--", name, &script].map(str::to_owned).into()
}

fn write_files(paths: &Paths) -> io::Result<()> {
    // A script cannot be run while another thread still has it open for writing.
    static WRITING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _one_at_a_time = workers::lock(&WRITING);
    let users = paths.home.join(".ssh/config").to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
    let config = format!("{OVERRIDES}Include \"{users}\"\nInclude /etc/ssh/ssh_config\n{DEFAULTS}");
    file::ensure(&paths.kept().join(SSH_CONFIG), config.as_bytes(), 0o600)?;
    file::ensure(&paths.kept().join(SSH_SHIM), shim().as_bytes(), 0o700)
}

/// Runs the next `ssh` on `PATH` with our options, and leaves `PATH` as it is for what that one starts.
fn shim() -> String {
    let find_next =
        r#"next=$(PATH=${PATH#*"${0%/*}":}; command -v ssh) || { echo "ssh: not found" >&2; exit 1; }"#;
    format!("#!/bin/sh\n{find_next}\nexec \"$next\" {} \"$@\"\n", proxy::NESTED_OPTIONS)
}
