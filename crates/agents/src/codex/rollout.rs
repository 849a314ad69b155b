//! What the records of a thread's rollout file say of it.

use serde_json::Value;
use status_model::{Line, Reason, SessionId, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rollout {
    /// A sub-agent's, or a side conversation.
    pub is_child: bool,
    pub parent: Option<SessionId>,
    pub is_scripted: bool,
    pub cwd: Option<String>,
    pub turn: Option<Turn>,
    /// When each turn began, in the part that was read.
    pub turns_began: Vec<Time>,
    /// The call that has no result yet.
    pub call: Option<Call>,
    pub active_at: Time,
    has_plan: bool,
    /// A model, and not the user, answers its requests for permission.
    has_reviewer: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    /// This is `None` while it runs.
    pub ending: Option<Reason>,
    /// This is the time of the start, or else of the end.
    pub at: Time,
    /// An error's sentence, or a reply's last line.
    pub detail: Option<Line>,
    pub is_ended_by_user: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub is_question: bool,
    /// The call is one command that wants to leave the sandbox, which the user is asked to allow.
    pub may_ask: bool,
    /// The question or the command, where that can be told.
    pub subject: Option<Line>,
    pub at: Time,
}

impl Rollout {
    pub fn read(&mut self, record: &Value, at: Time) {
        let payload = &record["payload"];
        let is_ended_by_user = payload["type"] == "turn_aborted" && payload["reason"] == "interrupted";
        let turn = |ending, detail| Some(Turn { ending, at, detail, is_ended_by_user });
        match payload["type"].as_str().or(record["type"].as_str()).unwrap_or_default() {
            // A fork's file also holds that of the thread that it came from.
            "session_meta" if self.active_at == Time::default() => {
                let is_side_chat = payload["thread_source"] == "tui_side_chat";
                self.is_child = is_side_chat || payload["source"].get("subagent").is_some();
                self.parent =
                    id_in(&payload[if is_side_chat { "forked_from_id" } else { "parent_thread_id" }]);
                self.is_scripted = payload["source"] == "exec";
                self.cwd = payload["cwd"].as_str().map(str::to_owned);
            }
            "task_started" => {
                (self.turn, self.call, self.has_plan) = (turn(None, None), None, false);
                self.turns_began.push(at);
            }
            "turn_context" => {
                self.has_reviewer = payload["approvals_reviewer"].as_str().is_some_and(|who| who != "user");
            }
            "function_call" | "custom_tool_call" => {
                let call = call_in(payload, at);
                self.call = Some(Call { may_ask: call.may_ask && !self.has_reviewer, ..call });
                // The start of a long turn lies before the part that is read.
                self.turn = self.turn.take().or(turn(None, None));
            }
            "function_call_output" | "custom_tool_call_output" => self.call = None,
            "item_completed" => self.has_plan |= payload["item"]["type"] == "Plan",
            "turn_aborted" => {
                self.call = None;
                self.turn = match payload["reason"].as_str().unwrap_or_default() {
                    "interrupted" => turn(Some(Reason::Interrupted), None),
                    // The turn that takes its place begins at once.
                    "replaced" => None,
                    "review_ended" => turn(Some(Reason::Finished), None),
                    cause => {
                        turn(Some(Reason::Error), Line::visible(&format!("Codex ended the turn: {cause}")))
                    }
                };
            }
            "task_complete" => {
                let error = &payload["error"];
                let reply = payload["last_agent_message"].as_str().unwrap_or_default();
                self.call = None;
                self.turn = match error {
                    Value::Null if self.has_plan => turn(Some(Reason::Plan), None),
                    Value::Null => {
                        turn(Some(Reason::Finished), reply.lines().rev().find_map(Line::with_both_ends))
                    }
                    error => turn(
                        Some(failure_of(&error["codex_error_info"])),
                        error["message"].as_str().and_then(Line::visible),
                    ),
                };
            }
            _ => {}
        }
        self.active_at = at;
    }
}

/// The cause is a word, or an object with one member that may hold the HTTP status.
fn failure_of(cause: &Value) -> Reason {
    let status = cause.as_object().and_then(|cause| cause.values().next()?["http_status_code"].as_u64());
    match (cause.as_str().unwrap_or_default(), status) {
        ("unauthorized", _) | (_, Some(401 | 403)) => Reason::Auth,
        ("usage_limit_exceeded" | "rate_limit_exceeded", _) | (_, Some(429)) => Reason::RateLimit,
        (word, _) if word.ends_with("spend_limit_exceeded") => Reason::RateLimit,
        _ => Reason::Error,
    }
}

fn call_in(payload: &Value, at: Time) -> Call {
    let text = payload["arguments"].as_str().or(payload["input"].as_str()).unwrap_or_default();
    // Some models call their tools from a script. With several calls in it, we cannot tell which one asks.
    let mut in_script = text.split("tools.exec_command(").skip(1);
    let text = in_script.next().filter(|_| in_script.next().is_none()).unwrap_or(text);
    let arguments =
        serde_json::Deserializer::from_str(text).into_iter::<Value>().flatten().next().unwrap_or_default();
    let subject = arguments["questions"][0]["question"].as_str().or(arguments["cmd"].as_str());
    Call {
        is_question: payload["name"] == "request_user_input",
        may_ask: arguments["sandbox_permissions"] == "require_escalated",
        subject: subject.and_then(Line::with_both_ends),
        at,
    }
}

pub(crate) fn id_in(value: &Value) -> Option<SessionId> {
    value.as_str()?.to_owned().try_into().ok()
}

/// A thread's id begins with the time of its making.
pub(crate) fn made_at(id: &SessionId) -> Option<Time> {
    Time::plausible(i64::from_str_radix(id.as_str().replace('-', "").get(..12)?, 16).ok()?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn after(payloads: &[Value]) -> Rollout {
        let mut rollout = Rollout::default();
        payloads.iter().for_each(|payload| rollout.read(&json!({"payload": payload}), Time(1)));
        rollout
    }

    #[test]
    fn only_the_users_abort_is_an_interrupt() {
        for (cause, expected) in [
            ("interrupted", Some(Reason::Interrupted)),
            ("replaced", None),
            ("review_ended", Some(Reason::Finished)),
            ("budget_limited", Some(Reason::Error)),
        ] {
            let turn = after(&[json!({"type": "turn_aborted", "reason": cause})]).turn;
            assert_eq!(turn.and_then(|turn| turn.ending), expected, "{cause}");
        }
    }

    #[test]
    fn a_spend_limit_is_a_limit() {
        assert_eq!(failure_of(&json!("project_spend_limit_exceeded")), Reason::RateLimit);
    }

    #[test]
    fn the_user_is_not_asked_where_a_model_reviews() {
        let call =
            json!({"type": "function_call", "arguments": r#"{"sandbox_permissions": "require_escalated"}"#});
        for (reviewer, may_ask) in [("user", true), ("auto_review", false)] {
            let context = json!({"type": "turn_context", "approvals_reviewer": reviewer});
            assert_eq!(after(&[context, call.clone()]).call.unwrap().may_ask, may_ask);
        }
    }
}
