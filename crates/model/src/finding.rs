//! What `doctor` finds, and what the panel shows of that.

use serde::{Deserialize, Serialize};

use crate::wire::Timestamp;
use crate::{Line, Time};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Worth knowing, and nothing to mend.
    Note,
    Fault,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Finding {
    /// The link of the chain.
    pub check: &'static str,
    pub level: Level,
    /// Names the fault.
    code: Option<String>,
    pub message: String,
    pub fix: Option<String>,
    /// The fix, where one command does it.
    command: Option<String>,
    /// For a machine that is out of reach.
    #[serde(skip_serializing_if = "Option::is_none")]
    machine: Option<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<Timestamp>,
}

/// Why a machine's sessions are unknown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outage {
    pub machine: Line,
    pub code: String,
    pub cause: Line,
    pub fix: String,
    pub since: Time,
}

impl From<Outage> for Finding {
    fn from(Outage { machine, code, cause, fix, since }: Outage) -> Self {
        let fault = Self::fault("machine", "", format!("{machine} is out of reach: {cause}"), fix);
        // A stopped machine that waits for the user needs no mending.
        let level = if code == "machine-waiting" { Level::Note } else { Level::Fault };
        Self { level, code: Some(code), machine: Some(machine), since: Some(Timestamp(since)), ..fault }
    }
}

impl Finding {
    pub fn ok(check: &'static str, message: impl Into<String>) -> Self {
        Self {
            check,
            level: Level::Ok,
            code: None,
            message: message.into().replace(char::is_control, " "),
            fix: None,
            command: None,
            machine: None,
            since: None,
        }
    }

    pub fn note(check: &'static str, message: impl Into<String>) -> Self {
        Self { level: Level::Note, ..Self::ok(check, message) }
    }

    pub fn fault(
        check: &'static str,
        code: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            level: Level::Fault,
            code: Some(code.to_owned()),
            fix: Some(fix.into()),
            ..Self::ok(check, message)
        }
    }

    pub fn mended_by(
        check: &'static str,
        code: &'static str,
        message: impl Into<String>,
        command: String,
    ) -> Self {
        Self {
            command: Some(command.clone()),
            ..Self::fault(check, code, message, format!("Run: {command}"))
        }
    }

    pub fn is_fault(&self) -> bool {
        self.level == Level::Fault
    }
}
