//! One look for the unseen session that has the keyboard.
//!
//! Telling tabs apart can take a marker in a tab's title, which makes a tab in the background flicker. So a tab
//! is tried only where there is some sign that it is in front.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use status_jump::look;
use status_jump::steady_title;
use status_model::{Confidence, Episode, Reason, Session, Shown, Witness};
use status_process::terminal;

use crate::visit::rule::Front;
use crate::visit::{Viewpoint, front};

#[derive(Clone)]
pub(super) struct Unseen {
    session: Arc<Session>,
    noticed_at: Duration,
    /// The user has marked it as unseen. That holds until they have left its pane.
    is_held: bool,
}

impl Unseen {
    pub fn new(session: &Arc<Session>, now: Duration) -> Self {
        Self { session: session.clone(), noticed_at: now, is_held: session.marks.is_marked_unseen }
    }

    /// Says whether its turn was interrupted before any reply. The agent records nothing then.
    pub fn was_cut_short(&self) -> bool {
        let was_cut_off = self.session.source == Witness::Process;
        self.session.reason == Some(Reason::Interrupted)
            && self.session.confidence == Confidence::Inferred
            && !was_cut_off
    }
}

#[derive(Default)]
pub(super) struct FocusProbe {
    /// The terminals in which keys for the unseen sessions would arrive.
    pub terminals: BTreeSet<PathBuf>,
    /// The one of those that had the keyboard at the last look.
    pub front_terminal: Option<PathBuf>,
    /// The terminal of the pane in front, if a multiplexer or a log-in is in between.
    pub switchable: Option<PathBuf>,
    /// The window and the title at which each terminal was last tried, so that its tab flickers only once.
    tried: BTreeMap<PathBuf, (u64, String)>,
}

impl FocusProbe {
    pub fn forget_tries(&mut self) {
        self.tried.clear();
    }

    /// `followed` had the keyboard at the last look, and `read` are the terminals that have had input since.
    pub async fn find_front(
        &mut self,
        unseen: &mut BTreeMap<Episode, Unseen>,
        followed: Option<Episode>,
        read: &BTreeSet<PathBuf>,
        viewpoint: &Viewpoint,
    ) -> Front {
        let windows = front::windows(viewpoint).await;
        let focused =
            windows.iter().find(|window| window.focused).filter(|window| look::may_hold_a_terminal(window));
        let sessions: Vec<_> = unseen.values().map(|each| each.session.clone()).collect();
        let terminal = viewpoint.user.as_ref().and_then(|user| user.focused_terminal());
        let is_in_a_terminal = focused.is_some() || terminal.is_some();
        let viewers =
            if is_in_a_terminal { front::viewers_of(&sessions, viewpoint).await } else { Vec::new() };
        self.terminals = viewers.iter().filter_map(|viewer| viewer.pty()).collect();

        let mut in_front = None;
        self.front_terminal = None;
        for viewer in viewers {
            let Some(pty) = viewer.pty() else { continue };
            let episode = sessions[viewer.index].current_episode();
            let may_flicker = || {
                let Some(window) = focused else { return false };
                let was_in_front = followed.as_ref() == Some(&episode) || unseen[&episode].is_held;
                // A multiplexer's client reads nothing when its tab comes to the front.
                let may_be_in_front = !viewer.is_direct || was_read_last(&pty);
                let moment = (window.id, steady_title(&window.title).to_owned());
                let is_first_try =
                    may_be_in_front && self.tried.insert(pty.clone(), moment.clone()) != Some(moment);
                was_in_front || read.contains(&pty) || is_first_try
            };
            let shown = match (&terminal, &viewpoint.desktop) {
                (Some(terminal), _) => Ok(viewer.shown.min((*terminal == pty).into())),
                (None, None) => Ok(Shown::No),
                (None, Some(desktop)) => {
                    look::has_keyboard(&viewer, &windows, &viewpoint.settings(), &**desktop, may_flicker)
                        .await
                }
            };
            if shown.is_ok_and(|shown| shown == Shown::Yes) {
                self.front_terminal = Some(pty.clone());
                self.switchable = (!viewer.is_direct).then_some(pty);
                in_front = Some(episode);
                break;
            }
        }

        for (episode, each) in unseen.iter_mut() {
            each.is_held &= in_front.as_ref() == Some(episode);
        }
        match in_front.filter(|episode| !unseen[episode].is_held) {
            Some(episode) => Front::Pane(episode.clone(), unseen[&episode].noticed_at),
            None => Front::Elsewhere,
        }
    }
}

/// Says whether no other terminal has had input since this one did.
fn was_read_last(pty: &Path) -> bool {
    let step_later = terminal::last_input(pty).unwrap_or_default() + terminal::INPUT_TIME_STEP;
    terminal::last_input_to_any() <= Some(step_later)
}
