//! The commands that reach a machine. Every word of them is ours or the user's.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Result, ensure};
use status_store::{Machine, NAME, Paths, file};
use tokio::process::Command;

/// The first value of an option wins, so these override the user's. They are in a file because `-o` does not
/// reach a jump host. Keys that wait for a touch are left out, since nobody has asked to be prompted.
const OVERRIDES: &str = "\
IgnoreUnknown ChannelTimeout,SessionType,StdinNull,ForkAfterAuthentication,PubkeyAcceptedAlgorithms
BatchMode yes
PubkeyAcceptedAlgorithms -sk-*,webauthn-*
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
ConnectTimeout 10
ServerAliveInterval 0
";

pub fn check_name(name: &str) -> Result<()> {
    let is_plain = |char: char| char.is_alphanumeric() || "@.:/[]%+_-".contains(char);
    ensure!(!name.starts_with('-'), "a machine's name must not start with \"-\"");
    ensure!(
        (1..=100).contains(&name.len()) && name.chars().all(is_plain),
        "{name:?} is no machine's name: use up to 100 letters, digits and @.:/[]%+_-"
    );
    Ok(())
}

/// A script that runs our program there. `~/.local/bin` is not on a remote command's `PATH`.
pub(crate) fn our_program(arguments: &str) -> String {
    format!(r#"PATH="$HOME/.local/bin:$PATH"; exec {NAME} {arguments}"#)
}

/// This form means the same to bash, zsh, fish and tcsh, if the script has no quote, backslash or `!`.
fn for_any_shell(script: &str) -> String {
    format!("exec sh -c '{script}'")
}

/// Runs `script` there, with pipes. This writes a file.
pub(crate) fn command(paths: &Paths, name: &str, machine: &Machine, script: &str) -> Result<Command> {
    check_name(name)?;
    let mut command = match machine.command.split_first() {
        Some((program, arguments)) => {
            let mut command = Command::new(program);
            command.args(arguments).args(["sh", "-c", script]);
            command
        }
        None => {
            let mut ssh = Command::new("ssh");
            ssh.arg("-F").arg(write_config(paths)?).args(["--", name, &for_any_shell(script)]);
            ssh
        }
    };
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

fn write_config(paths: &Paths) -> io::Result<PathBuf> {
    static WRITING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _one_at_a_time = status_source::workers::lock(&WRITING);
    let users = paths.home.join(".ssh/config").to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
    let text = format!("{OVERRIDES}Include \"{users}\"\nInclude /etc/ssh/ssh_config\n");
    let path = paths.kept().join("ssh_config");
    if file::read(&path, file::MAX_BYTES).ok().as_deref() != Some(text.as_bytes()) {
        file::create_private_folder(&paths.kept())?;
        let draft = path.with_extension(std::process::id().to_string());
        std::fs::write(&draft, text)?;
        std::fs::rename(draft, &path)?;
    }
    Ok(path)
}
