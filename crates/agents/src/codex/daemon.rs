//! A client of Codex's shared daemon: JSON-RPC over a WebSocket on a Unix socket.
//!
//! The socket can also run commands, and we are sent sub-agents' requests for approval. So all that we ever
//! send is one of the four calls of [`Call`], and a request is never answered.
//!
//! No call waits for another, and none has a time limit: one answer can take as long as an MCP server's start.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use status_model::{ProcessId, SessionId};
use status_process::{Process, TcpSockets};
use status_source::conversations::Terminal;
use status_source::{Sender, workers};
use tokio::net::UnixStream;
use tokio::time::{Instant, sleep};
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use crate::codex::Message;
use crate::codex::rollout::id_in;
use crate::codex::thread::{Activity, Live, Whereabouts};

/// This name reaches OpenAI, at the end of the user's User-Agent.
const CLIENT_NAME: &str = "claude_code_status";
const MAX_MESSAGE_BYTES: usize = 16 * 1024 * 1024;
const MAX_CALLS: usize = 512;
/// The pause before a new connection. It doubles with each one that fails sooner than the last pause.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LAST_PAUSE: Duration = Duration::from_secs(64);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Call {
    Initialize,
    ListThreads,
    ReadThread(SessionId),
    FindTerminal(SessionId),
}

struct Client<'a> {
    socket: WebSocketStream<UnixStream>,
    sender: &'a Sender<Message>,
    last_id: u64,
    /// The calls are keyed by the id that their answers will have.
    unanswered: BTreeMap<u64, Call>,
    /// A call waits here until the same call has been answered, so a burst of notices costs two calls.
    unsent: BTreeSet<Call>,
}

pub(crate) fn socket(home: &Path) -> PathBuf {
    home.join("app-server-control/app-server-control.sock")
}

/// Ends once the daemon has failed us for two minutes.
pub(crate) async fn keep_following(home: &Path, daemon: ProcessId, sender: &Sender<Message>) {
    let mut pause = FIRST_PAUSE;
    while pause <= LAST_PAUSE {
        let began = Instant::now();
        let Err(error) = follow(home, daemon, sender).await;
        sender.send(Message::Disconnected(format!("{error:#}")));
        if began.elapsed() > LAST_PAUSE {
            pause = FIRST_PAUSE;
        }
        sleep(pause).await;
        pause *= 2;
    }
    sender.send(Message::GivenUp);
}

async fn follow(home: &Path, daemon: ProcessId, sender: &Sender<Message>) -> Result<Infallible> {
    let stream = UnixStream::connect(socket(home)).await?;
    ensure!(stream.peer_cred()?.pid() == Some(daemon.pid as i32), "another process listens on its socket");
    let limits = WebSocketConfig::default().read_buffer_size(4096).max_message_size(Some(MAX_MESSAGE_BYTES));
    let (socket, _) = client_async_with_config("ws://localhost/", stream, Some(limits)).await?;
    let unsent = BTreeSet::from([Call::Initialize]);
    let mut client = Client { socket, sender, last_id: 0, unanswered: BTreeMap::new(), unsent };
    client.finish_calls().await?;
    sender.send(Message::Listed);
    loop {
        client.receive().await?;
        client.finish_calls().await?;
    }
}

impl Client<'_> {
    async fn finish_calls(&mut self) -> Result<()> {
        loop {
            let is_free = |call: &Call| !self.unanswered.values().any(|sent| sent == call);
            for call in self.unsent.extract_if(.., is_free).collect::<Vec<_>>() {
                self.send(call).await?;
            }
            if self.unanswered.is_empty() {
                return Ok(());
            }
            self.receive().await?;
        }
    }

    /// Says whether there was room for it.
    fn plan(&mut self, call: Call) -> bool {
        let has_room = self.unsent.len() + self.unanswered.len() < MAX_CALLS;
        self.unsent.extend(has_room.then_some(call));
        has_room
    }

    async fn send(&mut self, call: Call) -> Result<()> {
        let (method, params) = match &call {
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
        self.unanswered.insert(self.last_id, call);
        let message = json!({"id": self.last_id, "method": method, "params": params});
        Ok(self.socket.send(Frame::text(message.to_string())).await?)
    }

    async fn receive(&mut self) -> Result<()> {
        // However fast it sends, the engine's other work goes on.
        tokio::task::yield_now().await;
        let Frame::Text(text) = self.socket.next().await.context("it has closed the connection")?? else {
            return Ok(());
        };
        let message: Value = serde_json::from_str(&text)?;
        ensure!(message.is_object(), "it sent no object");
        if let Some(method) = message["method"].as_str() {
            self.hear_notice(method, &message["params"]);
        } else if let Some(call) = message["id"].as_u64().and_then(|id| self.unanswered.remove(&id)) {
            self.hear_answer(call, &message["result"]).await?;
        }
        Ok(())
    }

    fn hear_notice(&mut self, method: &str, params: &Value) {
        let id = id_in(&params["threadId"]).or_else(|| id_in(&params["thread"]["id"]));
        let Some(id) = id.filter(|_| method.starts_with("thread/")) else { return };
        let is_planned = self.plan(Call::ReadThread(id.clone()));
        // Clearing its goal is the one sign that a terminal has resumed a thread.
        if is_planned && matches!(method, "thread/started" | "thread/goal/cleared") {
            self.sender.send(Message::Opened(id));
        }
    }

    /// The result of a call that has failed is null.
    async fn hear_answer(&mut self, call: Call, result: &Value) -> Result<()> {
        match call {
            Call::Initialize => drop(self.plan(Call::ListThreads)),
            Call::ListThreads => {
                for id in result["data"].as_array().context("it lists no threads")?.iter().filter_map(id_in) {
                    self.plan(Call::ReadThread(id));
                }
            }
            Call::ReadThread(id) => {
                let status = &result["thread"]["status"];
                let is_known =
                    status.is_null() || status["type"] == "notLoaded" || Activity::of(status).is_some();
                ensure!(is_known, "a thread has a status that we do not know");
                let live = Live::of(&result["thread"]);
                if live.is_some() {
                    self.plan(Call::FindTerminal(id.clone()));
                }
                self.sender.send(Message::Live(id, live));
            }
            // It fails for a thread that has just been unloaded.
            Call::FindTerminal(_) if result.is_null() => {}
            Call::FindTerminal(id) => {
                let origin = result["data"][0]["httpOrigin"].as_str();
                let port = origin.and_then(|origin| origin.rsplit(':').next()?.parse().ok());
                self.sender.send(Message::Found(id, workers::run(move || find_terminal(port)).await));
            }
        }
        Ok(())
    }
}

/// The terminal that listens on `port`. Failing that, every terminal that was started to take up a thread.
fn find_terminal(port: Option<u16>) -> Whereabouts {
    let terminals: Vec<_> = Process::all_like("codex").filter(Process::has_terminal).collect();
    let sockets = TcpSockets::now();
    let owner = port.and_then(|port| terminals.iter().find(|process| sockets.listens_on(process, port)));
    let takers =
        terminals.iter().filter(|process| owner.is_none() && process.has_argument(&["resume", "agents"]));
    Whereabouts { terminal: owner.map(Terminal::of), takers: takers.map(Terminal::of).collect() }
}
