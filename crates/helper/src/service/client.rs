//! The helper, as the commands see it from outside.

use std::collections::HashMap;
use std::time::Duration;

use crate::visit::{Goal, Visit};
use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};
use serde::Serialize;
use status_jump::Seat;
use status_process::{ExitNotice, Process};
use zbus::{Connection, OwnedVariant};

use crate::service::bus::{self, NAME, TIMEOUT};

/// Longer than a jump whose every step waits for its time-out.
const JUMP_TIMEOUT: Duration = Duration::from_secs(25);

#[zbus::proxy(
    interface = "org.gnome.Shell.Extensions.ClaudeCodeStatus1",
    default_service = "org.gnome.Shell.Extensions.ClaudeCodeStatus",
    default_path = "/org/gnome/Shell/Extensions/ClaudeCodeStatus"
)]
trait Helper {
    fn go_from(&self, request: &str) -> zbus::Result<HashMap<String, OwnedVariant>>;
    fn in_front(&self, key: &str) -> zbus::Result<bool>;
    #[zbus(property(emits_changed_signal = "false"))]
    fn version(&self) -> zbus::Result<String>;
    #[zbus(property(emits_changed_signal = "false"))]
    fn shell_taken_shortcuts(&self) -> zbus::Result<Vec<String>>;
}

/// The accelerators that another extension or the Shell already had.
pub async fn taken_shortcuts(bus: &Connection) -> Result<Vec<String>> {
    Ok(bus::proxy::<HelperProxy<'_>>(bus).await?.shell_taken_shortcuts().await?)
}

/// Starts it, if need be.
pub async fn version(bus: &Connection) -> Result<String> {
    Ok(bus::proxy::<HelperProxy<'_>>(bus).await?.version().await?)
}

/// What `Focus`, `FocusNext` and `Back` answer.
#[derive(Serialize)]
pub struct Answer {
    pub reached: Vec<String>,
    pub shortfall: Option<String>,
    pub text: String,
    /// These three are `FocusNext`'s alone.
    pub key: Option<String>,
    pub position: Option<u32>,
    pub count: Option<u32>,
}

impl From<Visit> for Answer {
    fn from(Visit { outcome, session, progress, .. }: Visit) -> Self {
        Self {
            reached: outcome.reached.iter().map(|reached| reached.word().to_owned()).collect(),
            shortfall: outcome.shortfall.map(|shortfall| shortfall.to_string()),
            text: outcome.to_string(),
            key: progress.and(session).map(|session| session.key.clone()),
            position: progress.map(|progress| progress.position),
            count: progress.map(|progress| progress.count),
        }
    }
}

pub async fn is_gnome_running() -> bool {
    let Ok(bus) = bus::connect(TIMEOUT).await else { return false };
    bus::has_owner(&bus, bus::SHELL).await
}

/// Has the helper jump, as a click does. It fails where there is no helper.
pub async fn go(goal: &Goal, seat: Option<&Seat>) -> Result<Option<Answer>> {
    let bus = bus::connect(JUMP_TIMEOUT).await?;
    tokio::time::timeout(TIMEOUT, version(&bus)).await??;
    let helper: HelperProxy<'_> = bus::proxy(&bus).await?;
    let mut fields = helper.go_from(&serde_json::to_string(&(goal, seat))?).await?;
    let Some(reached) = fields.remove("reached") else { return Ok(None) };
    let [position, count] = ["position", "count"].map(|name| u32::try_from(fields.remove(name)?).ok());
    let mut text = |name| String::try_from(fields.remove(name)?).ok();
    Ok(Some(Answer {
        reached: reached.try_into()?,
        shortfall: text("shortfall"),
        text: text("text").unwrap_or_default(),
        key: text("key"),
        position,
        count,
    }))
}

/// The first of these sessions whose pane has the keyboard. It fails where there is no helper.
pub async fn first_in_front<'a>(keys: impl IntoIterator<Item = &'a str>) -> Result<Option<&'a str>> {
    let bus = bus::connect(JUMP_TIMEOUT).await?;
    let helper: HelperProxy<'_> = bus::proxy(&bus).await?;
    for key in keys {
        if helper.in_front(key).await? {
            return Ok(Some(key));
        }
    }
    Ok(None)
}

/// Whether there was one to stop. It has nothing to save.
pub async fn stop(bus: &Connection) -> bool {
    stop_owner_of(bus, NAME).await
}

/// The same for any process of ours that has this name on the bus.
pub async fn stop_owner_of(bus: &Connection, name: &str) -> bool {
    // The bus may count pids in another namespace than ours.
    let helper = bus::owner_of(bus, name).await.filter(Process::is_ours);
    let Some((helper, pid)) =
        helper.and_then(|helper| Pid::from_raw(helper.pid as i32).map(|pid| (helper, pid)))
    else {
        return false;
    };
    let notice = ExitNotice::new(helper.id());
    // A stopped process acts on the first signal only after the second.
    let sent = kill_process(pid, Signal::TERM).is_ok();
    let _ = kill_process(pid, Signal::CONT);
    if let Ok(Some(notice)) = notice {
        let _ = tokio::time::timeout(TIMEOUT, notice.exited()).await;
    }
    sent
}
