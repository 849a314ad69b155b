//! Tells the rule for seen what happens, and marks what it decides.
//!
//! Nothing is polled: a turn's end, an input or a change of focus leads to one look at what has the keyboard.
//! While nothing is unseen, nothing is watched.

mod late_closing;
mod probe;
mod surroundings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustix::fs::inotify::WatchFlags;
use status_jump::{Activity, UserActivity};
use status_model::Episode;
use status_source::workers;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::one_shot::OneShotWatch;
use crate::visit::Viewpoint;
use crate::visit::rule::{AWAY, Event, Front, RECENT, Rule, is_own_interruption};
use probe::{FocusProbe, Unseen};

/// A key that switches panes takes effect within this time.
const AFTER_INPUT: Duration = Duration::from_millis(300);
/// The least time between the looks that typing or output causes. An input meanwhile is still recent at the next.
const PACE: Duration = Duration::from_millis(1400);
/// So many looks in a row may find nothing new before they are paced. A switch of panes takes two keys.
const UNPACED_LOOKS: u32 = 3;
/// A terminal tells its program of a change of focus within this time, and that is no input.
const FOCUS_REPORT: Duration = Duration::from_millis(600);

struct SeenTracker {
    viewpoint: Viewpoint,
    user: Arc<dyn UserActivity>,
    rule: Rule,
    unseen: BTreeMap<Episode, Unseen>,
    probe: FocusProbe,
    activity: UnboundedReceiver<(Activity, Duration)>,
    /// Watches the terminals through which an unseen session can be reached.
    reads: OneShotWatch,
    /// Watches the terminal whose multiplexer shows the pane that the user is in. A script can switch that.
    writes: OneShotWatch,
    /// Watches for a terminal that closes after the look which its key has caused. tmux can hold back Esc for half a second.
    closings: OneShotWatch,
    /// The focus is checked at the first input after it has changed. Later inputs are skipped, so that typing in a
    /// browser costs nothing.
    check_focus_on_next_input: bool,
    looked_at: Duration,
    next_look: Option<Duration>,
    last_front: Front,
    fruitless_looks: u32,
    focus_changed_at: Duration,
    /// When one of the terminals in `reads` was last read.
    read_at: Duration,
}

pub(crate) async fn watch_seen(mut viewpoint: Viewpoint) {
    while viewpoint
        .view
        .wait_for(|now| now.board.wanting().any(|each| each.is_unseen()) && now.settings.track_seen)
        .await
        .is_ok()
    {
        let Some(user) = viewpoint.user.clone() else { return };
        let mut tracker = SeenTracker {
            viewpoint: viewpoint.clone(),
            rule: Rule::default(),
            unseen: BTreeMap::new(),
            probe: FocusProbe::default(),
            activity: user.watch(),
            user,
            reads: OneShotWatch::default(),
            writes: OneShotWatch::default(),
            closings: OneShotWatch::default(),
            check_focus_on_next_input: true,
            looked_at: Duration::ZERO,
            next_look: None,
            last_front: Front::Elsewhere,
            fruitless_looks: 0,
            focus_changed_at: Duration::ZERO,
            read_at: Duration::ZERO,
        };
        tracker.run().await;
    }
}

impl SeenTracker {
    /// Returns once nothing is unseen.
    async fn run(&mut self) {
        self.follow_board();
        while !self.unseen.is_empty() {
            let look_at = self.next_look.into_iter().chain(self.rule.due()).min();
            let pause = look_at.unwrap_or_default().saturating_sub(self.user.now());
            tokio::select! {
                // The rule must hear of an input before the look that follows it.
                biased;
                Some((activity, at)) = self.activity.recv() => self.hear(activity, at),
                Ok(()) = self.viewpoint.view.changed() => self.follow_board(),
                () = tokio::time::sleep(pause), if look_at.is_some() => self.look().await,
                () = self.reads.used(), if self.next_look.is_none() => {
                    self.read_at = self.user.now();
                    self.plan_paced_look();
                }
                () = self.writes.used(), if self.next_look.is_none() => self.plan_paced_look(),
                () = self.closings.used(), if self.next_look.is_none() => self.plan_paced_look(),
            }
        }
    }

    fn plan_look(&mut self, at: Duration) {
        self.next_look = self.next_look.into_iter().chain([at]).min();
    }

    fn plan_paced_look(&mut self) {
        let pace = if self.fruitless_looks < UNPACED_LOOKS { Duration::ZERO } else { PACE };
        self.plan_look((self.user.now() + AFTER_INPUT).max(self.looked_at + pace));
    }

    fn hear(&mut self, activity: Activity, at: Duration) {
        match activity {
            Activity::Input => {
                self.rule.step(Event::Input, at);
                if std::mem::take(&mut self.check_focus_on_next_input) || self.rule.awaits_input() {
                    self.plan_look(at + AFTER_INPUT);
                }
            }
            Activity::FocusChanged | Activity::Unlocked => {
                let event =
                    if activity == Activity::Unlocked { Event::Unlocked } else { Event::FocusChanged };
                self.rule.step(event, at);
                self.focus_changed_at = at;
                self.check_focus_on_next_input = true;
                self.plan_look(at + AFTER_INPUT);
            }
            Activity::Locked => {
                self.rule.step(Event::Locked, at);
                self.check_focus_on_next_input = true;
            }
        }
    }

    fn follow_board(&mut self) {
        let (now, view) = (self.user.now(), self.viewpoint.view.borrow_and_update().clone());
        let mut before = std::mem::take(&mut self.unseen);
        for session in view.board.wanting().filter(|each| each.is_unseen() && view.settings.track_seen) {
            let unseen = before.remove(&session.current_episode()).unwrap_or_else(|| {
                self.probe.forget_tries();
                self.fruitless_looks = 0;
                self.check_focus_on_next_input = true;
                self.plan_look(now);
                Unseen::new(session, now)
            });
            self.unseen.insert(session.current_episode(), unseen);
        }
    }

    async fn look(&mut self) {
        self.next_look = None;
        let read = self.reads.take_used();
        self.writes.take_used();
        self.closings.take_used();
        let asked_at = self.user.now();
        let Some(presence) = self.user.presence().await else {
            return self.hear(Activity::Locked, self.user.now());
        };
        self.watch_closings(presence.idle);
        let hears_all_input = self.user.hears_all_input();
        let front = if presence.is_covered {
            Front::Covered
        } else if presence.idle >= AWAY && hears_all_input {
            self.check_focus_on_next_input = true;
            Front::Elsewhere
        } else {
            self.find_front(read.clone()).await
        };
        // Without a desktop, only input tells that a terminal has got the focus back.
        self.check_focus_on_next_input |=
            self.viewpoint.desktop.is_none() && self.user.focused_terminal().is_none();

        let mut last_input = asked_at.saturating_sub(presence.idle);
        // Where the desktop has stopped telling of input, a key that the pane's terminal has got still proves it.
        let was_front_read =
            self.probe.front_terminal.as_ref().is_some_and(|terminal| read.contains(terminal));
        let has_stayed = front == self.last_front && self.read_at > self.focus_changed_at + FOCUS_REPORT;
        if !hears_all_input && was_front_read && has_stayed {
            last_input = last_input.max(self.read_at);
        }

        let is_news = front != self.last_front || asked_at > self.looked_at + RECENT;
        self.fruitless_looks = if is_news { 0 } else { self.fruitless_looks + 1 };
        (self.last_front, self.looked_at) = (front.clone(), self.user.now());
        let mut seen = self.rule.step(Event::Look { front: front.clone(), last_input }, self.looked_at);
        if let Front::Pane(episode, ended_at) = front
            && self.unseen[&episode].was_cut_short()
            && is_own_interruption(ended_at, last_input + presence.doubt, asked_at)
        {
            seen.push(episode);
        }
        for episode in seen {
            self.fruitless_looks = 0;
            self.viewpoint.note_as_seen(&episode).await;
            let is_in_front = matches!(&self.last_front, Front::Pane(front, _) if *front == episode);
            if is_in_front && self.probe.front_keeps_closed_tabs {
                let (user, viewpoint) = (self.user.clone(), self.viewpoint.clone());
                tokio::spawn(late_closing::reconsider(episode, last_input, user, viewpoint));
            }
        }

        // Our own marker was written there too.
        self.writes.take_used();
        let switchable = self.probe.switchable.take().filter(|_| self.rule.awaits_input());
        self.writes.watch(&switchable.into_iter().collect(), WatchFlags::MODIFY);
    }

    /// Terminals that close while the user is idle cost no look.
    fn watch_closings(&mut self, idle: Duration) {
        let terminals = if idle < RECENT { self.user.open_terminals() } else { BTreeSet::new() };
        let folders = terminals.iter().filter_map(|terminal| terminal.parent()).map(PathBuf::from).collect();
        self.closings.watch(&folders, WatchFlags::DELETE);
    }

    async fn find_front(&mut self, read: BTreeSet<PathBuf>) -> Front {
        let mut probe = std::mem::take(&mut self.probe);
        let (mut unseen, viewpoint) = (self.unseen.clone(), self.viewpoint.clone());
        self.reads.watch(&probe.terminals, WatchFlags::ACCESS);
        let followed = unseen.keys().find(|episode| self.rule.is_following(episode)).cloned();
        let was_covered = self.last_front == Front::Covered;
        let front;
        (front, self.probe, self.unseen) = workers::run_async(async move || {
            let front = probe.find_front(&mut unseen, followed, &read, was_covered, &viewpoint).await;
            (front, probe, unseen)
        })
        .await;
        self.reads.watch(&self.probe.terminals, WatchFlags::ACCESS);
        if self.probe.was_uncovered {
            self.rule.step(Event::Uncovered, self.user.now());
        }
        front
    }
}
