//! Opens the picker in a terminal of its own, for a key on sway, Hyprland or Plasma.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use status_helper::bus;
use status_jump::desktops::{Address, Wayland};
use status_jump::{Desktop, Trail, jump, poll};
use status_model::Settings;
use status_process::{Environment, Process};
use status_source::workers;

const NEW_WINDOW_PATIENCE: Duration = Duration::from_secs(2);
const OPENED_FROM: &str = "--opened-from";

/// Says whether there was a desktop to open it on.
pub async fn open_in_a_terminal() -> Result<bool> {
    let environment = Environment::own();
    let Some(address) = Address::of(&environment) else { return Ok(false) };
    let desktop = Arc::new(Wayland::new(address, bus::connect_own().await.ok(), environment));
    // Until the terminal has opened, the keys that are meant for the picker would go to the session in front.
    let _hold = desktop.hold_keyboard(Duration::ZERO);
    let is_a_picker = |process: &Process| process.is_ours() && process.has_argument(&[OPENED_FROM]);
    if let Some(open) = Process::all().find(is_a_picker)
        && raise(open, desktop.clone()).await
    {
        return Ok(true);
    }
    let mut command = vec![status_process::own_program()?.to_string_lossy().into_owned(), "pick".to_owned()];
    let focused = desktop.windows().await?.into_iter().find(|window| window.focused);
    command.extend(focused.into_iter().flat_map(|window| [OPENED_FROM.to_owned(), window.id.to_string()]));
    desktop.open_terminal(&command).await.map(|()| true)
}

/// Says whether the process's window now has the keyboard.
async fn raise(process: Process, desktop: Arc<dyn Desktop>) -> bool {
    workers::run_async(async move || {
        let (target, settings, trail) = (process.id().into(), Settings::default(), Trail::default());
        let has_landed =
            async || jump(&target, &settings, Some(&*desktop), &trail).await.has_landed().then_some(());
        poll(NEW_WINDOW_PATIENCE, has_landed).await.is_some()
    })
    .await
}
