//! Takes a mark back if the input that earned it turns out to have closed a tab.
//!
//! Ptyxis keeps a closed tab alive for five seconds, so that the closing can be undone. Until then, nothing tells that
//! from a switch of tabs. Waiting for it would delay every reply that is read there, so the mark is made first.

use std::sync::Arc;
use std::time::Duration;

use status_jump::UserActivity;
use status_model::Episode;

use crate::visit::Viewpoint;

/// The tab's terminal closes between these times after the input.
const EARLIEST: Duration = Duration::from_secs(4);
const LATEST: Duration = Duration::from_millis(6500);
/// Each look dates the same input a little differently.
const SAME_INPUT: Duration = Duration::from_millis(300);

/// `episode` has just been marked as seen, and `input_at` is the time of the user's last input.
pub(super) async fn reconsider(
    episode: Episode,
    input_at: Duration,
    user: Arc<dyn UserActivity>,
    viewpoint: Viewpoint,
) {
    let terminals_after = async |delay: Duration| {
        tokio::time::sleep((input_at + delay).saturating_sub(user.now())).await;
        user.open_terminals()
    };
    let before = terminals_after(EARLIEST).await;
    let after = terminals_after(LATEST).await;
    if before.is_subset(&after) {
        return;
    }
    // A later input shows that the user was there after all. One that has locked the screen does not.
    let asked_at = user.now();
    let last_input = user.presence().await.map(|presence| asked_at.saturating_sub(presence.idle));
    if last_input.is_none_or(|at| at < input_at + SAME_INPUT) {
        viewpoint.note_as_unseen(&episode).await;
    }
}
