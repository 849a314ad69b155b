//! Tells the rule for seen what happens, and marks what it decides.
//!
//! Nothing is polled: a turn's end, an input or a change of focus leads to one look at what has the keyboard.
//! While nothing is unseen, nothing is watched.

mod look;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use rustix::fs::inotify::WatchFlags;
use status_jump::Activity;
use status_model::Episode;
use status_source::{clock, workers};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::visit::Surroundings;
use crate::visit::rule::{AWAY, Event, Front, Rule};
use crate::visit::terminals::TerminalWatch;
use look::{Looker, Unseen};

/// A key that switches panes takes effect within this time.
const AFTER_INPUT: Duration = Duration::from_millis(300);
/// The least time between the looks that typing or output causes. An input meanwhile is still recent at the next.
const PACE: Duration = Duration::from_millis(1400);

struct Watcher {
    around: Surroundings,
    rule: Rule,
    unseen: BTreeMap<Episode, Unseen>,
    looker: Looker,
    activity: UnboundedReceiver<(Activity, Duration)>,
    /// Of the terminals through which an unseen session can be reached.
    reads: TerminalWatch,
    /// Of the terminal whose multiplexer shows the pane that the user is in. A script can switch that.
    writes: TerminalWatch,
    /// Typing in a browser is not reported, so after one look at such an input the next is let pass.
    looks_at_input: bool,
    looked_at: Duration,
    next_look: Option<Duration>,
}

pub async fn watch_seen(mut around: Surroundings) {
    while around
        .situation
        .wait_for(|now| now.board.wanting().any(|each| each.is_unseen()) && now.settings.track_seen)
        .await
        .is_ok()
    {
        let Some(activity) = around.desktop.as_ref().and_then(|desktop| desktop.watch_user()) else { return };
        let mut watcher = Watcher {
            around: around.clone(),
            rule: Rule::default(),
            unseen: BTreeMap::new(),
            looker: Looker::default(),
            activity,
            reads: TerminalWatch::default(),
            writes: TerminalWatch::default(),
            looks_at_input: true,
            looked_at: Duration::ZERO,
            next_look: None,
        };
        watcher.run().await;
    }
}

impl Watcher {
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
                Ok(()) = self.around.situation.changed() => self.follow_board(),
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
                if std::mem::take(&mut self.looks_at_input) || self.rule.awaits_input() {
                    self.plan_look(at + AFTER_INPUT);
                }
            }
            Activity::FocusChanged => {
                self.rule.step(Event::FocusChanged, at);
                self.looks_at_input = true;
                self.plan_look(at + AFTER_INPUT);
            }
            Activity::Locked => {
                self.rule.step(Event::Locked, at);
                self.looks_at_input = true;
            }
        }
    }

    fn follow_board(&mut self) {
        let (now, situation) = (clock::since_boot(), self.around.situation.borrow_and_update().clone());
        let mut before = std::mem::take(&mut self.unseen);
        for session in
            situation.board.wanting().filter(|each| each.is_unseen() && situation.settings.track_seen)
        {
            let unseen = before.remove(&session.current_episode()).unwrap_or_else(|| {
                self.looker.forget_tries();
                self.looks_at_input = true;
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
        let Some(desktop) = self.around.desktop.clone() else { return };
        let asked_at = clock::since_boot();
        let Some(presence) = desktop.presence().await else {
            return self.hear(Activity::Locked, clock::since_boot());
        };
        let last_input = asked_at.saturating_sub(presence.idle);
        let front = if presence.is_covered {
            Front::Covered
        } else if presence.idle >= AWAY {
            self.looks_at_input = true;
            Front::Elsewhere
        } else {
            self.find_front(read).await
        };
        self.looked_at = clock::since_boot();
        for episode in self.rule.step(Event::Look { front, last_input }, self.looked_at) {
            self.around.note_as_seen(&episode).await;
        }

        // Our own marker was written there too.
        self.writes.take_used();
        let switchable = self.looker.switchable.take().filter(|_| self.rule.awaits_input());
        self.writes.watch(&switchable.into_iter().collect(), WatchFlags::MODIFY);
    }

    async fn find_front(&mut self, read: BTreeSet<PathBuf>) -> Front {
        let mut looker = std::mem::take(&mut self.looker);
        let (mut unseen, around) = (self.unseen.clone(), self.around.clone());
        self.reads.watch(&looker.terminals, WatchFlags::ACCESS);
        let followed = unseen.keys().find(|episode| self.rule.is_following(episode)).cloned();
        let front;
        (front, self.looker, self.unseen) = workers::run_async(async move || {
            let front = looker.find_front(&mut unseen, followed, &read, &around).await;
            (front, looker, unseen)
        })
        .await;
        self.reads.watch(&self.looker.terminals, WatchFlags::ACCESS);
        front
    }
}
