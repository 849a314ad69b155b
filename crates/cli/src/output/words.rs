//! The product's sentences. extension/panel/words.js has the same ones, for translation.

use status_model::{CutOff, Reason, Row, Settings, State, Time, ToolKind};

use super::times::{age, clock_time};

/// Returns all that is said of a session after its name. `now` is `None` for text that is not redrawn as time passes.
pub fn description(row: &Row, settings: &Settings, now: Option<Time>) -> String {
    let mut parts = Vec::new();
    parts.extend(row.snoozed_until.map(|end| format!("Snoozed until {}", clock_time(end.0))));
    parts.extend((row.seen && row.snoozed_until.is_none()).then(|| "Seen".to_owned()));
    parts.push(need(row, settings, now));
    if !settings.hide_details {
        let is_project_hidden = row.label != row.name && !row.label.contains(&*row.project);
        parts.extend(is_project_hidden.then(|| row.project.to_string()));
        parts.extend(row.title.as_deref().filter(|title| !row.label.contains(title)).map(str::to_owned));
        // A terminal attaches without notice, and a tooltip is not drawn again to say so.
        let place = row.place.as_ref().filter(|_| row.place_helps && (now.is_some() || !row.detached));
        parts.extend(place.map(ToString::to_string));
    }
    parts.join(" · ")
}

/// Returns what the session wants, or is doing.
pub(super) fn need(row: &Row, settings: &Settings, now: Option<Time>) -> String {
    let detail = within_project(row).filter(|_| !settings.hide_details);
    let with_detail =
        |lead: &str, without: &str| detail.map_or(without.to_owned(), |text| format!("{lead}{text}"));
    let shell = if row.background_shell { ", with a shell still running" } else { "" };
    let Some(reason) = row.reason else {
        return if row.state == State::Busy { "Working" } else { "Idle" }.to_owned();
    };
    match reason {
        Reason::Permission => with_detail(&request(row), "Needs permission"),
        Reason::Question => with_detail("Asks: ", "Has a question"),
        Reason::Plan => "Has a plan for you to approve".to_owned(),
        Reason::Dialog => with_detail("", "Stopped at a dialog"),
        Reason::RateLimit => match row.resets_at {
            Some(time) => format!("Usage limit reached, resets {}", clock_time(time.0)),
            None => with_detail("", "Usage limit reached"),
        },
        Reason::Auth => with_detail("", "Needs you to log in"),
        Reason::Error => with_detail("", "Failed with an error"),
        Reason::Finished => with_detail("Finished: ", &format!("Finished{shell}")),
        Reason::Interrupted => format!("Interrupted{shell}"),
        Reason::Suspended => "Suspended".to_owned(),
        Reason::Compacting => "Compacting".to_owned(),
        Reason::Subagents => "Sub-agents are working".to_owned(),
        Reason::Retrying => with_detail("Retrying: ", "Retrying"),
        Reason::Stalled => {
            let since = row.quiet_since.unwrap_or(row.age_from).0;
            match now {
                Some(now) => format!("No activity for {}", age(since, now)),
                None => format!("No activity since {}", clock_time(since)),
            }
        }
        Reason::Scheduled => "Will continue on its schedule".to_owned(),
        Reason::Dismissed if row.former_reason.is_some_and(Reason::is_prompt) => {
            "Dismissed, and still at a prompt".to_owned()
        }
        Reason::Dismissed => "Dismissed".to_owned(),
        Reason::Expired => "Left for a long time".to_owned(),
        Reason::Unknown => "State unknown".to_owned(),
    }
}

/// Returns the detail. A file's path loses the part that every file of the session shares.
fn within_project(row: &Row) -> Option<&str> {
    let detail = row.detail.as_deref()?;
    let is_file = matches!(row.tool_kind, Some(ToolKind::Read | ToolKind::Edit));
    Some(detail.strip_prefix(&format!("{}/", row.cwd)).filter(|_| is_file).unwrap_or(detail))
}

/// Returns the words before what a tool is to be used on.
fn request(row: &Row) -> String {
    match (row.tool_kind, &row.tool) {
        (Some(ToolKind::Run), _) => "Wants to run: ".to_owned(),
        (Some(ToolKind::Edit), _) => "Wants to edit: ".to_owned(),
        (Some(ToolKind::Read), _) => "Wants to read: ".to_owned(),
        (_, Some(tool)) if row.tool != row.detail => format!("Wants to use {tool}: "),
        (_, Some(_)) => "Wants to use ".to_owned(),
        (_, None) => "Needs permission: ".to_owned(),
    }
}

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
