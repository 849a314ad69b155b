//! Asks the extension to do what only the Shell can. The extension exports nothing, so a request is a
//! signal of ours, and its answer a call to us.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use status_jump::{Desktop, Reply, Request};
use tokio::sync::oneshot;
use zbus::Connection;

use super::{INTERFACE, PATH};

/// Longer than anything that the extension waits for.
const TIMEOUT: Duration = Duration::from_secs(2);

/// The requests that await an answer, by serial number.
#[derive(Default)]
pub struct Requests {
    last: AtomicU32,
    open: Mutex<HashMap<u32, oneshot::Sender<Reply>>>,
}

impl Requests {
    fn open(&self) -> (u32, oneshot::Receiver<Reply>) {
        let (serial, (sender, receiver)) = (self.last.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        if let Ok(mut open) = self.open.lock() {
            open.retain(|_, sender| !sender.is_closed());
            open.insert(serial, sender);
        }
        (serial, receiver)
    }

    pub fn answer(&self, serial: u32, reply: Reply) {
        if let Some(sender) = self.open.lock().ok().and_then(|mut open| open.remove(&serial)) {
            // The jump may have timed out meanwhile.
            let _ = sender.send(reply);
        }
    }
}

pub struct Shell<'a> {
    pub bus: &'a Connection,
    pub requests: &'a Requests,
}

impl Desktop for Shell<'_> {
    async fn ask(&self, request: Request<'_>) -> Result<Reply> {
        let (action, window, words) = match request {
            Request::Windows => ("windows", 0, vec![]),
            Request::Activate(window) => ("activate", window.id, vec![]),
            Request::Token(window) => ("token", window.id, vec![]),
            Request::AwaitFocus(window) => ("await-focus", window.id, vec![]),
            Request::ListenForTitle(marker) => ("listen-for-title", 0, vec![marker.to_owned()]),
            Request::ListenForNotification(window) => ("listen-for-notification", window.id, vec![]),
            Request::Unfocus(window) => ("unfocus", window.id, vec![]),
            Request::Heard => ("heard", 0, vec![]),
            Request::OpenTerminal(command) => ("open-terminal", 0, command.to_vec()),
        };
        let (serial, reply) = self.requests.open();
        self.bus
            .emit_signal(None::<&str>, PATH, INTERFACE, "ShellRequest", &(serial, action, window, words))
            .await?;
        Ok(tokio::time::timeout(TIMEOUT, reply).await.context("the extension does not answer")??)
    }

    fn bus(&self) -> &Connection {
        self.bus
    }
}

/// In place of a Shell, for a jump without one.
pub const NO_SHELL: Option<&Shell<'static>> = None;
