//! VS Code and its forks, through the companion extension in `editor/`. Each window's copy listens on a socket.
//!
//! We send the session's ancestors. The copy that owns one of them says how to know its window, and
//! once the Shell has raised that window, it shows the terminal tab or the chat.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use status_process::Process;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

use crate::command::nonce;
use crate::nesting::has_unknown_layer;
use crate::{Desktop, Outcome, Reached, Shortfall, terminal};

const TIMEOUT: Duration = Duration::from_secs(2);
const MAX_ANSWER: u64 = 1024;
/// An editor can take longer than a terminal to show a new title.
const TITLE_PATIENCE: Duration = Duration::from_millis(1500);

/// Returns a folder that only this user can enter. The companion has the same rule for its name.
fn socket_folder(desktop: &dyn Desktop) -> Option<PathBuf> {
    Some(desktop.runtime_folder()?.join("claude-code-status-editor"))
}

struct Companion(BufReader<UnixStream>);

impl Companion {
    /// A socket is named after the extension host that listens on it.
    async fn connect(socket: &Path, lineage: &[Process]) -> Result<Self> {
        let pid = socket
            .file_stem()
            .and_then(|stem| stem.to_str()?.parse().ok())
            .context("not a companion's socket")?;
        let host = Process::find(pid).context("its editor has ended")?;
        // Its terminals and chats descend from the same editor, so no other editor is disturbed.
        let is_related = lineage.iter().any(|ancestor| ancestor.pid == host.parent && !ancestor.is_init());
        ensure!(is_related, "it belongs to another editor");
        let stream = UnixStream::connect(socket).await?;
        ensure!(stream.peer_cred()?.uid() == std::fs::metadata("/proc/self")?.uid(), "it is another user's");
        Ok(Self(BufReader::new(stream)))
    }

    async fn ask(&mut self, request: Value) -> Result<Value> {
        let exchange = async {
            self.0.write_all(format!("{request}\n").as_bytes()).await?;
            let mut line = String::new();
            (&mut self.0).take(MAX_ANSWER).read_line(&mut line).await?;
            Ok(serde_json::from_str(&line)?)
        };
        tokio::time::timeout(TIMEOUT, exchange).await?
    }
}

/// Says whether a companion took the jump on.
pub(crate) async fn show(
    process: &Process,
    chat: Option<&str>,
    desktop: &dyn Desktop,
    outcome: &mut Outcome,
) -> bool {
    let sockets = socket_folder(desktop)
        .and_then(|folder| std::fs::read_dir(folder).ok())
        .into_iter()
        .flatten()
        .flatten();
    // A terminal that was started from an editor's terminal is not in that editor.
    let lineage: Vec<_> =
        process.clone().lineage().take_while(|process| !terminal::is_standalone(process)).collect();
    for socket in sockets {
        match show_in(&socket.path(), &lineage, chat, desktop).await {
            Ok(shown) => {
                outcome.extend(shown);
                return true;
            }
            Err(error) => tracing::debug!("{}: {error:#}", socket.path().display()),
        }
    }
    false
}

/// Says whether the window has the focus now. Nothing is raised unless it alone has the editor's usual title.
async fn raise_by_title(companion: &mut Companion, found: &Value, desktop: &dyn Desktop) -> Result<bool> {
    let Some(words) = found["title"].as_array() else { return Ok(false) };
    let mut windows = desktop.windows().await?;
    windows.retain(|window| {
        words.iter().all(|word| word.as_str().is_some_and(|word| window.title.contains(word)))
    });
    let [only] = &windows[..] else { return Ok(false) };
    desktop.activate(only.id).await?;
    Ok(companion.ask(json!({"action": "confirm"})).await?["focused"] == true)
}

/// The marker is an editor tab, and opening one shrinks a maximised terminal. So it is the last resort.
async fn raise_by_marker(companion: &mut Companion, desktop: &dyn Desktop) -> Result<()> {
    let marker = nonce();
    let titled = desktop.watch_title(&marker).await?;
    companion.ask(json!({"action": "mark", "marker": marker})).await?;
    let window = titled.wait(TITLE_PATIENCE).await?.context("no window shows the marker")?;
    desktop.activate(window.id).await
}

/// The companion takes its marker away when the connection ends, however that happens.
async fn show_in(
    socket: &Path,
    lineage: &[Process],
    chat: Option<&str>,
    desktop: &dyn Desktop,
) -> Result<Outcome> {
    let mut companion = Companion::connect(socket, lineage).await?;
    let pids: Vec<_> = lineage.iter().map(|process| process.pid).collect();
    let found = companion.ask(json!({"action": "find", "pids": pids})).await?;
    let depth = pids.iter().position(|pid| found["pid"] == *pid).context("it is in another window")?;

    if !raise_by_title(&mut companion, &found, desktop).await? {
        raise_by_marker(&mut companion, desktop).await?;
    }
    let is_shown = companion
        .ask(json!({"action": "show", "chat": chat}))
        .await
        .is_ok_and(|answer| answer["shown"] == true);
    Ok(match is_shown {
        true => Outcome {
            reached: vec![Reached::Tab, Reached::Window],
            shortfall: has_unknown_layer(&lineage[..=depth]).then_some(Shortfall::UnknownLayer),
        },
        false => Outcome { reached: vec![Reached::Window], shortfall: Some(Shortfall::NoTab) },
    })
}
