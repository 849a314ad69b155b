//! Konsole selects a tab and a split over D-Bus. Its window is found by titling the tab that is in front there.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use status_process::Process;

use super::tab::{Selector, Tab, proxy};
use super::title::titled_window;
use crate::Trail;
use crate::command::nonce;
use crate::trail::Bookmark;
use crate::{Desktop, Window};

/// A tab has a title format for local programs, and one for remote ones.
const CONTEXTS: [i32; 2] = [0, 1];
const SELECT_TRIES: usize = 50;
const SELECT_PAUSE: Duration = Duration::from_millis(20);

#[zbus::proxy(interface = "org.kde.konsole.Session", assume_defaults = false)]
trait Session {
    #[zbus(name = "processId")]
    fn process_id(&self) -> zbus::Result<i32>;
    #[zbus(name = "tabTitleFormat")]
    fn tab_title_format(&self, context: i32) -> zbus::Result<String>;
    #[zbus(name = "setTabTitleFormat")]
    fn set_tab_title_format(&self, context: i32, format: &str) -> zbus::Result<()>;
    #[zbus(name = "title")]
    fn title(&self, role: i32) -> zbus::Result<String>;
    #[zbus(name = "setTitle")]
    fn set_title(&self, role: i32, title: &str) -> zbus::Result<()>;
}

#[zbus::proxy(interface = "org.kde.konsole.Window", assume_defaults = false)]
trait KonsoleWindow {
    #[zbus(name = "currentSession")]
    fn current_session(&self) -> zbus::Result<i32>;
    #[zbus(name = "setCurrentSession")]
    fn set_current_session(&self, session: i32) -> zbus::Result<()>;
}

pub(super) struct Konsole;

#[async_trait(?Send)]
impl Selector for Konsole {
    async fn select(&self, tab: &Tab<'_>, trail: &Trail) -> Result<()> {
        let desktop = tab.desktop;
        let (service, window_path, wanted) = address_of(tab).await?;
        let konsole: KonsoleWindowProxy<'_> = proxy(desktop, &service, &window_path).await?;
        let front = konsole.current_session().await?;
        let front_tab: SessionProxy<'_> = proxy(desktop, &service, &format!("/Sessions/{front}")).await?;
        let holder = Process::find(front_tab.process_id().await?.try_into()?);
        let window = match &tab.windows[..] {
            [only] => only.clone(),
            _ => window_showing(front_tab, tab).await?,
        };
        if trail.origin_among(&tab.windows).is_some_and(|origin| origin.id == window.id) {
            trail.note(&tab.terminal, tab.terminal.pid, (service, window_path, front), holder.as_slice());
        }
        tab.desktop.activate(window.id).await?;
        bring_forward(&konsole, wanted).await
    }

    async fn is_in_front(&self, tab: &Tab<'_>) -> Option<bool> {
        let (service, window_path, session) = address_of(tab).await.ok()?;
        let konsole: KonsoleWindowProxy<'_> = proxy(tab.desktop, &service, &window_path).await.ok()?;
        Some(konsole.current_session().await.ok()? == session)
    }

    async fn restore(&self, _: &Process, bookmark: Bookmark, desktop: &dyn Desktop) -> Result<()> {
        let (service, path, session): (String, String, i32) = serde_json::from_value(bookmark)?;
        bring_forward(&proxy(desktop, &service, &path).await?, session).await
    }
}

/// Returns Konsole's name on the bus, the path of the tab's window, and the number of the tab's session.
async fn address_of(tab: &Tab<'_>) -> Result<(String, String, i32)> {
    let service = tab.trusted_variable("KONSOLE_DBUS_SERVICE")?;
    let session_path = tab.variable("KONSOLE_DBUS_SESSION")?;
    let number = session_path.strip_prefix("/Sessions/").context("not a session")?.parse()?;
    let session: SessionProxy<'_> = proxy(tab.desktop, &service, &session_path).await?;
    ensure!(
        i64::from(session.process_id().await?) == i64::from(tab.child.pid),
        "the tab runs another process"
    );
    Ok((service, tab.variable("KONSOLE_DBUS_WINDOW")?, number))
}

/// Konsole brings a tab forward only in a window that has the focus, and learns of that later than we do.
async fn bring_forward(konsole: &KonsoleWindowProxy<'_>, session: i32) -> Result<()> {
    for _ in 0..SELECT_TRIES {
        konsole.set_current_session(session).await?;
        if konsole.current_session().await? == session {
            return Ok(());
        }
        tokio::time::sleep(SELECT_PAUSE).await;
    }
    bail!("the tab has moved to another window")
}

async fn window_showing(session: SessionProxy<'static>, tab: &Tab<'_>) -> Result<Window> {
    const SHOWN_TITLE: i32 = 1;
    let title = session.title(SHOWN_TITLE).await?;
    let formats =
        [session.tab_title_format(CONTEXTS[0]).await?, session.tab_title_format(CONTEXTS[1]).await?];
    let marker = nonce();
    let watch = tab.desktop.watch_title(&marker).await?;

    // In a task of its own, so that the title comes back also when the jump is cancelled.
    let (finished, finish) = tokio::sync::oneshot::channel::<()>();
    let titled = tokio::spawn(async move {
        // A frozen Konsole carries out each call later, so none is left out because another got no answer.
        let mut result = session.set_title(SHOWN_TITLE, &marker).await;
        let _ = finish.await;
        result = result.and(session.set_title(SHOWN_TITLE, &title).await);
        for (context, format) in CONTEXTS.into_iter().zip(formats) {
            result = result.and(session.set_tab_title_format(context, &format).await);
        }
        result
    });
    let window = titled_window(&*watch, tab.terminal.pid).await;
    drop(finished);
    titled.await??;
    window?.context("no window shows its title")
}
