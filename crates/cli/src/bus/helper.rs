//! The helper, as the commands see it from outside.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};
use status_process::{ExitNotice, Process};
use zbus::{Connection, OwnedVariant};

pub use super::shell::NO_SHELL;
use super::{INTERFACE, NAME, PATH, TIMEOUT, ask_bus};

/// Longer than a jump whose every step waits for its time-out.
const JUMP_TIMEOUT: Duration = Duration::from_secs(20);

/// Starts it, if need be.
pub async fn version(bus: &Connection) -> Result<String> {
    Ok(super::property(bus, NAME, PATH, INTERFACE, "Version").await?.try_into()?)
}

/// Has the helper jump, as a click does. Returns whether anything was reached, and the text that says
/// what. `None` where there is no helper, or it does not know the session.
pub async fn focus(key: &str) -> Option<(bool, String)> {
    let bus = super::connect(JUMP_TIMEOUT).await.ok()?;
    tokio::time::timeout(TIMEOUT, version(&bus)).await.ok()?.ok()?;
    let reply = bus.call_method(Some(NAME), PATH, Some(INTERFACE), "Focus", &(key,)).await.ok()?;
    let mut fields: HashMap<String, OwnedVariant> = reply.body().deserialize().ok()?;
    let mut text = |name| String::try_from(fields.remove(name)?).ok();
    if text("shortfall").as_deref() == Some(status_jump::Shortfall::Gone.words().0) {
        return None;
    }
    let text = text("text")?;
    Some((!Vec::<String>::try_from(fields.remove("reached")?).ok()?.is_empty(), text))
}

/// Whether there was one to stop. It has nothing to save.
pub async fn stop(bus: &Connection) -> bool {
    let pid = ask_bus(bus, "GetConnectionUnixProcessID", &(NAME,))
        .await
        .and_then(|reply| reply.body().deserialize::<u32>());
    // The bus may count pids in another namespace than ours.
    let helper = pid.ok().and_then(Process::find).filter(|process| process.name == crate::NAME[..15]);
    let Some((helper, pid)) =
        helper.and_then(|helper| Pid::from_raw(helper.pid as i32).map(|pid| (helper, pid)))
    else {
        return false;
    };
    let notice = ExitNotice::new(&helper);
    // A stopped process acts on the first signal only after the second.
    let sent = kill_process(pid, Signal::TERM).is_ok();
    let _ = kill_process(pid, Signal::CONT);
    if let Ok(notice) = notice {
        let _ = tokio::time::timeout(TIMEOUT, notice.exited()).await;
    }
    sent
}

/// Has the bus and the user's systemd read the activation files again. Either may be absent.
pub async fn reload_activation(bus: &Connection) {
    const SYSTEMD: &str = "org.freedesktop.systemd1";
    if super::has_owner(bus, SYSTEMD).await {
        let _ = bus
            .call_method(
                Some(SYSTEMD),
                "/org/freedesktop/systemd1",
                Some("org.freedesktop.systemd1.Manager"),
                "Reload",
                &(),
            )
            .await;
    }
    let _ = ask_bus(bus, "ReloadConfig", &()).await;
}
