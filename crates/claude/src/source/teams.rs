//! `<account>/teams/<team>/config.json`. Without hooks, nothing else tells that teammates are idle.

use std::fs;
use std::path::{Path, PathBuf};

use status_model::SessionId;
use status_source::{Changes, Reader, Reading};
use status_store::file;

use crate::json::{Fields, read_object};
use crate::state::Team;

/// Claude Code removes a team's folder when its lead exits.
const MAX_TEAMS: usize = 64;

pub(super) struct TeamReader {
    folder: PathBuf,
    files: Vec<PathBuf>,
    delivered: Vec<(SessionId, Team)>,
}

impl TeamReader {
    pub fn new(account: &Path) -> Self {
        Self { folder: account.join("teams"), files: Vec::new(), delivered: Vec::new() }
    }
}

impl Reader for TeamReader {
    type Output = Vec<(SessionId, Team)>;

    fn paths(&self) -> Vec<PathBuf> {
        [&self.folder].into_iter().chain(&self.files).cloned().collect()
    }

    fn read(&mut self, _: &Changes) -> Reading<Self::Output> {
        let folders = fs::read_dir(&self.folder).into_iter().flatten().flatten().take(MAX_TEAMS);
        self.files = folders.map(|team| team.path().join("config.json")).collect();
        let teams: Vec<_> = self.files.iter().filter_map(|path| load(path)).collect();
        let has_changed = teams != self.delivered;
        self.delivered.clone_from(&teams);
        Reading::of(has_changed.then_some(teams))
    }
}

fn load(path: &Path) -> Option<(SessionId, Team)> {
    let json = read_object(&file::read(path, file::MAX_BYTES).ok()?[..], &["members"])?;
    let has_own_process =
        |member: &&serde_json::Value| member.text("backendType").is_some_and(|kind| kind != "in-process");
    let members: Vec<_> = json.list("members").iter().filter(has_own_process).collect();
    let team = Team {
        is_working: members.iter().any(|member| member["isActive"] != false),
        active_at: fs::metadata(path).ok()?.modified().ok()?.into(),
        open_call: None,
    };
    let lead = json.text("leadSessionId")?.to_owned().try_into().ok()?;
    (!members.is_empty()).then_some((lead, team))
}
