//! Which file each program really reads.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use status_process::{Environment, Process};
use status_store::{NAME, Paths, file};

use super::Program;

/// Returns the files in which a program looks for its configuration. Each one that exists hides those after it.
///
/// tmux reads all of its own, but tpm and Oh My Tmux take only one for the user's.
pub fn possible(paths: &Paths, program: Program) -> Vec<PathBuf> {
    let (home, config) = (&paths.home, paths.config());
    match program {
        Program::Tmux => vec![home.join(".tmux.conf"), config.join("tmux/tmux.conf")],
        Program::Zellij => {
            let own = Environment::own();
            let in_folder = own.path("ZELLIJ_CONFIG_DIR").map(|folder| folder.join("config.kdl"));
            let usual = [config.join("zellij/config.kdl"), "/etc/zellij/config.kdl".into()];
            own.path("ZELLIJ_CONFIG_FILE").into_iter().chain(in_folder).chain(usual).collect()
        }
        Program::Sway => vec![
            home.join(".sway/config"),
            config.join("sway/config"),
            home.join(".i3/config"),
            config.join("i3/config"),
            "/etc/sway/config".into(),
        ],
        Program::Hyprland => vec![config.join("hypr/hyprland.lua"), config.join("hypr/hyprland.conf")],
        Program::Waybar => vec![
            config.join("waybar/config"),
            config.join("waybar/config.jsonc"),
            "/etc/xdg/waybar/config.jsonc".into(),
        ],
        Program::Hooks => vec![crate::settings_io::path_in(&status_claude::account::current(paths))],
    }
}

pub fn has_contents(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|found| found.is_file() && found.len() > 0)
}

/// A file that cannot be read counts as empty.
pub fn text_of(path: &Path) -> String {
    let bytes = file::read(path, file::MAX_BYTES).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
}

/// Returns the file that a running process was given by an option.
fn named_by(process: &Process, program: Program) -> Option<PathBuf> {
    let options = if program == Program::Tmux { &["-f"][..] } else { &["-c", "--config"] };
    let mut arguments = process.arguments().into_iter();
    let named = arguments.find(|word| options.iter().any(|option| word == option)).and(arguments.next())?;
    Some(process.cwd()?.join(named)).filter(|file| has_contents(file))
}

/// Returns the file that the program reads, which may be the system's.
pub fn in_use(paths: &Paths, program: Program) -> Option<PathBuf> {
    let named = program.processes(paths).iter().find_map(|process| named_by(process, program));
    let mut existing = possible(paths, program).into_iter().filter(|file| has_contents(file));
    named.or_else(|| if program == Program::Tmux { existing.next_back() } else { existing.next() })
}

/// Returns the file to which our lines can be added without hiding another.
pub fn to_add_to(paths: &Paths, program: Program) -> Result<PathBuf> {
    let files = possible(paths, program);
    let usual = files.iter().find(|file| file.starts_with(paths.config())).unwrap_or(&files[0]).display();
    let may_be_new = matches!(program, Program::Tmux | Program::Hooks);
    let found = in_use(paths, program).or_else(|| may_be_new.then(|| files[0].clone()));
    let found = found.with_context(|| format!("you have no configuration yet, such as {usual}"))?;
    ensure!(!found.starts_with("/etc"), "you have no configuration yet. Copy {} to {usual}", found.display());
    Ok(found)
}

/// Returns every file of the user's that may hold lines of ours for this program.
pub fn all(paths: &Paths, program: Program) -> Vec<PathBuf> {
    let in_use = in_use(paths, program);
    let mut files = possible(paths, program);
    files.extend(in_use.clone());
    match (program, in_use) {
        (Program::Tmux, Some(file)) => files.push(file.with_added_extension("local")),
        (Program::Sway, Some(file)) => files.extend(super::sway::Config::read(paths, &file).files),
        (Program::Waybar, Some(file)) => files.push(file.with_file_name("style.css")),
        (Program::Hyprland, _) => {
            let beside = fs::read_dir(paths.config().join("hypr")).into_iter().flatten().flatten();
            let is_read = |file: &PathBuf| file.extension().is_some_and(|end| end == "conf" || end == "lua");
            files.extend(beside.map(|entry| entry.path()).filter(is_read));
        }
        _ => {}
    }
    files.sort();
    files.dedup();
    files
}

/// Returns the numbers of the lines that name us, and are no comments.
pub fn our_lines(file: &Path) -> Vec<usize> {
    let is_ours = |line: &str| {
        let is_a_comment = ["#", "//", "--", "/*"].iter().any(|start| line.starts_with(start));
        line.starts_with("#custom-claude")
            || !is_a_comment && (line.contains(NAME) || line.contains("custom/claude"))
    };
    let text = text_of(file);
    (1..).zip(text.lines()).filter(|(_, line)| is_ours(line.trim_start())).map(|(number, _)| number).collect()
}

/// Returns the file that has lines of ours for this program.
pub fn with_our_lines(paths: &Paths, program: Program) -> Option<PathBuf> {
    all(paths, program).into_iter().find(|file| !our_lines(file).is_empty())
}
