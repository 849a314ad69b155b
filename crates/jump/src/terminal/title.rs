//! Finds the window that shows a pty, by giving that pty a unique title for a moment.

use std::path::Path;
use std::time::Duration;

use crate::command::nonce;
use crate::{Desktop, Failure, Request, Window, tty};

/// The user has asked for a jump, so it goes ahead even if the terminal's output has no gap.
const JUMP_PATIENCE: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_millis(400);
const RESTORE_TRIES: usize = 4;
/// A marker that must not show is spelt in these two.
pub(crate) const INVISIBLE: [char; 2] = ['\u{200b}', '\u{2060}'];

/// Gives the old title back, also when the jump is cancelled.
struct SavedTitle<'a>(&'a Path);

impl<'a> SavedTitle<'a> {
    fn replace(pty: &'a Path, title: &str) -> Option<Self> {
        tty::write(pty, &format!("\x1b[22;0t\x1b]2;{title}\x07")).then(|| Self(pty))
    }
}

impl Drop for SavedTitle<'_> {
    fn drop(&mut self) {
        for _ in 0..RESTORE_TRIES {
            tty::await_gap(self.0, PATIENCE);
            if tty::write(self.0, "\x1b[23;0t") {
                return;
            }
        }
    }
}

/// Only for a terminal that has a stack of titles. `terminal` is its pid.
pub(super) async fn window_showing(
    pty: &Path,
    terminal: u32,
    desktop: &dyn Desktop,
) -> Result<Option<Window>, Failure> {
    let marker = nonce();
    desktop.ask(Request::ListenForTitle(&marker)).await?;
    tty::await_gap(pty, JUMP_PATIENCE);
    let _saved = SavedTitle::replace(pty, &marker);
    heard(terminal, desktop).await
}

pub(super) async fn heard(terminal: u32, desktop: &dyn Desktop) -> Result<Option<Window>, Failure> {
    Ok(desktop.ask(Request::Heard).await?.windows.into_iter().find(|window| window.pid == terminal))
}

/// Whether `window`, which has this `title`, shows the pty. Nothing visible changes if it does.
/// `None` where the terminal is too busy to be asked.
pub(crate) async fn is_shown_in(
    pty: &Path,
    window: &Window,
    title: &str,
    desktop: &dyn Desktop,
) -> Result<Option<bool>, Failure> {
    let bits = nonce()
        .bytes()
        .chain(nonce().bytes())
        .take(24)
        .map(|digit| digit.count_ones() % 2 == 0)
        .collect::<Vec<_>>();
    let marker: String = bits.into_iter().map(|bit| INVISIBLE[usize::from(bit)]).collect();
    desktop.ask(Request::ListenForTitle(&marker)).await?;
    if !tty::await_gap(pty, PATIENCE) {
        return Ok(None);
    }
    let Some(_saved) = SavedTitle::replace(pty, &(plain(title) + &marker)) else { return Ok(None) };
    Ok(Some(desktop.ask(Request::HeardSoon).await?.windows.iter().any(|found| found.id == window.id)))
}

/// A title comes from any program, and must not end our escape sequence or begin another.
pub(super) fn plain(title: &str) -> String {
    title.chars().filter(|char| !char.is_control()).take(200).collect()
}
