//! What `doctor` finds, and what the panel shows of that.

use serde::{Deserialize, Serialize};

use crate::row::Timestamp;
use crate::{Counts, Line, Outage};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Worth knowing, and nothing to mend.
    Note,
    Fault,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The link of the chain.
    pub check: String,
    pub level: Level,
    /// Names the fault.
    pub code: Option<String>,
    pub message: String,
    pub fix: Option<String>,
    /// The fix, where one command does it.
    command: Option<String>,
    #[serde(flatten)]
    outage: Option<OutageFields>,
}

/// What the finding for a machine that is out of reach has beyond the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct OutageFields {
    machine: Line,
    cause: Line,
    since: Timestamp,
    #[serde(flatten)]
    had: Counts,
    calls: bool,
}

impl From<Outage> for Finding {
    fn from(outage: Outage) -> Self {
        let calls = outage.calls();
        let Outage { machine, code, cause, fix, since, had, .. } = outage;
        let fault = Self::fault("machine", "", format!("{machine} is out of reach: {cause}"), fix);
        // A stopped machine that waits for the user needs no mending.
        let level = if code == "machine-waiting" { Level::Note } else { Level::Fault };
        let outage = Some(OutageFields { machine, cause, since: Timestamp(since), had, calls });
        Self { level, code: Some(code), outage, ..fault }
    }
}

impl Finding {
    pub fn ok(check: &'static str, message: impl Into<String>) -> Self {
        Self {
            check: check.to_owned(),
            level: Level::Ok,
            code: None,
            message: message.into().replace(char::is_control, " "),
            fix: None,
            command: None,
            outage: None,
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

    pub fn crowded(machine: &Line) -> Self {
        let message =
            format!("{machine} has more sessions than are listed. Those that want attention come first");
        Self { code: Some("machine-crowded".to_owned()), ..Self::note("machine", message) }
    }

    pub fn silent_helper() -> Self {
        let message = "the helper does not answer, so nothing is known about your sessions";
        let command = "pkill -KILL -f 'claude-code-status (helper|daemon)$'".to_owned();
        Self::mended_by("helper", "helper-silent", message, command)
    }

    pub fn is_fault(&self) -> bool {
        self.level == Level::Fault
    }
}
