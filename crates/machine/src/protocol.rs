//! The lines of a link: one JSON object each. This is an interface between releases, which docs/architecture.md
//! describes. A line of an unknown type and an unknown field are ignored, so either can be added.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use status_jump::Shortfall;
use status_model::{
    Attention, Confidence, Digest, EpisodeMarks, Line, Need, ProcessId, Reason, Row, Settings, Shown, State,
    Time, ToolKind, Unsent, Witness,
};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// This number changes only when older releases can no longer follow.
pub const VERSION: u32 = 2;
pub const MAX_LINE_BYTES: u64 = 64 * 1024;
pub const MAX_SESSIONS: usize = 256;
const MAX_KEY_BYTES: usize = 200;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum FromFar {
    Hello {
        protocol: u32,
        release: Line,
        now: Time,
    },
    Session(Box<Entry>),
    Gone {
        key: String,
    },
    /// How many more sessions it has than [`MAX_SESSIONS`]. This comes before the `Gone` of one that makes way.
    LeftOut {
        count: u32,
    },
    /// Every session has been sent once.
    Ready,
    Pong {
        now: Time,
    },
    Answer {
        serial: u32,
        answer: Answer,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub row: Row,
    pub project: Line,
    /// This is the start of the session's process, in clock ticks since boot.
    pub start: Option<u64>,
    pub why: Line,
    pub need: Option<Need>,
    #[serde(default)]
    pub marks: EpisodeMarks,
    /// This is the revision of `marks` as that machine has them, by its own clock. The near end works it out.
    pub revision: Option<Digest>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum FromNear {
    Ping,
    Refresh,
    Settings(Settings),
    Ask {
        serial: u32,
        question: Question,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    /// Switches to the session's pane, and tells the log-ins that show it.
    Focus {
        key: String,
        /// The near end's name for its round of jumps.
        #[serde(default)]
        round: u64,
    },
    /// Puts back the panes that were switched in this round.
    Back { round: u64 },
    /// Tells the log-ins that show these sessions, or would after a switch of panes. Nothing is moved.
    Viewers { keys: Vec<String> },
    /// Tells these log-ins' heights, once any has another or after a second.
    Heights { log_ins: Vec<LogIn> },
    /// Stores these marks. The session's new row is sent before the answer.
    Mark { key: String, unsent: Unsent },
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub has_switched: bool,
    pub shortfall: Option<String>,
    pub can_attach: bool,
    /// The outermost process of each log-in, and in the same order its height in pixels.
    pub log_ins: Vec<ProcessId>,
    pub heights: Vec<u16>,
    pub viewers: Vec<FarViewer>,
    /// The marks are stored, or their episode is over.
    pub is_marked: bool,
}

impl Answer {
    pub fn of_log_ins(log_ins: impl IntoIterator<Item = LogIn>) -> Self {
        let (log_ins, heights) = log_ins.into_iter().map(|log_in| (log_in.process, log_in.height)).unzip();
        Self { log_ins, heights, ..Self::default() }
    }

    pub fn log_ins(&self) -> Vec<LogIn> {
        self.log_ins.iter().zip(&self.heights).map(|(&process, &height)| LogIn { process, height }).collect()
    }

    /// A word from a later release is a shortfall all the same.
    pub fn shortfall(&self) -> Option<Shortfall> {
        self.shortfall.as_ref().map(|word| word.parse().unwrap_or(Shortfall::NoPane))
    }
}

/// A terminal at the far end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogIn {
    /// The outermost on it.
    pub process: ProcessId,
    /// The height is in pixels.
    pub height: u16,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FarViewer {
    pub key: String,
    pub log_in: LogIn,
    pub shown: Shown,
    pub is_direct: bool,
}

pub fn to_line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}

/// What a session of another machine is called here.
pub fn key_here(machine: &str, key_there: &str) -> String {
    format!("{machine}:{key_there}")
}

pub fn key_there<'a>(machine: &str, key_here: &'a str) -> Option<&'a str> {
    key_here.strip_prefix(machine)?.strip_prefix(':')
}

/// Safe as a word in any shell.
pub fn is_plain_key(key: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b":@_-".contains(&byte);
    (1..=MAX_KEY_BYTES).contains(&key.len()) && !key.starts_with('-') && key.bytes().all(is_plain)
}

pub fn parse(line: &[u8]) -> Result<FromFar, &'static str> {
    let mut json: Value = serde_json::from_slice(line).map_err(|_| "a line that is not JSON")?;
    if let Some(row) = json.get_mut("row").and_then(Value::as_object_mut) {
        // This end decides these for itself.
        row.remove("icon");
        row.remove("can");
        replace_unknown::<Reason>(row, "reason", Value::Null);
        replace_unknown::<Reason>(row, "former_reason", Value::Null);
        replace_unknown::<ToolKind>(row, "tool_kind", Value::Null);
        replace_unknown::<Witness>(row, "source", "silence".into());
        replace_unknown::<Confidence>(row, "confidence", "inferred".into());
        replace_unknown::<Attention>(row, "attention", "information".into());
        if replace_unknown::<State>(row, "state", "idle".into()) {
            row.insert("reason".into(), "unknown".into());
        }
    }
    for viewer in json.pointer_mut("/answer/viewers").and_then(Value::as_array_mut).into_iter().flatten() {
        viewer.as_object_mut().map(|viewer| replace_unknown::<Shown>(viewer, "shown", "maybe".into()));
    }
    match serde_json::from_value(json).map_err(|_| "a line that is not understood")? {
        FromFar::Session(entry) if !is_plain_key(&entry.row.key) => Err("a key that is not plain"),
        message => Ok(message),
    }
}

/// A later release may have words that we lack. Such a word costs only its own field. Says whether it was one.
fn replace_unknown<Word: DeserializeOwned>(
    fields: &mut Map<String, Value>,
    name: &str,
    stand_in: Value,
) -> bool {
    let unknown = fields.get_mut(name).filter(|word| word.is_string() && Word::deserialize(&**word).is_err());
    unknown.map(|word| *word = stand_in).is_some()
}

/// Adds to `line` until it is whole, and says whether it is. It is not at the end of the input, or past
/// the limit. Safe to cancel.
pub async fn read_line(input: &mut (impl AsyncBufRead + Unpin), line: &mut Vec<u8>, limit: u64) -> bool {
    let room = limit.saturating_sub(line.len() as u64);
    input.take(room).read_until(b'\n', line).await.is_ok() && line.ends_with(b"\n")
}
