//! Copies this program to a machine, and has it install itself there.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use sha2::{Digest, Sha256};
use status_model::Line;
use status_store::{Machine, NAME, Paths};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::time::timeout;

use crate::cause::Cause;
use crate::error_output::ErrorOutput;
use crate::protocol::{MAX_LINE_BYTES, read_line};
use crate::ssh_agent;
use crate::transport::{self, Means};

/// The copy arrives in a folder of the far home folder, whose name begins with this.
pub const COPY_PREFIX: &str = ".claude-code-status-copy.";
const READY: &str = "ready for a copy on ";
const COPY_TIMEOUT: Duration = Duration::from_secs(300);

/// A copy that was cut short can still start, so it runs only if its digest is right.
fn script(digest: &str) -> String {
    let steps = [
        // Without a folder of its own it must stop: `cd ""` succeeds, and stays in the user's working folder.
        format!(r#"folder=$(mktemp -d "$HOME/{COPY_PREFIX}XXXXXX") && cd "$folder" || exit"#),
        // A link that breaks ends this shell by a signal, which runs the first trap only through the second.
        format!(r#"clear_up() {{ rm -f {NAME}; rmdir "$folder" 2>/dev/null; }}"#),
        r#"trap clear_up EXIT; trap "exit 1" HUP INT PIPE TERM"#.to_owned(),
        format!(r#"echo; echo "{READY}$(uname -sm)"; cat >{NAME}; chmod +x {NAME}"#),
        format!(
            r#"if echo "{digest}  {NAME}" | sha256sum -c >/dev/null; then ./{NAME} install --no-desktop"#
        ),
        r#"else echo "the copy did not arrive whole" >&2; false; fi"#.to_owned(),
    ];
    steps.join("; ")
}

/// Returns what `install` said there.
pub async fn install(paths: &Paths, name: &str, machine: &Machine) -> Result<Vec<Line>> {
    let binary = std::fs::read("/proc/self/exe").context("cannot read this program")?;
    let digest = format!("{:x}", Sha256::digest(&binary));
    let mut child = transport::start(paths, name, machine, &script(&digest), Means::of_the_user()).await?;
    let mut input = child.stdin.take().context("no pipe")?;
    let mut output = BufReader::new(child.stdout.take().context("no pipe")?.take(MAX_LINE_BYTES));
    let mut errors = ErrorOutput::collect(child.stderr.take().context("no pipe")?);

    let hear_system = async {
        let mut line = Vec::new();
        while read_line(&mut output, &mut line, MAX_LINE_BYTES).await {
            if let Some(system) = std::mem::take(&mut line).strip_prefix(READY.as_bytes()) {
                return Some(Line::new(&String::from_utf8_lossy(system)));
            }
        }
        None
    };
    let explain = |cause: Cause| anyhow!(cause.with_fix_before_adding(name, machine));
    let system = Cause::unless_stuck(hear_system, errors.so_far()).await.map_err(explain)?;
    let ours = format!("Linux {}", rustix::system::uname().machine().to_string_lossy());
    let fits = system.as_deref() == Some(&*ours);

    let mut said = Vec::new();
    let finish = async {
        if fits {
            // If this fails, the other end says why.
            let _ = input.write_all(&binary).await;
        }
        drop(input);
        let _ = output.read_to_end(&mut said).await;
        child.wait().await
    };
    let status = timeout(COPY_TIMEOUT, finish).await.context("the copy did not finish in 5 minutes")??;
    let complained = errors.whole().await;
    let Some(system) = system else {
        return Err(explain(Cause::of_exit(status.code(), &complained, false, ssh_agent::own().is_some())));
    };
    ensure!(system.starts_with("Linux "), "it is {system}, and only Linux is supported");
    ensure!(fits, "it is {system}, and this program is for {ours}. Install a release for that system there");
    let complaints = complained.complaints().collect::<Vec<_>>().join(" ");
    let lacks_libraries = status.code() == Some(127) || complaints.contains("GLIBC_");
    ensure!(
        !lacks_libraries,
        "this build needs a C library that it lacks. Use the packaged binary, which needs none"
    );
    ensure!(status.success(), "`install` failed there: {}", Line::new(&complaints));
    Ok(String::from_utf8_lossy(&said).lines().filter_map(Line::visible).collect())
}
