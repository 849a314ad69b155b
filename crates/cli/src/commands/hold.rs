//! Keeps the keys from the pane during a slow jump in tmux. Only a popup can do that, so one runs `hold`.

use std::io::Write;

use anyhow::Result;
use status_jump::TYPING_DELAY;
use status_process::{ExitNotice, Process};
use status_source::workers::Task;

use crate::output::Voice;

/// Opens the popup, unless the result is dropped first. The popup closes when this process ends.
pub fn plan(voice: &Voice) -> Option<Task> {
    let (tmux, tty) = voice.tmux_client()?;
    let program = std::env::current_exe().ok()?;
    // tmux would expand a format in the path.
    let program = shlex::try_quote(program.to_str().filter(|path| !path.contains('#'))?).ok()?;
    let command = format!("exec {program} hold {}", std::process::id());
    Some(Task::spawn(async move {
        tokio::time::sleep(TYPING_DELAY).await;
        // Without the popup, the jump goes on all the same.
        let _ = tmux.open_popup(&tty, &command).await;
    }))
}

pub async fn run(pid: u32) -> Result<()> {
    let Some(process) = Process::find(pid) else { return Ok(()) };
    let Some(notice) = ExitNotice::new(process.id())? else { return Ok(()) };
    print!(" Jumping…");
    std::io::stdout().flush()?;
    notice.exited().await;
    Ok(())
}
