//! Asks the extension to do what only the Shell can. The extension exports nothing, so a request is a
//! signal of ours, and its answer a call to us.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use status_jump::{Desktop, Failure, Reply, Request};
use status_source::workers::lock;
use tokio::sync::{oneshot, watch};
use zbus::Connection;

use crate::bus::{self, INTERFACE, PATH};

/// Longer than anything that the extension waits for.
const TIMEOUT: Duration = Duration::from_secs(2);
/// All that the extension of version 0.1.0 knows. It does not say so itself.
const FIRST_ACTIONS: [&str; 9] = [
    "windows",
    "activate",
    "token",
    "await-focus",
    "unfocus",
    "listen-for-title",
    "listen-for-notification",
    "heard",
    "open-terminal",
];

type Answer = Result<Reply, Failure>;

#[derive(Default)]
pub(crate) struct Requests {
    last: AtomicU32,
    /// Those that await an answer, by serial number.
    open: Mutex<HashMap<u32, oneshot::Sender<Answer>>>,
    /// What the extension has said that it knows. Empty while it is off.
    pub actions: watch::Sender<Vec<String>>,
}

impl Requests {
    fn open(&self) -> (u32, oneshot::Receiver<Answer>) {
        let serial = self.last.fetch_add(1, Ordering::Relaxed);
        let (sender, receiver) = oneshot::channel();
        let mut open = lock(&self.open);
        open.retain(|_, sender| !sender.is_closed());
        open.insert(serial, sender);
        (serial, receiver)
    }

    pub fn answer(&self, serial: u32, answer: Answer) {
        if let Some(sender) = lock(&self.open).remove(&serial) {
            // The jump may have timed out meanwhile.
            let _ = sender.send(answer);
        }
    }

    /// Whether the extension has said that it would serve this.
    pub fn is_offered(&self, request: Request<'_>) -> bool {
        let (action, ..) = request.to_wire();
        self.actions.borrow().iter().any(|known| known == action)
    }
}

#[derive(Clone)]
pub(crate) struct Shell {
    pub bus: Connection,
    pub requests: Arc<Requests>,
}

impl Shell {
    /// `None` where GNOME Shell is not on the bus.
    pub async fn find(bus: &Connection, requests: &Arc<Requests>) -> Option<Self> {
        bus::has_owner(bus, bus::SHELL).await.then(|| Self { bus: bus.clone(), requests: requests.clone() })
    }
}

#[async_trait]
impl Desktop for Shell {
    async fn ask(&self, request: Request<'_>) -> Answer {
        let (action, window, words) = request.to_wire();
        if !FIRST_ACTIONS.contains(&action) && !self.requests.is_offered(request) {
            return Err(Failure::UnknownAction);
        }
        let (serial, answer) = self.requests.open();
        let body = (serial, action, window, words);
        let sent = self.bus.emit_signal(None::<&str>, PATH, INTERFACE, "ShellRequest", &body).await;
        sent.map_err(|_| Failure::NoAnswer)?;
        match tokio::time::timeout(TIMEOUT, answer).await {
            Ok(Ok(answer)) => answer,
            _ => Err(Failure::NoAnswer),
        }
    }

    fn bus(&self) -> Option<&Connection> {
        Some(&self.bus)
    }
}

/// The same, for work that nobody asked for: it never waits for an extension that may be off.
pub(crate) struct ShellIfPresent(pub Shell);

#[async_trait]
impl Desktop for ShellIfPresent {
    async fn ask(&self, request: Request<'_>) -> Answer {
        if !self.0.requests.is_offered(request) {
            return Err(Failure::UnknownAction);
        }
        self.0.ask(request).await
    }

    fn bus(&self) -> Option<&Connection> {
        self.0.bus()
    }
}
