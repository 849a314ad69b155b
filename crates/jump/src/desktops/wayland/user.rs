//! The user's presence and activity, from the compositor's events and Wayland's notices of input.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures_util::StreamExt;
use status_process::terminal;
use status_source::clock;
use status_source::workers::lock;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::Wayland;
use crate::desktops::compositor::{Change, Cover};
use crate::desktops::idle::{Inputs, Notice};
use crate::terminal::has_marker;
use crate::{Activity, Desktop, Presence, UserActivity, steady_title};

/// The kernel dates a terminal's last input in steps, and we take off another second.
const TERMINALS_DOUBT: Duration = Duration::from_millis(terminal::INPUT_TIME_STEP as u64 + 1000);

#[derive(Default)]
pub(super) struct Input {
    /// The time since boot of the last input. It is `None` until the user has first been watched.
    last: Option<Duration>,
    is_next_reported: bool,
    /// `last` was heard, and is no estimate.
    is_exact: bool,
    /// The next input will be heard. With version 1 of the protocol, none is while something keeps the screen on.
    is_all_heard: bool,
}

impl Wayland {
    async fn report(&self, sender: &UnboundedSender<(Activity, Duration)>) -> Result<()> {
        let mut inputs = Inputs::start(self.address().clone()).await?;
        lock(&self.shared.input).is_all_heard = inputs.is_input_alone;
        let mut changes = self.ask(self.compositor().changes()).await?;
        let windows = self.windows().await?;
        let mut focused = windows.iter().find(|window| window.focused).map(|window| window.id);
        let mut titles: BTreeMap<_, _> =
            windows.into_iter().map(|window| (window.id, window.title)).collect();
        loop {
            let change = tokio::select! {
                // The key that leaves a window must be told before the change that it causes.
                biased;
                notice = inputs.next() => {
                    let notice = notice?;
                    lock(&self.shared.input).is_all_heard = inputs.is_input_alone || notice == Notice::Pause;
                    if notice == Notice::Input {
                        self.hear_input(inputs.is_input_alone, sender).await?;
                    }
                    continue;
                }
                change = changes.next() => change.context("the compositor has ended its events")?,
            };
            // Hyprland names the focused window again at each new title, and a working session's title spins.
            let is_news = match change {
                Change::Focus(window) => {
                    std::mem::replace(&mut focused, window) != window || window.is_none()
                }
                Change::Title(_, title) if has_marker(&title) => false,
                Change::Title(window, title) => {
                    let old = titles.insert(window, title.clone()).unwrap_or_default();
                    focused.is_none_or(|focused| focused == window)
                        && steady_title(&old) != steady_title(&title)
                }
            };
            if is_news {
                sender.send((Activity::FocusChanged, clock::since_boot()))?;
            }
        }
    }

    async fn hear_input(
        &self,
        is_certain: bool,
        sender: &UnboundedSender<(Activity, Duration)>,
    ) -> Result<()> {
        let at = clock::since_boot();
        if !is_certain && self.compositor().feigns_input().await {
            return Ok(());
        }
        let mut input = lock(&self.shared.input);
        (input.last, input.is_exact) = (Some(at), true);
        if std::mem::take(&mut input.is_next_reported) {
            sender.send((Activity::Input, at))?;
        }
        Ok(())
    }
}

/// Input is not heard while nothing is unseen. When a terminal last had any tells whether the user was about.
fn last_input_to_a_terminal() -> Duration {
    let read_at = terminal::last_input_to_any().unwrap_or_default();
    let ago = Duration::from_millis((clock::now() - read_at).max(0) as u64);
    clock::since_boot().saturating_sub(ago + Duration::from_secs(1))
}

#[async_trait]
impl UserActivity for Wayland {
    async fn presence(&self) -> Option<Presence> {
        let cover = self.ask(self.compositor().cover()).await.unwrap_or(Some(Cover::Lock));
        let mut input = lock(&self.shared.input);
        input.is_next_reported = true;
        let idle = clock::since_boot().saturating_sub(input.last.unwrap_or_else(last_input_to_a_terminal));
        let doubt = if input.is_exact { Duration::ZERO } else { TERMINALS_DOUBT };
        (cover != Some(Cover::Lock)).then_some(Presence { idle, doubt, is_covered: cover.is_some() })
    }

    fn watch(&self) -> UnboundedReceiver<(Activity, Duration)> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let desktop = self.clone();
        *lock(&self.shared.input) = Input { last: Some(last_input_to_a_terminal()), ..Input::default() };
        tokio::spawn(async move {
            tokio::select! {
                Err(error) = desktop.report(&sender) => tracing::warn!("what you read is not noticed: {error:#}"),
                () = sender.closed() => {}
            }
            lock(&desktop.shared.input).is_all_heard = false;
        });
        receiver
    }

    fn hears_all_input(&self) -> bool {
        lock(&self.shared.input).is_all_heard
    }
}
