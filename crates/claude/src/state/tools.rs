//! What Claude Code's tools do, by their names.

use status_model::ToolKind;

pub(super) fn kind(tool: &str) -> ToolKind {
    match tool {
        "Bash" => ToolKind::Run,
        "Edit" | "MultiEdit" | "NotebookEdit" | "Write" => ToolKind::Edit,
        "Read" => ToolKind::Read,
        _ => ToolKind::Other,
    }
}

/// While one of these runs, a prompt is the sub-agent's, and the parent's transcript does not say which.
pub(crate) fn runs_subagent(tool: &str) -> bool {
    matches!(tool, "Agent" | "Task")
}
