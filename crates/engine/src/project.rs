//! The repository that a folder belongs to, read from `.git` without running git.

use std::path::{Path, PathBuf};

use status_model::{Line, Project};

use status_store::file;

/// Git's pointer files hold one path.
const MAX_POINTER: u64 = 8 * 1024;

pub(crate) fn project_of(cwd: &Path, home: &Path) -> Project {
    // A home folder kept in git does not make one project of everything in it.
    let mut folders =
        cwd.ancestors().take_while(|folder| folder.is_absolute() && (*folder == cwd || *folder != home));
    let Some(checkout) = folders.find(|folder| folder.join(".git").exists()) else {
        return Project::named_after(cwd);
    };

    let git = pointer(&checkout.join(".git"), "gitdir:")
        .map_or_else(|| checkout.join(".git"), |path| checkout.join(path));
    let branch = pointer(&git.join("HEAD"), "ref: refs/heads/")
        .and_then(|branch| Line::visible(&branch.to_string_lossy()));
    // Only a linked worktree has this. It leads to the main checkout's `.git`, or to a bare repository.
    let Some(common) =
        pointer(&git.join("commondir"), "").and_then(|path| git.join(path).canonicalize().ok())
    else {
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

fn name_of(path: &Path) -> Option<Line> {
    Line::visible(&path.file_name()?.to_string_lossy())
}

fn pointer(path: &Path, prefix: &str) -> Option<PathBuf> {
    let text = String::from_utf8(file::read(path, MAX_POINTER).ok()?).ok()?;
    Some(text.strip_prefix(prefix)?.trim().into())
}
