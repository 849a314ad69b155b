//! GNOME Terminal selects a tab by the id in its `GNOME_TERMINAL_SCREEN`, through its search provider.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use status_model::ProcessId;
use status_process::Process;
use zbus::{OwnedVariant, Variant};

use super::tab::{ApplicationProxy, Selector, Tab, proxy};
use super::title::{process_shown_in, steady_title, window_showing};
use crate::trail::Bookmark;
use crate::{Desktop, Trail, Window};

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

/// The parts say whether an action is enabled, the type of its parameter, and its state.
type ActionDescription = (bool, zbus::wire::Signature, Vec<OwnedVariant>);

pub(super) struct GnomeTerminal;

#[async_trait(?Send)]
impl Selector for GnomeTerminal {
    async fn select(&self, tab: &Tab<'_>, trail: &Trail) -> Result<()> {
        let id = id_of(&tab.child)?;
        if tab.desktop.gnome().is_none() {
            return select_without_token(tab, &id, trail).await;
        }
        // `ActivateResult` ignores an unknown tab in silence.
        let search: SearchProxy<'_> = tab.proxy(SEARCH).await?;
        ensure!(!search.get_result_metas(&[&id]).await?.is_empty(), "it does not know the tab");
        if let Some(origin) = trail.origin_among(&tab.windows) {
            let (front, holders) = front_tab(tab, origin, &search).await?;
            trail.note(&tab.terminal, tab.terminal.pid, front, &holders);
        }

        let application: ApplicationProxy<'_> = tab.proxy("/org/gnome/Terminal").await?;
        application.activate(tab.token().await?).await?;
        search.activate_result(&id, &[], 0).await?;
        tab.shell()?.await_focus(&tab.windows[0]).await
    }

    async fn restore(&self, _: &Process, bookmark: Bookmark, desktop: &dyn Desktop) -> Result<()> {
        let front: FrontTab = serde_json::from_value(bookmark)?;
        if !front.window_path.is_empty() && !front.all_tabs.into_iter().any(Process::has_exited) {
            let actions: ActionsProxy<'_> = proxy(desktop, &front.bus_name, &front.window_path).await?;
            return Ok(actions.set_state(ACTIVE_TAB, front.position.into(), HashMap::new()).await?);
        }
        let id = front.id.context("a tab has been closed, so the position may be another's")?;
        let search: SearchProxy<'_> = proxy(desktop, &front.bus_name, SEARCH).await?;
        Ok(search.activate_result(&id, &[], 0).await?)
    }

    async fn title(&self, tab: &Tab<'_>) -> Option<String> {
        let search: SearchProxy<'_> = tab.proxy(SEARCH).await.ok()?;
        search
            .get_result_metas(&[&id_of(&tab.child).ok()?])
            .await
            .ok()?
            .pop()?
            .remove("name")?
            .try_into()
            .ok()
    }
}

/// Another desktop does not let it take the focus, nor tell its names on the bus. So it only selects the tab, and
/// the tab's title then shows which window to raise.
async fn select_without_token(tab: &Tab<'_>, id: &str, trail: &Trail) -> Result<()> {
    let bus_name = tab.trusted_variable("GNOME_TERMINAL_SERVICE")?;
    let search: SearchProxy<'_> = proxy(tab.desktop, &bus_name, SEARCH).await?;
    if let Some(origin) = trail.origin_among(&tab.windows) {
        let holder = process_shown_in(origin, tab.terminal.children(), tab.desktop).await?;
        let id = holder.as_ref().and_then(|holder| id_of(holder).ok());
        let front = FrontTab { bus_name, id, ..FrontTab::default() };
        trail.note(&tab.terminal, tab.terminal.pid, front, holder.as_slice());
    }
    search.activate_result(id, &[], 0).await?;
    let pty = tab.pty.as_ref().context("the tab has no terminal")?;
    let window = window_showing(pty, tab.terminal.pid, tab.desktop).await?;
    tab.desktop.activate(window.context("no window shows its title")?.id).await
}

fn id_of(child: &Process) -> Result<String> {
    let screen = child.variable("GNOME_TERMINAL_SCREEN").context("it has no GNOME_TERMINAL_SCREEN")?;
    Ok(screen.to_string_lossy().strip_prefix(SCREENS).context("not a screen")?.replace('_', "-"))
}

/// A window tells only the position of its front tab, which holds until any tab is closed.
#[derive(Default, Serialize, Deserialize)]
struct FrontTab {
    bus_name: String,
    window_path: String,
    position: i32,
    all_tabs: Vec<ProcessId>,
    /// Known where no other tab has the window's title.
    id: Option<String>,
}

/// Returns the tab in front, and the processes of the tabs that it may be.
async fn front_tab(
    tab: &Tab<'_>,
    window: &Window,
    search: &SearchProxy<'_>,
) -> Result<(FrontTab, Vec<Process>)> {
    let actions: ActionsProxy<'_> = tab.proxy(&window.window_path).await?;
    let ((_, _, mut state),) = actions.describe(ACTIVE_TAB).await?;
    let position = state.pop().context("it has no active tab")?.try_into()?;

    let children = tab.terminal.children().into_iter();
    let mut tabs: Vec<_> = children.filter_map(|child| Some((id_of(&child).ok()?, child))).collect();
    let all_tabs = tabs.iter().map(|(_, child)| child.id()).collect();
    let described =
        search.get_result_metas(&tabs.iter().map(|(id, _)| id.as_str()).collect::<Vec<_>>()).await?;
    let id_if_titled_alike = |mut fields: HashMap<String, OwnedVariant>| {
        let [id, title] = ["id", "name"].map(|name| String::try_from(fields.remove(name)?).ok());
        id.filter(|_| title.is_some_and(|title| steady_title(&title) == steady_title(&window.title)))
    };
    let mut ids: Vec<_> = described.into_iter().filter_map(id_if_titled_alike).collect();
    tabs.retain(|(id, _)| ids.contains(id));
    let id = ids.pop().filter(|_| ids.is_empty());
    let (bus_name, window_path) = (window.bus_name.clone(), window.window_path.clone());
    Ok((
        FrontTab { bus_name, window_path, position, all_tabs, id },
        tabs.into_iter().map(|(_, child)| child).collect(),
    ))
}
