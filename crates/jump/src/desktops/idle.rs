//! Hears of the user's input through Wayland's `ext-idle-notify`: that there was some, and never what it was.

use std::collections::VecDeque;
use std::os::fd::{AsFd, OwnedFd};

use anyhow::{Context, Result};
use status_source::workers;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use wayland_client::backend::WaylandError;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};
use wayland_protocols::ext::idle_notify::v1::client::ext_idle_notification_v1::{
    Event, ExtIdleNotificationV1,
};
use wayland_protocols::ext::idle_notify::v1::client::ext_idle_notifier_v1::ExtIdleNotifierV1;

use super::Address;

/// The first input after a pause of this length is reported. Nothing else proves any: a notification starts
/// as "not idle" with nobody there, and stays so while a video plays.
const PAUSE_MS: u32 = 150;

pub(crate) struct Inputs {
    queue: EventQueue<Heard>,
    socket: AsyncFd<OwnedFd>,
    heard: Heard,
    /// From version 2 on, the protocol can ignore what keeps the screen on.
    pub is_input_alone: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Notice {
    Input,
    Pause,
}

#[derive(Default)]
struct Heard(VecDeque<Notice>);

impl Dispatch<WlRegistry, GlobalListContents> for Heard {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

impl Dispatch<ExtIdleNotificationV1, ()> for Heard {
    fn event(
        heard: &mut Self,
        _: &ExtIdleNotificationV1,
        event: Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        heard.0.push_back(if matches!(event, Event::Resumed) { Notice::Input } else { Notice::Pause });
    }
}

delegate_noop!(Heard: ignore WlSeat);
delegate_noop!(Heard: ignore ExtIdleNotifierV1);

/// This call waits for the compositor.
fn subscribe(address: &Address) -> Result<(EventQueue<Heard>, bool)> {
    let (globals, queue) = registry_queue_init(&address.connect_to_display()?)?;
    let handle = queue.handle();
    let seat: WlSeat = globals.bind(&handle, 1..=1, ())?;
    let notifier: ExtIdleNotifierV1 = globals.bind(&handle, 1..=2, ()).context("ext-idle-notify")?;
    let is_input_alone = notifier.version() >= 2;
    if is_input_alone {
        notifier.get_input_idle_notification(PAUSE_MS, &seat, &handle, ());
    } else {
        notifier.get_idle_notification(PAUSE_MS, &seat, &handle, ());
    }
    queue.flush()?;
    Ok((queue, is_input_alone))
}

impl Inputs {
    pub async fn start(address: Address) -> Result<Self> {
        let (queue, is_input_alone) = workers::run(move || subscribe(&address)).await?;
        let socket = status_process::pollable(queue.as_fd().try_clone_to_owned()?, Interest::READABLE)?;
        Ok(Self { queue, socket, heard: Heard::default(), is_input_alone })
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Result<Notice> {
        loop {
            if let Some(notice) = self.heard.0.pop_front() {
                return Ok(notice);
            }
            let mut ready = self.socket.readable().await?;
            match self.queue.prepare_read().map(|guard| guard.read()) {
                Some(Err(WaylandError::Io(error))) if error.kind() == std::io::ErrorKind::WouldBlock => {
                    ready.clear_ready()
                }
                Some(read) => drop(read?),
                None => {}
            }
            self.queue.dispatch_pending(&mut self.heard)?;
        }
    }
}
