//! The two ways in which the helper stays resident: started by a front end, or by D-Bus.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use status_process::{Environment, ExitNotice, terminate};
use status_source::workers::Task;
use status_store::Paths;
use tokio::net::UnixListener;

use crate::engine::SetUpCheck;
use crate::socket::{self, Absence};
use crate::{Core, Lifetime, bus, dbus, server};

const IDLE_LIFE: Duration = Duration::from_hours(1);
const HELLO_PATIENCE: Duration = Duration::from_secs(1);
/// Front ends start a new helper when theirs ends, and that one may get the socket before we do.
const TAKE_OVER_TRIES: usize = 5;
const TAKE_OVER_PAUSE: Duration = Duration::from_secs(10);

/// Returns an hour after the last front end and the last request, or at once where another helper runs.
pub async fn run(paths: &Paths, check: SetUpCheck) -> Result<()> {
    // This leaves the terminal and the process group of whoever started us. It fails only if a shell did.
    let _ = rustix::process::setsid();
    let listener = match socket::listen(paths) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => return Ok(()),
        listener => listener.context("cannot listen on the helper's socket")?,
    };
    let core = Core::start(paths, check, Lifetime::Resident, Environment::own());
    tokio::select! {
        () = server::serve(listener, core.clone()) => Ok(()),
        () = core.unused_for(IDLE_LIFE) => core.forget_the_living().await,
        error = core.failure() => Err(error),
    }
}

/// Serves D-Bus too, and returns when the bus goes away. Only this helper can ask GNOME Shell, so it takes over
/// from one that a front end has started.
pub async fn run_on_the_bus(paths: &Paths, check: SetUpCheck) -> Result<()> {
    let bus = bus::connect_own().await?;
    ensure!(!bus::has_owner(&bus, bus::NAME).await, "another helper is already running");
    let listener = take_over(paths).await;
    let core = Core::start(paths, check, Lifetime::WithTheBus, Environment::own());
    let shell = dbus::connect_shell(&bus, &core).await;
    let _socket = Task::spawn(serve_when_free(listener, paths.clone(), core.clone()));
    tokio::select! {
        ended = dbus::serve(&bus, &core, shell) => ended,
        error = core.failure() => Err(error),
    }
}

async fn take_over(paths: &Paths) -> Option<UnixListener> {
    for _ in 0..TAKE_OVER_TRIES {
        if let Ok(listener) = socket::listen(paths) {
            return Some(listener);
        }
        match socket::dial(paths, HELLO_PATIENCE).await {
            Ok(other) if !other.hello.is_on_a_bus => terminate(other.helper.id()).await,
            Err(Absence::NotRunning) => {}
            _ => break,
        }
    }
    None
}

/// The helper of another log-in's bus, or one that is stopped, keeps the socket until it ends.
async fn serve_when_free(mut listener: Option<UnixListener>, paths: Paths, core: Arc<Core>) {
    loop {
        if let Some(listener) = listener {
            return server::serve(listener, core).await;
        }
        let other = socket::dial(&paths, HELLO_PATIENCE).await.ok().filter(|other| other.hello.is_on_a_bus);
        match other.map(|other| ExitNotice::new(other.helper.id())) {
            Some(Ok(Some(notice))) => notice.exited().await,
            Some(Ok(None)) => {}
            _ => tokio::time::sleep(TAKE_OVER_PAUSE).await,
        }
        listener = take_over(&paths).await;
    }
}
