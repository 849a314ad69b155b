//! What a tool call would ask of the user.

use serde_json::Value;
use status_model::Line;

use crate::state::{Ask, AskKind};

use crate::json::Fields;

/// The input fields that say what a call is about. None of them holds a prompt, a plan or a file's contents.
const SUBJECTS: [&str; 7] = ["command", "file_path", "notebook_path", "url", "path", "pattern", "query"];

pub(crate) fn ask(tool: &str, input: &Value) -> Ask {
    let (kind, detail) = match tool {
        "AskUserQuestion" => (AskKind::Question, input["questions"][0].line("question")),
        "ExitPlanMode" => (AskKind::Plan, None),
        _ => (
            AskKind::Permission,
            SUBJECTS.iter().find_map(|field| subject(input.text(field)?)).or_else(|| Line::visible(tool)),
        ),
    };
    Ask { kind, tool: Line::visible(tool), detail }
}

/// Joined by a mere space, a command's second line could read as part of its first line's comment.
fn subject(text: &str) -> Option<Line> {
    Line::with_both_ends(&text.trim().replace('\n', " ↵ "))
}
