//! When the keyboard is taken from the windows, and when they get it back.

use std::time::Duration;

use anyhow::Result;
use status_source::workers;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::{TIMEOUT, Wayland};
use crate::Window;
use crate::desktops::keyboard::HeldKeyboard;

/// The user gets the keyboard back after this long, whatever we are still waiting for.
pub(super) const LONGEST_HOLD: Duration = Duration::from_secs(8);

#[derive(Default)]
pub(super) struct Hold {
    /// Counts the holds that were asked for. Where two jumps overlap, the later one decides when the hold ends.
    serial: u64,
    is_wanted: bool,
    keyboard: Option<HeldKeyboard>,
    /// The window that had the focus when the keyboard was taken.
    focused: Option<u64>,
}

impl Hold {
    /// Says whether the keyboard was held.
    pub fn release(&mut self) -> bool {
        self.is_wanted = false;
        self.keyboard.take().is_some()
    }

    /// Makes a list of windows what it would be without the hold.
    pub fn hide_from(&self, windows: &mut Vec<Window>) {
        // KWin lists the surface that holds the keyboard as a window.
        windows.retain(|window| window.pid != std::process::id());
        if self.keyboard.is_some() && !windows.iter().any(|window| window.focused) {
            windows.iter_mut().for_each(|window| window.focused = Some(window.id) == self.focused);
        }
    }
}

impl Wayland {
    /// The hold ends when the result is dropped.
    pub(super) fn begin_hold(&self, delay: Duration) -> oneshot::Sender<()> {
        let (guard, dropped) = oneshot::channel();
        let desktop = self.clone();
        tokio::spawn(async move {
            let serial = {
                let mut hold = desktop.shared.hold.lock().await;
                hold.serial += 1;
                hold.is_wanted = true;
                hold.serial
            };
            let keep = async {
                sleep(delay).await;
                if let Err(error) = desktop.take_keyboard().await {
                    tracing::debug!("the keyboard cannot be held: {error:#}");
                }
                sleep(LONGEST_HOLD).await;
            };
            tokio::select! {
                () = keep => {}
                _ = dropped => {}
            }
            let mut hold = desktop.shared.hold.lock().await;
            if hold.serial == serial {
                hold.release();
            }
        });
        guard
    }

    async fn take_keyboard(&self) -> Result<()> {
        let mut hold = self.shared.hold.lock().await;
        if !hold.is_wanted || hold.keyboard.is_some() {
            return Ok(());
        }
        let windows = self.ask(self.compositor().windows()).await?;
        hold.focused = windows.iter().find(|window| window.focused).map(|window| window.id);
        let address = self.address().clone();
        let take = move || HeldKeyboard::take(address.connect_to_display()?);
        hold.keyboard = Some(timeout(TIMEOUT, workers::run(take)).await??);
        Ok(())
    }
}
