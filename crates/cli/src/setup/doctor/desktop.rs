//! Checks the way from the helper to the panel.

use std::collections::HashMap;
use std::path::Path;

use zbus::{Connection, OwnedVariant};

use super::{Finding, install_command};
use crate::VERSION;
use crate::bus::{self, SHELL, helper};
use crate::paths::Paths;
use crate::setup::assets::{SYSTEM_PREFIXES, extension_in};
use crate::setup::{UUID, gnome};

const SHELL_PATH: &str = "/org/gnome/Shell";
const EXTENSIONS: &str = "org.gnome.Shell.Extensions";
// The Shell's `ExtensionState`.
const ACTIVE: f64 = 1.0;
const ERROR: f64 = 3.0;

pub async fn helper(bus: Option<&Connection>) -> Finding {
    let Some(bus) = bus else {
        return Finding::note("helper", "there is no session bus; the commands work without one");
    };
    match helper::version(bus).await {
        Ok(version) if version == VERSION => Finding::ok("helper", format!("version {version} is running")),
        Ok(version) => Finding::mended_by(
            "helper",
            "helper-version",
            format!("version {version} is running, and this is {VERSION}"),
            install_command(""),
        ),
        Err(error) => Finding::mended_by(
            "helper",
            "helper-missing",
            format!("it does not start: {error:#}"),
            install_command(""),
        ),
    }
}

pub async fn extension(paths: &Paths, bus: Option<&Connection>) -> Finding {
    let shell = match bus {
        Some(bus) if bus::has_owner(bus, SHELL).await => Some(bus),
        _ => None,
    };
    let mut folders = [paths.data()]
        .into_iter()
        .chain(SYSTEM_PREFIXES.map(|prefix| Path::new(prefix).join("share")))
        .map(|data| extension_in(&data));
    let folder = folders.find(|folder| folder.join("metadata.json").exists());
    // Without GNOME there may be nothing to compile the schema with, and no need to.
    let Some(folder) =
        folder.filter(|folder| shell.is_none() || folder.join("schemas/gschemas.compiled").exists())
    else {
        return Finding::mended_by(
            "extension",
            "extension-missing",
            "it is not installed, or not whole",
            install_command(""),
        );
    };
    let Some(bus) = shell else {
        return Finding::note("extension", "it is installed, and GNOME Shell is not running here");
    };
    in_the_shell(bus, &folder).await.unwrap_or_else(|error| {
        Finding::fault(
            "extension",
            "shell-silent",
            format!("GNOME Shell does not answer: {error:#}"),
            "Log out and log in again",
        )
    })
}

async fn in_the_shell(bus: &Connection, folder: &Path) -> anyhow::Result<Finding> {
    let fault = |code, message: String, fix: &str| Ok(Finding::fault("extension", code, message, fix));
    let mended_by =
        |code, message: &str, command: String| Ok(Finding::mended_by("extension", code, message, command));
    let property = |name| bus::property(bus, SHELL, SHELL_PATH, EXTENSIONS, name);
    let version = String::try_from(property("ShellVersion").await?)?;
    let reply =
        bus.call_method(Some(SHELL), SHELL_PATH, Some(EXTENSIONS), "GetExtensionInfo", &(UUID,)).await?;
    let mut info: HashMap<String, OwnedVariant> = reply.body().deserialize()?;
    let state = info.remove("state").and_then(|state| f64::try_from(state).ok());

    let metadata: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.join("metadata.json"))?).unwrap_or_default();
    let supported = metadata["shell-version"]
        .as_array()
        .is_some_and(|list| list.iter().any(|major| major.as_str() == version.split('.').next()));
    let turned_on = gnome::is_listed(gnome::ENABLED).await? && !gnome::is_listed(gnome::DISABLED).await?;
    if state == Some(ACTIVE) {
        Ok(Finding::ok("extension", format!("it is active in GNOME Shell {version}")))
    } else if !supported {
        let message = format!(
            "GNOME Shell {version} is not among the supported versions, {}",
            metadata["shell-version"]
        );
        fault("shell-unsupported", message, "Upgrade Claude Code Status. The commands work meanwhile")
    } else if !bool::try_from(property("UserExtensionsEnabled").await?)? {
        let command = "gsettings set org.gnome.shell disable-user-extensions false";
        mended_by("user-extensions-off", "all extensions are turned off", command.to_owned())
    } else if state == Some(ERROR) {
        let error = info.remove("error").and_then(|error| String::try_from(error).ok()).unwrap_or_default();
        fault(
            "extension-error",
            format!("it failed with an error: {error}"),
            "Run `install`, then log out and log in again",
        )
    } else if state.is_none() {
        let fix = if turned_on {
            "Log out and log in again"
        } else {
            "Run `install`, then log out and log in again"
        };
        fault("needs-login", "GNOME Shell loads a new extension only at login".to_owned(), fix)
    } else {
        mended_by("extension-disabled", "it is disabled", format!("gnome-extensions enable {UUID}"))
    }
}
