//! An icon with a menu in a tray, as a StatusNotifierItem.

mod icon;
mod menu;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use futures_util::StreamExt;
use status_model::Icon;
use status_source::workers::{Task, lock};
use status_store::NAME;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use zbus::Connection;
use zbus::fdo::DBusProxy;

use icon::Pixmap;
pub use menu::Entry;
use menu::Menu;

/// Ours on the bus, so that only one runs.
const BUS_NAME: &str = "org.gnome.Shell.Extensions.ClaudeCodeStatus.Tray";
const WATCHER: &str = "org.kde.StatusNotifierWatcher";
const ITEM: &str = "org.kde.StatusNotifierItem";
const PATH: &str = "/StatusNotifierItem";
/// Plasma has the watcher's name some time before it takes a registration.
const REGISTER_TRIES: u32 = 8;

/// What the tray shows. Each action is a word of the caller's, which comes back at a click.
#[derive(Clone, Default, PartialEq)]
pub struct Content {
    pub icon: Icon,
    pub title: String,
    pub action: String,
    pub entries: Vec<Entry>,
}

pub enum Event {
    /// The user has chosen this action.
    Clicked(String),
    MenuOpened,
}

pub struct Tray {
    bus: Connection,
    content: Arc<Mutex<Content>>,
    menu: Menu,
    pub events: UnboundedReceiver<Event>,
    _registration: Task,
}

struct Item {
    content: Arc<Mutex<Content>>,
    events: UnboundedSender<Event>,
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
        icon::pixmaps(lock(&self.content).icon)
    }

    /// The last part is markup, so no name goes there.
    #[zbus(property)]
    fn tool_tip(&self) -> (String, Vec<Pixmap>, String, String) {
        (String::new(), Vec::new(), lock(&self.content).title.clone(), String::new())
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
        let _ = self.events.send(Event::Clicked(lock(&self.content).action.clone()));
    }
}

impl Tray {
    /// Returns `None` where one runs already.
    pub async fn start(bus: &Connection, content: Content) -> Result<Option<Self>> {
        let (sender, events) = mpsc::unbounded_channel();
        let menu = Menu::start(bus, sender.clone()).await?;
        menu.show(bus, &content.entries).await?;
        let content = Arc::new(Mutex::new(content));
        bus.object_server().at(PATH, Item { content: content.clone(), events: sender }).await?;
        match bus.request_name_with_flags(BUS_NAME, zbus::fdo::RequestNameFlags::DO_NOT_QUEUE).await {
            Err(zbus::Error::NameTaken) => return Ok(None),
            requested => requested?,
        };
        let own = bus.clone();
        let registration = Task::spawn(async move {
            stay_registered(&own).await.unwrap_or_else(|error| tracing::warn!("{error:#}"));
        });
        Ok(Some(Self { bus: bus.clone(), content, menu, events, _registration: registration }))
    }

    pub async fn show(&self, content: Content) -> Result<()> {
        let old = std::mem::replace(&mut *lock(&self.content), content.clone());
        for (has_changed, signal) in
            [(old.icon != content.icon, "NewIcon"), (old.title != content.title, "NewToolTip")]
        {
            if has_changed {
                self.bus.emit_signal(None::<&str>, PATH, ITEM, signal, &()).await?;
            }
        }
        if old.entries != content.entries {
            self.menu.show(&self.bus, &content.entries).await?;
        }
        Ok(())
    }
}

/// Registers with each watcher that comes, now or later.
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
