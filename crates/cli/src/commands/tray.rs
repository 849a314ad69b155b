//! `watch --tray`.

use anyhow::Result;
use status_helper::protocol::{Follower, Goal, Scope, StartingPoint, Trip};
use status_helper::{Client, Feed, View, bus};
use status_model::{CutOff, Episode, Marking};

use super::{pick, reopen, watch};
use crate::arguments::{Watch, scope};
use crate::output::tray::{ALL_SEEN, BACK, NEXT, PICK, REOPEN_ALL, UNDO, content, markable_as_seen};
use crate::tray::{Event, Tray};

pub async fn run(client: &Client, form: &Watch) -> Result<()> {
    let bus = bus::connect_own().await?;
    let mut feed = Feed::start(client, scope(form.local), Follower::Bar, None).await?;
    let Some(mut tray) = Tray::start(&bus, content(&feed.view(), None, 0)).await? else { return Ok(()) };
    let mut notice = None;
    let mut undoable = Vec::new();
    loop {
        tokio::select! {
            followed = watch::follow(&mut feed) => followed?,
            Some(event) = tray.events.recv() => match event {
                // What the look finds comes through the feed, and so does a helper's failure.
                Event::MenuOpened => {
                    let _ = client.view(Scope::Local).await;
                    let _ = client.acknowledge(&feed.view().board.cut_off).await;
                }
                Event::Clicked(action) => {
                    let shortfall = act(&action, client, &feed.view(), &mut undoable).await;
                    notice = shortfall.unwrap_or_else(|error| Some(format!("{error:#}")));
                }
            },
            () = bus.closed() => return Ok(()),
        }
        tray.show(content(&feed.view(), notice.as_deref(), undoable.len())).await?;
    }
}

/// Returns what fell short. The undo of "Mark All as Seen" lasts until the next action.
async fn act(
    action: &str,
    client: &Client,
    View { board, settings, .. }: &View,
    undoable: &mut Vec<Episode>,
) -> Result<Option<String>> {
    let marked = std::mem::take(undoable);
    let is_meant = |entry: &&CutOff| entry.key == action || action == REOPEN_ALL && entry.needs_no_word();
    let cut_off: Vec<_> = board.cut_off.iter().filter(is_meant).collect();
    for entry in &cut_off {
        reopen::one(client, entry, settings, StartingPoint::default()).await?;
    }
    let goal = match action {
        _ if !cut_off.is_empty() => return Ok(None),
        PICK => return pick::open_in_a_terminal().await.map(|_| None),
        ALL_SEEN => {
            *undoable = markable_as_seen(board);
            return client.mark(undoable.clone(), Marking::Seen).await.map(|()| None);
        }
        UNDO => return client.mark(marked, Marking::Unseen).await.map(|()| None),
        NEXT => Goal::Next,
        BACK => Goal::Back,
        key => Goal::Session(key.to_owned()),
    };
    Ok(match client.go(goal, StartingPoint::default()).await? {
        Trip::Made(jump) if jump.result.shortfall.is_some() => Some(jump.message),
        _ => None,
    })
}
