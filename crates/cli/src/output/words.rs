//! The product's sentences. extension/panel/words.js has the same ones, for translation.

use status_model::{CutOff, Reason, State};

/// Returns what was open when a session was cut off.
pub fn what_it_had(entry: &CutOff) -> &'static str {
    match entry.state {
        _ if !entry.was_open => "Had nothing open",
        State::Busy => "Was at work",
        State::Blocked if entry.reason.is_some_and(Reason::is_failure) => "Had failed",
        State::Blocked => "Was waiting for your answer",
        State::Waiting | State::Idle => "Had an unread reply",
    }
}

/// Returns what the user must know before they reopen it.
pub fn caution(entry: &CutOff) -> Option<String> {
    let may_start_work = entry.may_start_work.then(|| "it may start working by itself".to_owned());
    entry.obstacle.as_ref().map(ToString::to_string).or(may_start_work)
}
