//! The board in words, for a terminal or a bar.

pub mod table;
pub mod waybar;

use status_model::{Board, HOUR, MINUTE, Outage, Reason, Row, State, Time};
pub use status_setup::{complain, say};
use status_source::clock;

const LOST: char = '⊘';

/// The contract's words, such as `blocked (permission)`.
pub fn summary(row: &Row) -> String {
    row.reason.map_or_else(|| row.state.to_string(), |reason| format!("{} ({reason})", row.state))
}

pub fn one_line(board: &Board) -> String {
    let rows = board.sessions.iter().map(|row| format!("{}: {}", row.name, summary(row)));
    let rows: Vec<_> = rows.chain(board.missed().map(ToString::to_string)).collect();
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

fn missed_lines(board: &Board) -> impl Iterator<Item = String> {
    board.missed().map(|outage| format!("{LOST} {outage}"))
}

fn symbol(row: &Row) -> char {
    match row.state {
        State::Blocked if row.is_failure() => '⊗',
        State::Blocked => '◉',
        State::Waiting => '●',
        State::Busy if row.reason == Some(Reason::Stalled) => '⊖',
        State::Busy => '○',
        State::Idle => '◌',
    }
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
    let seen = row.seen.then(|| "seen".to_owned());
    let snoozed = row.snoozed_until.map(|end| format!("snoozed until {}", clock_time(end.0)));
    let at_prompt =
        row.former_reason.filter(|reason| reason.is_prompt()).map(|_| "still at a prompt".to_owned());
    let shell = row.background_shell.then(|| "a shell is still running".to_owned());
    [seen, snoozed, at_prompt, wanted, shell, row.place.as_ref().map(ToString::to_string)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ")
}
