//! The last thing that `install` says: what the user must do next, where they are.

use status_jump::desktops::Kind;
use status_process::Environment;
use status_store::Paths;

use crate::command;
use crate::desktop_kind::DesktopKind;
use crate::front_ends::{Program, config_files};

pub fn multiplexer_around() -> Option<Program> {
    let own = Environment::own();
    own.get("TMUX").map(|_| Program::Tmux).or(own.get("ZELLIJ").map(|_| Program::Zellij))
}

pub fn append_command(program: Program) -> String {
    let init = command(&format!("init {program}"));
    format!("{init} >>\"$({init} --file)\"")
}

/// `needs_login` says that GNOME Shell has yet to load the extension.
pub fn describe(paths: &Paths, desktop: DesktopKind, needs_login: bool) -> String {
    let own = Environment::own();
    let is_over_ssh = own.get("SSH_CONNECTION").is_some() && own.get("XDG_CURRENT_DESKTOP").is_none();
    let program = match desktop {
        DesktopKind::Gnome if !is_over_ssh && needs_login => {
            return "Next: log out and log in again, since GNOME Shell loads an extension only at login. \
                    Super+J then takes you to the session that needs you"
                .to_owned();
        }
        DesktopKind::Gnome if !is_over_ssh => None,
        DesktopKind::Known(Kind::Plasma) => {
            let tray = command("watch --tray");
            return format!(
                "Next: log out and log in again, for the tray's icon and Meta+J. `{tray}` shows the icon now"
            );
        }
        DesktopKind::Known(Kind::Sway) => Some(Program::Sway),
        DesktopKind::Known(Kind::Hyprland) => Some(Program::Hyprland),
        DesktopKind::Gnome | DesktopKind::Other => Some(multiplexer_around().unwrap_or(Program::Tmux)),
    };
    match program.filter(|program| config_files::with_our_lines(paths, *program).is_none()) {
        None => format!("Next: `{}` checks the set-up", command("doctor")),
        Some(Program::Zellij) => {
            format!(
                "Next: `{}` prints the keys for zellij, and says where they belong",
                command("init zellij")
            )
        }
        Some(Program::Tmux) => format!(
            "Next: no panel shows here, so give tmux the headline and the keys. `init zellij` is for zellij.\n  {}\n  tmux source-file \"$({})\"",
            append_command(Program::Tmux),
            command("init tmux --file")
        ),
        Some(program) => format!(
            "Next: add the keys and reload {program}, and then add the module to Waybar.\n  {}\n  {}",
            append_command(program),
            command("init waybar")
        ),
    }
}
