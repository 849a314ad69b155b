//! GNOME Terminal selects a tab by the id in its `GNOME_TERMINAL_SCREEN`, through its search provider.

use anyhow::Result;
use status_process::Process;

use super::application::{activation, call};
use crate::{Desktop, Request, Window};

const SCREENS: &str = "/org/gnome/Terminal/screen/";

/// `child` is the process that the terminal started in the tab; `window` is any of the terminal's.
pub(super) async fn show_tab(child: &Process, window: &Window, desktop: &impl Desktop) -> Result<bool> {
    let screen =
        child.variable("GNOME_TERMINAL_SCREEN").and_then(|path| path.into_string().ok()).unwrap_or_default();
    let Some(uuid) = screen.strip_prefix(SCREENS).map(|id| id.replace('_', "-")) else { return Ok(false) };

    // `ActivateResult` ignores an unknown tab in silence.
    let get_all = ("org.freedesktop.DBus.Properties", "GetAll");
    if !call(desktop, window, &screen, get_all, &("org.gnome.Terminal.Terminal0",)).await {
        return Ok(false);
    }
    let token = activation(desktop, window).await?;
    let activate_result = ("org.gnome.Shell.SearchProvider2", "ActivateResult");
    Ok(call(desktop, window, "/org/gnome/Terminal", ("org.freedesktop.Application", "Activate"), &(token,))
        .await
        && call(
            desktop,
            window,
            "/org/gnome/Terminal/SearchProvider",
            activate_result,
            &(uuid, Vec::<String>::new(), 0u32),
        )
        .await
        && !desktop.ask(Request::AwaitFocus(window)).await?.windows.is_empty())
}
