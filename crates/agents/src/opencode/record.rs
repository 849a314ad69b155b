//! The file that the plugin keeps for its process.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use status_model::{Line, Reason, State, Time, ToolKind, Verdict, Witness};
use status_process::Owner;
use status_store::file;

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    #[serde(flatten)]
    pub owner: Owner,
    pub cwd: String,
    /// When the plugin was loaded.
    pub since: Time,
    pub conversations: Vec<Noted>,
    /// The oldest first.
    pub views: Vec<View>,
    /// A terminal of opencode 2 does. Otherwise a view is known only from what the user writes or answers.
    pub tells_each_view: bool,
}

/// A conversation, as the plugin has noted it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Noted {
    pub session: String,
    pub cwd: String,
    pub title: String,
    state: State,
    reason: Option<Reason>,
    detail: Option<String>,
    tool: Option<Line>,
    resets_at: Option<Time>,
    #[serde(default)]
    by_user: bool,
    since: Time,
    pub active_at: Time,
}

/// A moment at which a conversation was in front. The start page has an empty id.
#[derive(Serialize, Deserialize)]
pub(crate) struct View {
    pub session: String,
    pub at: Time,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Version2(Record),
    /// This format has one conversation for the whole process.
    Version1 {
        #[serde(flatten)]
        owner: Owner,
        #[serde(flatten)]
        only: Noted,
    },
}

impl file::Format for Stored {
    const VERSION: u32 = 2;
}

impl Record {
    pub fn load(path: &Path) -> io::Result<Self> {
        Ok(match file::load(path)? {
            Stored::Version2(record) => record,
            Stored::Version1 { owner, only } => Self {
                owner,
                cwd: only.cwd.clone(),
                since: only.since,
                conversations: Vec::from_iter(Some(only).filter(|only| !only.session.is_empty())),
                views: Vec::new(),
                tells_each_view: false,
            },
        })
    }
}

impl Noted {
    pub fn verdict(&self) -> Option<Verdict> {
        let tool_kind = self.tool.as_deref().map(|tool| match tool {
            "bash" | "shell" => ToolKind::Run,
            "edit" => ToolKind::Edit,
            "read" => ToolKind::Read,
            _ => ToolKind::Other,
        });
        let since = Time::plausible(self.since.0)?;
        Some(Verdict {
            detail: self.detail.as_deref().and_then(Line::with_both_ends),
            tool: self.tool.clone(),
            tool_kind,
            is_users_doing: self.by_user,
            resets_at: self.resets_at.and_then(|at| Time::plausible(at.0)),
            ..Verdict::new(self.state, self.reason, since, Witness::Hook, "the plugin says so")
        })
    }
}
