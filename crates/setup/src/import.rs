//! Brings over what versions 0.1.0 and 0.2.0 kept in the state folder.
//!
//! A sandbox can write there, so any of it may be forged. It is read once: after that the kept folder exists,
//! and the old files count for nothing. Whatever would have us run, write or delete something is left out,
//! unless the disk bears it out.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use status_claude::settings_file::SettingsFile;
use status_model::{Ages, EpisodeMarks, Marking, Marks, Settings, Unsent};
use status_store::receipt::{AccountReceipt, Undo};
use status_store::{
    Agents, Dismissals, Machine, Machines, NAME, Outbox, Paths, Receipt, Seen, Stored, file, is_same_file,
};

use crate::assets::Layout;
use crate::known_editors;
use crate::settings_io::{self, OnDisk};

/// The user must be able to read all that connecting would run.
const MAX_MACHINES: usize = 100;
const MAX_COMMAND_BYTES: usize = 1000;

pub(crate) fn former_folder(paths: &Paths) -> PathBuf {
    paths.default_state().join("kept")
}

pub(crate) fn is_pending(paths: &Paths) -> bool {
    // The kept folder is asked last, so that one that hangs stops no command.
    former_folder(paths).is_dir() && fs::symlink_metadata(paths.kept()).is_err()
}

/// The kept folder appears whole, by a rename. After a kill, the next command starts again.
pub fn run_once(paths: &Paths) -> Result<()> {
    if !is_pending(paths) {
        return Ok(());
    }
    let failure = || {
        let (from, to) = (former_folder(paths), paths.kept());
        format!("cannot move your settings from {} to {}", from.display(), to.display())
    };
    import(paths).with_context(failure)
}

fn import(paths: &Paths) -> io::Result<()> {
    let receipt = receipt(paths)?;
    let draft = paths.kept().with_extension("draft");
    file::create_private_folder(&draft)?;
    let lock = File::open(&draft).and_then(|folder| folder.lock().map(|()| folder));
    if !is_pending(paths) {
        // Another command has done it meanwhile.
        let _ = fs::remove_dir(&draft);
        return Ok(());
    }
    let _lock = lock?;
    write(&draft, read::<Settings>(paths)?)?;
    let machines = machines(paths)?;
    let (mut dismissals, mut seen) = (read::<Dismissals>(paths)?, read::<Seen>(paths)?);
    let mut outbox = Outbox::default();
    move_remote_marks(&mut seen.0, Marking::Seen, &machines, &mut outbox);
    move_remote_marks(&mut dismissals.0, Marking::Dismissed, &machines, &mut outbox);
    write(&draft, dismissals)?;
    write(&draft, seen)?;
    write(&draft, outbox)?;
    write(&draft, read::<Ages>(paths)?)?;
    write(&draft, read::<Agents>(paths)?)?;
    write(&draft, machines)?;
    write(&draft, receipt)?;
    fs::rename(draft, paths.kept())
}

/// A damaged file is passed over, since a sandbox must not be able to stop every command.
fn read<T: Stored>(paths: &Paths) -> io::Result<T> {
    let path = former_folder(paths).join(T::FILE);
    match file::load(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        Err(error) if !status_source::is_transient(&error) => {
            crate::complain(format_args!("{} was not brought over: {error}", path.display()));
            Ok(T::default())
        }
        loaded => loaded,
    }
}

fn write<T: Stored>(folder: &Path, contents: T) -> io::Result<()> {
    let mut options = File::options();
    let mut file = options.write(true).create(true).truncate(true).mode(0o600).open(folder.join(T::FILE))?;
    file.write_all(&file::encode(&contents)?)?;
    file.sync_all()
}

fn machines(paths: &Paths) -> io::Result<Machines> {
    let mut imported = Machines::default();
    for (name, Machine { command, .. }) in read::<Machines>(paths)?.machines {
        let is_readable =
            status_machine::check_name(&name).is_ok() && command.join(" ").len() <= MAX_COMMAND_BYTES;
        if is_readable && imported.machines.len() < MAX_MACHINES {
            imported.machines.insert(name, Machine { command, is_imported: true, ..Machine::default() });
        } else {
            let name = status_model::Line::new(&name);
            crate::complain(format_args!("the machine {name} was not brought over: it is past a limit"));
        }
    }
    Ok(imported)
}

/// Version 0.2.0 kept the marks on another machine's sessions here. They now belong to that machine.
fn move_remote_marks(marks: &mut Marks, marking: Marking, machines: &Machines, outbox: &mut Outbox) {
    let is_remote = |key: &str| machines.machines.keys().any(|name| key.starts_with(&format!("{name}:")));
    for (key, mark) in marks.sessions.extract_if(.., |key, _| is_remote(key)) {
        let unmarked = EpisodeMarks::default();
        let first = Unsent { episode: mark.episode, base: unmarked.revision(), marks: unmarked };
        let unsent = outbox.sessions.entry(key).or_insert(first);
        if unsent.episode < mark.episode {
            *unsent = first;
        }
        if unsent.episode == mark.episode {
            unsent.marks = unsent.marks.after(marking, mark.at);
        }
    }
}

/// Returns the old receipt without its files and data folders, because ours are known by name and the desktop says where.
pub(crate) fn receipt(paths: &Paths) -> io::Result<Receipt> {
    let old: Receipt = read(paths)?;
    let mut new = Receipt {
        enabled: old.enabled,
        old_claude: old.old_claude,
        no_desktop: old.no_desktop,
        ..Receipt::default()
    };
    for (folder, claimed) in old.accounts.into_iter().filter(|(folder, _)| folder.is_absolute()) {
        new.accounts.insert(folder.clone(), account(paths, &folder, claimed));
    }
    new.plugins = old.plugins.into_iter().filter(|path| is_our_plugin(path)).collect();
    let editors =
        old.editors.keys().filter_map(|command| known_editors::name_if_it_has_companion(paths, command));
    new.editors = editors.map(|name| (name.into(), None)).collect();

    let mut ours = Layout::for_user(paths, &new).files();
    ours.push(paths.default_state());
    ours.extend(new.plugins.iter().cloned());
    ours.extend(
        new.accounts.iter().filter(|(_, account)| account.created_file).map(|(folder, _)| folder.clone()),
    );
    let leads_to_ours = |folder: &PathBuf| ours.iter().any(|path| path.starts_with(folder));
    new.folders = old.folders.into_iter().filter(leads_to_ours).collect();
    let kept = paths.kept();
    new.folders.extend(kept.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned));
    Ok(new)
}

fn account(paths: &Paths, folder: &Path, claimed: AccountReceipt) -> AccountReceipt {
    let current = OnDisk::read(folder).and_then(|disk| disk.parse()).ok();
    let has_our_hooks = current.as_ref().is_some_and(|file| !file.registered().is_empty());
    // A forged account would get our hooks written into any JSON file that its settings.json links to.
    let may_be_forged = !has_our_hooks && !is_same_file(folder, &status_claude::account::default(paths));

    // `uninstall` puts this text into settings.json.
    let is_space = |text: &String| text.trim_ascii().is_empty();
    let mut undo = claimed.undo;
    undo.blank = undo.blank.filter(is_space);
    undo.empty.retain(|_, text| is_space(text));

    let settings = current.and_then(|file| without_hooks(file, &undo));
    let is_spare_copy = |backup: &Path| {
        let saved =
            settings_io::read(backup).ok().flatten().and_then(|bytes| SettingsFile::parse(&bytes).ok());
        settings.is_some() && saved.and_then(|file| without_hooks(file, &undo)) == settings
    };
    let mut backups = claimed.backups;
    backups.retain(|backup, _| {
        has_our_hooks && settings_io::is_backup_in(folder, backup) && is_spare_copy(backup)
    });

    AccountReceipt {
        no_hooks: claimed.no_hooks || may_be_forged,
        events: claimed.events,
        created_file: claimed.created_file && has_our_hooks,
        undo,
        backups,
        rewrite: None,
    }
}

/// Knows the plugin by its name and its first words, whichever release wrote it.
fn is_our_plugin(path: &Path) -> bool {
    let is_ours = |bytes: Vec<u8>| bytes.starts_with(b"// Claude Code Status:");
    path.ends_with(format!("plugins/{NAME}.js")) && file::read(path, file::MAX_BYTES).is_ok_and(is_ours)
}

fn without_hooks(mut file: SettingsFile, undo: &Undo) -> Option<Vec<u8>> {
    file.set_hooks(&[], &mut undo.clone()).ok()?;
    Some(file.to_bytes())
}

/// Tells the user of each machine that waits for them.
pub(crate) fn waiting_machines(paths: &Paths) -> Vec<String> {
    let list = if is_pending(paths) { machines(paths) } else { Machines::read(paths) };
    let imported = list.unwrap_or_default().machines.into_iter().filter(|(_, machine)| machine.is_imported);
    let describe = |(name, machine): (String, Machine)| {
        let outage = status_machine::Cause::imported().outage(&name, &machine, status_source::clock::now());
        format!("The machine {name} is not connected: {}. {}", outage.cause, outage.fix)
    };
    imported.map(describe).collect()
}
