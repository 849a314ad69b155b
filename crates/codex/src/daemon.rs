//! A client of Codex's shared daemon: JSON-RPC over a WebSocket on a Unix socket.
//!
//! The socket can also run commands, and we are sent sub-agents' requests for approval. So all that we ever
//! send is one of the four calls of [`Call`], and a request is never answered.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use status_model::{Line, ProcessId, SessionId};
use status_source::{Sender, clock, workers};
use tokio::net::UnixStream;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use crate::Message;
use crate::locks::{codex_processes, terminal_of};
use crate::threads::{Activity, Live, Terminal};

/// It reaches OpenAI, at the end of the user's User-Agent.
const CLIENT_NAME: &str = "claude_code_status";
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_MESSAGE_BYTES: usize = 16 * 1024 * 1024;
const MAX_THREADS: usize = 256;
/// A burst of notices costs one look in this time.
const MIN_INTERVAL: Duration = Duration::from_millis(20);

enum Call<'a> {
    Initialize,
    ListThreads,
    ReadThread(&'a SessionId),
    FindTerminal(&'a SessionId),
}

struct Client {
    socket: WebSocketStream<UnixStream>,
    last_id: u64,
    /// The threads to look at again, and whether a terminal has just turned to each.
    outdated: BTreeMap<SessionId, bool>,
}

pub(crate) fn socket(home: &Path) -> PathBuf {
    home.join("app-server-control/app-server-control.sock")
}

fn id_in(value: &Value) -> Option<SessionId> {
    value.as_str()?.to_owned().try_into().ok()
}

pub(crate) async fn follow(home: &Path, daemon: ProcessId, sender: &Sender<Message>) -> Result<Infallible> {
    let stream = UnixStream::connect(socket(home)).await?;
    ensure!(stream.peer_cred()?.pid() == Some(daemon.pid as i32), "another process listens on its socket");
    let limits = WebSocketConfig::default().read_buffer_size(4096).max_message_size(Some(MAX_MESSAGE_BYTES));
    let (socket, _) =
        timeout(TIMEOUT, client_async_with_config("ws://localhost/", stream, Some(limits))).await??;
    let mut client = Client { socket, last_id: 0, outdated: BTreeMap::new() };
    client.call(Call::Initialize).await?;
    let listed = client.call(Call::ListThreads).await?;
    for id in
        listed["data"].as_array().context("it lists no threads")?.iter().filter_map(id_in).take(MAX_THREADS)
    {
        client.outdated.entry(id).or_default();
    }
    client.look(sender).await?;
    sender.send(Message::Listed);
    loop {
        while client.outdated.is_empty() {
            client.receive().await?;
        }
        client.look(sender).await?;
        sleep(MIN_INTERVAL).await;
    }
}

impl Client {
    async fn look(&mut self, sender: &Sender<Message>) -> Result<()> {
        for (id, is_opened) in std::mem::take(&mut self.outdated) {
            let live = self.read_thread(&id, is_opened).await?;
            sender.send(Message::Live(id, live));
        }
        Ok(())
    }

    async fn read_thread(&mut self, id: &SessionId, is_opened: bool) -> Result<Option<Live>> {
        let answer = self.call(Call::ReadThread(id)).await?;
        let thread = &answer["thread"];
        // An ephemeral thread makes up a title.
        if thread.is_null() || thread["ephemeral"] == true || thread["status"]["type"] == "notLoaded" {
            return Ok(None);
        }
        let activity =
            Activity::of(&thread["status"]).context("a thread has a status that we do not know")?;
        let servers = self.call(Call::FindTerminal(id)).await?;
        let port = servers["data"][0]["httpOrigin"]
            .as_str()
            .and_then(|origin| origin.rsplit(':').next()?.parse().ok());
        let (terminal, resumers) = workers::run(move || find_terminal(port)).await;
        Ok(Some(Live {
            activity,
            name: thread["name"].as_str().and_then(Line::visible),
            cwd: thread["cwd"].as_str().map(str::to_owned),
            parent: id_in(&thread["parentThreadId"]),
            terminal,
            resumers,
            opened_at: is_opened.then(clock::now),
        }))
    }

    /// An error from the daemon gives null.
    async fn call(&mut self, call: Call<'_>) -> Result<Value> {
        let (method, params) = match call {
            Call::Initialize => {
                ("initialize", json!({"clientInfo": {"name": CLIENT_NAME, "version": status_store::VERSION}}))
            }
            Call::ListThreads => ("thread/loaded/list", json!({})),
            Call::ReadThread(id) => ("thread/read", json!({"threadId": id})),
            Call::FindTerminal(id) => (
                "mcpServerStatus/list",
                json!({"threadId": id, "serverName": "codex_tui", "detail": "toolsAndAuthOnly"}),
            ),
        };
        self.last_id += 1;
        let exchange = async {
            self.socket
                .send(Frame::text(
                    json!({"id": self.last_id, "method": method, "params": params}).to_string(),
                ))
                .await?;
            loop {
                let mut message = self.receive().await?;
                if message["method"].is_null() && message["id"] == self.last_id {
                    return Ok(message["result"].take());
                }
            }
        };
        timeout(TIMEOUT, exchange).await.context("it does not answer")?
    }

    /// Notes which thread a notice is about.
    async fn receive(&mut self) -> Result<Value> {
        // However fast it sends, the engine's other work goes on.
        tokio::task::yield_now().await;
        let Frame::Text(text) = self.socket.next().await.context("it has closed the connection")?? else {
            return Ok(json!({}));
        };
        let message: Value = serde_json::from_str(&text)?;
        ensure!(message.is_object(), "it sent no object");
        let method = message["method"].as_str().unwrap_or_default();
        let params = &message["params"];
        if let Some(id) = id_in(&params["threadId"]).or_else(|| id_in(&params["thread"]["id"]))
            && method.starts_with("thread/")
            && self.outdated.len() < MAX_THREADS
        {
            // Clearing its goal is the one sign that a terminal has resumed a thread.
            *self.outdated.entry(id).or_default() |=
                matches!(method, "thread/started" | "thread/goal/cleared");
        }
        Ok(message)
    }
}

/// The terminal that listens on `port`. Failing that, every terminal that runs `codex resume`.
fn find_terminal(port: Option<u16>) -> (Option<Terminal>, Vec<Terminal>) {
    const LISTENING: &str = "0A";
    let table = std::fs::read_to_string("/proc/net/tcp").unwrap_or_default();
    let address = port.map(|port| format!("0100007F:{port:04X}"));
    let inode = table.lines().find_map(|line| {
        let fields: Vec<_> = line.split_whitespace().collect();
        let is_it = fields.get(1).copied() == address.as_deref() && fields.get(3) == Some(&LISTENING);
        fields.get(9).filter(|_| is_it)?.parse::<u32>().ok()
    });
    let mut terminals: Vec<_> = codex_processes().filter(|process| process.has_terminal()).collect();
    if let Some(owner) =
        inode.and_then(|inode| terminals.iter().find(|process| process.socket_inodes().contains(&inode)))
    {
        return (Some(terminal_of(owner)), Vec::new());
    }
    terminals.retain(|process| process.arguments().iter().any(|word| word == "resume"));
    (None, terminals.iter().map(terminal_of).collect())
}
