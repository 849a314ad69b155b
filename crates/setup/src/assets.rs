//! The files that go with the binary. They are embedded, and the same for a user and for a package.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;
use tokio::process::Command;

use super::receipt::{DataHomes, Receipt};
use super::{UUID, draft, session};
use crate::arguments::Arguments;
use crate::paths::Paths;
use crate::{NAME, bus};

const EXTENSION: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/extension_files.rs"));
const UNIT: &str = include_str!("../../../packaging/claude-code-status.service");
const ACTIVATION: &str =
    include_str!("../../../packaging/org.gnome.Shell.Extensions.ClaudeCodeStatus.service");
const COMPILER: &str = "glib-compile-schemas";

/// The prefixes of a system package. Their `bin` folders are on the hook command's `PATH`.
pub const SYSTEM_PREFIXES: [&str; 2] = ["/usr/local", "/usr"];

pub type Asset = (PathBuf, Vec<u8>);

/// Where the files go.
pub struct Layout {
    /// Such as `~/.local/share`.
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

    pub fn compiled_schema(&self) -> PathBuf {
        self.extension().join("schemas/gschemas.compiled")
    }

    /// All but the binary and the compiled schema.
    pub fn assets(&self) -> Result<Vec<Asset>> {
        let binary = self.binary.to_str().with_context(|| format!("{:?} is not UTF-8", self.binary))?;
        let quoted = shlex::try_quote(binary)?.replace('\\', "\\\\");
        let mut assets = vec![
            (self.activation.clone(), ACTIVATION.replace("@BINARY@", &quoted).into()),
            (self.unit.clone(), UNIT.replace("@BINARY@", &self.unit_binary).into()),
            (self.data.join(format!("man/man1/{NAME}.1")), man_page()?),
            (self.data.join(format!("bash-completion/completions/{NAME}")), completions(Shell::Bash)),
            (self.data.join(format!("fish/vendor_completions.d/{NAME}.fish")), completions(Shell::Fish)),
            (self.data.join(format!("zsh/site-functions/_{NAME}")), completions(Shell::Zsh)),
        ];
        assets.extend(EXTENSION.iter().map(|(name, bytes)| (self.extension().join(name), bytes.to_vec())));
        Ok(assets)
    }
}

/// Works in a folder of its own below `scratch`.
pub async fn compile_schema(scratch: &Path) -> Result<Vec<u8>> {
    let folder = draft::folder_in(scratch)?;
    for (name, bytes) in EXTENSION {
        if let Some(name) = name.strip_prefix("schemas/") {
            fs::write(folder.path().join(name), bytes)?;
        }
    }
    super::output_of(Command::new(COMPILER).arg("--strict").arg(folder.path())).await?;
    Ok(fs::read(folder.path().join("gschemas.compiled"))?)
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
    let prefix =
        SYSTEM_PREFIXES.iter().map(Path::new).find(|prefix| prefix.join("bin").join(NAME) == binary)?;
    Some(extension_in(&prefix.join("share"))).filter(|extension| extension.exists())
}

/// By rename, so that a running binary or a reading Shell never meets half a file.
pub fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || -> std::io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let draft = draft::beside(path, bytes)?;
        draft.as_file().set_permissions(PermissionsExt::from_mode(mode))?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a system package's files below `root`.
pub async fn stage(root: &Path) -> Result<()> {
    let binary = format!("/usr/bin/{NAME}");
    let layout = Layout {
        data: root.join("usr/share"),
        activation: activation_in(&root.join("usr/share")),
        unit: root.join("usr/lib/systemd/user").join(session::UNIT),
        binary: binary.clone().into(),
        unit_binary: binary,
    };
    let schema = (layout.compiled_schema(), compile_schema(&std::env::temp_dir()).await?);
    for (path, bytes) in layout.assets()?.into_iter().chain([schema]) {
        write(&path, &bytes, 0o644)?;
    }
    Ok(())
}

pub fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), NAME, &mut script);
    script
}

/// One page, with a section for each command.
fn man_page() -> Result<Vec<u8>> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let (man, mut page) = (clap_mangen::Man::new(command.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    let mut verbatim = |heading: String, text: String| {
        let lines: String = text
            .lines()
            .map(|line| format!("\\&{}\n", line.replace('\\', "\\e").replace('-', "\\-")))
            .collect();
        write!(page, "{heading}\n.nf\n{lines}.fi\n")
    };
    verbatim(
        ".SH DESCRIPTION".to_owned(),
        command.get_after_help().map(ToString::to_string).unwrap_or_default(),
    )?;
    for (index, subcommand) in
        command.get_subcommands_mut().filter(|subcommand| !subcommand.is_hide_set()).enumerate()
    {
        let heading =
            format!("{}.SS {}", if index == 0 { ".SH COMMANDS\n" } else { "" }, subcommand.get_name());
        verbatim(heading, subcommand.render_help().to_string())?;
    }
    Ok(page)
}
