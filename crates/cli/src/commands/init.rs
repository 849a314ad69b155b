//! `init`: the lines for another program's configuration.

use anyhow::Result;
use status_store::{NAME, Paths};

use crate::arguments::Program;
use crate::output::say;

pub fn run(paths: &Paths, program: Program) -> Result<()> {
    let text = match program {
        Program::Tmux => include_str!("../../init/tmux.conf"),
        Program::Zellij => include_str!("../../init/zellij.kdl"),
    };
    Ok(say(text.replace("PROGRAM", &our_program(paths)).trim_end())?)
}

/// A multiplexer or a desktop often lacks `~/.local/bin` on its `PATH`. A path that would need quoting is not used,
/// since each of these files has rules of its own for that.
fn our_program(paths: &Paths) -> String {
    let is_plain = |path: &&str| path.chars().all(|char| char.is_alphanumeric() || "/._-".contains(char));
    let installed = paths.binary();
    installed.to_str().filter(is_plain).filter(|_| installed.exists()).unwrap_or(NAME).to_owned()
}
