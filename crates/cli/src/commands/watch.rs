//! `watch`: the sessions at once, and again at each change.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::Result;
use status_model::Board;
use tokio::io::Interest;

use crate::output::{self, say, table, waybar};
use status_engine::{Engine, Scope};
use status_store::Paths;

/// How often a table on a terminal brings its ages up to date.
const TICK: Duration = Duration::from_secs(15);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[J";

pub async fn run(paths: &Paths, json: bool, waybar: bool, scope: Scope) -> Result<()> {
    let live = !json
        && !waybar
        && io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let render = |board: &Board| match (json, waybar, live) {
        (true, ..) => serde_json::to_string(&board.to_wire()),
        (_, true, _) => serde_json::to_string(&waybar::module(board)),
        (.., true) => Ok(format!("{CLEAR_SCREEN}{}", table::board(board, table::Look::of_stdout()))),
        _ => Ok(output::one_line(board)),
    };
    let mut engine = Engine::watching(paths, scope).await?;
    let closed = pipe_closed();
    tokio::pin!(closed);
    let mut last = None;
    loop {
        let text = render(engine.board())?;
        if last.as_ref() != Some(&text) {
            say(&text)?;
            last = Some(text);
        }
        tokio::select! {
            advanced = engine.advance() => drop(advanced?),
            () = async { tokio::time::sleep(TICK).await }, if live => {}
            () = &mut closed => return Ok(()),
        }
    }
}

/// Without this, `watch | head -1` would hang until the next change.
async fn pipe_closed() {
    let stdout = io::stdout().as_fd().try_clone_to_owned().ok();
    match stdout.and_then(|fd| status_process::pollable(fd, Interest::ERROR).ok()) {
        Some(stdout) => drop(stdout.ready(Interest::ERROR).await),
        // A file cannot be polled, and has no reader to lose.
        None => std::future::pending().await,
    }
}
