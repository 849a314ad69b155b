//! Tells the rule for seen what happens, and marks what it decides.
//!
//! Nothing is polled: a turn's end, an input or a change of focus leads to one look at what has the keyboard.
//! While nothing is unseen, nothing is watched.

mod probe;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use rustix::fs::inotify::WatchFlags;
use status_jump::Activity;
use status_model::Episode;
use status_source::{clock, workers};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::one_shot::OneShotWatch;
use crate::visit::Viewpoint;
use crate::visit::rule::{AWAY, Event, Front, Rule};
use probe::{FocusProbe, Unseen};

/// A key that switches panes takes effect within this time.
const AFTER_INPUT: Duration = Duration::from_millis(300);
/// The least time between the looks that typing or output causes. An input meanwhile is still recent at the next.
const PACE: Duration = Duration::from_millis(1400);

struct SeenTracker {
    viewpoint: Viewpoint,
    rule: Rule,
    unseen: BTreeMap<Episode, Unseen>,
    probe: FocusProbe,
    activity: UnboundedReceiver<(Activity, Duration)>,
    /// Watches the terminals through which an unseen session can be reached.
    reads: OneShotWatch,
    /// Watches the terminal whose multiplexer shows the pane that the user is in. A script can switch that.
    writes: OneShotWatch,
    /// The focus is checked at the first input after it has changed. Later inputs are skipped, so that typing in a
    /// browser costs nothing.
    check_focus_on_next_input: bool,
    looked_at: Duration,
    next_look: Option<Duration>,
}

pub(crate) async fn watch_seen(mut viewpoint: Viewpoint) {
    while viewpoint
        .view
        .wait_for(|now| now.board.wanting().any(|each| each.is_unseen()) && now.settings.track_seen)
        .await
        .is_ok()
    {
        let Some(activity) = viewpoint.user.as_ref().map(|user| user.watch()) else { return };
        let mut tracker = SeenTracker {
            viewpoint: viewpoint.clone(),
            rule: Rule::default(),
            unseen: BTreeMap::new(),
            probe: FocusProbe::default(),
            activity,
            reads: OneShotWatch::default(),
            writes: OneShotWatch::default(),
            check_focus_on_next_input: true,
            looked_at: Duration::ZERO,
            next_look: None,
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
            let pause = look_at.unwrap_or_default().saturating_sub(clock::since_boot());
            tokio::select! {
                // The rule must hear of an input before the look that follows it.
                biased;
                Some((activity, at)) = self.activity.recv() => self.hear(activity, at),
                Ok(()) = self.viewpoint.view.changed() => self.follow_board(),
                () = tokio::time::sleep(pause), if look_at.is_some() => self.look().await,
                () = self.reads.used(), if self.next_look.is_none() => self.plan_paced_look(),
                () = self.writes.used(), if self.next_look.is_none() => self.plan_paced_look(),
            }
        }
    }

    fn plan_look(&mut self, at: Duration) {
        self.next_look = self.next_look.into_iter().chain([at]).min();
    }

    fn plan_paced_look(&mut self) {
        self.plan_look((clock::since_boot() + AFTER_INPUT).max(self.looked_at + PACE));
    }

    fn hear(&mut self, activity: Activity, at: Duration) {
        match activity {
            Activity::Input => {
                self.rule.step(Event::Input, at);
                if std::mem::take(&mut self.check_focus_on_next_input) || self.rule.awaits_input() {
                    self.plan_look(at + AFTER_INPUT);
                }
            }
            Activity::FocusChanged => {
                self.rule.step(Event::FocusChanged, at);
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
        let (now, view) = (clock::since_boot(), self.viewpoint.view.borrow_and_update().clone());
        let mut before = std::mem::take(&mut self.unseen);
        for session in view.board.wanting().filter(|each| each.is_unseen() && view.settings.track_seen) {
            let unseen = before.remove(&session.current_episode()).unwrap_or_else(|| {
                self.probe.forget_tries();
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
        let Some(user) = self.viewpoint.user.clone() else { return };
        let asked_at = clock::since_boot();
        let Some(presence) = user.presence().await else {
            return self.hear(Activity::Locked, clock::since_boot());
        };
        let last_input = asked_at.saturating_sub(presence.idle);
        let front = if presence.is_covered {
            Front::Covered
        } else if presence.idle >= AWAY {
            self.check_focus_on_next_input = true;
            Front::Elsewhere
        } else {
            self.find_front(read).await
        };
        self.looked_at = clock::since_boot();
        for episode in self.rule.step(Event::Look { front, last_input }, self.looked_at) {
            self.viewpoint.note_as_seen(&episode).await;
        }

        // Our own marker was written there too.
        self.writes.take_used();
        let switchable = self.probe.switchable.take().filter(|_| self.rule.awaits_input());
        self.writes.watch(&switchable.into_iter().collect(), WatchFlags::MODIFY);
    }

    async fn find_front(&mut self, read: BTreeSet<PathBuf>) -> Front {
        let mut probe = std::mem::take(&mut self.probe);
        let (mut unseen, viewpoint) = (self.unseen.clone(), self.viewpoint.clone());
        self.reads.watch(&probe.terminals, WatchFlags::ACCESS);
        let followed = unseen.keys().find(|episode| self.rule.is_following(episode)).cloned();
        let front;
        (front, self.probe, self.unseen) = workers::run_async(async move || {
            let front = probe.find_front(&mut unseen, followed, &read, &viewpoint).await;
            (front, probe, unseen)
        })
        .await;
        self.reads.watch(&self.probe.terminals, WatchFlags::ACCESS);
        front
    }
}
