//! Hyprland, over its two sockets: one for a request and its answer, and one for events.

use crate::Window;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Split};
use tokio::net::UnixStream;
use tokio::time::timeout;

use super::compositor::{Change, Compositor, Cover};
use super::{Address, Kind};

/// Hyprland does not tell whether a surface takes keys, and many lasting ones do not. So launchers are known by their
/// namespaces. fuzzel's is `launcher`, and bemenu's is `menu`.
const LAUNCHERS: [&str; 8] =
    ["anyrun", "launcher", "logout_dialog", "menu", "rofi", "vicinae", "walker", "wofi"];

/// This holds the folder of Hyprland's sockets.
pub(crate) struct Hyprland(pub Option<PathBuf>);

impl Hyprland {
    async fn connect(&self, name: &str) -> Result<UnixStream> {
        let folder = self.0.as_ref().context("XDG_RUNTIME_DIR or HYPRLAND_INSTANCE_SIGNATURE is not set")?;
        Ok(UnixStream::connect(folder.join(name)).await?)
    }

    async fn ask(&self, request: &str) -> Result<String> {
        let mut socket = self.connect(".socket.sock").await?;
        socket.write_all(request.as_bytes()).await?;
        let mut answer = Vec::new();
        socket.read_to_end(&mut answer).await?;
        Ok(String::from_utf8_lossy(&answer).into_owned())
    }

    async fn ask_json(&self, what: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.ask(&format!("j/{what}")).await?)?)
    }
}

/// Returns the parts of each key that is bound outside any submap, and its command. One from Lua tells no command.
pub async fn bindings(address: &Address) -> Result<Vec<(Vec<String>, Option<String>)>> {
    const MODIFIERS: [(u64, &str); 4] = [(64, "Super"), (4, "Ctrl"), (8, "Alt"), (1, "Shift")];
    ensure!(address.kind == Kind::Hyprland, "this is not Hyprland");
    let listed =
        timeout(Duration::from_secs(2), Hyprland(address.control.clone()).ask_json("binds")).await??;
    let binding = |bind: &Value| {
        let mask = bind["modmask"].as_u64()?;
        let held = MODIFIERS.iter().filter(|(bit, _)| mask & bit != 0).map(|(_, name)| *name);
        let parts = held.chain(bind["key"].as_str()).map(str::to_owned).collect();
        let command = bind["arg"].as_str().filter(|_| bind["dispatcher"] != "__lua").map(str::to_owned);
        (bind["submap"] == "").then_some((parts, command))
    };
    Ok(listed.as_array().context("it lists no bindings")?.iter().filter_map(binding).collect())
}

fn id_of(address: &str) -> Option<u64> {
    u64::from_str_radix(address.trim_start_matches("0x"), 16).ok()
}

fn change_in(line: &str) -> Option<Change> {
    match line.split_once(">>")? {
        ("activewindowv2", address) => Some(Change::Focus(id_of(address))),
        ("openlayer" | "closelayer", _) => Some(Change::Focus(None)),
        ("windowtitlev2", rest) => {
            let (address, title) = rest.split_once(',')?;
            Some(Change::Title(id_of(address)?, title.to_owned()))
        }
        _ => None,
    }
}

#[async_trait]
impl Compositor for Hyprland {
    async fn windows(&self) -> Result<Vec<Window>> {
        let (active, clients) = tokio::try_join!(self.ask_json("activewindow"), self.ask_json("clients"))?;
        let window = |client: &Value| {
            Some(Window {
                id: id_of(client["address"].as_str()?)?,
                pid: client["pid"].as_u64()?.try_into().ok()?,
                title: client["title"].as_str()?.to_owned(),
                focused: client["address"] == active["address"],
                ..Window::default()
            })
        };
        Ok(clients.as_array().context("it lists no windows")?.iter().filter_map(window).collect())
    }

    /// With a configuration in Lua, Hyprland takes only the first form, which it runs as code. So only a number goes in.
    async fn focus(&self, window: u64) -> Result<()> {
        let in_lua = format!(r#"dispatch hl.dsp.focus({{window="address:{window:#x}"}})"#);
        let older = format!("dispatch focuswindow address:{window:#x}");
        ensure!(
            self.ask(&in_lua).await? == "ok" || self.ask(&older).await? == "ok",
            "Hyprland refuses to focus it"
        );
        Ok(())
    }

    async fn changes(&self) -> Result<BoxStream<'static, Change>> {
        let lines = BufReader::new(self.connect(".socket2.sock").await?).split(b'\n');
        let next = async |mut lines: Split<_>| loop {
            let line = lines.next_segment().await.ok()??;
            if let Some(change) = change_in(&String::from_utf8_lossy(&line)) {
                return Some((change, lines));
            }
        };
        Ok(stream::unfold(lines, next).boxed())
    }

    async fn cover(&self) -> Result<Option<Cover>> {
        let (lock, monitors) = tokio::try_join!(self.ask_json("locked"), self.ask_json("layers"))?;
        if lock["locked"] == true {
            return Ok(Some(Cover::Lock));
        }
        let monitors = monitors.as_object().into_iter().flat_map(|all| all.values());
        let levels =
            monitors.filter_map(|monitor| monitor["levels"].as_object()).flat_map(|all| all.values());
        let mut surfaces = levels.filter_map(Value::as_array).flatten();
        let is_a_launcher = |surface: &Value| LAUNCHERS.iter().any(|name| surface["namespace"] == *name);
        Ok(surfaces.any(is_a_launcher).then_some(Cover::Overlay))
    }

    fn usual_terminal(&self) -> &'static str {
        "kitty"
    }
}
