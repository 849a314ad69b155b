//! `<account>/sessions/<pid>.json`, which Claude Code keeps for each process and does not document.

use std::path::{Path, PathBuf};

use serde_json::Value;
use status_model::{Line, SessionId, Time};

use crate::state::{AskKind, Registration, Status, Wanted};

use crate::json::{Fields, read_object};
use crate::{Version, title};

/// The first version seen to tell a background shell from a running turn.
const TELLS_SHELLS_APART: Version = Version(2, 1, 229);
/// The first version seen to mark a background session that no terminal shows.
const TELLS_IF_WATCHED: Version = Version(2, 1, 358);

pub fn folder(account: &Path) -> PathBuf {
    account.join("sessions")
}

/// The pid that a file is named after. The folder also holds keys, which we never open.
pub fn pid_of(file_name: &str) -> Option<u32> {
    file_name
        .strip_suffix(".json")
        .filter(|stem| stem.bytes().all(|byte| byte.is_ascii_digit()))?
        .parse()
        .ok()
}

/// The pid in a key's name, `<pid>.<hash>.key`.
pub fn pid_of_key(file_name: &str) -> Option<u32> {
    file_name.strip_suffix(".key")?.split('.').next()?.parse().ok()
}

/// The account and the pid of the entry at `path`.
pub fn place_of(path: &Path) -> Option<(&Path, u32)> {
    Some((path.parent()?.parent()?, pid_of(path.file_name()?.to_str()?)?))
}

/// The file is rewritten in place, so the tail of longer, earlier contents may follow the entry.
pub fn parse(bytes: &[u8], pid: u32, account: &Path, written_at: Time) -> Result<Registration, &'static str> {
    let json = read_object(bytes, &["status"]).ok_or("not a JSON object")?;
    let id = |name| SessionId::try_from(json.text(name)?.to_owned()).ok();
    // A name from any other source may be the user's prompt.
    let name_from = |source| json.line("name").filter(|_| json.text("nameSource") == Some(source));
    let version = json.text("version").and_then(Version::parse);
    Ok(Registration {
        id: id("sessionId").ok_or("no usable sessionId")?,
        pid,
        start: json["procStart"].as_u64().or_else(|| json.text("procStart")?.parse().ok()),
        namespace: json.text("pidDomain").and_then(namespace),
        account: account.to_owned(),
        cwd: json.text("cwd").map(str::to_owned),
        version: json.line("version"),
        entrypoint: json.line("entrypoint"),
        job: (json.text("kind") == Some("bg")).then(|| id("jobId").or_else(|| id("sessionId"))).flatten(),
        is_watched: !json.flag("unwatched") && version.is_some_and(|version| version >= TELLS_IF_WATCHED),
        vacant: json.flag("spare") || json.text("parkedJobId").is_some(),
        moved_to: id("parkedJobId"),
        custom_title: name_from("user").and_then(title::chosen_by_user),
        generated_title: name_from("auto"),
        status: status(&json),
        status_at: json.time("statusUpdatedAt").or_else(|| json.time("updatedAt")).unwrap_or(written_at),
        shells_count_as_busy: version.is_some_and(|version| version < TELLS_SHELLS_APART),
        started_at: json.time("startedAt"),
        prompted_at: json.time("promptedAt"),
        written_at,
    })
}

/// Reads the number from a domain such as `linux:<machine id>:pid:[4026531836]`.
fn namespace(domain: &str) -> Option<u64> {
    domain.rsplit_once("pid:[")?.1.strip_suffix(']')?.parse().ok()
}

/// Mind the words: the registry's `waiting` is our `blocked`.
fn status(json: &Value) -> Status {
    match &json["status"] {
        Value::Null => Status::Absent,
        Value::String(word) => match word.as_str() {
            "busy" => Status::Busy,
            "idle" => Status::AtRest { background_shell: false },
            "shell" => Status::AtRest { background_shell: true },
            "waiting" => Status::Asking(wanted(json.text("waitingFor").unwrap_or_default())),
            word => Status::Unknown(Line::new(word)),
        },
        _ => Status::Unknown(Line::new("(not a word)")),
    }
}

fn wanted(waiting_for: &str) -> Wanted {
    Wanted::Answer(match waiting_for {
        "dialog open" => return Wanted::MenuOrDialog,
        "input needed" | "approve AskUserQuestion" => AskKind::Question,
        "approve ExitPlanMode" => AskKind::Plan,
        words if words.contains("permission") || words.starts_with("approve ") => AskKind::Permission,
        _ => AskKind::Dialog,
    })
}
