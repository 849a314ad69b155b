//! `init`: the lines for another program's configuration.

use anyhow::Result;
use status_store::Paths;

use crate::arguments::Program;
use crate::output::say;

pub fn run(paths: &Paths, program: Program) -> Result<()> {
    let text = match program {
        Program::Tmux => include_str!("../../init/tmux.conf"),
        Program::Zellij => include_str!("../../init/zellij.kdl"),
        Program::Sway => include_str!("../../init/sway.conf"),
        Program::Hyprland if has_older_hyprland_file(paths) => include_str!("../../init/hyprland.conf"),
        Program::Hyprland => include_str!("../../init/hyprland.lua"),
        Program::Waybar => include_str!("../../init/waybar.jsonc"),
    };
    Ok(say(text.replace("PROGRAM", &paths.binary_as_a_word()).trim_end())?)
}

fn has_older_hyprland_file(paths: &Paths) -> bool {
    let folder = paths.config().join("hypr");
    folder.join("hyprland.conf").exists() && !folder.join("hyprland.lua").exists()
}
