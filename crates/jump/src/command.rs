//! Runs another program's command line, and never waits for it for long.

use std::process::{Output, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use status_process::Process;
use tokio::process::Command;

/// A healthy multiplexer answers in 100 ms. A stopped one never does.
const TIMEOUT: Duration = Duration::from_secs(2);

/// A program that was built without root may need this to find its libraries.
pub(crate) const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// Runs the binary that `server` runs, with these of its variables and no others. Never one from a sandbox.
pub(crate) fn own_program(server: &Process, variables: &[&str]) -> Result<Command> {
    let mut command = Command::new(server.program().context("it is in a sandbox")?);
    let names = variables.iter().chain(&[LIBRARY_PATH]);
    command.env_clear().envs(names.filter_map(|name| Some((name, server.variable(name)?))));
    // The library path can hold the working folder, and a sandbox may be able to write ours.
    command.current_dir("/");
    Ok(command)
}

/// Asks again and again until `probe` has an answer, for what gives no notice when it happens.
pub async fn poll<T>(patience: Duration, mut probe: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    let ask = async {
        let mut pause = Duration::from_millis(10);
        loop {
            if let Some(answer) = probe().await {
                return answer;
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(150));
        }
    };
    tokio::time::timeout(patience, ask).await.ok()
}

/// The time-out covers the reading too: a stopped tmux server holds the pipe open after its client is killed.
pub(crate) async fn run(command: &mut Command) -> Result<Output> {
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(TIMEOUT, output).await.context("no answer")??;
    tracing::trace!(arguments = ?command.as_std().get_args().collect::<Vec<_>>(), ?output);
    Ok(output)
}

pub(crate) fn stdout_of(output: Output) -> Result<String> {
    ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A word that no title or name holds.
pub fn nonce() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}", RandomState::new().hash_one(0))
}
