//! The tmux server that has started this command: its status line, and its clients.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use status_model::{Host, Line, ProcessId, Time};
use status_process::Process;
use tokio::time::{Instant, sleep};

use super::server::Server;
use crate::layer::pane_around;

const OPTION: &str = "@claude_code_status";
/// The columns that `status-right` needs, with the headline in it.
const ROOM: u32 = 100;
/// A `watch` that is ending keeps its claim until it has cleared the status, which takes one call to tmux.
const HAND_OVER: Duration = Duration::from_secs(3);
const CLAIM_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct OwnTmux {
    server: Server,
    /// We run in no pane, as from `run-shell`. What we printed would cover the user's pane.
    pub is_our_only_output: bool,
}

/// One that can type.
pub struct TmuxClient {
    pub tty: PathBuf,
    /// Its terminal has the focus. Without `focus-events`, none is known to.
    pub is_focused: bool,
    pub has_lost_the_focus: bool,
    /// Light or dark, from tmux 3.6 on.
    pub theme: String,
    /// Its last input, to the second.
    pub active_at: Time,
}

/// tmux runs `#(…)`, obeys `#[…]`, reads `%` as a time and `;` as the end of a command. A theme may expand a text
/// any number of times, so no quoting would do.
fn as_text(text: &str) -> String {
    Line::new(text).replace('#', "＃").replace('%', "％").replace(';', "；")
}

impl OwnTmux {
    pub fn find() -> Result<Self> {
        Self::of(&Process::own().context("this process cannot be found in /proc")?)
    }

    /// Returns the server that has started another process of ours.
    pub fn of(process: &Process) -> Result<Self> {
        let pane = pane_around(process)
            .filter(|pane| pane.layer.host() == Host::Tmux)
            .context("this does not run in tmux")?;
        Ok(Self { server: Server::of(&pane)?, is_our_only_output: !pane.processes[0].has_terminal() })
    }

    pub fn process(&self) -> ProcessId {
        self.server.process.id()
    }

    /// `None` if another process keeps the claim, which lasts until the file is closed.
    pub async fn claim(&self) -> Result<Option<File>> {
        // Only this user can open that folder, and it goes with the server.
        let folder = File::open(format!("/proc/{}/fd", self.server.process.pid))?;
        let deadline = Instant::now() + HAND_OVER;
        loop {
            match folder.try_lock() {
                Ok(()) => return Ok(Some(folder)),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => sleep(CLAIM_INTERVAL).await,
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }

    pub async fn set_status(&self, text: &str) -> Result<()> {
        self.server.call(&["set-option", "-g", "--", OPTION, &as_text(text)]).await.map(drop)
    }

    pub async fn status(&self) -> Result<String> {
        self.global_option(OPTION).await
    }

    /// Has the server run a shell command in the background, as a line in tmux.conf would.
    pub async fn run_in_background(&self, command: &str) -> Result<()> {
        self.server.call(&["run-shell", "-b", command]).await.map(drop)
    }

    /// Puts the option at the start of the global `status-right`, unless the user has placed it already.
    ///
    /// A format in tmux.conf cannot do this, because it would read the options of the session that loads the file.
    pub async fn place_status(&self) -> Result<()> {
        let right = self.global_option("status-right").await?;
        if right.contains(OPTION) || self.global_option("status-left").await?.contains(OPTION) {
            return Ok(());
        }
        // tmux takes a semicolon at the end of an argument for the end of the command.
        let right = right.strip_suffix(';').map_or(right.clone(), |rest| format!("{rest}\\;"));
        self.server.call(&["set-option", "-g", "status-right", &format!("#{{{OPTION}}} {right}")]).await?;
        if self.global_option("status-right-length").await?.parse().is_ok_and(|length: u32| length < ROOM) {
            self.server.call(&["set-option", "-g", "status-right-length", &ROOM.to_string()]).await?;
        }
        Ok(())
    }

    async fn global_option(&self, name: &str) -> Result<String> {
        let line = self.server.call(&["show-options", "-gv", name]).await?;
        Ok(line.trim_end_matches('\n').to_owned())
    }

    /// Opens a small popup on a client, which takes its keys for as long as `command` runs.
    pub async fn open_popup(&self, tty: &Path, command: &str) -> Result<()> {
        let tty = tty.to_string_lossy();
        self.server.call(&["display-popup", "-E", "-c", &tty, "-w", "14", "-h", "3", command]).await.map(drop)
    }

    /// A key ends the message early, and goes on to the pane.
    pub async fn show_message(&self, tty: &Path, text: &str, time: Duration) -> Result<()> {
        let (tty, text, millis) = (tty.to_string_lossy(), as_text(text), time.as_millis().to_string());
        let shown = self.server.call(&["display-message", "-d", &millis, "-c", &tty, "--", &text]).await;
        if shown.is_err() {
            // Before tmux 3.3, `-c` takes no client. The one that was last used then gets the message.
            self.server.call(&["display-message", "-d", &millis, "--", &text]).await?;
        }
        Ok(())
    }

    pub async fn clients(&self) -> Result<Vec<TmuxClient>> {
        let format = "#{client_tty} #{focus-events} #{client_flags} #{client_theme} #{client_activity}";
        let client = |line: &str| {
            let [tty, has_events, flags, theme, activity] =
                line.split(' ').collect::<Vec<_>>().try_into().ok()?;
            let has = |flag| flags.split(',').any(|each| each == flag);
            (!has("read-only") && !has("control-mode")).then_some(TmuxClient {
                tty: tty.into(),
                is_focused: has_events == "1" && has("focused"),
                has_lost_the_focus: has_events == "1" && !has("focused"),
                theme: theme.to_owned(),
                active_at: Time(activity.parse::<i64>().ok()? * 1000),
            })
        };
        Ok(self.server.call(&["list-clients", "-F", format]).await?.lines().filter_map(client).collect())
    }

    /// What shows that a client may have attached: the socket's mode changes, or a pane gets input.
    pub async fn signs_of_a_new_client(&self) -> Result<Vec<PathBuf>> {
        let panes = self.server.call(&["list-panes", "-a", "-F", "#{pane_tty}"]).await?;
        Ok(panes.lines().map(PathBuf::from).chain([self.server.socket.clone()]).collect())
    }
}
