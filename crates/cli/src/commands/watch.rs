//! `watch`: the sessions at once, and again at each change.

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use anyhow::{Context, Result};
use status_helper::protocol::Follower;
use status_helper::{Client, Feed, View};
use tokio::io::Interest;
use tokio::signal::unix::{SignalKind, signal};

use crate::arguments::{Watch, scope};
use crate::output::{self, say, table, waybar};

/// How often a table on a terminal brings its ages up to date.
pub const TICK: Duration = Duration::from_secs(15);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[J";

/// Waits for the next view. After an upgrade, this process becomes the new release instead. It is safe to cancel.
pub async fn follow(feed: &mut Feed) -> Result<()> {
    feed.changed().await?;
    let Some(program) = feed.new_program() else { return Ok(()) };
    let error = std::process::Command::new(&program).args(std::env::args_os().skip(1)).exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}

pub async fn run(client: &Client, form: Watch) -> Result<()> {
    let is_a_screen =
        io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let is_a_table = is_a_screen && !form.json && !form.waybar;
    let render = |view: View| match &view.board {
        board if form.json => serde_json::to_string(&board.to_wire()),
        _ if form.waybar => serde_json::to_string(&waybar::module(&view)),
        board if is_a_table => {
            Ok(format!("{CLEAR_SCREEN}{}", table::top_of(board, table::Look::of_stdout())))
        }
        board => Ok(output::one_line(board)),
    };
    let mut feed = Feed::start(client, scope(form.local), Follower::Bar, None).await?;
    let mut resized = signal(SignalKind::window_change())?;
    let closed = pipe_closed();
    tokio::pin!(closed);
    let mut last = None;
    loop {
        let text = render(feed.view())?;
        if last.as_ref() != Some(&text) {
            // A newline after the last row would push the first one off a full screen.
            if is_a_table { io::stdout().write_all(text.as_bytes()) } else { say(&text) }?;
            io::stdout().flush()?;
            last = Some(text);
        }
        tokio::select! {
            followed = follow(&mut feed) => followed?,
            () = async { tokio::time::sleep(TICK).await }, if is_a_table => {}
            _ = resized.recv(), if is_a_table => last = None,
            () = &mut closed => return Ok(()),
        }
    }
}

/// Returns once our reader has gone, or `watch | head -1` would hang until the next change.
async fn pipe_closed() {
    let stdout = io::stdout().as_fd().try_clone_to_owned().ok();
    match stdout.and_then(|fd| status_process::pollable(fd, Interest::ERROR).ok()) {
        Some(stdout) => drop(stdout.ready(Interest::ERROR).await),
        // A file cannot be polled, and has no reader to lose.
        None => std::future::pending().await,
    }
}
