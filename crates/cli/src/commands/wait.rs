//! `wait`: returns when a session needs the user.

use std::future::pending;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use status_helper::protocol::{Follower, Scope};
use status_helper::{Client, Feed};
use status_model::{Board, Finding, Reason, Row, Session, Time};
use status_process::{ExitNotice, Process};
use tokio::time::{Instant, sleep_until};

use super::select;
use crate::arguments::Wait;
use crate::output::{complain, complain_of, say, table};

const ENDED: u8 = 3;
/// timeout(1) has the same exit status.
const TIMED_OUT: u8 = 124;
/// A session that has moved to the background, and has not turned up there after this long, has died.
const MOVE_TIMEOUT: Duration = Duration::from_secs(10);

pub async fn run(client: &Client, arguments: Wait, started_at: Time) -> Result<ExitCode> {
    let deadline = arguments.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let since = arguments.since.or(arguments.next.then_some(started_at));
    let is_met = |row: &&Arc<Session>| {
        arguments.conditions.iter().any(|condition| condition.is_met_by(row))
            && (row.wants_attention() || !arguments.unseen)
            && since.is_none_or(|since| began_at(row) >= since)
    };
    let mut feed = Feed::start(client, Scope::AllMachines, Follower::Passing, deadline).await?;
    let mut chosen: Option<Arc<Session>> = None;
    let mut told_of = Vec::new();
    let exited = exit_of(arguments.session.as_deref());
    tokio::pin!(exited);
    let mut arrives_by = None;

    loop {
        let view = feed.view();
        let board = &view.board;
        // A helper that is being replaced, or a machine with too many sessions, leaves live ones out.
        let may_be_left_out = |session: &Session| {
            board.faults.contains(&Finding::silent_helper())
                || session.machine.as_ref().is_some_and(|name| board.crowded.contains(name))
        };
        board.outages.iter().filter(|outage| !told_of.contains(&outage.machine)).for_each(complain_of);
        told_of = board.out_of_reach();
        let current = match (&chosen, &arguments.session) {
            (Some(chosen), _) => board.sessions.iter().find(|session| session.continues(chosen)),
            (None, Some(word))
                if since.is_none() && !view.is_connecting && !may_be_out_of_reach(board, word) =>
            {
                Some(select::one(board, word)?)
            }
            (None, Some(word)) => select::one_or_none(board, word)?,
            (None, None) => board.sessions.iter().find(is_met),
        };
        if let Some(session) = current.filter(is_met) {
            say(if arguments.json { serde_json::to_string(&session.row)? } else { table::row(session) })?;
            return Ok(ExitCode::SUCCESS);
        }
        match (current, &chosen) {
            (Some(session), _) => (chosen, arrives_by) = (Some(session.clone()), None),
            (None, Some(gone)) if may_be_left_out(gone) => {}
            (None, Some(gone)) => {
                let arrives_by = *arrives_by.get_or_insert(Instant::now() + MOVE_TIMEOUT);
                if !view.moving.contains(&gone.key) || arrives_by <= Instant::now() {
                    return Ok(ended(&gone.name));
                }
            }
            (None, None) => {}
        }
        tracing::debug!("waiting for a change");
        tokio::select! {
            changed = feed.changed() => changed?,
            () = reach(arrives_by) => {}
            () = reach(deadline) => return Ok(TIMED_OUT.into()),
            pid = &mut exited, if chosen.is_none() => return Ok(ended(&format!("process {pid}"))),
        }
    }
}

fn may_be_out_of_reach(board: &Board, word: &str) -> bool {
    board.outages.iter().any(|outage| outage.is_missed() || word.starts_with(&format!("{}:", outage.machine)))
}

/// The earlier of two dates, since each can run ahead. A menu that is opened and closed moves `since`, and begins
/// nothing. A message can reach the transcript just before the registry says busy, which moves only `episode`.
/// Another machine's episodes go by its own clock.
fn began_at(row: &Row) -> Time {
    let is_an_episode =
        row.state.needs_user() && row.reason != Some(Reason::Suspended) && row.machine.is_none();
    if is_an_episode { row.episode.0.min(row.since.0) } else { row.since.0 }
}

fn ended(name: &str) -> ExitCode {
    complain(format_args!("{name} has ended"));
    ENDED.into()
}

async fn reach(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => pending().await,
    }
}

/// Returns once `word`, if it is a pid, can no longer become a session. A short run can end before it has a row.
async fn exit_of(word: Option<&str>) -> u32 {
    let Some(pid) = word.and_then(|word| word.parse().ok()) else { return pending().await };
    match Process::find(pid).map(|process| ExitNotice::new(process.id())) {
        Some(Ok(Some(notice))) => notice.exited().await,
        Some(Err(_)) => pending().await,
        Some(Ok(None)) | None => {}
    }
    pid
}
