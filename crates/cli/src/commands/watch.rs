//! `watch`: the sessions at once, and again at each change.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::OptionFuture;
use status_helper::engine::{Engine, Scope};
use status_helper::visit::{Situation, TmuxUser, watch_seen};
use status_jump::{Desktop, OwnTmux};
use status_process::ExitNotice;
use status_source::workers::{self, Task};
use status_store::{NAME, Paths, folder_variable};
use tokio::io::Interest;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::here::{other_desktop, situation_of, surroundings};
use crate::arguments::Watch;
use crate::output::{self, say, table, waybar};

/// How often a table on a terminal brings its ages up to date.
pub const TICK: Duration = Duration::from_secs(15);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[J";

/// An engine that keeps running. Given a desktop, it also notices what the user reads.
pub struct Running {
    pub engine: Engine,
    situation: watch::Sender<Situation>,
    _seen: Task,
}

impl Running {
    pub async fn on_the_desktop(paths: &Paths, form: &Watch) -> Result<Self> {
        Self::start(paths, form, other_desktop().await).await
    }

    async fn start(paths: &Paths, form: &Watch, desktop: Option<Arc<dyn Desktop>>) -> Result<Self> {
        let engine = Engine::watching(paths, if form.local { Scope::Local } else { Scope::WATCH }).await?;
        let situation = watch::Sender::new(situation_of(&engine));
        let takes_turns = desktop.is_some() && !form.tmux;
        let around = surroundings(&engine, desktop, situation.subscribe());
        let seen = Task::spawn(async move {
            let _turn = if takes_turns { await_turn().await } else { None };
            watch_seen(around).await;
        });
        Ok(Self { engine, situation, _seen: seen })
    }

    pub async fn advance(&mut self) -> Result<()> {
        self.engine.advance().await?;
        let now = situation_of(&self.engine);
        self.situation.send_if_modified(|old| std::mem::replace(old, now) != *old);
        Ok(())
    }
}

/// Each monitor has a bar, and one of them is enough to watch the user. The turn lasts until the file is closed.
async fn await_turn() -> Option<File> {
    let file = File::create(folder_variable("XDG_RUNTIME_DIR")?.join(format!("{NAME}-seen.lock"))).ok()?;
    workers::run(move || file.lock().ok().map(|()| file)).await
}

pub async fn run(paths: &Paths, form: Watch) -> Result<()> {
    if form.tmux {
        return for_tmux(paths, &form).await;
    }
    let is_a_screen =
        io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let is_a_table = is_a_screen && !form.json && !form.waybar;
    let render = |engine: &Engine| match engine.board() {
        board if form.json => serde_json::to_string(&board.to_wire()),
        board if form.waybar => serde_json::to_string(&waybar::module(board, engine.settings())),
        board if is_a_table => {
            Ok(format!("{CLEAR_SCREEN}{}", table::top_of(board, table::Look::of_stdout())))
        }
        board => Ok(output::one_line(board)),
    };
    let mut running = Running::on_the_desktop(paths, &form).await?;
    let mut resized = signal(SignalKind::window_change())?;
    let closed = pipe_closed();
    tokio::pin!(closed);
    let mut last = None;
    loop {
        let text = render(&running.engine)?;
        if last.as_ref() != Some(&text) {
            // A newline after the last row would push the first one off a full screen.
            if is_a_table { io::stdout().write_all(text.as_bytes()) } else { say(&text) }?;
            io::stdout().flush()?;
            last = Some(text);
        }
        tokio::select! {
            advanced = running.advance() => advanced?,
            () = async { tokio::time::sleep(TICK).await }, if is_a_table => {}
            _ = resized.recv(), if is_a_table => last = None,
            () = &mut closed => return Ok(()),
        }
    }
}

async fn for_tmux(paths: &Paths, form: &Watch) -> Result<()> {
    let tmux = OwnTmux::find().context("`init tmux` prints the lines that start it")?;
    let Some(_claim) = tmux.claim().await? else { return Ok(()) };
    // Where the kernel gives no notice, tmux still ends its jobs as it goes.
    let server = ExitNotice::new(tmux.process()).ok().flatten();
    let result = tokio::select! {
        result = keep_status(paths, form, &tmux) => result,
        result = output::asked_to_end() => result,
        Some(()) = OptionFuture::from(server.map(ExitNotice::exited)) => return Ok(()),
    };
    // A status that nobody keeps current would lie. This fails if the server is ending too.
    let _ = tmux.set_status("").await;
    result
}

async fn keep_status(paths: &Paths, form: &Watch, tmux: &OwnTmux) -> Result<()> {
    let mut running = Running::start(paths, form, Some(Arc::new(TmuxUser::new(tmux.clone())))).await?;
    let mut shown = None;
    loop {
        let text = output::headline(running.engine.board(), running.engine.settings());
        // A server that is frozen is tried again, at each tick.
        if shown.as_ref() != Some(&text) {
            shown = tmux.set_status(&text).await.is_ok().then_some(text);
        }
        tokio::select! {
            advanced = running.advance() => advanced?,
            () = async { tokio::time::sleep(TICK).await }, if shown.is_none() => {}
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
