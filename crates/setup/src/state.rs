//! Removes our files from the state folders. A sandbox can put any file or link there, so each goes by its
//! name, and a folder only once it is empty.

use std::path::{Path, PathBuf};

use anyhow::Result;
use status_agents::{is_record_or_draft, reported};
use status_claude::recorder::{files_in, is_draft, is_record};
use status_store::{DEBUG_LOG, NAME, Paths, kept_files_in};

use crate::import;
use crate::run::Run;

pub(crate) fn remove_all(run: &Run<'_>) -> Result<()> {
    let paths = run.paths;
    let (own, linked): (Vec<_>, Vec<_>) = paths
        .state_folders()
        .into_iter()
        .partition(|folder| [paths.default_state(), paths.state()].contains(folder));
    for folder in linked.iter().chain(&own) {
        // The user may have moved the folder to another disk, and left a link. That link stays.
        let Ok(real) = folder.canonicalize() else { continue };
        let mut files = files_in(&real, |path| is_record(path) || is_draft(path));
        // Up to version 0.2.0, the hook copied raw events here.
        files.extend(own.contains(folder).then(|| real.join(DEBUG_LOG)));
        run.remove_from_state(&files)?;
    }
    remove_former_kept(run)?;
    remove_subfolder(run, &reported::records_folder(paths), is_record_or_draft)?;
    remove_subfolder(run, &paths.state_links(), is_state_link)?;
    linked.iter().chain(&own).for_each(|folder| run.remove_if_empty(folder));
    Ok(())
}

/// What versions 0.1.0 and 0.2.0 kept there. It has been imported by now.
pub(crate) fn remove_former_kept(run: &Run<'_>) -> Result<()> {
    let is_ours = |path: &Path| kept_files_in(&path.with_file_name("")).iter().any(|ours| ours == path);
    remove_subfolder(run, &import::former_folder(run.paths), is_ours)
}

/// A folder that has been replaced with a link is left alone.
pub(crate) fn remove_subfolder(run: &Run<'_>, folder: &Path, is_ours: fn(&Path) -> bool) -> Result<()> {
    if !folder.is_symlink() {
        run.remove_from_state(&files_in(folder, is_ours))?;
        run.remove_if_empty(folder);
    }
    Ok(())
}

fn is_state_link(path: &Path) -> bool {
    path.read_link().is_ok_and(|target| target.ends_with(NAME))
}

/// The folders of ours that hold something else too, and so are still there.
pub(crate) fn leftovers(paths: &Paths) -> Vec<PathBuf> {
    [paths.default_state(), paths.kept()]
        .into_iter()
        .filter(|folder| folder.exists() && !folder.is_symlink())
        .collect()
}
