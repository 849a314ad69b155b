//! `init`: the lines for another program's configuration, and the file that they belong in.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use status_jump::OwnTmux;
use status_store::{NAME, Paths, is_same_file};

use crate::arguments::{Init, Program};
use crate::output::say;

const STANDARD_OUTPUT: &str = "/proc/self/fd/1";

pub async fn run(paths: &Paths, Init { program, file, place }: Init) -> Result<()> {
    if place {
        return OwnTmux::find()?.place_status().await;
    }
    if file {
        return Ok(say(file_in_use(paths, program)?.display())?);
    }
    check_output(paths, program)?;
    let is_conf = |file: PathBuf| file.extension().is_some_and(|extension| extension == "conf");
    let text = match program {
        Program::Tmux => include_str!("../../init/tmux.conf"),
        Program::Zellij => include_str!("../../init/zellij.kdl"),
        Program::Sway => include_str!("../../init/sway.conf"),
        Program::Hyprland if output_file().or(file_in_use(paths, program).ok()).is_some_and(is_conf) => {
            include_str!("../../init/hyprland.conf")
        }
        Program::Hyprland => include_str!("../../init/hyprland.lua"),
        Program::Waybar => include_str!("../../init/waybar.jsonc"),
    };
    // The user's file may lack its last newline, and our first line must not become a part of their last.
    Ok(say(format_args!("\n{}", text.replace("PROGRAM", &paths.binary_as_a_word()).trim_end()))?)
}

/// Returns the files in which a program looks for its configuration. Each one that exists hides those after it.
///
/// tmux reads all of its own, but tpm and Oh My Tmux take only one for the user's.
fn possible_files(paths: &Paths, program: Program) -> Vec<PathBuf> {
    let (home, config) = (&paths.home, paths.config());
    match program {
        Program::Tmux => vec![home.join(".tmux.conf"), config.join("tmux/tmux.conf")],
        Program::Zellij => vec![config.join("zellij/config.kdl"), "/etc/zellij/config.kdl".into()],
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
    }
}

fn has_contents(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|found| found.len() > 0)
}

/// Returns the file to which our lines can be added without hiding another.
fn file_in_use(paths: &Paths, program: Program) -> Result<PathBuf> {
    let files = possible_files(paths, program);
    let mut existing = files.iter().filter(|file| has_contents(file));
    if program == Program::Tmux {
        // Our lines must come after the theme, in the file that tmux reads last.
        return Ok(existing.next_back().unwrap_or(&files[0]).clone());
    }
    let usual = files.iter().find(|file| file.starts_with(paths.config())).unwrap_or(&files[0]).display();
    let found = existing.next().with_context(|| format!("you have no configuration yet, such as {usual}"))?;
    ensure!(!found.starts_with("/etc"), "you have no configuration yet. Copy {} to {usual}", found.display());
    Ok(found.clone())
}

/// Returns the file to which the shell has redirected our output.
fn output_file() -> Option<PathBuf> {
    fs::read_link(STANDARD_OUTPUT).ok().filter(|file| file.is_file())
}

/// Refuses to write where the lines would cost the user their configuration.
fn check_output(paths: &Paths, program: Program) -> Result<()> {
    let Some(output) = output_file() else { return Ok(()) };
    if has_contents(&output) {
        let advice = "the module goes inside the braces of Waybar's config, and the rest in its style.css";
        ensure!(program != Program::Waybar, "nothing was added to {}: {advice}", output.display());
        return Ok(());
    }
    let files = possible_files(paths, program);
    let mut from_output = files.iter().skip_while(|file| !is_same_file(file, &output));
    if let Some(hidden) = from_output.find(|file| has_contents(file)) {
        let (output, hidden) = (output.display(), hidden.display());
        bail!(
            "your shell has just made an empty {output}, which hides {hidden}. Delete the empty file. \
             With --file, `{NAME} init` names the one to add to"
        );
    }
    Ok(())
}
