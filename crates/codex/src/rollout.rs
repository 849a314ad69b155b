//! `sessions/Y/M/D/rollout-*-<id>.jsonl`. Its first line and its end are read, and then what is appended.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::Value;
use status_model::{HOUR, Line, Reason, SessionId, Time};
use status_source::{Changes, Reader, Reading, is_transient};
use status_store::file;

/// Of a longer line or a longer stretch that is new, only the end is read.
const MAX_BYTES: u64 = 1024 * 1024;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rollout {
    pub is_child: bool,
    pub is_scripted: bool,
    pub cwd: Option<String>,
    pub turn: Option<Turn>,
    /// The call that has no result yet.
    pub call: Option<Call>,
    pub active_at: Time,
    has_plan: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    /// `None` while it runs.
    pub ending: Option<Reason>,
    /// Of its start, or else of its end.
    pub at: Time,
    /// An error's sentence, or a reply's last line.
    pub detail: Option<Line>,
    pub is_ended_by_user: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub is_question: bool,
    /// The question or the command, where that can be told.
    pub subject: Option<Line>,
    pub at: Time,
}

impl Rollout {
    pub fn read(&mut self, record: &Value, at: Time) {
        let payload = &record["payload"];
        let is_ended_by_user = payload["type"] == "turn_aborted" && payload["reason"] == "interrupted";
        let turn = |ending, detail| Some(Turn { ending, at, detail, is_ended_by_user });
        match payload["type"].as_str().or(record["type"].as_str()).unwrap_or_default() {
            // A fork's file also holds that of the thread that it came from.
            "session_meta" if self.active_at == Time::default() => {
                self.is_child = payload["source"].get("subagent").is_some();
                self.is_scripted = payload["source"] == "exec";
                self.cwd = payload["cwd"].as_str().map(str::to_owned);
            }
            "task_started" => (self.turn, self.call, self.has_plan) = (turn(None, None), None, false),
            "function_call" | "custom_tool_call" => {
                self.call = Some(call_in(payload, at));
                // The start of a long turn lies before the part that is read.
                self.turn = self.turn.take().or(turn(None, None));
            }
            "function_call_output" | "custom_tool_call_output" => self.call = None,
            "item_completed" => self.has_plan |= payload["item"]["type"] == "Plan",
            "turn_aborted" => (self.turn, self.call) = (turn(Some(Reason::Interrupted), None), None),
            "task_complete" => {
                let error = &payload["error"];
                let reply = payload["last_agent_message"].as_str().unwrap_or_default();
                self.call = None;
                self.turn = match error {
                    Value::Null if self.has_plan => turn(Some(Reason::Plan), None),
                    Value::Null => {
                        turn(Some(Reason::Finished), reply.lines().rev().find_map(Line::with_both_ends))
                    }
                    error => turn(
                        Some(failure_of(&error["codex_error_info"])),
                        error["message"].as_str().and_then(Line::visible),
                    ),
                };
            }
            _ => {}
        }
        self.active_at = at;
    }
}

/// The cause is a word, or an object with one member that may hold the HTTP status.
fn failure_of(cause: &Value) -> Reason {
    let status = cause.as_object().and_then(|cause| cause.values().next()?["http_status_code"].as_u64());
    match (cause.as_str().unwrap_or_default(), status) {
        ("unauthorized", _) | (_, Some(401 | 403)) => Reason::Auth,
        ("usage_limit_exceeded" | "rate_limit_exceeded", _) | (_, Some(429)) => Reason::RateLimit,
        _ => Reason::Error,
    }
}

fn call_in(payload: &Value, at: Time) -> Call {
    let text = payload["arguments"].as_str().or(payload["input"].as_str()).unwrap_or_default();
    // Some models call their tools from a script. With several calls in it, we cannot tell which one asks.
    let mut in_script = text.split("tools.exec_command(").skip(1);
    let text = in_script.next().filter(|_| in_script.next().is_none()).unwrap_or(text);
    let arguments =
        serde_json::Deserializer::from_str(text).into_iter::<Value>().flatten().next().unwrap_or_default();
    let subject = arguments["questions"][0]["question"].as_str().or(arguments["cmd"].as_str());
    Call {
        is_question: payload["name"] == "request_user_input",
        subject: subject.and_then(Line::with_both_ends),
        at,
    }
}

/// A thread's id begins with the time of its making.
pub(crate) fn made_at(id: &SessionId) -> Option<Time> {
    Time::plausible(i64::from_str_radix(id.as_str().replace('-', "").get(..12)?, 16).ok()?)
}

pub(crate) struct RolloutReader {
    /// Where it will be. The folder is named after the local date, which can be a day off ours.
    days: Vec<PathBuf>,
    suffix: String,
    path: Option<PathBuf>,
    offset: u64,
    rollout: Rollout,
}

impl RolloutReader {
    pub fn new(home: &Path, id: &SessionId) -> Self {
        let day = |hours: i64| {
            let time = jiff::Timestamp::from_millisecond((made_at(id)? + hours * HOUR).0).ok()?;
            Some(home.join(time.strftime("sessions/%Y/%m/%d").to_string()))
        };
        let days = [-24, 0, 24].into_iter().filter_map(day).collect();
        Self { days, suffix: format!("-{id}.jsonl"), path: None, offset: 0, rollout: Rollout::default() }
    }

    fn advance(&mut self, path: &Path) -> io::Result<()> {
        let (file, metadata) = file::open(path)?;
        if metadata.len() < self.offset {
            (self.offset, self.rollout) = (0, Rollout::default());
        }
        let mut file = BufReader::new(file);
        file.seek(SeekFrom::Start(self.offset))?;
        let mut line = Vec::new();
        loop {
            line.clear();
            (&mut file).take(MAX_BYTES).read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") && (line.len() as u64) < MAX_BYTES {
                return Ok(());
            }
            if let Ok(record) = serde_json::from_slice::<Value>(&line) {
                let at = record["timestamp"].as_str().and_then(Time::parse);
                self.rollout.read(&record, at.unwrap_or(metadata.modified()?.into()));
            }
            self.offset += line.len() as u64;
            if self.offset + MAX_BYTES < metadata.len() {
                self.offset = file.seek(SeekFrom::Start(metadata.len() - MAX_BYTES))?;
            }
        }
    }
}

impl Reader for RolloutReader {
    type Output = Rollout;

    fn paths(&self) -> Vec<PathBuf> {
        self.path.clone().map_or_else(|| self.days.clone(), |path| vec![path])
    }

    fn read(&mut self, _: &Changes) -> Reading<Rollout> {
        let mut files =
            self.days.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|file| file.path());
        let find =
            || files.find(|path| path.as_os_str().as_encoded_bytes().ends_with(self.suffix.as_bytes()));
        self.path = self.path.take().or_else(find);
        let Some(path) = self.path.clone() else { return Reading::of(None) };
        let before = self.rollout.clone();
        let retry = self.advance(&path).is_err_and(|error| is_transient(&error));
        Reading { output: (self.rollout != before).then(|| self.rollout.clone()), retry }
    }
}
