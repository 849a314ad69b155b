//! A terminal's tab, and the steps that the ways of selecting one have in common.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use status_model::Settings;
use status_process::Process;
use zbus::Variant;

use crate::Trail;
use crate::trail::Bookmark;
use crate::{Desktop, GnomeShell, Window};

/// How one terminal is made to show a tab.
#[async_trait(?Send)]
pub(super) trait Selector: Sync {
    /// Succeeds only once the tab is in front and its window has the focus.
    async fn select(&self, tab: &Tab<'_>, trail: &Trail) -> Result<()>;

    /// Goes back to the tab that [`select`](Self::select) noted.
    async fn restore(&self, _terminal: &Process, _bookmark: Bookmark, _desktop: &dyn Desktop) -> Result<()> {
        bail!("it does not tell which tab was in front")
    }

    /// Says whether the tab is the one in front in its window, where the terminal tells that.
    async fn is_in_front(&self, _tab: &Tab<'_>) -> Option<bool> {
        None
    }

    /// The tab's title, where the terminal tells it.
    async fn title(&self, _tab: &Tab<'_>) -> Option<String> {
        None
    }

    /// Returns the window without what the terminal adds to a title, which it would add to our marked one again.
    fn with_bare_title(&self, window: &Window) -> Window {
        window.clone()
    }

    /// Says whether a closed tab's terminal stays open for some seconds.
    fn keeps_closed_tabs(&self) -> bool {
        false
    }
}

pub(crate) struct Tab<'a> {
    /// The process that the terminal started in the tab. Further down, the variables may be another terminal's.
    pub child: Process,
    pub terminal: Process,
    pub pty: Option<PathBuf>,
    /// The outermost process on that.
    pub leader: Option<Process>,
    /// The terminal's. There is at least one.
    pub windows: Vec<Window>,
    /// The window that had the focus, of any program.
    pub focused: Option<Window>,
    pub settings: &'a Settings,
    pub desktop: &'a dyn Desktop,
}

#[zbus::proxy(interface = "org.freedesktop.Application", assume_defaults = false)]
pub(super) trait Application {
    fn activate(&self, platform_data: HashMap<&str, Variant<'_>>) -> zbus::Result<()>;
    fn activate_action(
        &self,
        name: &str,
        parameters: Vec<Variant<'_>>,
        platform_data: HashMap<&str, Variant<'_>>,
    ) -> zbus::Result<()>;
}

/// A proxy for one object. With a unique `name`, no call can start a new terminal.
pub(super) async fn proxy<'a, P>(desktop: &dyn Desktop, name: &str, path: &str) -> Result<P>
where
    P: From<zbus::Proxy<'a>> + zbus::proxy::Defaults,
{
    let bus = desktop.bus().context("there is no session bus")?;
    let builder = zbus::proxy::Builder::<P>::new(bus).destination(name.to_owned()).path(path.to_owned());
    Ok(builder.cache_properties(zbus::proxy::CacheProperties::No).build().await?)
}

/// A program that is installed beside the terminal's own.
pub(super) fn program_beside(terminal: &Process, name: &str) -> Result<PathBuf> {
    Ok(terminal.named_program().context("it is in a sandbox")?.with_file_name(name))
}

impl Tab<'_> {
    /// Notes that a terminal does not tell which tab is in front. Going back then says that it fell short.
    pub(super) fn note_unknown_front(&self, trail: &Trail) {
        if trail.origin_among(&self.windows).is_some() && self.terminal.pty_masters() > self.windows.len() {
            trail.note(&self.terminal, self.terminal.pid, (), &[]);
        }
    }

    /// An id that is only compared or looked up.
    pub(super) fn variable(&self, name: &'static str) -> Result<String> {
        self.child.variable(name).and_then(|value| value.into_string().ok()).context(name)
    }

    /// A socket or a bus name, which a process in a sandbox must not choose.
    pub(super) fn trusted_variable(&self, name: &'static str) -> Result<String> {
        ensure!(self.child.is_trusted(), "a process in a sandbox must not choose {name}");
        self.variable(name)
    }

    pub(super) async fn proxy<'a, P: From<zbus::Proxy<'a>> + zbus::proxy::Defaults>(
        &self,
        path: &str,
    ) -> Result<P> {
        proxy(self.desktop, &self.windows[0].bus_name, path).await
    }

    pub(super) fn shell(&self) -> Result<&dyn GnomeShell> {
        self.desktop.gnome().context("only GNOME Shell lets it take the focus")
    }

    /// Lets the application take the focus. Without a token it only gets an "is ready" banner, and a key
    /// press voids the token, so this is made last.
    pub(super) async fn token(&self) -> Result<HashMap<&'static str, Variant<'static>>> {
        let token = self.shell()?.activation_token(&self.windows[0]).await?;
        Ok(["activation-token", "desktop-startup-id"].map(|key| (key, Variant::from(token.clone()))).into())
    }

    /// Runs an action that presents a tab. An unknown tab is ignored in silence, so the terminal loses
    /// the focus first: its return is the proof.
    pub(super) async fn present(&self, path: &str, action: &str, target: Variant<'_>) -> Result<()> {
        let application: ApplicationProxy<'_> = self.proxy(path).await?;
        self.shell()?.unfocus(&self.windows[0]).await?;
        application.activate_action(action, vec![target], self.token().await?).await?;
        self.shell()?.await_focus(&self.windows[0]).await
    }
}
