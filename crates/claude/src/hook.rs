//! The payload that a hook gets on stdin.

use std::io::BufRead;

use serde_json::Value;
use status_model::{Digest, Line, SessionId};

use crate::state::{Ask, AskKind, Context, Event, EventKind, Tasks, ToolCall};

use crate::json::{Fields, read_object};
use crate::{failure, title, tool};

#[derive(Clone, Debug, PartialEq)]
pub struct Payload {
    pub id: SessionId,
    pub event: Event,
    pub context: Context,
    pub sender: Sender,
}

/// What an event itself says of who sent it. Editors run the hooks in Claude Code's settings too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sender {
    Claude,
    Other,
    Unknown,
}

/// Returns `None` for input that is not an event, and for an event that has no bearing on the state.
/// `variable` looks up the hook's environment.
pub fn read(input: impl BufRead, variable: impl Fn(&str) -> Option<String>) -> Option<Payload> {
    let json = read_object(input, &["tool_input", "background_tasks", "session_crons"])?;
    let context = Context {
        cwd: variable("CLAUDE_PROJECT_DIR").or_else(|| json.text("cwd").map(str::to_owned)),
        transcript: json.text("transcript_path").map(str::to_owned),
        entrypoint: variable("CLAUDE_CODE_ENTRYPOINT").map(Line::from),
        unattended: variable("CLAUDE_CODE_SESSION_ATTENDED").as_deref() == Some("0"),
        custom_title: json.line("session_title").and_then(title::chosen_by_user),
    };
    Some(Payload {
        id: json.text("session_id")?.to_owned().try_into().ok()?,
        event: Event { kind: kind(&json)?, subagent: json.line("agent_id") },
        sender: sender(&json, &variable),
        context,
    })
}

fn sender(json: &Value, variable: impl Fn(&str) -> Option<String>) -> Sender {
    // Claude Code keeps a transcript in `projects/<folder>/`.
    let in_projects = |path: &str| path.ends_with(".jsonl") && path.rsplit('/').nth(2) == Some("projects");
    let has_its_transcript = json.text("transcript_path").map(in_projects);
    // An editor that was opened from a session inherits that session's variables, with another id.
    let has_its_id = variable("CLAUDE_CODE_SESSION_ID").map(|id| json.text("session_id") == Some(&id));
    match (has_its_transcript, has_its_id) {
        (Some(true), _) | (_, Some(true)) => Sender::Claude,
        (None, None) if variable("CLAUDE_CODE_ENTRYPOINT").is_some() => Sender::Claude,
        (None, None) => Sender::Unknown,
        _ => Sender::Other,
    }
}

fn kind(json: &Value) -> Option<EventKind> {
    let manual = json.text("trigger") == Some("manual");
    Some(match json.text("hook_event_name")? {
        "SessionStart" => match json.text("source") {
            Some("compact") => return None,
            source => EventKind::SessionStarted { replaced: matches!(source, Some("clear" | "resume")) },
        },
        // A closed pane, a log-out and a shutdown all have the reason `other`.
        "SessionEnd" => EventKind::SessionEnded {
            is_by_the_user: json.text("reason").is_some_and(|reason| reason != "other"),
        },
        "UserPromptSubmit" => {
            let prompt = json.text("prompt").unwrap_or_default();
            let text = digest_of_start(prompt);
            let turn = json.text("prompt_id").map_or_else(|| Digest::of(prompt), Digest::of);
            EventKind::Submitted { turn, text, by_monitor: is_monitor_event(prompt) }
        }
        "PreToolUse" => EventKind::ToolStarting(call(json).0),
        "PostToolUse" | "PostToolUseFailure" => EventKind::ToolDone(call(json).0),
        "PermissionRequest" => {
            let (call, ask) = call(json);
            EventKind::PermissionRequested(call, ask)
        }
        "Elicitation" => EventKind::Elicited(Ask {
            kind: AskKind::Question,
            tool: json.line("mcp_server_name"),
            detail: json.line("message"),
        }),
        "ElicitationResult" => EventKind::ElicitationAnswered,
        "Notification" => match json.text("notification_type")? {
            "permission_prompt" => EventKind::PromptReminder(Ask::bare(AskKind::Permission)),
            "elicitation_dialog" => EventKind::PromptReminder(Ask::bare(AskKind::Question)),
            "agent_needs_input" => {
                EventKind::PromptReminder(Ask { detail: json.line("message"), ..Ask::bare(AskKind::Dialog) })
            }
            "elicitation_url_dialog" => EventKind::PromptReminder(Ask::bare(AskKind::Question)),
            "elicitation_response" => EventKind::ElicitationAnswered,
            "worker_permission_prompt" => EventKind::TeammateAsked,
            "idle_prompt" => EventKind::IdleReminder,
            _ => return None,
        },
        "PreCompact" => EventKind::Compacting { manual },
        "PostCompact" => EventKind::Compacted { manual },
        "SubagentStop" => EventKind::SubagentStopped,
        "Stop" => EventKind::Stopped {
            tasks: json["background_tasks"].as_array().map(|list| tasks(list)),
            wakeups: json
                .list("session_crons")
                .iter()
                .map(|cron| digest_of_start(cron.text("prompt").unwrap_or_default()))
                .collect(),
        },
        "StopFailure" => EventKind::Failed(failure::of(
            json.text("error"),
            json.text("last_assistant_message").unwrap_or_default(),
        )),
        _ => return None,
    })
}

/// The list of scheduled prompts has each one cut short, so only their starts can be compared.
fn digest_of_start(prompt: &str) -> Digest {
    // The cut is at 1,000 UTF-16 units, and a character takes two at most.
    const CHARS: usize = 499;
    Digest::of(prompt.chars().take(CHARS).collect::<String>())
}

fn call(json: &Value) -> (ToolCall, Ask) {
    let tool = json.line("tool_name").unwrap_or_default();
    let ask = tool::ask(&tool, &json["tool_input"]);
    let subject = Digest::of(ask.detail.as_deref().unwrap_or_default());
    (ToolCall { id: json.line("tool_use_id"), subagent: json.line("agent_id"), tool, subject }, ask)
}

fn tasks(list: &[Value]) -> Tasks {
    let running = |kind: &'static str| {
        let is_running = |task: &&Value| matches!(task.text("status"), None | Some("running" | "pending"));
        list.iter().filter(is_running).filter(move |task| task.text("type") == Some(kind))
    };
    let agents = running("subagent").chain(running("workflow"));
    let monitor = running("monitor").next().is_some();
    Tasks {
        subagents: agents.map(|task| task.line("id").unwrap_or_default()).collect(),
        shell: monitor || running("shell").chain(running("MCP task")).next().is_some(),
        monitor,
        teammates: running("teammate").count(),
    }
}

/// Says whether a message is one that a running monitor sends. A task that has ended reports a status.
pub(crate) fn is_monitor_event(message: &str) -> bool {
    let head = message.split("<event>").next().unwrap_or_default();
    head.starts_with("<task-notification>") && head.len() < message.len() && !head.contains("<status>")
}
