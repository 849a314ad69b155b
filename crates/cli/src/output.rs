//! The board in words, for a terminal or a bar.

pub mod table;
pub mod waybar;

use status_model::{Board, HOUR, MINUTE, Reason, Row, State, Time};
pub use status_setup::{complain, say};

/// The contract's words, such as `blocked (permission)`.
pub fn summary(row: &Row) -> String {
    row.reason.map_or_else(|| row.state.to_string(), |reason| format!("{} ({reason})", row.state))
}

pub fn one_line(board: &Board) -> String {
    let rows: Vec<_> = board.sessions.iter().map(|row| format!("{}: {}", row.name, summary(row))).collect();
    if rows.is_empty() { "no sessions".to_owned() } else { rows.join(" | ") }
}

fn symbol(row: &Row) -> char {
    match row.state {
        State::Blocked if row.is_failure() => '⊗',
        State::Blocked => '◉',
        State::Waiting => '●',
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
    let at_prompt =
        row.former_reason.filter(|reason| reason.is_prompt()).map(|_| "still at a prompt".to_owned());
    let shell = row.background_shell.then(|| "a shell is still running".to_owned());
    [seen, at_prompt, wanted, shell, row.place.as_ref().map(ToString::to_string)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ")
}
