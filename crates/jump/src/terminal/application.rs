//! D-Bus calls to the GTK application that owns a window.

use std::collections::HashMap;

use anyhow::Result;
use zbus::{DynamicType, Variant};

use crate::{Desktop, Request, Window};

/// Whether the call succeeded. It goes to the unique name, which can never start a new terminal.
pub(super) async fn call<B>(
    desktop: &impl Desktop,
    window: &Window,
    path: &str,
    member: (&str, &str),
    body: &B,
) -> bool
where
    B: serde::Serialize + DynamicType + Sync,
{
    let reply =
        desktop.bus().call_method(Some(&*window.bus_name), path, Some(member.0), member.1, body).await;
    reply.inspect_err(|error| tracing::debug!("{}: {error}", member.1)).is_ok()
}

/// Lets the application take the focus. Without a token it only gets an "is ready" banner, and a key
/// press voids the token, so this is made last.
pub(super) async fn activation(
    desktop: &impl Desktop,
    window: &Window,
) -> Result<HashMap<&'static str, Variant<'static>>> {
    let token = desktop.ask(Request::Token(window)).await?.text;
    Ok(["activation-token", "desktop-startup-id"].map(|key| (key, Variant::from(token.clone()))).into())
}
