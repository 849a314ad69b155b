//! Runs another program's command line, and never waits for it for long.

use std::process::{Output, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

/// A healthy multiplexer answers in 100 ms. A stopped one never does.
const TIMEOUT: Duration = Duration::from_secs(2);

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
pub(crate) fn nonce() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}", RandomState::new().hash_one(0))
}
