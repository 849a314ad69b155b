//! GNOME Terminal selects a tab by the id in its `GNOME_TERMINAL_SCREEN`, through its search provider.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use zbus::{OwnedVariant, Variant};

use super::tab::{ApplicationProxy, Selector, Tab, proxy};
use crate::way_back::Restore;
use crate::{Desktop, Request};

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

/// The tab that was in front in the focused window.
struct Before {
    bus_name: String,
    window_path: String,
    position: i32,
}

#[async_trait(?Send)]
impl Selector for GnomeTerminal {
    async fn select(&self, tab: &Tab<'_>) -> Result<Option<Arc<dyn Restore>>> {
        let id = id_of(tab)?;
        // `ActivateResult` ignores an unknown tab in silence.
        let search: SearchProxy<'_> = tab.proxy(SEARCH).await?;
        ensure!(!search.get_result_metas(&[&id]).await?.is_empty(), "it does not know the tab");
        let before = front_tab(tab).await.inspect_err(|error| tracing::debug!("{error:#}")).ok();

        let application: ApplicationProxy<'_> = tab.proxy("/org/gnome/Terminal").await?;
        application.activate(tab.token().await?).await?;
        search.activate_result(&id, &[], 0).await?;
        tab.await_focus().await?;
        Ok(before.map(|before| Arc::new(before) as _))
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

async fn front_tab(tab: &Tab<'_>) -> Result<Before> {
    let window =
        tab.windows.iter().find(|window| window.focused).context("none of its windows has the focus")?;
    let window_path = tab.desktop.ask(Request::WindowPath(window)).await?.text;
    let actions: ActionsProxy<'_> = tab.proxy(&window_path).await?;
    let ((_, _, mut state),) = actions.describe(ACTIVE_TAB).await?;
    let position = state.pop().context("it has no active tab")?.try_into()?;
    Ok(Before { bus_name: window.bus_name.clone(), window_path, position })
}

#[async_trait(?Send)]
impl Restore for Before {
    async fn restore(&self, desktop: Option<&dyn Desktop>) -> Result<()> {
        let actions: ActionsProxy<'_> = proxy(desktop, &self.bus_name, &self.window_path).await?;
        Ok(actions.set_state(ACTIVE_TAB, self.position.into(), HashMap::new()).await?)
    }
}
