//! The repository that a folder belongs to, read from `.git` without running git.

use std::path::{Path, PathBuf};

use status_model::{Line, Project};

use crate::store;

/// Git's pointer files hold one path.
const MAX_POINTER: u64 = 8 * 1024;

pub fn project_of(cwd: &Path, home: Option<&Path>) -> Project {
    // A home folder kept in git does not make one project of everything in it.
    let mut folders = cwd
        .ancestors()
        .take_while(|folder| folder.is_absolute() && (*folder == cwd || Some(*folder) != home));
    let Some(checkout) = folders.find(|folder| folder.join(".git").exists()) else { return named_after(cwd) };

    let git = pointer(&checkout.join(".git"), "gitdir:")
        .map_or_else(|| checkout.join(".git"), |path| checkout.join(path));
    let branch = pointer(&git.join("HEAD"), "ref: refs/heads/")
        .and_then(|branch| Line::visible(&branch.to_string_lossy()));
    // Only a linked worktree has this. It leads to the main checkout's `.git`, or to a bare repository.
    let Some(common) =
        pointer(&git.join("commondir"), "").and_then(|path| git.join(path).canonicalize().ok())
    else {
        return Project { branch, ..named_after(checkout) };
    };
    let is_hidden = name_of(&common).is_some_and(|name| name.starts_with('.'));
    let repository = if is_hidden { common.parent().unwrap_or(&common) } else { &common };
    let project = named_after(repository);
    Project {
        name: Line::new(project.name.trim_end_matches(".git")),
        branch,
        worktree: name_of(checkout),
        ..project
    }
}

fn named_after(folder: &Path) -> Project {
    let name = name_of(folder)
        .or_else(|| Line::visible(&folder.to_string_lossy()))
        .unwrap_or_else(|| Line::new("claude"));
    Project { name, parent: folder.parent().and_then(name_of), ..Project::default() }
}

fn name_of(path: &Path) -> Option<Line> {
    Line::visible(&path.file_name()?.to_string_lossy())
}

fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    Some(str::from_utf8(&store::read(file, MAX_POINTER).ok()?).ok()?.strip_prefix(prefix)?.trim().into())
}
