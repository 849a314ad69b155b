//! Starts the helper.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use status_store::Paths;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep};

use crate::socket::{self, Absence, Greeted};
use crate::{bus, dbus};

const START_PATIENCE: Duration = Duration::from_secs(5);
const DIAL_INTERVAL: Duration = Duration::from_millis(2);

pub(super) async fn helper(paths: &Paths) -> Result<Greeted, Absence> {
    if start_on_gnome().await
        && let Ok(greeted) = socket::dial(paths, START_PATIENCE).await
    {
        return Ok(greeted);
    }
    let mut child = spawn().map_err(|_| Absence::NotRunning)?;
    let deadline = Instant::now() + START_PATIENCE;
    loop {
        // It ends at once if another client's helper has got the socket first.
        let has_ended = !matches!(child.try_wait(), Ok(None));
        match socket::dial(paths, START_PATIENCE).await {
            Err(Absence::NotRunning) if !has_ended && Instant::now() < deadline => sleep(DIAL_INTERVAL).await,
            dialled => return dialled,
        }
    }
}

/// Only a helper that D-Bus has started can ask GNOME Shell. Says whether one now runs.
async fn start_on_gnome() -> bool {
    let Ok(bus) = bus::connect_own().await else { return false };
    bus::has_owner(&bus, bus::SHELL).await && dbus::client::version(&bus).await.is_ok()
}

fn spawn() -> io::Result<Child> {
    let mut command = Command::new(status_process::own_program()?);
    // A descriptor that the helper kept would keep an ssh log-in, or a `$(…)`, from returning.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    command.arg("helper").current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}
