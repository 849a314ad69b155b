//! What one transcript record says about the turn.

use serde_json::Value;
use status_model::{Line, SECOND, Time};

use crate::state::{Ending, Failure, Note, runs_subagent};

use crate::json::Fields;
use crate::{failure, title, tool};

/// The nested members that are read here.
pub(super) const WANTED: &[&str] = &["message", "call", "quotaLimits", "compactMetadata", "error"];

/// How the user's own slash commands and `!` commands appear. They begin no turn by themselves.
const LOCAL: [&str; 3] = ["<command-", "<local-command", "<bash-"];

pub(super) fn of(record: &Value) -> Vec<Note> {
    let note = match record.text("type") {
        _ if record.flag("isSidechain") => None,
        // A notice that Claude Code writes for the model to read later. It begins no turn.
        _ if record.flag("queueTranscriptOnly") => None,
        Some("user") => return user(record),
        Some("assistant") => return assistant(record),
        Some("system") => system(record),
        Some("api-request") => {
            let source = record.text("querySource").unwrap_or_default();
            (source.starts_with("repl_main_thread") || source == "sdk").then_some(Note::Request)
        }
        Some("call-started") => record.line("toolUseId").map(Note::CallAnswered),
        Some("declined-call") => record["call"].line("id").map(Note::CallAnswered),
        Some("custom-title") => {
            record.line("customTitle").and_then(title::chosen_by_user).map(Note::CustomTitle)
        }
        Some("ai-title") => record.line("aiTitle").map(Note::GeneratedTitle),
        _ => None,
    };
    note.into_iter().collect()
}

fn blocks<'a>(record: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    record["message"].list("content").iter().filter(move |block| block.text("type") == Some(kind))
}

fn text(record: &Value) -> &str {
    record["message"]
        .text("content")
        .or_else(|| blocks(record, "text").next()?.text("text"))
        .unwrap_or_default()
}

fn user(record: &Value) -> Vec<Note> {
    let results = blocks(record, "tool_result").filter_map(|block| block.line("tool_use_id"));
    let mut notes: Vec<_> = results.map(Note::CallAnswered).collect();
    let text = text(record);
    let last = if text.starts_with("[Request interrupted by user") {
        Some(Note::Ended(Ending::Interrupted))
    } else if !notes.is_empty() {
        Some(Note::Working)
    } else if crate::hook::is_monitor_event(text) {
        return vec![Note::Submitted { scheduled: true }, Note::Wakeup(true)];
    } else if record.text("turnOrigin") == Some("scheduled") {
        Some(Note::Submitted { scheduled: true })
    } else if text.starts_with("<local-command-std") {
        Some(command_output(text))
    } else if record.flag("isMeta") {
        text.starts_with("Stop hook feedback").then_some(Note::StopRefused)
    } else {
        let local = record.flag("isCompactSummary") || LOCAL.iter().any(|tag| text.starts_with(tag));
        (!local).then_some(Note::Submitted { scheduled: false })
    };
    notes.extend(last);
    notes
}

fn assistant(record: &Value) -> Vec<Note> {
    if record.flag("isApiErrorMessage") {
        let resets_at = record["quotaLimits"]["resetsAt"].as_i64();
        return vec![Note::Ended(Ending::Failed(Failure {
            resets_at: resets_at.and_then(|seconds| Time::plausible(seconds.checked_mul(SECOND)?)),
            ..failure::of(record.text("error"), text(record))
        }))];
    }
    // Claude Code's own filler, written when a session is resumed.
    if record["message"].text("model") == Some("<synthetic>") || record.flag("isMeta") {
        return Vec::new();
    }
    if record["message"].text("stop_reason") == Some("refusal") {
        return vec![Note::Refused];
    }
    let mut notes = Vec::new();
    for block in blocks(record, "tool_use") {
        let (name, input) = (block.text("name").unwrap_or_default(), &block["input"]);
        let ask = (!runs_subagent(name)).then(|| tool::ask(name, input));
        notes.push(Note::Call { id: block.line("id").unwrap_or_default(), ask });
        notes.extend((name == "ScheduleWakeup").then(|| Note::Wakeup(!input.flag("stop"))));
        notes.extend((runs_subagent(name) && input.text("name").is_some()).then_some(Note::TeammateStarted));
    }
    if notes.is_empty() {
        let goes_on = record["message"].text("stop_reason") == Some("tool_use") || text(record).is_empty();
        notes.push(if goes_on || record.flag("isAbortedMidStream") {
            Note::Working
        } else {
            Note::Reply(last_line(record))
        });
    }
    notes
}

fn last_line(record: &Value) -> Option<Line> {
    let text = record["message"].text("content").or_else(|| blocks(record, "text").last()?.text("text"))?;
    text.lines().rev().filter(|line| !line.trim_start().starts_with("```")).find_map(Line::with_both_ends)
}

/// A failed `/compact` is the one slash command whose error is the API's, and it leaves only this prose.
fn command_output(text: &str) -> Note {
    let error = text
        .strip_prefix("<local-command-stderr>")
        .map(|error| error.trim_end_matches("</local-command-stderr>"));
    match error.filter(|error| error.contains("during compaction")) {
        Some(error) => Note::Ended(Ending::Failed(failure::of(None, error))),
        None => Note::CommandOver,
    }
}

fn system(record: &Value) -> Option<Note> {
    match record.text("subtype")? {
        "local_command" => Some(command_output(record.text("content")?)),
        "stop_hook_summary" => Some(Note::StopHooksRan),
        "turn_duration" => {
            let is_pending = |count: &str| record[count].as_u64() > Some(0);
            let subagents = is_pending("pendingBackgroundAgentCount") || is_pending("pendingWorkflowCount");
            Some(Note::TurnOver { subagents })
        }
        "api_error" => {
            let status = record["error"]["status"].as_u64();
            Some(Note::RequestFailed(status.map(|status| Line::new(&format!("API error {status}")))))
        }
        "informational" if record.flag("preventContinuation") => Some(Note::Ended(Ending::Rejected)),
        "compact_boundary" if record["compactMetadata"].text("trigger") == Some("manual") => {
            Some(Note::Ended(Ending::Finished))
        }
        _ => None,
    }
}
