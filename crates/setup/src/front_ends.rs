//! The programs whose configuration takes lines of ours. We read those files, and never edit them.

pub(crate) mod config_files;
pub(crate) mod hyprland;
pub(crate) mod keys;
pub(crate) mod sway;
pub mod tmux;
pub(crate) mod waybar;
pub(crate) mod zellij;

use status_process::Process;
use status_store::Paths;

/// This finds the program under any user name, and after a system package too.
const FIND_US: &str = "PATH=~/.local/bin:$PATH";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Program {
    Tmux,
    Zellij,
    Sway,
    Hyprland,
    Waybar,
    /// The hooks, for a settings.json that you must write yourself
    Hooks,
}

impl Program {
    /// Returns the processes of this program that run for this home folder.
    pub(crate) fn processes(self, paths: &Paths) -> Vec<Process> {
        let name = match self {
            Self::Tmux => "tmux: server".to_owned(),
            Self::Hyprland => "Hyprland".to_owned(),
            other => other.to_string(),
        };
        Process::all()
            .filter(|process| process.name == name && crate::running::is_users(process, paths))
            .collect()
    }
}

/// This is what `init` has to say.
pub(crate) struct Lines {
    pub text: String,
    /// The user gets these on stderr.
    pub remarks: Vec<String>,
    /// The lines do not work at the end of the file, and this says where they do.
    pub place: Option<String>,
}
