//! KWin, through a script that runs inside it and calls us back. Its `/WindowsRunner` could raise a window too, but the
//! same call also closes windows.

use std::io::Write;
use std::path::PathBuf;

use crate::{Window, nonce};
use anyhow::{Context, Result};
use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use serde::Deserialize;
use serde_json::json;
use status_store::NAME;
use tokio::sync::mpsc;
use zbus::Connection;

use super::compositor::{Change, Compositor, Cover};

const SCRIPT: &str = include_str!("../../kwin/script.js");
/// These show the windows, and take the keyboard.
const OVERVIEWS: [&str; 3] = ["overview", "windowview", "tileseditor"];

pub(crate) struct KWin {
    pub bus: Option<Connection>,
    pub runtime_folder: Option<PathBuf>,
}

#[zbus::proxy(
    interface = "org.kde.kwin.Scripting",
    default_service = "org.kde.KWin",
    default_path = "/Scripting"
)]
trait Scripting {
    #[zbus(name = "loadScript")]
    fn load_script(&self, path: &str, name: &str) -> zbus::Result<i32>;
    #[zbus(name = "unloadScript")]
    fn unload_script(&self, name: &str) -> zbus::Result<bool>;
    #[zbus(name = "start")]
    fn start(&self) -> zbus::Result<()>;
}

#[zbus::proxy(
    interface = "org.kde.kwin.Effects",
    default_service = "org.kde.KWin",
    default_path = "/Effects"
)]
trait Effects {
    #[zbus(property(emits_changed_signal = "false"), name = "activeEffects")]
    fn active_effects(&self) -> zbus::Result<Vec<String>>;
}

#[zbus::proxy(
    interface = "org.freedesktop.ScreenSaver",
    default_service = "org.kde.KWin",
    default_path = "/ScreenSaver"
)]
trait ScreenSaver {
    fn get_active(&self) -> zbus::Result<bool>;
}

#[zbus::proxy(
    interface = "org.kde.osdService",
    default_service = "org.kde.plasmashell",
    default_path = "/org/kde/osdService"
)]
trait Display {
    #[zbus(name = "showText", no_autostart)]
    fn show_text(&self, icon: &str, text: &str) -> zbus::Result<()>;
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum News {
    /// The first word of every script.
    Windows(Vec<Described>),
    Focus(Option<String>),
    Title(Described),
}

#[derive(Deserialize)]
struct Described {
    id: String,
    pid: u32,
    title: String,
    focused: bool,
    /// Another program's menu, such as the tray's, has taken the keyboard from it.
    is_under_a_menu: bool,
}

struct Inbox(mpsc::UnboundedSender<News>);

#[zbus::interface(name = "org.gnome.Shell.Extensions.ClaudeCodeStatus.KWin")]
impl Inbox {
    fn tell(&self, news: &str) {
        let _ = serde_json::from_str(news).map(|news| self.0.send(news));
    }
}

/// This is a script that we have loaded. It is unloaded when this is dropped, if it has not done that itself.
struct Script {
    bus: Connection,
    name: String,
    path: String,
    news: mpsc::UnboundedReceiver<News>,
}

impl Drop for Script {
    fn drop(&mut self) {
        let (bus, name, path) = (self.bus.clone(), self.name.clone(), self.path.clone());
        tokio::spawn(async move {
            bus.object_server().remove::<Inbox, _>(path).await?;
            ScriptingProxy::new(&bus).await?.unload_script(&name).await
        });
    }
}

fn id_of(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

impl KWin {
    fn bus(&self) -> Result<&Connection> {
        self.bus.as_ref().context("there is no session bus")
    }

    async fn run(&self, follows: bool, focus: Option<u64>) -> Result<(Script, Vec<Described>)> {
        let (bus, word) = (self.bus()?, nonce());
        let (sender, news) = mpsc::unbounded_channel();
        let mut script =
            Script { bus: bus.clone(), name: format!("{NAME}-{word}"), path: format!("/kwin/{word}"), news };
        bus.object_server().at(script.path.as_str(), Inbox(sender)).await?;

        let caller = bus.unique_name().context("we have no name on the bus")?.to_string();
        let focus = focus.map(|id| format!("{id:016x}"));
        let job = json!({"name": script.name, "caller": caller, "path": script.path, "follows": follows, "focus": focus});
        let folder = self.runtime_folder.as_ref().context("XDG_RUNTIME_DIR is not set")?;
        // KWin reads the file later, so it stays until the script has spoken.
        let mut file = tempfile::Builder::new().prefix(NAME).suffix(".js").tempfile_in(folder)?;
        write!(file, "const job = {job};\n{SCRIPT}")?;
        let scripting = ScriptingProxy::new(bus).await?;
        let path = file.path().to_string_lossy();
        scripting.load_script(&path, &script.name).await?;
        scripting.start().await?;

        let Some(News::Windows(described)) = script.news.recv().await else {
            anyhow::bail!("it listed no windows")
        };
        Ok((script, described))
    }
}

#[async_trait]
impl Compositor for KWin {
    async fn windows(&self) -> Result<Vec<Window>> {
        let window = |Described { id, pid, title, focused, .. }| {
            Some(Window { id: id_of(&id)?, pid, title, focused, ..Window::default() })
        };
        let (_, described) = self.run(false, None).await?;
        Ok(described.into_iter().filter_map(window).collect())
    }

    async fn focus(&self, window: u64) -> Result<()> {
        self.run(false, Some(window)).await.map(drop)
    }

    async fn changes(&self) -> Result<BoxStream<'static, Change>> {
        let next = async |mut script: Script| {
            let change = match script.news.recv().await? {
                News::Focus(id) => Change::Focus(id.as_deref().and_then(id_of)),
                News::Title(window) => Change::Title(id_of(&window.id)?, window.title),
                News::Windows(_) => return None,
            };
            Some((change, script))
        };
        Ok(stream::unfold(self.run(true, None).await?.0, next).boxed())
    }

    async fn cover(&self) -> Result<Option<Cover>> {
        // A KWin that was started without its lock screen has no such object.
        if ScreenSaverProxy::new(self.bus()?).await?.get_active().await.unwrap_or(false) {
            return Ok(Some(Cover::Lock));
        }
        let effects = EffectsProxy::new(self.bus()?).await?.active_effects().await?;
        if effects.iter().any(|effect| OVERVIEWS.contains(&effect.as_str())) {
            return Ok(Some(Cover::Overlay));
        }
        let (_, described) = self.run(false, None).await?;
        Ok(described.iter().any(|window| window.is_under_a_menu).then_some(Cover::Overlay))
    }

    async fn show_message(&self, text: &str) -> Result<bool> {
        // Qt takes a text with a tag in it for markup.
        let text = text.replace('<', "＜");
        DisplayProxy::new(self.bus()?).await?.show_text("utilities-terminal", &text).await?;
        Ok(true)
    }

    fn usual_terminal(&self) -> &'static str {
        "konsole"
    }
}
