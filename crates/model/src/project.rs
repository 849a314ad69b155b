//! The repository, or else the folder, that a session works in.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Line;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub name: Line,
    pub worktree: Option<Line>,
    pub branch: Option<Line>,
    pub parent: Option<Line>,
}

impl Project {
    pub fn named_after(folder: &Path) -> Self {
        let name_of = |path: &Path| Line::visible(&path.file_name()?.to_string_lossy());
        let name = name_of(folder).or_else(|| Line::visible(&folder.to_string_lossy()));
        Self {
            name: name.unwrap_or_else(|| Line::new("session")),
            parent: folder.parent().and_then(name_of),
            ..Self::default()
        }
    }

    /// Returns the name with the worktree's, if it is in one.
    pub fn full_name(&self) -> Line {
        self.short_worktree()
            .map_or(self.name.clone(), |worktree| Line::new(&format!("{} ({worktree})", self.name)))
    }

    /// `refunds`, for the worktree `billing-api-refunds` of `billing-api`.
    pub(crate) fn short_worktree(&self) -> Option<Line> {
        let worktree = self.worktree.as_ref()?;
        let rest =
            worktree.strip_prefix(&*self.name).and_then(|rest| rest.strip_prefix(['-', '_', '.', ' ']));
        rest.and_then(Line::visible).or_else(|| Some(worktree.clone()))
    }
}
