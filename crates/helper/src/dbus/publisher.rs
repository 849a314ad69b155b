//! Publishes a core's view on the bus, until the bus goes away.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use status_source::workers::lock;
use zbus::Connection;
use zbus::fdo::RequestNameFlags;

use super::interface::Interface;
use super::published::Published;
use super::shell::Shell;
use crate::Core;
use crate::bus::{INTERFACE, NAME, PATH};

/// Makes GNOME Shell the core's desktop. That must be so before the first request.
pub(crate) async fn connect_shell(bus: &Connection, core: &Core) -> Shell {
    let shell = Shell::new(bus).await;
    core.set_gnome(Arc::new(shell.clone()), Arc::new(shell.clone()));
    shell
}

pub(crate) async fn serve(bus: &Connection, core: &Arc<Core>, shell: Shell) -> Result<()> {
    let _attachment = core.attach_gnome().await?;
    let mut views = core.views();
    let published = Arc::<Mutex<Published>>::default();
    lock(&published).update(views.borrow_and_update().clone());
    bus.object_server().at(PATH, Interface::new(core.clone(), shell.clone(), published.clone())).await?;
    match bus.request_name_with_flags(NAME, RequestNameFlags::DO_NOT_QUEUE).await {
        Err(zbus::Error::NameTaken) => bail!("another helper is already running"),
        requested => requested?,
    };
    let mut watching = shell.watching();
    loop {
        let changed = tokio::select! {
            Ok(()) = views.changed() => lock(&published).update(views.borrow_and_update().clone()),
            _ = watching.changed() => BTreeMap::from([("Watching", u32::from(*watching.borrow()).into())]),
            () = bus.closed() => return Ok(()),
        };
        if changed.is_empty() {
            continue;
        }
        let body = (INTERFACE, changed, Vec::<&str>::new());
        let properties = "org.freedesktop.DBus.Properties";
        match bus.emit_signal(None::<&str>, PATH, properties, "PropertiesChanged", &body).await {
            Err(zbus::Error::InputOutput(_)) => return Ok(()),
            sent => sent.context("cannot publish on the session bus")?,
        }
    }
}
