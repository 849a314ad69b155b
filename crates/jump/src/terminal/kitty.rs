//! kitty selects a tab and a split by `KITTY_WINDOW_ID`, where the user has switched its remote control on.

use status_process::Process;
use tokio::process::Command;

use crate::command::{run, stdout_of};

/// `child` is the process that `kitty` started.
pub(super) async fn show_window(child: &Process, kitty: &Process) -> bool {
    let variable = |name| child.variable(name)?.into_string().ok();
    let id = variable("KITTY_WINDOW_ID").and_then(|id| id.parse::<u64>().ok());
    let (Some(address), Some(id)) = (variable("KITTY_LISTEN_ON"), id) else { return false };

    let mut kitten = Command::new(kitty.exe().with_file_name("kitten"));
    kitten.args(["@", &format!("--to={address}"), "focus-window", &format!("--match=id:{id}")]);
    run(&mut kitten)
        .await
        .and_then(stdout_of)
        .inspect_err(|error| tracing::debug!("kitten: {error:#}"))
        .is_ok()
}
