//! The running desktop session, as it sees things.
//!
//! Our own environment is a terminal's, which conda, a snap or a shell's rc file may have changed. So
//! the folders that the desktop reads, and the environment for its tools, come from the desktop.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use tokio::process::Command;
use zbus::Connection;

use status_helper::bus::{self, SHELL};
use status_store::receipt::DataHomes;
use status_store::{Paths, is_same_file};

const BUS: &str = "org.freedesktop.DBus";
const SYSTEMD: &str = "org.freedesktop.systemd1";
pub const UNIT: &str = "claude-code-status.service";

type Environment = BTreeMap<OsString, OsString>;

#[zbus::proxy(
    interface = "org.freedesktop.systemd1.Manager",
    default_service = "org.freedesktop.systemd1",
    default_path = "/org/freedesktop/systemd1"
)]
trait Systemd {
    fn reload(&self) -> zbus::Result<()>;
    fn get_unit_file_state(&self, unit: &str) -> zbus::Result<String>;
    #[zbus(property(emits_changed_signal = "false"))]
    fn environment(&self) -> zbus::Result<Vec<String>>;
    #[zbus(property(emits_changed_signal = "false"))]
    fn unit_path(&self) -> zbus::Result<Vec<String>>;
}

pub struct DesktopSession {
    pub bus: Connection,
    systemd: Option<SystemdProxy<'static>>,
    /// GNOME Shell's, or the nearest to it that can be read.
    environment: Environment,
    bus_environment: Environment,
}

impl DesktopSession {
    /// Returns `None` without a session bus.
    pub async fn find(paths: &Paths) -> Option<Self> {
        let bus = bus::connect_own().await.ok()?;
        let systemd = if bus::has_owner(&bus, SYSTEMD).await { bus::proxy(&bus).await.ok() } else { None };
        // A desktop with another home folder is not the one that we install for.
        let is_ours =
            |found: &Environment| found.get(OsStr::new("HOME")).is_some_and(|home| paths.is_home(home));
        let of_shell = environment_of(&bus, SHELL).await.filter(is_ours);
        let of_systemd = systemd_environment(systemd.as_ref()).await.filter(is_ours);
        let of_bus = environment_of(&bus, BUS).await.filter(is_ours);

        let bus_environment = of_bus.or(of_systemd.clone()).unwrap_or_else(|| std::env::vars_os().collect());
        let environment = of_shell.or(of_systemd).unwrap_or_else(|| bus_environment.clone());
        Some(Self { bus, systemd, environment, bus_environment })
    }

    pub async fn data_homes(&self, paths: &Paths) -> DataHomes {
        let usual = paths.home.join(".local/share");
        let data_home = |environment: &Environment| {
            let named = environment.get(OsStr::new("XDG_DATA_HOME")).map(PathBuf::from);
            named.filter(|folder| folder.is_absolute()).unwrap_or_else(|| usual.clone())
        };
        let shell = data_home(&self.environment);
        let bus = data_home(&self.bus_environment);

        // systemd keeps the search path that it started with, whatever it is told later.
        let searched = match &self.systemd {
            Some(systemd) => systemd.unit_path().await.unwrap_or_default(),
            None => Vec::new(),
        };
        let is_searched = |home: &&PathBuf| {
            searched.iter().any(|path| is_same_file(Path::new(path), &home.join("systemd/user")))
        };
        let systemd =
            [&bus, &shell, &usual, &paths.data()].into_iter().find(is_searched).unwrap_or(&bus).clone();
        DataHomes { shell, bus, systemd }
    }

    /// Returns a command for one of the system's own tools, with the desktop's environment.
    pub fn command(&self, program: &str) -> Command {
        let mut path = OsString::from("/usr/bin:");
        path.push(self.environment.get(OsStr::new("PATH")).map_or(OsStr::new("/bin"), OsString::as_os_str));
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).env("PATH", path);
        // The bus's own process has no address of itself.
        for name in ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command
    }

    pub async fn is_unit_masked(&self) -> bool {
        let Some(systemd) = &self.systemd else { return false };
        systemd.get_unit_file_state(UNIT).await.is_ok_and(|state| state.starts_with("masked"))
    }

    /// Has systemd and the bus read the activation files again.
    pub async fn reload_activation(&self) {
        if let Some(systemd) = &self.systemd {
            let _ = systemd.reload().await;
        }
        if let Ok(bus) = zbus::fdo::DBusProxy::new(&self.bus).await {
            let _ = bus.reload_config().await;
        }
    }
}

async fn environment_of(bus: &Connection, name: &str) -> Option<Environment> {
    Some(bus::owner_of(bus, name).await?.environment().collect())
}

async fn systemd_environment(systemd: Option<&SystemdProxy<'_>>) -> Option<Environment> {
    let assignments = systemd?.environment().await.ok()?;
    let pairs = assignments.iter().filter_map(|assignment| assignment.split_once('='));
    Some(pairs.map(|(name, value)| (name.into(), value.into())).collect())
}
