//! The board in words, for a terminal or a bar.

pub mod picker;
pub mod table;
pub mod tray;
pub mod waybar;
pub mod words;

use std::io;
use std::path::PathBuf;

use status_helper::time_on_screen;
use status_jump::OwnTmux;
use status_model::{Board, CutOff, Finding, HOUR, Icon, MINUTE, Outage, Reason, Row, Settings, Time};
pub use status_setup::{complain, say};
use status_source::clock;
use tokio::signal::unix::{SignalKind, signal};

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

/// What the panel shows: an icon, a name and `+N`, and the machines that are lost.
pub fn headline(board: &Board, settings: &Settings) -> String {
    let mut parts = Vec::new();
    if let Some(echo) = board.echo() {
        parts.push(format!("({} {})", echo.icon.glyph(), echo.shown_name(settings)));
    } else if let Some(first) = board.cut_off.first().filter(|_| board.icon() == Icon::CutOff) {
        let others = board.cut_off.iter().filter(|each| each.calls()).count() - 1;
        parts.push(format!("{} {}", Icon::CutOff.glyph(), first.shown_name(settings)));
        parts.extend((others > 0).then(|| format!("+{others}")));
    } else if let Some((row, headline)) = board.headline_session().zip(board.headline()) {
        parts.push(format!("{} {}", row.icon.glyph(), row.shown_name(settings)));
        parts.extend((headline.others > 0).then(|| format!("+{}", headline.others)));
    }
    let lost: Vec<_> =
        board.outages.iter().filter(|outage| outage.calls()).map(|outage| &*outage.machine).collect();
    parts.extend((!lost.is_empty()).then(|| format!("{} {}", Icon::Lost.glyph(), lost.join(", "))));
    parts.extend(board.is_broken().then(|| Icon::Broken.glyph().to_string()));
    if parts.is_empty() { Icon::Idle.glyph().to_string() } else { parts.join(" ") }
}

fn line_of(row: &Row, settings: &Settings) -> String {
    let head = format!("{} {}: {}", row.icon.glyph(), row.shown_name(settings), summary(row));
    match description(row, settings, None) {
        rest if rest.is_empty() => head,
        rest => format!("{head} · {rest}"),
    }
}

fn cut_off_line(entry: &CutOff, settings: &Settings) -> String {
    format!("{} {}: {}", Icon::CutOff.glyph(), entry.shown_name(settings), cut_off_description(entry))
}

fn cut_off_description(entry: &CutOff) -> String {
    let caution = words::caution(entry).map_or(String::new(), |caution| format!(" · {caution}"));
    format!("{} · ended {}{caution}", words::what_it_had(entry), clock_time(entry.ended_at.0))
}

/// The title and the particulars, as far as the settings allow.
fn description(row: &Row, settings: &Settings, now: Option<Time>) -> String {
    if settings.hide_details {
        return marks(row).collect::<Vec<_>>().join(" · ");
    }
    let title = row.title.as_deref().filter(|title| **title != *row.name).unwrap_or_default();
    let parts = [title, &particulars(row, now)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

fn marks(row: &Row) -> impl Iterator<Item = String> {
    let seen = row.seen.then(|| "seen".to_owned());
    seen.into_iter().chain(row.snoozed_until.map(|end| format!("snoozed until {}", clock_time(end.0))))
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

/// By the user's clock, with the date if that is not today's.
pub fn clock_time(time: Time) -> String {
    let local = |time: Time| {
        jiff::Timestamp::from_millisecond(time.0)
            .unwrap_or_default()
            .to_zoned_datetime(jiff::tz::TimeZone::system())
    };
    let is_today = local(time).date() == local(clock::now()).date();
    local(time).strftime(if is_today { "%H:%M" } else { "%b %-d %H:%M" }).to_string()
}

/// Returns a line for each reason why the board may be wrong.
fn missed_lines(board: &Board) -> impl Iterator<Item = String> {
    let lost = board.missed().map(|outage| format!("{} {outage}", Icon::Lost.glyph()));
    lost.chain(board.faults.iter().map(fault_line))
}

fn fault_line(fault: &Finding) -> String {
    format!("{} {}", Icon::Broken.glyph(), fault.message)
}

fn age(since: Time, now: Time) -> String {
    let millis = (now - since).max(0);
    match (millis / (24 * HOUR), millis / HOUR % 24, millis / MINUTE % 60) {
        (0, 0, 0) => "now".to_owned(),
        (0, 0, minutes) => format!("{minutes} min"),
        (0, hours, 0) => format!("{hours} h"),
        (0, hours, minutes) => format!("{hours} h {minutes} min"),
        (days, 0, _) => format!("{days} d"),
        (days, hours, _) => format!("{days} d {hours} h"),
    }
}

/// What is wanted and where the session is. `now` is `None` for text that will not be redrawn as time passes.
fn particulars(row: &Row, now: Option<Time>) -> String {
    let wanted = match (row.reason, row.quiet_since.zip(now)) {
        (Some(Reason::Stalled), Some((since, now))) => Some(format!("no activity for {}", age(since.0, now))),
        _ => row.detail.as_ref().map(ToString::to_string),
    };
    let at_prompt =
        row.former_reason.filter(|reason| reason.is_prompt()).map(|_| "still at a prompt".to_owned());
    let shell = row.background_shell.then(|| "a shell is still running".to_owned());
    // A terminal attaches without notice, and a tooltip is not drawn again to say so.
    let place = row.place.as_ref().filter(|_| now.is_some() || !row.detached);
    let rest = [at_prompt, wanted, shell, place.map(ToString::to_string)];
    marks(row).chain(rest.into_iter().flatten()).collect::<Vec<_>>().join(" · ")
}
