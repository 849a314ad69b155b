//! The helper, as the commands see it from outside.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};
use status_process::ExitNotice;
use zbus::{Connection, OwnedVariant};

use crate::bus::{self, NAME, TIMEOUT};

/// Longer than a jump whose every step waits for its time-out.
const JUMP_TIMEOUT: Duration = Duration::from_secs(20);

#[zbus::proxy(
    interface = "org.gnome.Shell.Extensions.ClaudeCodeStatus1",
    default_service = "org.gnome.Shell.Extensions.ClaudeCodeStatus",
    default_path = "/org/gnome/Shell/Extensions/ClaudeCodeStatus"
)]
trait Helper {
    fn focus(&self, key: &str) -> zbus::Result<HashMap<String, OwnedVariant>>;
    fn back(&self) -> zbus::Result<HashMap<String, OwnedVariant>>;
    #[zbus(property(emits_changed_signal = "false"))]
    fn version(&self) -> zbus::Result<String>;
}

/// Starts it, if need be.
pub async fn version(bus: &Connection) -> Result<String> {
    Ok(bus::proxy::<HelperProxy<'_>>(bus).await?.version().await?)
}

pub struct Answer {
    pub has_reached_something: bool,
    pub text: String,
}

/// Has the helper jump, as a click does. `None` where there is no helper, or it does not know the session.
pub async fn focus(key: &str) -> Option<Answer> {
    answer_from(connect().await?.focus(key).await.ok()?)
}

/// `None` where there is no helper.
pub async fn back() -> Option<Answer> {
    answer_from(connect().await?.back().await.ok()?)
}

async fn connect() -> Option<HelperProxy<'static>> {
    let bus = bus::connect(JUMP_TIMEOUT).await.ok()?;
    tokio::time::timeout(TIMEOUT, version(&bus)).await.ok()?.ok()?;
    bus::proxy(&bus).await.ok()
}

fn answer_from(mut fields: HashMap<String, OwnedVariant>) -> Option<Answer> {
    let mut text = |name| String::try_from(fields.remove(name)?).ok();
    if text("shortfall").as_deref() == Some(status_jump::Shortfall::Gone.word()) {
        return None;
    }
    let text = text("text")?;
    let reached = Vec::<String>::try_from(fields.remove("reached")?).ok()?;
    Some(Answer { has_reached_something: !reached.is_empty(), text })
}

/// Whether there was one to stop. It has nothing to save.
pub async fn stop(bus: &Connection) -> bool {
    // The bus may count pids in another namespace than ours.
    let helper = bus::owner_of(bus, NAME).await.filter(|process| process.name == status_store::NAME[..15]);
    let Some((helper, pid)) =
        helper.and_then(|helper| Pid::from_raw(helper.pid as i32).map(|pid| (helper, pid)))
    else {
        return false;
    };
    let notice = ExitNotice::new(helper.pid, helper.start);
    // A stopped process acts on the first signal only after the second.
    let sent = kill_process(pid, Signal::TERM).is_ok();
    let _ = kill_process(pid, Signal::CONT);
    if let Ok(Some(notice)) = notice {
        let _ = tokio::time::timeout(TIMEOUT, notice.exited()).await;
    }
    sent
}
