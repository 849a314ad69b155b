//! Finds the window that shows a pty, by giving that pty a unique title for a moment.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use status_model::Shown;
use status_process::Process;

use super::tab::Tab;
use crate::command::{nonce, poll};
use crate::{Desktop, Watch, Window, tty};

/// The user has asked for a jump, so it goes ahead even if the terminal's output has no gap.
const JUMP_PATIENCE: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_millis(400);
/// A terminal shows a new title, or sends a notification, within 120 ms.
pub(super) const ANSWER_PATIENCE: Duration = Duration::from_millis(500);
/// Shorter, since a tab in the background has the wrong label for this long.
const FLICKER_PATIENCE: Duration = Duration::from_millis(300);
const RESTORE_TRIES: usize = 4;
/// A marker that must not show is spelt in these two.
const INVISIBLE: [char; 2] = ['\u{200b}', '\u{2060}'];
const MARKER_CHARS: usize = 24;

/// Gives the old title back, also when the jump is cancelled.
struct SavedTitle(PathBuf);

impl SavedTitle {
    fn replace(pty: &Path, title: &str) -> Option<Self> {
        tty::write(pty, &format!("\x1b[22;0t\x1b]2;{title}\x07")).then(|| Self(pty.to_owned()))
    }
}

impl Drop for SavedTitle {
    fn drop(&mut self) {
        for _ in 0..RESTORE_TRIES {
            tty::await_gap(&self.0, PATIENCE);
            if tty::write(&self.0, "\x1b[23;0t") {
                return;
            }
        }
    }
}

/// A title without the spinner that a working program puts in front, and without our marker at its end.
pub fn steady_title(title: &str) -> &str {
    title.trim_start_matches(|char: char| !char.is_alphanumeric()).trim_end_matches(INVISIBLE)
}

/// A terminal may add words of its own to a title, so our marker can stand anywhere in it.
pub(crate) fn has_marker(title: &str) -> bool {
    title.matches(INVISIBLE).count() >= MARKER_CHARS
}

/// This works only for a terminal that has a stack of titles. `terminal` is its pid.
pub(super) async fn window_showing(
    pty: &Path,
    terminal: u32,
    desktop: &dyn Desktop,
) -> Result<Option<Window>> {
    let marker = nonce();
    let watch = desktop.watch_title(&marker).await?;
    tty::await_gap(pty, JUMP_PATIENCE);
    let _saved = SavedTitle::replace(pty, &marker);
    titled_window(&*watch, terminal).await
}

/// Writes a title back, also when the jump is cancelled.
struct OldTitle<'a>(&'a Path, String);

impl Drop for OldTitle<'_> {
    fn drop(&mut self) {
        tty::await_gap(self.0, PATIENCE);
        tty::write(self.0, &format!("\x1b]2;{}\x07", plain(&self.1)));
    }
}

/// This is for a terminal that has no stack of titles. `old_title` tells what to write back, by the window found.
pub(super) async fn window_showing_without_a_stack(
    pty: &Path,
    tab: &Tab<'_>,
    old_title: impl Fn(Option<&Window>) -> String,
) -> Result<Window> {
    let marker = nonce();
    let watch = tab.desktop.watch_title(&marker).await?;
    tty::await_gap(pty, JUMP_PATIENCE);
    let mut old = tty::write(pty, &format!("\x1b]2;{marker}\x07")).then(|| OldTitle(pty, old_title(None)));
    let window = titled_window(&*watch, tab.terminal.pid).await?.context("no window shows its title")?;
    old.iter_mut().for_each(|old| old.1 = old_title(Some(&window)));
    Ok(window)
}

pub(super) async fn titled_window(watch: &dyn Watch<Window>, terminal: u32) -> Result<Option<Window>> {
    Ok(watch.wait(ANSWER_PATIENCE).await?.filter(|window| window.pid == terminal))
}

/// Says whether `window` shows the pty. Nothing visible changes if it does. A terminal can be too busy to be asked.
pub(super) async fn is_shown_in(pty: &Path, window: &Window, desktop: &dyn Desktop) -> Result<Shown> {
    let marker = invisible_marker();
    let watch = desktop.watch_title(&marker).await?;
    if !tty::await_gap(pty, PATIENCE) {
        return Ok(Shown::Maybe);
    }
    let Some(_saved) = SavedTitle::replace(pty, &(plain(&window.title) + &marker)) else {
        return Ok(Shown::Maybe);
    };
    Ok(watch.wait(FLICKER_PATIENCE).await?.is_some_and(|found| found.id == window.id).into())
}

/// The one of these processes whose terminal `window` shows. All are marked at once, so the other tabs flicker.
pub(super) async fn process_shown_in(
    window: &Window,
    processes: Vec<Process>,
    desktop: &dyn Desktop,
) -> Result<Option<Process>> {
    let marked =
        processes.into_iter().filter_map(|process| Some((process.pty()?, invisible_marker(), process)));
    let marked: Vec<_> = marked.collect();
    let mark = |(pty, marker, _): &(PathBuf, String, Process)| {
        tty::await_gap(pty, JUMP_PATIENCE);
        SavedTitle::replace(pty, &(plain(&window.title) + marker))
    };
    let saved: Vec<_> = on_threads(marked.iter(), mark);
    let shown = async || {
        let title = desktop.windows().await.ok()?.into_iter().find(|now| now.id == window.id)?.title;
        marked.iter().find(|(_, marker, _)| title.contains(marker)).map(|(.., process)| process.clone())
    };
    let found = poll(ANSWER_PATIENCE, shown).await;
    on_threads(saved, drop);
    Ok(found)
}

/// Each terminal is waited for until its output has a gap, and those waits must not add up.
fn on_threads<T: Send, U: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> U + Sync) -> Vec<U> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().flat_map(|thread| thread.join()).collect()
    })
}

fn invisible_marker() -> String {
    let digits = nonce() + &nonce();
    digits.bytes().take(MARKER_CHARS).map(|digit| INVISIBLE[usize::from(digit % 2)]).collect()
}

/// A title comes from any program, and must not end our escape sequence or begin another.
fn plain(title: &str) -> String {
    title.chars().filter(|char| !char.is_control()).take(200).collect()
}
