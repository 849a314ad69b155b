//! A tmux server that is a front end of ours: its status line, and its clients.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::fs::{Mode, OFlags};
use status_model::{Colour, Host, Icon, Line, ProcessId, Time};
use status_process::{Process, UnixSockets};
use tokio::time::{Instant, sleep};

use super::server::Server;
use crate::layer::pane_around;

const OPTION: &str = "@claude_code_status";
/// This option has the same text in its colour, with a space on each side.
const SEGMENT: &str = "@claude_code_segment";
/// An option of each window that holds a session which wants the user.
const WINDOW_ICON: &str = "@claude_code_icon";
/// A `watch` that is ending keeps its claim until it has cleared the status, which takes one call to tmux.
const HAND_OVER: Duration = Duration::from_secs(3);
const CLAIM_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct OwnTmux {
    server: Server,
    /// We run in no pane, as from `run-shell`. What we printed would cover the user's pane.
    pub is_our_only_output: bool,
}

/// This is a client that can type.
pub struct TmuxClient {
    pub tty: PathBuf,
    /// The client's terminal has the focus. Without `focus-events`, none is known to.
    pub is_focused: bool,
    pub has_lost_the_focus: bool,
    /// Light or dark, from tmux 3.6 on.
    pub theme: String,
    /// This is the time of the client's last input, to the second.
    pub active_at: Time,
}

/// tmux runs `#(…)`, obeys `#[…]`, reads `%` as a time and `;` as the end of a command. A theme may expand a text
/// any number of times, so no quoting would do.
fn as_text(text: &str) -> String {
    Line::new(text).replace('#', "＃").replace('%', "％").replace(';', "；")
}

/// Returns the pids of a process and of its ancestors, as tmux writes them.
fn pids_up_from(process: ProcessId) -> Vec<String> {
    let lineage = Process::find(process.pid).into_iter().flat_map(Process::lineage);
    lineage.map(|each| each.pid.to_string()).collect()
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

    pub fn served_by(process: &Process) -> Result<Self> {
        let socket = UnixSockets::of(process)?.listening_file().context("its socket is gone")?;
        Ok(Self { server: Server { process: process.clone(), socket }, is_our_only_output: false })
    }

    pub fn process(&self) -> ProcessId {
        self.server.process.id()
    }

    /// Returns `None` if another process keeps the claim, which lasts until the file is closed.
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

    pub async fn set_status(&self, text: &str, colour: Option<Colour>) -> Result<()> {
        let text = as_text(text);
        let segment = match colour {
            _ if text.is_empty() => String::new(),
            Some(Colour::Orange) => format!("#[fg=colour16,bg=colour208] {text} #[default]"),
            Some(Colour::Blue) => format!("#[fg=colour231,bg=colour26] {text} #[default]"),
            Some(Colour::Red) => format!("#[fg=colour231,bg=colour160] {text} #[default]"),
            None => format!(" {text} "),
        };
        let commands =
            ["set-option", "-g", "--", OPTION, &text, ";", "set-option", "-g", "--", SEGMENT, &segment];
        self.server.call(&commands).await.map(drop)
    }

    /// Gives each window the icon of the first of these processes that it holds, and takes it from all others.
    pub async fn mark_windows(&self, wanting: &[(ProcessId, Icon)]) -> Result<()> {
        let format = format!("#{{window_id}} #{{pane_pid}} #{{{WINDOW_ICON}}}");
        let listing = self.server.call(&["list-panes", "-a", "-F", &format]).await?;
        let mut windows = BTreeMap::<&str, (Vec<&str>, &str)>::new();
        for mut words in listing.lines().map(str::split_whitespace) {
            let (panes, shown) = windows.entry(words.next().unwrap_or_default()).or_default();
            panes.extend(words.next());
            *shown = words.next().unwrap_or_default();
        }
        let wanting: Vec<_> = wanting.iter().map(|(process, icon)| (pids_up_from(*process), icon)).collect();
        for (window, (panes, shown)) in windows {
            let first = wanting.iter().find(|(pids, _)| pids.iter().any(|pid| panes.contains(&pid.as_str())));
            let glyph = first.map_or(String::new(), |(_, icon)| icon.glyph().to_string());
            if glyph != shown {
                self.server.call(&["set-option", "-w", "-t", window, WINDOW_ICON, &glyph]).await?;
            }
        }
        Ok(())
    }

    /// Rings the bell of each terminal, unless it has the focus and shows that process.
    pub async fn ring_for(&self, process: Option<ProcessId>) -> Result<()> {
        let pids = process.map(pids_up_from).unwrap_or_default();
        let listing = self.server.call(&["list-clients", "-F", "#{client_tty} #{pane_pid}"]).await?;
        for client in self.clients().await? {
            let shows =
                |pid: &String| listing.lines().any(|line| line == format!("{} {pid}", client.tty.display()));
            if client.has_lost_the_focus || !pids.iter().any(shows) {
                let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
                rustix::io::write(rustix::fs::open(&client.tty, flags, Mode::empty())?, b"\x07")?;
            }
        }
        Ok(())
    }

    pub async fn status(&self) -> Result<String> {
        self.global_option(OPTION).await
    }

    /// Has the server run a shell command in the background, as a line in tmux.conf would.
    pub async fn run_in_background(&self, command: &str) -> Result<()> {
        self.server.call(&["run-shell", "-b", command]).await.map(drop)
    }

    /// Returns an empty text for an option that is not set.
    pub async fn global_option(&self, name: &str) -> Result<String> {
        let line = self.server.call(&["show-options", "-gqv", name]).await?;
        Ok(line.trim_end_matches('\n').to_owned())
    }

    pub async fn call(&self, arguments: &[&str]) -> Result<String> {
        self.server.call(arguments).await
    }

    /// Returns what the user would type to make this call.
    pub fn command_line(&self, arguments: &[&str]) -> Result<String> {
        let socket = self.server.socket.to_string_lossy();
        let server = if self.server.socket.ends_with("default") { &[][..] } else { &["-S", &socket] };
        Ok(shlex::try_join([&["tmux"], server, arguments].concat())?)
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
