//! Puts the binary and its files into a home folder, and takes them out again.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::Access;
use status_store::{NAME, is_same_entry};

use crate::assets::{self, Asset, Layout};
use crate::plasma;
use crate::run::Run;

/// Returns the files that changed.
pub fn place(
    run: &mut Run<'_>,
    layout: &Layout,
    manuals: &assets::Manuals,
    is_plasma: bool,
) -> Result<Vec<PathBuf>> {
    let mut wanted = wanted_files(run, layout, manuals)?;
    // An upgrade from another desktop, or over ssh, keeps them.
    let autostart = plasma::autostart(run.paths);
    if is_plasma || run.receipt.files.iter().any(|file| is_same_entry(file, &autostart)) {
        wanted.extend(plasma::files(run.paths));
    }
    // What an earlier release left, or a copy that would hide the system package's.
    let mut stale = all(run, layout);
    stale.retain(|file| file.exists() && wanted.iter().all(|(path, _)| !is_same_entry(path, file)));
    run.receipt.files.extend(wanted.iter().map(|(path, _)| path.clone()));

    let is_runnable = rustix::fs::access(&layout.binary, Access::EXEC_OK).is_ok();
    wanted.retain(|(path, bytes)| !holds(path, bytes) || *path == layout.binary && !is_runnable);
    for (path, _) in &wanted {
        run.plan_folder(path.parent().unwrap_or(path));
    }
    run.save()?;
    if !run.printer.dry_run {
        for (path, bytes) in &wanted {
            assets::write(path, bytes, if *path == layout.binary { 0o755 } else { 0o644 })?;
        }
    }
    remove(run, &stale)?;
    run.receipt.files.retain(|file| !stale.contains(file));

    let written: Vec<_> = wanted.into_iter().map(|(path, _)| path).collect();
    report_written(run, layout, &written);
    Ok([written, stale].concat())
}

fn wanted_files(run: &Run<'_>, layout: &Layout, manuals: &assets::Manuals) -> Result<Vec<Asset>> {
    if assets::packaged_extension().is_some() {
        run.printer.note("Using the files of the system package");
        return Ok(Vec::new());
    }
    let binary = fs::read("/proc/self/exe").context("cannot read this program")?;
    let mut wanted = vec![(layout.binary.clone(), binary)];
    if run.receipt.no_desktop {
        wanted.extend(layout.manuals(manuals));
    } else {
        wanted.extend(layout.assets(manuals)?);
    }
    Ok(wanted)
}

/// Returns the files of this release and those in the receipt. An extension's folder that is a link leads to a checkout
/// of the user's, so nothing in it is ours.
pub fn all(run: &Run<'_>, layout: &Layout) -> Vec<PathBuf> {
    let mut files: BTreeSet<_> =
        layout.files().into_iter().chain(run.receipt.files.iter().cloned()).collect();
    if layout.extension().is_symlink() {
        files.retain(|file| !assets::is_in_extension(file));
    }
    files.into_iter().collect()
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::read(path).is_ok_and(|found| found == bytes)
}

fn report_written(run: &Run<'_>, layout: &Layout, written: &[PathBuf]) {
    if written.contains(&layout.binary) {
        run.printer.step("Installed", "install", layout.binary.display());
        let path = std::env::var_os("PATH").unwrap_or_default();
        if !std::env::split_paths(&path).any(|folder| is_same_entry(&folder.join(NAME), &layout.binary)) {
            run.printer.note(
                "  Its folder is not on your PATH. The panel works without that; add it to use the commands",
            );
        }
    }
    let extension = layout.extension();
    if written.iter().any(|path| path.starts_with(&extension)) {
        run.printer.step("Installed", "install", format_args!("the extension in {}", extension.display()));
    }
    let is_plasmas = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "desktop");
    if written.iter().any(is_plasmas) {
        run.printer.step("Installed", "install", "the tray's autostart and the shortcuts");
    }
    if written.iter().any(|path| *path != layout.binary && !path.starts_with(&extension) && !is_plasmas(path))
    {
        run.printer.step("Installed", "install", "the activation files, the manual and the completions");
    }
}

/// Removes the files, and the extension's folders once they are empty.
pub fn remove(run: &Run<'_>, files: &[PathBuf]) -> Result<()> {
    run.remove(files)?;
    let folders = files.iter().flat_map(|file| file.ancestors().skip(1));
    let folders: BTreeSet<_> = folders.filter(|folder| assets::is_in_extension(folder)).collect();
    // Children sort after their parents.
    folders.into_iter().rev().for_each(|folder| run.remove_if_empty(folder));
    Ok(())
}
