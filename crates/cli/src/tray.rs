//! An icon with a menu in a tray, as a StatusNotifierItem.

mod icon;
mod menu;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use futures_util::StreamExt;
use status_source::workers::{Task, lock};
use status_store::NAME;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use zbus::Connection;
use zbus::fdo::DBusProxy;

pub use icon::Icon;
use icon::Pixmap;
pub use menu::Entry;
use menu::Menu;

/// Ours on the bus, so that only one runs.
pub const BUS_NAME: &str = "org.gnome.Shell.Extensions.ClaudeCodeStatus.Tray";
const WATCHER: &str = "org.kde.StatusNotifierWatcher";
const ITEM: &str = "org.kde.StatusNotifierItem";
const PATH: &str = "/StatusNotifierItem";
/// Plasma has the watcher's name some time before it takes a registration.
const REGISTER_TRIES: u32 = 8;

/// What the tray shows. Each action is a word of the caller's, which comes back at a click.
#[derive(Clone, Default, PartialEq)]
pub struct View {
    pub icon: Icon,
    pub title: String,
    pub action: String,
    pub entries: Vec<Entry>,
}

pub struct Tray {
    bus: Connection,
    view: Arc<Mutex<View>>,
    menu: Menu,
    pub clicks: UnboundedReceiver<String>,
    _registration: Task,
}

struct Item {
    view: Arc<Mutex<View>>,
    clicks: UnboundedSender<String>,
}

#[zbus::interface(name = "org.kde.StatusNotifierItem", introspection_docs = false)]
impl Item {
    #[zbus(property)]
    fn category(&self) -> &str {
        "ApplicationStatus"
    }

    #[zbus(property)]
    fn id(&self) -> &str {
        NAME
    }

    #[zbus(property)]
    fn title(&self) -> &str {
        "Claude Code Status"
    }

    /// A host hides what is passive, and makes what needs attention pulse.
    #[zbus(property)]
    fn status(&self) -> &str {
        "Active"
    }

    #[zbus(property)]
    fn icon_pixmap(&self) -> Vec<Pixmap> {
        lock(&self.view).icon.pixmaps()
    }

    /// The last part is markup, so no name goes there.
    #[zbus(property)]
    fn tool_tip(&self) -> (String, Vec<Pixmap>, String, String) {
        (String::new(), Vec::new(), lock(&self.view).title.clone(), String::new())
    }

    #[zbus(property)]
    fn item_is_menu(&self) -> bool {
        false
    }

    #[zbus(property)]
    fn menu(&self) -> zbus::ObjectPath<'static> {
        zbus::ObjectPath::from_static_str_unchecked(menu::PATH)
    }

    fn activate(&self, _x: i32, _y: i32) {
        let _ = self.clicks.send(lock(&self.view).action.clone());
    }
}

impl Tray {
    /// `None` where one runs already.
    pub async fn start(bus: &Connection, view: View) -> Result<Option<Self>> {
        let (sender, clicks) = mpsc::unbounded_channel();
        let menu = Menu::start(bus, sender.clone()).await?;
        menu.show(bus, &view.entries).await?;
        let view = Arc::new(Mutex::new(view));
        bus.object_server().at(PATH, Item { view: view.clone(), clicks: sender }).await?;
        match bus.request_name_with_flags(BUS_NAME, zbus::fdo::RequestNameFlags::DO_NOT_QUEUE).await {
            Err(zbus::Error::NameTaken) => return Ok(None),
            requested => requested?,
        };
        let own = bus.clone();
        let registration = Task::spawn(async move {
            stay_registered(&own).await.unwrap_or_else(|error| tracing::warn!("{error:#}"));
        });
        Ok(Some(Self { bus: bus.clone(), view, menu, clicks, _registration: registration }))
    }

    pub async fn show(&self, view: View) -> Result<()> {
        let old = std::mem::replace(&mut *lock(&self.view), view.clone());
        for (has_changed, signal) in
            [(old.icon != view.icon, "NewIcon"), (old.title != view.title, "NewToolTip")]
        {
            if has_changed {
                self.bus.emit_signal(None::<&str>, PATH, ITEM, signal, &()).await?;
            }
        }
        if old.entries != view.entries {
            self.menu.show(&self.bus, &view.entries).await?;
        }
        Ok(())
    }
}

/// With each watcher that comes, now or later.
async fn stay_registered(bus: &Connection) -> Result<()> {
    let mut owners = DBusProxy::new(bus).await?.receive_name_owner_changed_with_args(&[(0, WATCHER)]).await?;
    let name = bus.unique_name().map(ToString::to_string).unwrap_or_default();
    let register = async || {
        for attempt in 0..REGISTER_TRIES {
            let method = "RegisterStatusNotifierItem";
            if bus
                .call_method(Some(WATCHER), "/StatusNotifierWatcher", Some(WATCHER), method, &name)
                .await
                .is_ok()
            {
                break;
            }
            tokio::time::sleep(Duration::from_millis(100 << attempt)).await;
        }
        std::future::pending::<()>().await;
    };
    loop {
        tokio::select! {
            () = register() => {}
            change = owners.next() => if change.is_none() {
                return Ok(());
            },
        }
    }
}
