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

use super::surroundings::Surroundings;
use crate::visit::rule::Front;
use crate::visit::{Viewpoint, front};

#[derive(Clone)]
pub(super) struct Unseen {
    session: Arc<Session>,
    noticed_at: Duration,
    /// The user has marked it as unseen, or has reopened it, which puts it in front whether they mean to read it or not.
    /// That holds until they have left its pane, and come back to it.
    is_held: bool,
    /// No look has found it elsewhere since it was last in front, or since it became unseen.
    was_in_front: bool,
}

impl Unseen {
    pub fn new(session: &Arc<Session>, now: Duration) -> Self {
        let is_held = session.marks.is_marked_unseen || was_reopened(session);
        Self { session: session.clone(), noticed_at: now, is_held, was_in_front: true }
    }

    /// Says whether its turn was interrupted before any reply. The agent records nothing then.
    pub fn was_cut_short(&self) -> bool {
        self.session.reason == Some(Reason::Interrupted)
            && self.session.confidence == Confidence::Inferred
            && !was_reopened(&self.session)
    }
}

/// Says whether an unseen session has its call from before it was cut off.
fn was_reopened(session: &Session) -> bool {
    session.source == Witness::Process && session.reason != Some(Reason::Suspended)
}

#[derive(Default)]
pub(super) struct FocusProbe {
    /// The terminals in which keys for the unseen sessions would arrive.
    pub terminals: BTreeSet<PathBuf>,
    /// The one of those that had the keyboard at the last look.
    pub front_terminal: Option<PathBuf>,
    /// The terminal of the pane in front, if a multiplexer or a log-in is in between.
    pub switchable: Option<PathBuf>,
    /// What had the keyboard at the last look may have got it only because something else had closed.
    pub was_uncovered: bool,
    /// The terminal that had the keyboard at the last look closes its tabs only after a while.
    pub front_keeps_closed_tabs: bool,
    surroundings: Surroundings,
    /// The window and the title at which each terminal was last tried, so that its tab flickers only once.
    tried: BTreeMap<PathBuf, (u64, String)>,
}

impl FocusProbe {
    pub fn forget_tries(&mut self) {
        self.tried.clear();
    }

    /// `followed` had the keyboard at the last look, and `read` are the terminals that have had input since.
    /// `was_covered` says that an overview or a menu had it.
    pub async fn find_front(
        &mut self,
        unseen: &mut BTreeMap<Episode, Unseen>,
        followed: Option<Episode>,
        read: &BTreeSet<PathBuf>,
        was_covered: bool,
        viewpoint: &Viewpoint,
    ) -> Front {
        let windows = front::windows(viewpoint).await;
        let open_terminals = viewpoint.user.as_ref().map(|user| user.open_terminals()).unwrap_or_default();
        let before = std::mem::replace(&mut self.surroundings, Surroundings::new(&windows, open_terminals));
        self.was_uncovered = self.surroundings.show_a_closing(&before, was_covered);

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
                let Unseen { is_held, was_in_front, .. } = unseen[&episode];
                let was_in_front = followed.as_ref() == Some(&episode) || is_held && was_in_front;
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
                self.front_keeps_closed_tabs = focused.is_some_and(look::keeps_closed_tabs);
                in_front = Some(episode);
                break;
            }
        }

        for (episode, each) in unseen.iter_mut() {
            let is_in_front = in_front.as_ref() == Some(episode);
            let has_come_back = is_in_front && !each.was_in_front && !self.was_uncovered;
            each.is_held &= !has_come_back;
            each.was_in_front = is_in_front;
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
