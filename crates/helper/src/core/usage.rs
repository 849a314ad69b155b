//! Who uses the helper, and since when nobody has. That decides how long it lives, and how long its links do.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use crate::protocol::Scope;

/// A link that only a command needed stays open for this long, so that the next key does not wait for ssh.
const LINKS_LINGER: Duration = Duration::from_mins(4);

#[derive(Clone, Copy, Default)]
struct Users {
    count: usize,
    /// When the last of them left.
    left_at: Option<Instant>,
}

#[derive(Clone, Default)]
pub(super) struct Usage {
    all: watch::Sender<Users>,
    of_links: watch::Sender<Users>,
}

/// A request or a front end counts as a user until this is dropped.
pub(super) struct InUse(Vec<watch::Sender<Users>>);

impl Usage {
    pub fn begin(&self, scope: Scope) -> InUse {
        let mut counts = vec![self.all.clone()];
        counts.extend((scope == Scope::AllMachines).then(|| self.of_links.clone()));
        counts.iter().for_each(|users| users.send_modify(|users| users.count += 1));
        InUse(counts)
    }

    pub async fn unused_for(&self, time: Duration) {
        unused_for(&self.all, time).await;
    }

    pub fn are_links_wanted(&self) -> bool {
        let users = *self.of_links.borrow();
        users.count > 0 || users.left_at.is_some_and(|at| at.elapsed() < LINKS_LINGER)
    }

    /// Returns once the links are no longer wanted.
    pub async fn links_unused(&self) {
        unused_for(&self.of_links, LINKS_LINGER).await;
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        for users in &self.0 {
            users.send_modify(|users| {
                *users = Users { count: users.count - 1, left_at: Some(Instant::now()) }
            });
        }
    }
}

/// No timer runs while there is a user.
async fn unused_for(users: &watch::Sender<Users>, time: Duration) {
    let (mut changes, began) = (users.subscribe(), Instant::now());
    loop {
        let Users { count, left_at } = *changes.borrow_and_update();
        tokio::select! {
            () = async { sleep_until(left_at.unwrap_or(began) + time).await }, if count == 0 => return,
            _ = changes.changed() => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn links_end_within_five_minutes_of_their_last_user_and_the_helper_an_hour_after_any() {
        let usage = Usage::default();
        let bar = usage.begin(Scope::Local);
        assert!(!usage.are_links_wanted());
        drop(usage.begin(Scope::AllMachines));
        assert!(usage.are_links_wanted());
        let began = Instant::now();
        usage.links_unused().await;
        assert!(!usage.are_links_wanted() && began.elapsed() <= Duration::from_mins(5));

        let hour = Duration::from_hours(1);
        assert!(tokio::time::timeout(10 * hour, usage.unused_for(hour)).await.is_err());
        drop(bar);
        let left_at = Instant::now();
        usage.unused_for(hour).await;
        assert_eq!(left_at.elapsed(), hour);
    }
}
