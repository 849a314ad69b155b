//! The session bus: our names on it, and how to connect.

pub mod helper;
pub mod service;
mod shell;

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use zbus::connection::Builder;
use zbus::{Connection, Variant};

use crate::paths::folder_variable;

pub const NAME: &str = "org.gnome.Shell.Extensions.ClaudeCodeStatus";
const PATH: &str = "/org/gnome/Shell/Extensions/ClaudeCodeStatus";
const INTERFACE: &str = "org.gnome.Shell.Extensions.ClaudeCodeStatus1";
pub const SHELL: &str = "org.gnome.Shell";

/// For connecting, and for any call but a jump.
pub const TIMEOUT: Duration = Duration::from_secs(3);

/// An `a{sv}`.
type Fields = HashMap<String, Variant<'static>>;

/// Only a bus that the environment names. zbus would also guess one from the user id, which under
/// `env -i` or `su` is somebody's desktop.
fn builder() -> Result<Builder<'static>> {
    let named = std::env::var_os("DBUS_SESSION_BUS_ADDRESS").is_some_and(|address| !address.is_empty());
    let usual = folder_variable("XDG_RUNTIME_DIR").is_some_and(|folder| folder.join("bus").exists());
    (named || usual).then(Builder::session).context("there is no session bus")
}

async fn build(builder: Builder<'_>, call_timeout: Duration) -> Result<Connection> {
    Ok(tokio::time::timeout(TIMEOUT, builder.method_timeout(call_timeout).build())
        .await
        .context("the session bus does not answer")??)
}

pub async fn connect(call_timeout: Duration) -> Result<Connection> {
    build(builder()?, call_timeout).await
}

/// A call to the bus itself.
pub async fn ask_bus<B: Serialize + zbus::DynamicType>(
    bus: &Connection,
    method: &str,
    body: &B,
) -> zbus::Result<zbus::Message> {
    bus.call_method(
        Some("org.freedesktop.DBus"),
        "/org/freedesktop/DBus",
        Some("org.freedesktop.DBus"),
        method,
        body,
    )
    .await
}

pub async fn has_owner(bus: &Connection, name: &str) -> bool {
    ask_bus(bus, "NameHasOwner", &(name,)).await.and_then(|reply| reply.body().deserialize()).unwrap_or(false)
}

pub async fn property(
    bus: &Connection,
    name: &str,
    path: &str,
    interface: &str,
    property: &str,
) -> zbus::Result<zbus::OwnedVariant> {
    let reply = bus
        .call_method(Some(name), path, Some("org.freedesktop.DBus.Properties"), "Get", &(interface, property))
        .await?;
    reply.body().deserialize()
}

/// The same fields as in JSON. D-Bus has no null, so those are left out.
fn fields_of(record: &impl Serialize) -> Fields {
    let Ok(serde_json::Value::Object(members)) = serde_json::to_value(record) else { return Fields::new() };
    let variant = |value| match value {
        serde_json::Value::String(text) => Some(Variant::from(text.replace('\0', ""))),
        serde_json::Value::Bool(flag) => Some(Variant::from(flag)),
        serde_json::Value::Number(number) => Some(Variant::from(u32::try_from(number.as_u64()?).ok()?)),
        _ => None,
    };
    members.into_iter().filter_map(|(name, value)| Some((name, variant(value)?))).collect()
}
