//! Opens the picker in a terminal of its own, for a key on sway, Hyprland or Plasma.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use status_helper::bus;
use status_helper::protocol::OpenedFrom;
use status_jump::desktops::{Address, Wayland};
use status_jump::{Desktop, Scene, Trail, jump, poll};
use status_model::Settings;
use status_process::{Environment, Process};
use status_source::workers;
use status_store::NAME;

const NEW_WINDOW_PATIENCE: Duration = Duration::from_secs(2);
const OPENED_FROM: &str = "--opened-from";

async fn own_desktop() -> Option<Wayland> {
    let environment = Environment::own();
    Some(Wayland::new(Address::of(&environment)?, bus::connect_own().await.ok(), environment))
}

/// Says whether there was a desktop to open it on.
pub async fn open_in_a_terminal() -> Result<bool> {
    let Some(desktop) = own_desktop().await.map(Arc::new) else { return Ok(false) };
    let pickers: Vec<_> =
        Process::all().filter(|process| process.is_ours() && process.has_argument(&["pick"])).collect();
    let is_opening_one = |other: &Process| other.pty().is_none() && other.pid < std::process::id();
    if pickers.iter().any(is_opening_one) {
        return Ok(true);
    }
    // Until the terminal has opened, the keys that are meant for the picker would go to the session in front.
    let _hold = desktop.hold_keyboard(Duration::ZERO);
    if let Some(open) = pickers.into_iter().find(|process| process.has_argument(&[OPENED_FROM]))
        && raise(open, desktop.clone()).await
    {
        return Ok(true);
    }
    let window = desktop.windows().await?.into_iter().find(|window| window.focused).map(|window| window.id);
    let origin = serde_json::to_string(&OpenedFrom { window, scene: desktop.scene().await })?;
    let program = status_process::own_program()?.to_string_lossy().into_owned();
    let command = [program, "pick".to_owned(), OPENED_FROM.to_owned(), origin];
    desktop.open(&command, Some(NAME)).await.map(|()| true)
}

/// Undoes what showing the picker's window has changed, such as fullscreen.
pub async fn leave_no_trace(origin: &OpenedFrom) -> Result<()> {
    let Some(desktop) = own_desktop().await else { return Ok(()) };
    desktop.restore_scene(&Scene { empty_workspace: None, ..origin.scene.clone() }).await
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
