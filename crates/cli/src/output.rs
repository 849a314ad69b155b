//! The board in words, for a terminal or a bar.

pub mod table;
pub mod waybar;

use std::fmt::Display;
use std::io::{self, Write};

use status_model::{Board, HOUR, MINUTE, Reason, Row, State, Time, Verdict};

/// Unlike `println!`, this reports a closed pipe and does not panic.
pub fn say(line: impl Display) -> io::Result<()> {
    io::stdout().lock().write_all(format!("{line}\n").as_bytes())
}

pub fn complain(message: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}: {message}", crate::NAME);
}

/// The contract's words, such as `blocked (permission)`.
pub fn summary(verdict: &Verdict) -> String {
    verdict.reason.map_or_else(|| verdict.state.to_string(), |reason| format!("{} ({reason})", verdict.state))
}

pub fn one_line(board: &Board) -> String {
    let rows: Vec<_> =
        board.sessions.iter().map(|row| format!("{}: {}", row.name, summary(&row.verdict))).collect();
    if rows.is_empty() { "no sessions".to_owned() } else { rows.join(" | ") }
}

fn symbol(verdict: &Verdict) -> char {
    match verdict.state {
        State::Blocked if verdict.is_failure() => '⊗',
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
    let verdict = &row.verdict;
    let wanted = match (verdict.reason, verdict.quiet_since.zip(now)) {
        (Some(Reason::Stalled), Some((since, now))) => Some(format!("no activity for {}", age(since, now))),
        _ => verdict.detail.as_ref().map(ToString::to_string),
    };
    let shell = verdict.background_shell.then(|| "a shell is still running".to_owned());
    [wanted, shell, row.place.text.as_ref().map(ToString::to_string)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ")
}
