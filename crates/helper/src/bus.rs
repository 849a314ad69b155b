//! The session bus: our names on it, and how to connect.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use status_process::{Environment, Process};
use zbus::connection::Builder;
use zbus::fdo::DBusProxy;
use zbus::{Connection, Variant};

pub const NAME: &str = "org.gnome.Shell.Extensions.ClaudeCodeStatus";
pub(crate) const PATH: &str = "/org/gnome/Shell/Extensions/ClaudeCodeStatus";
pub(crate) const INTERFACE: &str = "org.gnome.Shell.Extensions.ClaudeCodeStatus1";
pub const SHELL: &str = "org.gnome.Shell";

/// This limits connecting, and each call.
pub const TIMEOUT: Duration = Duration::from_secs(3);

/// An `a{sv}`.
pub(crate) type Fields = HashMap<String, Variant<'static>>;

/// Returns only a bus that the variables name. zbus would also guess one from the user id, which under `env -i` or
/// `su` is somebody's desktop.
pub(crate) fn address_in(environment: &Environment) -> Option<String> {
    if let Some(named) = environment.get("DBUS_SESSION_BUS_ADDRESS") {
        return Some(named.to_str()?.to_owned());
    }
    let usual = environment.path("XDG_RUNTIME_DIR")?.join("bus");
    usual.exists().then(|| format!("unix:path={}", usual.display()))
}

pub(crate) async fn connect(environment: &Environment) -> Result<Connection> {
    let address = address_in(environment).context("there is no session bus")?;
    let connecting = Builder::address(address.as_str()).method_timeout(TIMEOUT).build();
    Ok(tokio::time::timeout(TIMEOUT, connecting).await.context("the session bus does not answer")??)
}

/// Connects to the bus of this process.
pub async fn connect_own() -> Result<Connection> {
    connect(&Environment::own()).await
}

/// A proxy whose properties time out as its calls do. One with a cache would wait for ever to fill it.
pub async fn proxy<P: From<zbus::Proxy<'static>> + zbus::proxy::Defaults>(
    bus: &Connection,
) -> zbus::Result<P> {
    zbus::proxy::Builder::new(bus).cache_properties(zbus::proxy::CacheProperties::No).build().await
}

pub async fn has_owner(bus: &Connection, name: &str) -> bool {
    let ask = async { DBusProxy::new(bus).await.ok()?.name_has_owner(name.try_into().ok()?).await.ok() };
    ask.await.unwrap_or(false)
}

/// The process that owns `name`.
pub async fn owner_of(bus: &Connection, name: &str) -> Option<Process> {
    let proxy = DBusProxy::new(bus).await.ok()?;
    Process::find(proxy.get_connection_unix_process_id(name.try_into().ok()?).await.ok()?)
}

/// Returns the same fields as JSON has. D-Bus has no null, so those are left out.
pub(crate) fn fields_of(record: &impl Serialize) -> Fields {
    let Ok(serde_json::Value::Object(members)) = serde_json::to_value(record) else { return Fields::new() };
    let variant = |value| match value {
        serde_json::Value::String(text) => Some(Variant::from(text.replace('\0', ""))),
        serde_json::Value::Bool(flag) => Some(Variant::from(flag)),
        serde_json::Value::Number(number) => Some(Variant::from(u32::try_from(number.as_u64()?).ok()?)),
        serde_json::Value::Array(words) => {
            Some(words.iter().filter_map(|word| Some(word.as_str()?.to_owned())).collect::<Vec<_>>().into())
        }
        _ => None,
    };
    members.into_iter().filter_map(|(name, value)| Some((name, variant(value)?))).collect()
}
