//! The board in words, for a terminal or a bar.

pub mod list;
pub mod picker;
#[cfg(test)]
mod snapshots;
pub mod table;
mod times;
pub mod tray;
pub mod waybar;
pub mod words;

use std::io;
use std::path::PathBuf;

use status_helper::time_on_screen;
use status_jump::OwnTmux;
use status_model::{Board, CutOff, Finding, Icon, Outage, Row, Settings};
pub use status_setup::{complain, say};
use times::age;
pub use times::clock_time;
use tokio::signal::unix::{SignalKind, signal};

/// These three are in columns.
const WIDEST_IN_A_BAR: usize = 24;
const WIDEST_NAME: usize = 32;
const WIDEST_LINE: usize = 64;

/// Where a command answers. One that a tmux key has run answers in the status line of the user's client.
pub struct Voice(Option<(OwnTmux, PathBuf)>);

impl Voice {
    pub fn to(tty: Option<PathBuf>) -> Self {
        Self(tty.and_then(|tty| Some((OwnTmux::find().ok().filter(|tmux| tmux.is_our_only_output)?, tty))))
    }

    /// Returns the server and the client's terminal, if a tmux key has run this command.
    pub fn tmux_client(&self) -> Option<(OwnTmux, PathBuf)> {
        self.0.clone()
    }

    /// What such a command printed would cover the user's pane.
    pub fn is_for_a_key(&self) -> bool {
        self.0.is_some()
    }

    pub async fn show_in_tmux(&self, text: &str, has_landed: bool) {
        if let Some((tmux, tty)) = self.0.as_ref().filter(|_| !text.is_empty()) {
            // This fails only where the client or the server has gone.
            let _ = tmux.show_message(tty, text, time_on_screen(has_landed)).await;
        }
    }

    pub async fn say(&self, text: &str) -> io::Result<()> {
        self.show_in_tmux(text, false).await;
        if self.is_for_a_key() { Ok(()) } else { say(text) }
    }
}

/// Returns at a signal that would otherwise end us, for a command that must tidy up first.
pub async fn asked_to_end() -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = hang_up.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
    }
}

/// Returns what the panel shows: an icon, a name and `+N`, and then what else calls. Its width is bounded.
pub fn headline(board: &Board, settings: &Settings) -> String {
    let named = |icon: Icon, name: &str| format!("{} {}", icon.glyph(), table::cut(name, WIDEST_IN_A_BAR));
    let counted = |icon: Icon, count: usize| (count > 0).then(|| format!("{} {count}", icon.glyph()));
    let cut_off: Vec<_> = board.cut_off.iter().filter(|entry| entry.calls()).collect();
    let mut parts = Vec::new();
    if let Some(echo) = board.echo() {
        parts.push(format!("({})", named(echo.icon, echo.shown_name(settings))));
    } else if board.icon() == Icon::CutOff {
        parts.push(named(Icon::CutOff, cut_off[0].shown_name(settings)));
        parts.extend((cut_off.len() > 1).then(|| format!("+{}", cut_off.len() - 1)));
    } else if let Some((row, headline)) = board.headline_session().zip(board.headline()) {
        parts.push(named(row.icon, row.shown_name(settings)));
        parts.extend((headline.others > 0).then(|| format!("+{}", headline.others)));
        parts.extend(counted(Icon::Waiting, headline.unread as usize));
    }
    parts.extend(counted(Icon::CutOff, cut_off.len()).filter(|_| board.icon() != Icon::CutOff));
    let lost: Vec<_> =
        board.outages.iter().filter(|outage| outage.calls()).map(|outage| &*outage.machine).collect();
    parts.extend((!lost.is_empty()).then(|| named(Icon::Lost, &lost.join(", "))));
    parts.extend(board.is_broken().then(|| Icon::Broken.glyph().to_string()));
    if parts.is_empty() { Icon::Idle.glyph().to_string() } else { parts.join(" ") }
}

/// Returns a session's line for a tooltip or a tray, which are not redrawn as time passes.
fn line_of(row: &Row, settings: &Settings) -> String {
    let name = table::cut(row.shown_name(settings), WIDEST_NAME);
    let line = format!("{} {name}: {}", row.icon.glyph(), words::description(row, settings, None));
    let line = table::cut(&line, WIDEST_LINE);
    // A stalled session's own words have the time.
    if row.icon == Icon::Stalled { line } else { format!("{line} · since {}", clock_time(row.age_from.0)) }
}

fn cut_off_line(entry: &CutOff, settings: &Settings) -> String {
    format!("{} {}: {}", Icon::CutOff.glyph(), entry.shown_name(settings), cut_off_description(entry))
}

fn cut_off_description(entry: &CutOff) -> String {
    let caution = words::caution(entry).map_or(String::new(), |caution| format!(" · {caution}"));
    let ended = if entry.may_have_ended_later { "ended after" } else { "ended" };
    format!("{} · {ended} {}{caution}", words::what_it_had(entry), clock_time(entry.ended_at.0))
}

/// The contract's words, such as `blocked (permission)`.
pub fn summary(row: &Row) -> String {
    row.reason.map_or_else(|| row.state.to_string(), |reason| format!("{} ({reason})", row.state))
}

pub fn one_line(board: &Board) -> String {
    let rows = board.sessions.iter().map(|row| format!("{}: {}", row.name, summary(row)));
    let rows: Vec<_> =
        rows.chain(board.missed().map(ToString::to_string)).chain(board.gaps().map(fault_line)).collect();
    if rows.is_empty() { "no sessions".to_owned() } else { rows.join(" | ") }
}

pub fn complain_of(outage: &Outage) {
    complain(format_args!("{} is out of reach: {}", outage.machine, outage.cause));
}

/// Returns a line for each reason why the board may be wrong.
fn missed_lines(board: &Board) -> impl Iterator<Item = String> {
    let lost = board.missed().map(|outage| format!("{} {outage}", Icon::Lost.glyph()));
    lost.chain(board.faults.iter().map(fault_line))
}

fn fault_line(fault: &Finding) -> String {
    format!("{} {}", Icon::Broken.glyph(), fault.message)
}
