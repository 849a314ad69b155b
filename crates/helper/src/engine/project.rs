//! The repository that a folder belongs to, read from `.git` without running git.

use std::path::{Component, Path, PathBuf};

use status_model::{Line, Project};
use status_process::below;
use status_store::{file, is_same_file};

/// Git's pointer files hold one path.
const MAX_POINTER: u64 = 8 * 1024;

/// `cwd` is a path below `root`, and so is each path that a pointer file holds.
pub(crate) fn project_of(root: &Path, cwd: &Path, home: &Path) -> Project {
    let pointer = |path: PathBuf, prefix: &str| {
        let text = String::from_utf8(file::read(&below(root, &path), MAX_POINTER).ok()?).ok()?;
        Some(PathBuf::from(text.strip_prefix(prefix)?.trim()))
    };
    // A home folder kept in git does not make one project of everything in it.
    let is_home = |folder: &Path| folder == home || is_same_file(&below(root, folder), home);
    let mut folders =
        cwd.ancestors().take_while(|folder| folder.is_absolute() && (*folder == cwd || !is_home(folder)));
    let Some(checkout) = folders.find(|folder| below(root, folder).join(".git").exists()) else {
        return Project::named_after(cwd);
    };

    let git = checkout.join(pointer(checkout.join(".git"), "gitdir:").unwrap_or_else(|| ".git".into()));
    let branch =
        pointer(git.join("HEAD"), "ref: refs/heads/").and_then(|name| Line::visible(&name.to_string_lossy()));
    // Only a linked worktree has this. It leads to the main checkout's `.git`, or to a bare repository.
    let Some(common) = pointer(git.join("commondir"), "").map(|path| without_dots(&git.join(path))) else {
        return Project { branch, ..Project::named_after(checkout) };
    };
    let is_hidden = name_of(&common).is_some_and(|name| name.starts_with('.'));
    let repository = if is_hidden { common.parent().unwrap_or(&common) } else { &common };
    let project = Project::named_after(repository);
    Project {
        name: Line::new(project.name.trim_end_matches(".git")),
        branch,
        worktree: name_of(checkout),
        ..project
    }
}

/// Resolves `..` without asking the disk, where a link could lead out of a sandbox.
fn without_dots(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
        }
    }
    resolved
}

fn name_of(path: &Path) -> Option<Line> {
    Line::visible(&path.file_name()?.to_string_lossy())
}
