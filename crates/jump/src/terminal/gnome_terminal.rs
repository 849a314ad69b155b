//! GNOME Terminal selects a tab by the id in its `GNOME_TERMINAL_SCREEN`, through its search provider.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use status_process::Process;
use zbus::{OwnedVariant, Variant};

use super::tab::{ApplicationProxy, Selector, Tab, proxy};
use crate::Desktop;
use crate::Trail;
use crate::trail::Bookmark;

const SCREENS: &str = "/org/gnome/Terminal/screen/";
const SEARCH: &str = "/org/gnome/Terminal/SearchProvider";
const ACTIVE_TAB: &str = "active-tab";

#[zbus::proxy(interface = "org.gnome.Shell.SearchProvider2", assume_defaults = false)]
trait Search {
    fn activate_result(&self, id: &str, terms: &[&str], timestamp: u32) -> zbus::Result<()>;
    fn get_result_metas(&self, ids: &[&str]) -> zbus::Result<Vec<HashMap<String, OwnedVariant>>>;
}

#[zbus::proxy(interface = "org.gtk.Actions", assume_defaults = false)]
trait Actions {
    fn describe(&self, name: &str) -> zbus::Result<(ActionDescription,)>;
    fn set_state(
        &self,
        name: &str,
        value: Variant<'_>,
        platform_data: HashMap<&str, Variant<'_>>,
    ) -> zbus::Result<()>;
}

/// Whether it is enabled, the type of its parameter, and its state.
type ActionDescription = (bool, zbus::wire::Signature, Vec<OwnedVariant>);

pub(super) struct GnomeTerminal;

#[async_trait(?Send)]
impl Selector for GnomeTerminal {
    async fn select(&self, tab: &Tab<'_>, trail: &Trail) -> Result<()> {
        let id = id_of(tab)?;
        // `ActivateResult` ignores an unknown tab in silence.
        let search: SearchProxy<'_> = tab.proxy(SEARCH).await?;
        ensure!(!search.get_result_metas(&[&id]).await?.is_empty(), "it does not know the tab");
        if let Ok(before) = front_tab(tab).await {
            trail.note(&tab.terminal, tab.terminal.pid, before);
        }

        let application: ApplicationProxy<'_> = tab.proxy("/org/gnome/Terminal").await?;
        application.activate(tab.token().await?).await?;
        search.activate_result(&id, &[], 0).await?;
        tab.shell()?.await_focus(&tab.windows[0]).await
    }

    async fn restore(&self, _: &Process, bookmark: Bookmark, desktop: &dyn Desktop) -> Result<()> {
        let (bus_name, path, position): (String, String, i32) = serde_json::from_value(bookmark)?;
        let actions: ActionsProxy<'_> = proxy(desktop, &bus_name, &path).await?;
        Ok(actions.set_state(ACTIVE_TAB, position.into(), HashMap::new()).await?)
    }

    async fn title(&self, tab: &Tab<'_>) -> Option<String> {
        let search: SearchProxy<'_> = tab.proxy(SEARCH).await.ok()?;
        search.get_result_metas(&[&id_of(tab).ok()?]).await.ok()?.pop()?.remove("name")?.try_into().ok()
    }
}

fn id_of(tab: &Tab<'_>) -> Result<String> {
    Ok(tab
        .variable("GNOME_TERMINAL_SCREEN")?
        .strip_prefix(SCREENS)
        .context("not a screen")?
        .replace('_', "-"))
}

/// The tab that is in front in the focused window: that window's bus name and path, and the tab's position.
async fn front_tab(tab: &Tab<'_>) -> Result<(String, String, i32)> {
    let window =
        tab.windows.iter().find(|window| window.focused).context("none of its windows has the focus")?;
    let actions: ActionsProxy<'_> = tab.proxy(&window.window_path).await?;
    let ((_, _, mut state),) = actions.describe(ACTIVE_TAB).await?;
    let position = state.pop().context("it has no active tab")?.try_into()?;
    Ok((window.bus_name.clone(), window.window_path.clone(), position))
}
