//! The files that go with the binary. They are embedded, and the same for a user and for a package.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{UUID, draft, session};
use status_helper::bus;
use status_store::receipt::{DataHomes, Receipt};
use status_store::{NAME, Paths, is_same_entry};

const EXTENSION: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/extension_files.rs"));
const UNIT: &str = include_str!("../../../packaging/claude-code-status.service");
const ACTIVATION: &str =
    include_str!("../../../packaging/org.gnome.Shell.Extensions.ClaudeCodeStatus.service");

/// The prefixes of a system package. Their `bin` folders are on the hook command's `PATH`.
pub const SYSTEM_PREFIXES: [&str; 2] = ["/usr/local", "/usr"];

pub type Asset = (PathBuf, Vec<u8>);

/// The files that describe the command line: its man page, and each shell's completions.
#[derive(Default)]
pub struct Manuals {
    pub man_page: Vec<u8>,
    pub bash: Vec<u8>,
    pub fish: Vec<u8>,
    pub zsh: Vec<u8>,
}

/// Where the files go.
pub struct Layout {
    /// This is a folder such as `~/.local/share`.
    data: PathBuf,
    pub activation: PathBuf,
    pub unit: PathBuf,
    pub binary: PathBuf,
    /// The binary, as the unit spells it.
    unit_binary: String,
}

impl Layout {
    pub fn for_user(paths: &Paths, receipt: &Receipt) -> Self {
        let own = || DataHomes { shell: paths.data(), bus: paths.data(), systemd: paths.data() };
        let homes = receipt.data_homes.clone().unwrap_or_else(own);
        Self {
            data: homes.shell,
            activation: activation_in(&homes.bus),
            unit: homes.systemd.join("systemd/user").join(session::UNIT),
            binary: paths.binary(),
            // systemd refuses a program whose path has a quote or a backslash, but takes one as an argument.
            // The colon keeps it from expanding a `$`.
            unit_binary: format!(":env %h/.local/bin/{NAME}"),
        }
    }

    pub fn extension(&self) -> PathBuf {
        extension_in(&self.data)
    }

    /// Every file that this release puts there.
    pub fn files(&self) -> Vec<PathBuf> {
        let assets = self.assets(&Manuals::default()).unwrap_or_default();
        assets.into_iter().map(|(path, _)| path).chain([self.binary.clone()]).collect()
    }

    /// Returns every file but the binary.
    pub fn assets(&self, manuals: &Manuals) -> Result<Vec<Asset>> {
        let binary = self.binary.to_str().with_context(|| format!("{:?} is not UTF-8", self.binary))?;
        let quoted = shlex::try_quote(binary)?.replace('\\', "\\\\");
        let mut assets = vec![
            (self.activation.clone(), ACTIVATION.replace("@BINARY@", &quoted).into()),
            (self.unit.clone(), UNIT.replace("@BINARY@", &self.unit_binary).into()),
        ];
        assets.extend(self.manuals(manuals));
        assets.extend(EXTENSION.iter().map(|(name, bytes)| (self.extension().join(name), bytes.to_vec())));
        Ok(assets)
    }

    /// Returns the files that are of use without GNOME too.
    pub fn manuals(&self, manuals: &Manuals) -> [Asset; 4] {
        [
            (self.data.join(format!("man/man1/{NAME}.1")), manuals.man_page.clone()),
            (self.data.join(format!("bash-completion/completions/{NAME}")), manuals.bash.clone()),
            (self.data.join(format!("fish/vendor_completions.d/{NAME}.fish")), manuals.fish.clone()),
            (self.data.join(format!("zsh/site-functions/_{NAME}")), manuals.zsh.clone()),
        ]
    }
}

fn activation_in(data: &Path) -> PathBuf {
    data.join(format!("dbus-1/services/{}.service", bus::NAME))
}

pub fn is_in_extension(path: &Path) -> bool {
    path.iter().any(|part| part == UUID)
}

pub fn extension_in(data: &Path) -> PathBuf {
    data.join("gnome-shell/extensions").join(UUID)
}

/// The system package's extension, where this binary is that package's.
pub fn packaged_extension() -> Option<PathBuf> {
    let binary = std::env::current_exe().ok()?;
    let prefix = SYSTEM_PREFIXES
        .iter()
        .map(Path::new)
        .find(|prefix| is_same_entry(&prefix.join("bin").join(NAME), &binary))?;
    Some(extension_in(&prefix.join("share"))).filter(|extension| extension.exists())
}

/// Writes by a rename, so that a running binary or a reading Shell never meets half a file.
pub fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || -> std::io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let draft = draft::beside(path, bytes)?;
        draft.as_file().set_permissions(PermissionsExt::from_mode(mode))?;
        // After a power cut, a file that was renamed before it was on the disk is empty.
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a system package's files below `root`.
pub fn stage(root: &Path, manuals: &Manuals) -> Result<()> {
    let binary = format!("/usr/bin/{NAME}");
    let layout = Layout {
        data: root.join("usr/share"),
        activation: activation_in(&root.join("usr/share")),
        unit: root.join("usr/lib/systemd/user").join(session::UNIT),
        binary: binary.clone().into(),
        unit_binary: binary,
    };
    for (path, bytes) in layout.assets(manuals)? {
        write(&path, &bytes, 0o644)?;
    }
    Ok(())
}
