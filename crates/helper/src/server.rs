//! Serves a [`Core`] on the socket. Each client has a task of its own, so a slow one holds up no other.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use status_jump::OwnTmux;
use status_model::Icon;
use status_process::Process;
use status_store::VERSION;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use crate::protocol::{Follower, Freshness, Hello, MAX_REQUEST_BYTES, Request, Scope};
use crate::socket::{Connection, trusted_peer};
use crate::{Caller, Core, Lifetime};

/// A client sends its request as soon as it has our hello.
const REQUEST_PATIENCE: Duration = Duration::from_secs(2);
const REPLY_PATIENCE: Duration = Duration::from_secs(10);
/// Clients that connect and say nothing must not use up our descriptors. Further ones wait their turn.
const MAX_WITHOUT_A_REQUEST: usize = 64;
const PAUSE_WITHOUT_DESCRIPTORS: Duration = Duration::from_millis(100);

pub(crate) async fn serve(listener: UnixListener, core: Arc<Core>) {
    let places = Arc::new(Semaphore::new(MAX_WITHOUT_A_REQUEST));
    while let Ok(place) = places.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                if let Some(peer) = trusted_peer(&stream) {
                    tokio::spawn(serve_client(stream, peer, core.clone(), Some(place)));
                }
            }
            Err(_) => sleep(PAUSE_WITHOUT_DESCRIPTORS).await,
        }
    }
}

/// `place` is dropped once the request has come.
pub(crate) async fn serve_client(
    stream: UnixStream,
    peer: Process,
    core: Arc<Core>,
    place: Option<OwnedSemaphorePermit>,
) -> io::Result<()> {
    let mut connection = Connection::new(stream);
    let is_on_a_bus = core.lifetime() == Lifetime::WithTheBus;
    connection.send(&Hello { version: VERSION.to_owned(), is_on_a_bus }).await?;
    let Some(request) = timeout(REQUEST_PATIENCE, connection.receive(MAX_REQUEST_BYTES)).await? else {
        return Ok(());
    };
    drop(place);
    let caller = Caller::of(peer);
    let connection = &mut connection;
    match request {
        Request::View { scope, freshness } => {
            reply(connection, core.view(&caller, scope, freshness).await).await
        }
        Request::Follow { scope, follower } => follow(connection, &core, &caller, scope, follower).await,
        Request::Go { goal, from } => reply(connection, core.go(&caller, goal, from).await).await,
        Request::SessionHere(from) => reply(connection, core.session_here(&caller, from).await).await,
        Request::Announce(answer) => reply(connection, core.announce_for(&caller, &answer).await).await,
        Request::Mark { episodes, marking } => reply(connection, core.mark(&episodes, marking).await).await,
        Request::DismissMachine { name, undo } => {
            reply(connection, core.dismiss_machine(name, undo).await).await
        }
        Request::AddMachine { name, machine } => {
            reply(connection, core.add_machine(&caller, name, machine).await).await
        }
        Request::Acknowledge(keys) => reply(connection, core.acknowledge(keys).await).await,
        Request::Forget(keys) => reply(connection, core.forget(keys).await).await,
        Request::Reopen { key, from } => reply(connection, core.reopen(&caller, key, from).await).await,
        Request::Launch { key, is_to_run } => {
            let entry = if is_to_run { core.checked_entry(key).await } else { core.ended_entry(key).await };
            reply(connection, entry.map(|entry| entry.launch)).await
        }
        Request::FailedStart { key, why } => {
            core.report_failed_start(key, why);
            reply(connection, Ok(())).await
        }
        Request::Explain => reply(connection, core.explain().await).await,
    }
}

async fn reply(connection: &mut Connection, result: anyhow::Result<impl Serialize>) -> io::Result<()> {
    let result = result.map_err(|error| format!("{error:#}"));
    timeout(REPLY_PATIENCE, connection.send(&result)).await?
}

async fn follow(
    connection: &mut Connection,
    core: &Core,
    caller: &Caller,
    scope: Scope,
    follower: Follower,
) -> io::Result<()> {
    let tmux = match &caller.process {
        Some(process) if follower == Follower::Tmux => OwnTmux::of(process).ok(),
        _ => None,
    };
    let attachment = core.attach(caller, scope, follower, tmux.clone()).await;
    let sent = send_views(connection, core, caller, scope, follower).await;
    drop(attachment);
    if let Some(tmux) = &tmux {
        // This fails where the server has ended too.
        let _ = mark_as_broken(tmux, caller.is_stopped()).await;
    }
    sent
}

/// Returns when the front end has gone, or when it is tmux's and has been stopped.
async fn send_views(
    connection: &mut Connection,
    core: &Core,
    caller: &Caller,
    scope: Scope,
    follower: Follower,
) -> io::Result<()> {
    core.catch_up(caller, Freshness::Thorough).await.map_err(io::Error::other)?;
    let (mut views, mut answer) = (core.views(), core.answer.subscribe());
    let mut last = None;
    while !(follower == Follower::Tmux && caller.is_stopped()) {
        let mut view = views.borrow_and_update().clone();
        scope.narrow(&mut view);
        view.answer = answer.borrow_and_update().clone().filter(|_| follower == Follower::Bar);
        if last.as_ref() != Some(&view) {
            // A front end that reads slowly skips the views that it has missed.
            connection.send(&Ok::<_, String>(&view)).await?;
            last = Some(view);
        }
        tokio::select! {
            changed = views.changed() => changed.map_err(io::Error::other)?,
            _ = answer.changed() => {}
            _ = connection.receive::<()>(MAX_REQUEST_BYTES) => break,
        }
    }
    Ok(())
}

/// tmux goes on showing the last line of a `watch` that was killed or stopped. One that ends properly clears it.
async fn mark_as_broken(tmux: &OwnTmux, is_stopped: bool) -> anyhow::Result<()> {
    let claim = if is_stopped { None } else { tmux.claim().await? };
    if (is_stopped || claim.is_some()) && !tmux.status().await?.is_empty() {
        tmux.set_status(&Icon::Broken.glyph().to_string(), Icon::Broken.colour()).await?;
        tmux.mark_windows(&[]).await?;
    }
    Ok(())
}
