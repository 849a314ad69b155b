//! `watch --tmux`: the status line, the windows' icons and the bell.

use anyhow::{Context, Result};
use futures_util::future::{OptionFuture, join};
use status_helper::protocol::Follower;
use status_helper::{Client, Feed, View};
use status_jump::OwnTmux;
use status_model::{Board, Icon, ProcessId, Session};
use status_process::ExitNotice;
use status_setup::front_ends::tmux as tmux_set_up;
use tokio::signal::unix::{SignalKind, signal};

use super::watch::{TICK, follow};
use crate::arguments::{Watch, scope};
use crate::output;

/// This is all that tmux is told of a board.
#[derive(Default, PartialEq)]
struct Status {
    text: String,
    icon: Icon,
    wanting: Vec<(ProcessId, Icon)>,
}

impl Status {
    fn of(View { board, settings, .. }: &View) -> Self {
        let wanting = board.wanting().filter_map(|session| Some((process_of(session)?, session.icon)));
        let icon = if board.echo().is_some() { Icon::Idle } else { board.icon() };
        Self { text: output::headline(board, settings), icon, wanting: wanting.collect() }
    }

    async fn show(&self, tmux: &OwnTmux, shown: Option<&Self>) -> Result<()> {
        if shown.is_none_or(|shown| (&shown.text, shown.icon) != (&self.text, self.icon)) {
            tmux.set_status(&self.text, self.icon.colour()).await?;
        }
        if shown.is_none_or(|shown| shown.wanting != self.wanting) {
            tmux.mark_windows(&self.wanting).await?;
        }
        Ok(())
    }
}

fn process_of(session: &Session) -> Option<ProcessId> {
    Some(session.target.as_ref()?.process)
}

pub async fn run(client: &Client, form: &Watch) -> Result<()> {
    let tmux = OwnTmux::find().context("`init tmux` prints the lines that start it")?;
    set_up(form, &tmux).await;
    let set_up_again = async {
        if form.set_up {
            tmux_set_up::await_plugins(&tmux).await;
            set_up(form, &tmux).await;
        }
    };
    // After a reload, the earlier process goes on keeping the status.
    let Some(_claim) = tmux.claim().await? else {
        set_up_again.await;
        return Ok(());
    };
    // Where the kernel gives no notice, tmux still ends its jobs as it goes.
    let server = ExitNotice::new(tmux.process()).ok().flatten();
    let result = tokio::select! {
        (result, ()) = join(keep_status(client, form, &tmux), set_up_again) => result,
        result = output::asked_to_end() => result,
        Some(()) = OptionFuture::from(server.map(ExitNotice::exited)) => return Ok(()),
    };
    // A status that nobody keeps current would lie. This fails if the server is ending too.
    let _ = Status::default().show(&tmux, None).await;
    result
}

async fn set_up(form: &Watch, tmux: &OwnTmux) {
    // The status is worth keeping even so, and `doctor` names what is left undone.
    if form.set_up
        && let Err(error) = tmux_set_up::set_up(tmux).await
    {
        tracing::warn!("{error:#}");
    }
}

async fn keep_status(client: &Client, form: &Watch, tmux: &OwnTmux) -> Result<()> {
    let mut feed = Feed::start(client, scope(form.local), Follower::Tmux, None).await?;
    let mut continued = signal(SignalKind::from_raw(libc::SIGCONT))?;
    let mut shown = None;
    let mut before = feed.view().board;
    loop {
        let view = feed.view();
        let status = Status::of(&view);
        // A server that is frozen is tried again, at each tick.
        shown = status.show(tmux, shown.as_ref()).await.is_ok().then_some(status);
        if form.set_up && view.board.wanting().count() > before.wanting().count() {
            // A theme may have replaced the whole line since. That matters most when a session calls.
            let _ = tmux_set_up::place(tmux).await;
        }
        if let Some(session) = new_call(&before, &view.board).filter(|_| view.settings.play_sound) {
            // A terminal that takes no bell still has the status line.
            let _ = tmux.ring_for(process_of(session)).await;
        }
        before = view.board;
        tokio::select! {
            followed = follow(&mut feed) => followed?,
            // While this process was stopped, the helper may have marked the status as broken.
            _ = continued.recv() => shown = None,
            () = async { tokio::time::sleep(TICK).await }, if shown.is_none() => {}
        }
    }
}

/// Returns a session that has come to want the user. One that was not there before may have waited for long.
fn new_call<'a>(before: &Board, now: &'a Board) -> Option<&'a Session> {
    let is_new = |session: &&Session| {
        before
            .session(&session.key)
            .is_some_and(|old| !old.wants_attention() || old.episode != session.episode)
    };
    now.wanting().map(|session| &**session).find(is_new)
}
