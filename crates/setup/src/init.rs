//! `init`: the lines for another program's configuration, and the file that they belong in.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use status_claude::settings_file::SettingsFile;
use status_store::{Paths, is_same_file};

use crate::front_ends::{Lines, Program, config_files, hyprland, sway, tmux, waybar, zellij};
use crate::printer::{complain, say};

#[derive(clap::Args)]
pub struct Init {
    program: Program,
    /// Print the path of the file that the lines belong in
    #[arg(long)]
    file: bool,
}

pub async fn init(paths: &Paths, Init { program, file: wants_the_file }: Init) -> Result<()> {
    let file = config_files::to_add_to(paths, program);
    if wants_the_file {
        return Ok(say(file?.display())?);
    }
    // The shell may have redirected our output to a file.
    let output = fs::read_link("/proc/self/fd/1").ok().filter(|file| file.is_file());
    let Lines { text, remarks, place } = match program {
        Program::Tmux => tmux::lines(paths).await,
        Program::Zellij => zellij::lines(paths)?,
        Program::Sway => sway::lines(paths),
        Program::Hyprland => hyprland::lines(paths, output.as_deref().or(file.as_deref().ok())).await,
        Program::Waybar => waybar::lines(paths),
        Program::Hooks => hooks(&file)?,
    };
    if let Some(output) = &output {
        check_output(paths, program, output, place.as_deref())?;
    }
    match (place, file) {
        (Some(place), _) => complain(format_args!("these lines belong {place}")),
        (None, Ok(file)) if output.is_some_and(|output| is_same_file(&output, &file)) => {
            complain(format_args!("added the lines to {}, which your {program} reads", file.display()));
        }
        (None, Ok(file)) => complain(format_args!("these lines belong at the end of {}", file.display())),
        (None, Err(error)) => complain(error),
    }
    remarks.iter().for_each(complain);
    // The user's file may lack its last newline, and our first line must not become a part of their last.
    Ok(say(format_args!("\n{}", text.trim_end()))?)
}

fn hooks(file: &Result<PathBuf>) -> Result<Lines> {
    let mut settings = SettingsFile::parse(b"")?;
    settings.set_hooks(&status_claude::hook_list::hooks_for(None), &mut Default::default())?;
    let place = file
        .iter()
        .map(|file| format!("in whatever makes {}, beside your own settings", file.display()))
        .next();
    Ok(Lines { text: String::from_utf8(settings.to_bytes())?, remarks: Vec::new(), place })
}

/// Refuses to write where the lines would not work, or would cost the user their configuration.
fn check_output(paths: &Paths, program: Program, output: &Path, place: Option<&str>) -> Result<()> {
    let name = output.display();
    if config_files::has_contents(output) {
        if let Some(line) = config_files::our_lines(output).first() {
            bail!(
                "nothing was added to {name}, which has lines of ours from line {line} on. Remove those first"
            );
        }
        ensure!(
            place.is_none(),
            "nothing was added to {name}: the lines belong {}",
            place.unwrap_or_default()
        );
        return Ok(());
    }
    let files = config_files::possible(paths, program);
    let mut from_output = files.iter().skip_while(|file| !is_same_file(file, output));
    if let Some(hidden) = from_output.find(|file| config_files::has_contents(file)) {
        bail!(
            "your shell has just made an empty {name}, which hides {}. Delete the empty file. `{}` names the one to add to",
            hidden.display(),
            crate::command(&format!("init {program} --file"))
        );
    }
    Ok(())
}
