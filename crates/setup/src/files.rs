//! Puts the binary and its files into a home folder, and takes them out again.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::Access;

use crate::assets::{self, Asset, Layout};
use crate::run::Run;
use status_store::NAME;

/// Returns the files that changed.
pub async fn place(run: &mut Run<'_>, layout: &Layout, manuals: &assets::Manuals) -> Result<Vec<PathBuf>> {
    let mut wanted = wanted_files(run, layout, manuals).await?;
    // What an earlier release left, or a copy that would hide the system package's.
    let is_stale = |file: &&PathBuf| wanted.iter().all(|(path, _)| path != *file);
    let stale: Vec<_> = run.receipt.files.iter().filter(is_stale).cloned().collect();
    run.receipt.files.extend(wanted.iter().map(|(path, _)| path.clone()));

    let is_runnable = rustix::fs::access(&layout.binary, Access::EXEC_OK).is_ok();
    wanted.retain(|(path, bytes)| !holds(path, bytes) || *path == layout.binary && !is_runnable);
    for (path, _) in &wanted {
        run.plan_folder(path.parent().unwrap_or(path));
    }
    run.save()?;
    if !run.report.dry_run {
        for (path, bytes) in &wanted {
            assets::write(path, bytes, if *path == layout.binary { 0o755 } else { 0o644 })?;
        }
        remove(&stale)?;
        run.receipt.files.retain(|file| !stale.contains(file));
    }

    let written: Vec<_> = wanted.into_iter().map(|(path, _)| path).collect();
    report_written(run, layout, &written);
    Ok([written, stale].concat())
}

async fn wanted_files(run: &mut Run<'_>, layout: &Layout, manuals: &assets::Manuals) -> Result<Vec<Asset>> {
    if assets::packaged_extension().is_some() {
        run.report.note("Using the files of the system package");
        return Ok(Vec::new());
    }
    let binary = fs::read("/proc/self/exe").context("cannot read this program")?;
    let mut wanted = vec![(layout.binary.clone(), binary)];
    if run.receipt.no_desktop {
        return Ok(wanted);
    }
    wanted.extend(layout.assets(manuals)?);

    let compiled = layout.compiled_schema();
    let installed = fs::read(&compiled).ok().filter(|bytes| !bytes.is_empty());
    let mut sources = wanted.iter().filter(|(path, _)| path.parent() == compiled.parent());
    let is_current = sources.all(|(path, bytes)| holds(path, bytes));
    let scratch = if run.report.dry_run { std::env::temp_dir() } else { run.paths.default_state() };
    let schema = match installed.clone().filter(|_| is_current) {
        Some(schema) => Ok(schema),
        None => assets::compile_schema(&scratch).await,
    };
    match schema {
        // Before its source, so that a source that is current always has a compiled form that is too.
        Ok(schema) => wanted.insert(0, (compiled, schema)),
        Err(error) if installed.is_none() => run
            .report
            .note(format_args!("The extension's schema is not compiled, so it cannot run yet: {error:#}")),
        Err(error) => {
            // The installed extension works with this helper. The new one would not work with the old schema.
            wanted.retain(|(path, _)| !assets::is_in_extension(path));
            let old = run.receipt.files.iter().filter(|path| assets::is_in_extension(path));
            wanted.extend(old.filter_map(|path| Some((path.clone(), fs::read(path).ok()?))));
            run.report.fail(error.context("the extension was not upgraded, and the old one goes on working"));
        }
    }
    Ok(wanted)
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::read(path).is_ok_and(|found| found == bytes)
}

fn report_written(run: &Run<'_>, layout: &Layout, written: &[PathBuf]) {
    if written.contains(&layout.binary) {
        run.report.step("Installed", "install", layout.binary.display());
        let path = std::env::var_os("PATH").unwrap_or_default();
        if !std::env::split_paths(&path).any(|folder| folder.join(NAME) == layout.binary) {
            run.report.note(
                "  Its folder is not on your PATH. The panel works without that; add it to use the commands",
            );
        }
    }
    let extension = layout.extension();
    if written.iter().any(|path| path.starts_with(&extension)) {
        run.report.step("Installed", "install", format_args!("the extension in {}", extension.display()));
    }
    if written.iter().any(|path| *path != layout.binary && !path.starts_with(&extension)) {
        run.report.step("Installed", "install", "the activation files, the manual and the completions");
    }
}

/// Also the extension's folders, once they are empty.
pub fn remove(files: &[PathBuf]) -> Result<()> {
    for file in files {
        gone(fs::remove_file(file), file)?;
        for folder in file.ancestors().skip(1).take_while(|folder| assets::is_in_extension(folder)) {
            let _ = fs::remove_dir(folder);
        }
    }
    Ok(())
}

/// The result of a removal, for which a path that was already missing is a success.
pub fn gone(removal: io::Result<()>, path: &Path) -> Result<()> {
    match removal {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removal => removal.with_context(|| format!("cannot remove {}", path.display())),
    }
}
