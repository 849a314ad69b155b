//! Checks the way from the helper to the panel.

use std::collections::HashMap;
use std::path::Path;

use zbus::OwnedVariant;

use super::install_command;
use crate::assets::{self, Layout, SYSTEM_PREFIXES, extension_in};
use crate::session::{DesktopSession, UNIT};
use crate::{UUID, gnome};
use status_helper::bus::{self, SHELL};
use status_helper::dbus::client;
use status_model::Finding;
use status_store::VERSION;

// The Shell's `ExtensionState`.
const ACTIVE: f64 = 1.0;
const ERROR: f64 = 3.0;

#[zbus::proxy(
    interface = "org.gnome.Shell.Extensions",
    default_service = "org.gnome.Shell",
    default_path = "/org/gnome/Shell"
)]
trait Extensions {
    fn get_extension_info(&self, uuid: &str) -> zbus::Result<HashMap<String, OwnedVariant>>;
    #[zbus(property(emits_changed_signal = "false"))]
    fn shell_version(&self) -> zbus::Result<String>;
    #[zbus(property(emits_changed_signal = "false"))]
    fn user_extensions_enabled(&self) -> zbus::Result<bool>;
}

pub async fn helper(layout: &Layout, session: Option<&DesktopSession>) -> Finding {
    let Some(session) = session else {
        return Finding::note("helper", "there is no session bus; the commands work without one");
    };
    if session.is_unit_masked().await {
        let command = format!("systemctl --user unmask {UNIT}");
        return Finding::mended_by("helper", "helper-masked", "its systemd unit is masked", command);
    }
    let error = match client::version(&session.bus).await {
        Ok(version) if version == VERSION => {
            return Finding::ok("helper", format!("version {version} is running"));
        }
        Ok(version) => {
            let message = format!("version {version} is running, and this is {VERSION}");
            return Finding::mended_by("helper", "helper-version", message, install_command(""));
        }
        Err(error) => error,
    };
    let message = format!("it does not start: {error}");
    let has_its_files = [&layout.binary, &layout.activation, &layout.unit].iter().all(|file| file.exists());
    if has_its_files || assets::packaged_extension().is_some() {
        let fix = "Its files are in place. `claude-code-status daemon` shows why it fails; if it runs, log out and log in again";
        return Finding::fault("helper", "helper-missing", message, fix);
    }
    Finding::mended_by("helper", "helper-missing", message, install_command(""))
}

pub async fn extension(layout: &Layout, session: Option<&DesktopSession>) -> Finding {
    let shell = match session {
        Some(session) if bus::has_owner(&session.bus, SHELL).await => Some(session),
        _ => None,
    };
    let packaged = SYSTEM_PREFIXES.map(|prefix| extension_in(&Path::new(prefix).join("share")));
    let mut folders = [layout.extension()].into_iter().chain(packaged);
    let folder = folders.find(|folder| folder.join("metadata.json").exists());
    let Some(folder) = folder.filter(|folder| folder.join("schemas/gschemas.compiled").exists()) else {
        return Finding::mended_by(
            "extension",
            "extension-missing",
            "it is not installed, or not whole",
            install_command(""),
        );
    };
    let Some(session) = shell else {
        return Finding::note("extension", "it is installed, and GNOME Shell is not running here");
    };
    in_the_shell(session, &folder).await.unwrap_or_else(|error| {
        Finding::fault(
            "extension",
            "shell-silent",
            format!("GNOME Shell does not answer: {error:#}"),
            "Log out and log in again",
        )
    })
}

pub async fn shortcuts(session: Option<&DesktopSession>) -> Option<Finding> {
    let taken = client::taken_shortcuts(&session?.bus).await.ok().filter(|taken| !taken.is_empty())?;
    let spelled: Vec<_> = taken.iter().map(|keys| keys.replace('<', "").replace('>', "+")).collect();
    let message = format!("another extension or the Shell already has {}", spelled.join(" and "));
    let fix = "Choose other keys in our settings, or free these there and log in again";
    Some(Finding::fault("shortcuts", "shortcut-taken", message, fix))
}

async fn in_the_shell(session: &DesktopSession, folder: &Path) -> anyhow::Result<Finding> {
    let fault = |code, message: String, fix: &str| Ok(Finding::fault("extension", code, message, fix));
    let mended_by =
        |code, message: &str, command: String| Ok(Finding::mended_by("extension", code, message, command));
    let extensions: ExtensionsProxy<'_> = bus::proxy(&session.bus).await?;
    let version = extensions.shell_version().await?;
    let mut info = extensions.get_extension_info(UUID).await?;
    let state = info.remove("state").and_then(|state| f64::try_from(state).ok());

    let metadata: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.join("metadata.json"))?).unwrap_or_default();
    let supported = metadata["shell-version"]
        .as_array()
        .is_some_and(|list| list.iter().any(|major| major.as_str() == version.split('.').next()));
    let turned_on = gnome::is_listed(session, gnome::ENABLED).await?
        && !gnome::is_listed(session, gnome::DISABLED).await?;
    let loaded = info.remove("version-name").and_then(|name| String::try_from(name).ok());
    if state == Some(ACTIVE) && loaded.as_deref() != Some(VERSION) {
        let message = "GNOME Shell still runs the extension of another release, which cannot jump".to_owned();
        fault("needs-login", message, "Log out and log in again")
    } else if state == Some(ACTIVE) {
        Ok(Finding::ok("extension", format!("it is active in GNOME Shell {version}")))
    } else if !supported {
        let message = format!(
            "GNOME Shell {version} is not among the supported versions, {}",
            metadata["shell-version"]
        );
        fault("shell-unsupported", message, "Upgrade Claude Code Status. The commands work meanwhile")
    } else if !extensions.user_extensions_enabled().await? {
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
