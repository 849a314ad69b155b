//! Which session has the keyboard.

use std::collections::BTreeMap;
use std::sync::Arc;

use status_jump::Window;
use status_jump::look::{self, Viewer};
use status_model::{Session, Shown};
use status_source::workers;

use crate::visit::Viewpoint;

/// The outermost viewers of these sessions. Run it on a thread that may block.
pub(crate) async fn viewers_of(sessions: &[Arc<Session>], viewpoint: &Viewpoint) -> Vec<Viewer> {
    let mut viewers = Vec::new();
    let mut by_machine = BTreeMap::<&str, Vec<_>>::new();
    for (index, session) in sessions.iter().enumerate() {
        viewers.extend(session.target.as_ref().and_then(|target| Viewer::of(index, target)));
        if let Some(remote) = &session.remote {
            by_machine.entry(&remote.machine).or_default().push((index, remote.key.clone()));
        }
    }
    for (machine, sessions) in by_machine {
        viewers.extend(status_machine::viewers(&viewpoint.links, machine, &sessions).await);
    }
    look::outer_viewers(viewers, &viewpoint.settings()).await
}

/// Says whether the keyboard is in the session's pane.
pub(crate) async fn has_keyboard(session: &Arc<Session>, windows: &[Window], viewpoint: &Viewpoint) -> Shown {
    let (session, windows, viewpoint) = (session.clone(), windows.to_vec(), viewpoint.clone());
    workers::run_async(async move || {
        let viewers = viewers_of(std::slice::from_ref(&session), &viewpoint).await;
        // Its machine may only have been slow to answer.
        let mut surest =
            if session.remote.is_some() && viewers.is_empty() { Shown::Maybe } else { Shown::No };
        for viewer in viewers {
            surest = surest.max(viewer_has_keyboard(&viewer, &windows, &viewpoint).await);
        }
        surest
    })
    .await
}

/// With neither windows nor a seat to go by, any client that shows the pane may have it.
async fn viewer_has_keyboard(viewer: &Viewer, windows: &[Window], viewpoint: &Viewpoint) -> Shown {
    match (viewpoint.desktop.as_deref().filter(|_| !windows.is_empty()), &viewpoint.seat) {
        (Some(desktop), _) => look::has_keyboard(viewer, windows, &viewpoint.settings(), desktop, || true)
            .await
            .unwrap_or(Shown::Maybe),
        (None, Some(seat)) => viewer.shown.min(seat.holds(&viewer.process).into()),
        (None, None) => viewer.shown.min(Shown::Maybe),
    }
}

/// There are no windows without a desktop.
pub(crate) async fn windows(viewpoint: &Viewpoint) -> Vec<Window> {
    match &viewpoint.desktop {
        Some(desktop) => desktop.windows().await.unwrap_or_default(),
        None => Vec::new(),
    }
}

/// Returns the one of these sessions whose pane is certain to have the keyboard.
pub(crate) async fn first_in_front(
    sessions: Vec<Arc<Session>>,
    viewpoint: &Viewpoint,
) -> Option<Arc<Session>> {
    let (windows, viewpoint) = (windows(viewpoint).await, viewpoint.clone());
    workers::run_async(async move || {
        for viewer in viewers_of(&sessions, &viewpoint).await {
            if viewer_has_keyboard(&viewer, &windows, &viewpoint).await == Shown::Yes {
                return Some(sessions[viewer.index].clone());
            }
        }
        None
    })
    .await
}
