//! sway, over its socket: a header of 14 bytes, and JSON.

use crate::{Scene, Window};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use status_process::Process;
use status_source::workers;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use super::compositor::{Change, Compositor, Cover};

const MAGIC: &[u8] = b"i3-ipc";
const MAX_BYTES: u32 = 64 * 1024 * 1024;

const LOCKERS: [&str; 4] = ["swaylock", "gtklock", "waylock", "hyprlock"];

const SCRATCHPAD: &str = "__i3_scratch";

const RUN_COMMAND: u32 = 0;
const GET_WORKSPACES: u32 = 1;
const SUBSCRIBE: u32 = 2;
const GET_TREE: u32 = 4;

/// This holds the path of sway's socket.
pub(crate) struct Sway(pub Option<PathBuf>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    id: u64,
    /// Only a window has a pid.
    pid: Option<u32>,
    name: Option<String>,
    focused: bool,
    /// The ids of its children.
    focus: Vec<u64>,
    inhibit_idle: bool,
    fullscreen_mode: u8,
    #[serde(skip)]
    is_in_scratchpad: bool,
    nodes: Vec<Node>,
    floating_nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Event {
    change: String,
    /// A workspace's event has none.
    container: Option<Node>,
}

async fn receive<T: DeserializeOwned>(socket: &mut UnixStream) -> Result<T> {
    let mut header = [0; 14];
    socket.read_exact(&mut header).await?;
    let length = u32::from_ne_bytes(header[6..10].try_into()?);
    ensure!(header.starts_with(MAGIC) && length <= MAX_BYTES, "it is not sway that answers");
    let mut body = vec![0; length as usize];
    socket.read_exact(&mut body).await?;
    // sway passes a title on even if it is not UTF-8.
    Ok(serde_json::from_str(&String::from_utf8_lossy(&body))?)
}

impl Sway {
    async fn send(&self, kind: u32, text: &str) -> Result<UnixStream> {
        let mut socket = UnixStream::connect(self.0.as_ref().context("SWAYSOCK is not set")?).await?;
        let length = text.len() as u32;
        socket
            .write_all(&[MAGIC, &length.to_ne_bytes(), &kind.to_ne_bytes(), text.as_bytes()].concat())
            .await?;
        Ok(socket)
    }

    async fn run(&self, command: &str) -> Result<()> {
        receive::<IgnoredAny>(&mut self.send(RUN_COMMAND, command).await?).await.map(drop)
    }

    async fn all_nodes(&self) -> Result<Vec<Node>> {
        let mut left: Vec<Node> = vec![receive(&mut self.send(GET_TREE, "").await?).await?];
        let mut all = Vec::new();
        while let Some(mut node) = left.pop() {
            if node.pid.is_none() && node.name.as_deref() == Some(SCRATCHPAD) {
                node.floating_nodes.iter_mut().for_each(|hidden| hidden.is_in_scratchpad = true);
            }
            left.append(&mut node.nodes);
            left.append(&mut node.floating_nodes);
            all.push(node);
        }
        Ok(all)
    }
}

#[async_trait]
impl Compositor for Sway {
    async fn windows(&self) -> Result<Vec<Window>> {
        let window = |Node { id, pid, name, focused, .. }| {
            Some(Window { id, pid: pid?, title: name.unwrap_or_default(), focused, ..Window::default() })
        };
        Ok(self.all_nodes().await?.into_iter().filter_map(window).collect())
    }

    async fn focus(&self, window: u64) -> Result<()> {
        self.run(&format!("[con_id={window}] focus")).await
    }

    async fn changes(&self) -> Result<BoxStream<'static, Change>> {
        let mut socket = self.send(SUBSCRIBE, r#"["window", "workspace"]"#).await?;
        receive::<IgnoredAny>(&mut socket).await?;
        let next = async |mut socket| loop {
            let event: Event = receive(&mut socket).await.ok()?;
            match (event.change.as_str(), event.container) {
                ("title", Some(node)) => {
                    return Some((Change::Title(node.id, node.name.unwrap_or_default()), socket));
                }
                ("focus", node) => return Some((Change::Focus(node.map(|node| node.id)), socket)),
                _ => {}
            }
        };
        Ok(stream::unfold(socket, next).boxed())
    }

    /// sway does not tell of a lock, and lets a command move the focus behind one.
    async fn cover(&self) -> Result<Option<Cover>> {
        let is_locked =
            workers::run(|| Process::all().any(|process| LOCKERS.contains(&process.name.as_str())));
        Ok(is_locked.await.then_some(Cover::Lock))
    }

    async fn scene(&self) -> Result<Scene> {
        let nodes = self.all_nodes().await?;
        // The tree has no focus while we hold the keyboard, and this list does.
        let workspaces: Vec<Node> = receive(&mut self.send(GET_WORKSPACES, "").await?).await?;
        let own_workspace = workspaces.into_iter().find(|workspace| workspace.focused);
        let ids = |is_meant: fn(&&Node) -> bool| nodes.iter().filter(is_meant).map(|node| node.id).collect();
        Ok(Scene {
            empty_workspace: own_workspace
                .filter(|workspace| workspace.focus.is_empty())
                .and_then(|own| own.name),
            fullscreen: ids(|node| node.pid.is_some() && node.fullscreen_mode != 0),
            hidden_in_scratchpad: ids(|node| node.is_in_scratchpad),
        })
    }

    async fn restore_scene(&self, scene: &Scene) -> Result<()> {
        let now = self.scene().await?;
        for id in scene.hidden_in_scratchpad.iter().filter(|id| !now.hidden_in_scratchpad.contains(id)) {
            self.run(&format!("[con_id={id}] move scratchpad")).await?;
        }
        for id in scene.fullscreen.iter().filter(|id| !now.fullscreen.contains(id)) {
            self.run(&format!("[con_id={id}] fullscreen enable")).await?;
        }
        let Some(name) = &scene.empty_workspace else { return Ok(()) };
        ensure!(!name.contains(['"', '\\', '$']), "sway would not take the workspace's name as it is");
        self.run(&format!("workspace --no-auto-back-and-forth \"{name}\"")).await
    }

    async fn float(&self, window: u64) -> Result<()> {
        self.run(&format!(
            "[con_id={window}] floating enable, resize set 80 ppt 70 ppt, move position center"
        ))
        .await
    }

    async fn feigns_input(&self) -> bool {
        self.all_nodes().await.map_or(true, |nodes| nodes.iter().any(|node| node.inhibit_idle))
    }

    fn usual_terminal(&self) -> &'static str {
        "foot"
    }
}
