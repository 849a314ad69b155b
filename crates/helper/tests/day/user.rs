//! A user whose activity is told as a desktop would tell it, by tokio's clock.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use status_jump::{Activity, Presence, UserActivity};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::Instant;

const UPTIME: Duration = Duration::from_hours(1);

pub struct FakeUser {
    began: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    input_at: Duration,
    is_locked: bool,
    is_covered: bool,
    reports_next_input: bool,
    watcher: Option<UnboundedSender<(Activity, Duration)>>,
}

impl FakeUser {
    pub fn new() -> Self {
        Self { began: Instant::now(), state: State { input_at: UPTIME, ..State::default() }.into() }
    }

    pub fn does(&self, activity: Activity) {
        let mut state = self.state.lock().unwrap();
        match activity {
            Activity::Input => state.input_at = self.now(),
            Activity::Locked | Activity::Unlocked => state.is_locked = activity == Activity::Locked,
            Activity::FocusChanged => {}
        }
        if activity == Activity::Input && (state.is_locked || !std::mem::take(&mut state.reports_next_input))
        {
            return;
        }
        if let Some(watcher) = &state.watcher {
            let _ = watcher.send((activity, self.now()));
        }
    }

    pub fn set_covered(&self, is_covered: bool) {
        self.state.lock().unwrap().is_covered = is_covered;
        self.does(Activity::FocusChanged);
    }
}

#[async_trait]
impl UserActivity for FakeUser {
    async fn presence(&self) -> Option<Presence> {
        let mut state = self.state.lock().unwrap();
        state.reports_next_input = true;
        let presence = Presence {
            idle: self.now() - state.input_at,
            is_covered: state.is_covered,
            ..Presence::default()
        };
        (!state.is_locked).then_some(presence)
    }

    fn watch(&self) -> UnboundedReceiver<(Activity, Duration)> {
        let (sender, receiver) = unbounded_channel();
        self.state.lock().unwrap().watcher = Some(sender);
        receiver
    }

    fn open_terminals(&self) -> BTreeSet<PathBuf> {
        BTreeSet::new()
    }

    fn now(&self) -> Duration {
        UPTIME + self.began.elapsed()
    }
}
