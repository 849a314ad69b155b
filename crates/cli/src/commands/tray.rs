//! `watch --tray`.

use anyhow::Result;
use status_helper::protocol::{Follower, Goal, Scope, StartingPoint, Trip};
use status_helper::{Client, Feed, View, bus};
use status_model::{CutOff, Marking};

use super::{marks, pick, reopen, watch};
use crate::arguments::{Watch, scope};
use crate::output::tray::{BACK, DISMISS, NEXT, PICK, REOPEN_ALL, content};
use crate::tray::{Event, Tray};

pub async fn run(client: &Client, form: &Watch) -> Result<()> {
    let bus = bus::connect_own().await?;
    let mut feed = Feed::start(client, scope(form.local), Follower::Bar, None).await?;
    let Some(mut tray) = Tray::start(&bus, content(&feed.view(), None)).await? else { return Ok(()) };
    let mut notice = None;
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
                            let shortfall = act(&action, client, &feed.view()).await;
                            notice = shortfall.unwrap_or_else(|error| Some(format!("{error:#}")));
                        }
                    },
                    () = bus.closed() => return Ok(()),
                }
        tray.show(content(&feed.view(), notice.as_deref())).await?;
    }
}

/// Returns what fell short.
async fn act(action: &str, client: &Client, View { board, settings, .. }: &View) -> Result<Option<String>> {
    let is_meant = |entry: &&CutOff| entry.key == action || action == REOPEN_ALL && entry.needs_no_word();
    let cut_off: Vec<_> = board.cut_off.iter().filter(is_meant).collect();
    for entry in &cut_off {
        reopen::one(client, entry, settings, StartingPoint::default()).await?;
    }
    let goal = match action {
        _ if !cut_off.is_empty() => return Ok(None),
        PICK => return pick::open_in_a_terminal().await.map(|_| None),
        DISMISS => {
            let finished: Vec<_> = board.sessions.iter().filter(|row| row.is_ending()).collect();
            return marks::mark(client, &finished, Marking::Dismissed).await.map(|()| None);
        }
        NEXT => Goal::Next,
        BACK => Goal::Back,
        key => Goal::Session(key.to_owned()),
    };
    Ok(match client.go(goal, StartingPoint::default()).await? {
        Trip::Made(jump) if jump.result.shortfall.is_some() => Some(jump.message),
        _ => None,
    })
}
