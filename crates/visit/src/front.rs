//! Which session has the keyboard.

use std::sync::Arc;

use status_jump::Window;
use status_jump::look::{self, Shown, Viewer};
use status_model::Session;
use status_source::workers;

use crate::Surroundings;

/// The outermost viewers of these sessions. Run it on a thread that may block.
pub(crate) async fn viewers_of(sessions: &[Arc<Session>], around: &Surroundings) -> Vec<Viewer> {
    let targets =
        sessions.iter().enumerate().filter_map(|(index, session)| Some((index, session.target.as_ref()?)));
    let viewers = targets.filter_map(|(index, target)| Viewer::of(index, target)).collect();
    look::outer_viewers(viewers, &around.settings()).await
}

/// Whether the keyboard is in the session's pane. Without `windows`, a client that shows the pane may have it.
pub(crate) async fn has_keyboard(session: &Arc<Session>, windows: &[Window], around: &Surroundings) -> Shown {
    let (session, windows, around) = (session.clone(), windows.to_vec(), around.clone());
    workers::run_async(async move || {
        let mut surest = Shown::No;
        for viewer in viewers_of(&[session], &around).await {
            let shown = match around.desktop.as_deref().filter(|_| !windows.is_empty()) {
                Some(desktop) => {
                    look::has_keyboard(&viewer, &windows, &around.settings(), desktop, || true).await
                }
                None => Ok(viewer.shown.min(Shown::Maybe)),
            };
            surest = surest.max(shown.unwrap_or(Shown::Maybe));
        }
        surest
    })
    .await
}

/// None without a desktop.
pub(crate) async fn windows(around: &Surroundings) -> Vec<Window> {
    match &around.desktop {
        Some(desktop) => desktop.windows().await.unwrap_or_default(),
        None => Vec::new(),
    }
}

/// Whether the session's pane is certain to have the keyboard.
pub async fn is_in_front(session: &Arc<Session>, around: &Surroundings) -> bool {
    has_keyboard(session, &windows(around).await, around).await == Shown::Yes
}
