//! One process of our pid namespace.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::host::namespace_at;
use procfs::FromRead;
use procfs::process::Stat;
use rustix::io::Errno;
use status_model::{ProcessId, Stop};

/// A bound on a walk up the parents, which can loop if pids are reused meanwhile.
const MAX_ANCESTORS: usize = 64;

const PTY_MAJORS: std::ops::RangeInclusive<i32> = 136..=143;

const SHELLS: [&str; 10] = ["sh", "dash", "bash", "zsh", "fish", "ksh", "tcsh", "nu", "busybox", "env"];

/// A snapshot. `pid` and `start` together name the process for the rest of this boot.
#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub pid: u32,
    /// The start is in clock ticks since boot.
    pub start: u64,
    pub parent: u32,
    /// Cut at 15 bytes by the kernel.
    pub name: String,
    /// This is `None` while it runs.
    pub stop: Option<Stop>,
    tty: (i32, i32),
}

impl Process {
    /// Returns `None` once it has exited, even while a zombie remains.
    pub fn find(pid: u32) -> Option<Self> {
        Self::look_up(pid).ok().flatten()
    }

    /// Works as [`find`](Self::find) does, but fails where `/proc` cannot be read just now. That is no proof of an exit.
    fn look_up(pid: u32) -> io::Result<Option<Self>> {
        let mut bytes = [0; 2048];
        match fs::File::open(format!("/proc/{pid}/stat")).and_then(|mut file| file.read(&mut bytes)) {
            Ok(length) => Ok(Self::parse(pid, &bytes[..length])),
            Err(error) => match Errno::from_io_error(&error) {
                Some(Errno::MFILE | Errno::NFILE | Errno::NOMEM | Errno::INTR) => Err(error),
                _ => Ok(None),
            },
        }
    }

    fn parse(pid: u32, bytes: &[u8]) -> Option<Self> {
        let stat = Stat::from_read(bytes).ok()?;
        let stop = match stat.state {
            'Z' | 'X' => return None,
            'T' if stat.tpgid > 0 && stat.tpgid != stat.pgrp => Some(Stop::InShell),
            'T' => Some(Stop::Otherwise),
            _ => None,
        };
        Some(Self {
            pid,
            start: stat.starttime,
            parent: stat.ppid as u32,
            tty: stat.tty_nr(),
            name: stat.comm,
            stop,
        })
    }

    pub fn own() -> Option<Self> {
        Self::find(std::process::id())
    }

    /// Returns `None` also where the pid now belongs to another process.
    pub fn with_id(id: ProcessId) -> Option<Self> {
        Self::find(id.pid).filter(|process| process.start == id.start)
    }

    /// A failed read is no proof of an exit.
    pub fn has_exited(id: ProcessId) -> bool {
        Self::look_up(id.pid).is_ok_and(|found| found.is_none_or(|process| process.start != id.start))
    }

    pub fn id(&self) -> ProcessId {
        ProcessId { pid: self.pid, start: self.start }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| Self::find(entry.file_name().to_str()?.parse().ok()?))
    }

    /// This process, then its parent, and so on.
    pub fn lineage(self) -> impl Iterator<Item = Self> {
        let (mut first, mut parent) = (Some(self), 0);
        let next = move || {
            let process = first.take().or_else(|| Self::find(parent))?;
            parent = process.parent;
            Some(process)
        };
        std::iter::from_fn(next).take(MAX_ANCESTORS)
    }

    /// Every process whose name holds this word. A wrapper, as in Nix, runs `codex` as `.codex-wrapped`.
    pub fn all_like(word: &str) -> impl Iterator<Item = Self> {
        Self::all().filter(move |process| process.name.contains(word))
    }

    pub fn has_argument(&self, words: &[&str]) -> bool {
        self.arguments().iter().skip(1).any(|argument| words.iter().any(|word| argument == word))
    }

    /// Milliseconds from boot to its start.
    pub fn start_ms(&self) -> u64 {
        crate::ticks_to_millis(self.start)
    }

    /// Returns the pid that the process has for itself. That differs in a container.
    pub fn inner_pid(&self) -> Option<u32> {
        let status = fs::read(self.entry("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        status.lines().find_map(|line| line.strip_prefix("NSpid:"))?.split_whitespace().last()?.parse().ok()
    }

    /// Returns `None` for another user's process.
    pub fn pid_namespace(&self) -> Option<u64> {
        namespace_at(self.entry("ns/pid"))
    }

    /// Says whether it runs this product, by the name that the kernel keeps.
    pub fn is_ours(&self) -> bool {
        self.name == "claude-code-sta"
    }

    pub fn is_shell(&self) -> bool {
        is_shell(&self.name)
    }

    /// Says whether it is one of those that orphans are handed to.
    pub fn is_init(&self) -> bool {
        self.pid == 1 || self.name == "systemd"
    }

    /// Says whether it shares our mount and user namespaces.
    ///
    /// Any other process may be in a sandbox. Its binary, variables and sockets are then a stranger's:
    /// running or using them would let it act outside.
    pub fn is_trusted(&self) -> bool {
        ["ns/mnt", "ns/user"].into_iter().all(|namespace| {
            let theirs = namespace_at(self.entry(namespace));
            theirs.is_some() && theirs == namespace_at(Path::new("/proc/self").join(namespace))
        })
    }

    /// Where the paths that it names begin for us: at `/` if it is trusted, and else at its own root.
    pub fn root(&self) -> PathBuf {
        if self.is_trusted() { "/".into() } else { self.entry("root") }
    }

    /// Says whether its controlling terminal is a pseudo-terminal, here or in a container.
    pub fn has_terminal(&self) -> bool {
        PTY_MAJORS.contains(&self.tty.0)
    }

    pub fn shares_terminal_with(&self, other: &Self) -> bool {
        self.tty == other.tty
    }

    /// Returns the controlling terminal, if that is one of the pseudo-terminals in our `/dev/pts`.
    pub fn pty(&self) -> Option<PathBuf> {
        let (major, minor) = self.tty;
        let number = self.has_terminal().then(|| (major - PTY_MAJORS.start()) * 256 + minor)?;
        let path = PathBuf::from(format!("/dev/pts/{number}"));
        // A container counts its terminals from 0 again, so the number alone may name someone else's.
        let ours = fs::metadata(&path).ok()?;
        let is_ours = |descriptor: &str| {
            fs::metadata(self.entry(descriptor))
                .is_ok_and(|file| (file.dev(), file.ino()) == (ours.dev(), ours.ino()))
        };
        (self.is_trusted() || ["fd/0", "fd/1", "fd/2"].into_iter().any(is_ours)).then_some(path)
    }

    /// Says whether its terminal passes on each key as it is pressed. `None` where its input is no terminal.
    pub fn reads_single_keys(&self) -> Option<bool> {
        let input = fs::read_link(self.entry("fd/0")).ok()?;
        if !input.starts_with("/dev/pts") && !input.to_string_lossy().starts_with("/dev/tty") {
            return None;
        }
        let terminal = crate::terminal::open(&self.entry("fd/0"))?;
        Some(
            !rustix::termios::tcgetattr(terminal)
                .ok()?
                .local_modes
                .contains(rustix::termios::LocalModes::ICANON),
        )
    }

    pub fn children(&self) -> Vec<Self> {
        let threads = fs::read_dir(self.entry("task")).into_iter().flatten().flatten();
        let lists = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
        let pids = lists.collect::<Vec<_>>().join(" ");
        pids.split_whitespace().filter_map(|pid| Self::find(pid.parse().ok()?)).collect()
    }

    /// Says whether none of its threads, and none of its children, is running or waiting for a core or a disk.
    pub fn is_asleep(&self) -> bool {
        let is_sleeping = |folder: &Path| {
            Stat::from_file(folder.join("stat")).map_or(true, |stat| matches!(stat.state, 'S' | 'Z'))
        };
        let mut threads =
            fs::read_dir(self.entry("task")).into_iter().flatten().flatten().map(|thread| thread.path());
        threads.all(|thread| {
            let children = fs::read_to_string(thread.join("children")).unwrap_or_default();
            is_sleeping(&thread)
                && children.split_whitespace().all(|child| is_sleeping(&Path::new("/proc").join(child)))
        })
    }

    /// Returns `None` for another user's process.
    pub fn user_namespace(&self) -> Option<u64> {
        namespace_at(self.entry("ns/user"))
    }

    /// Returns `None` for another user's process.
    pub fn mount_namespace(&self) -> Option<u64> {
        namespace_at(self.entry("ns/mnt"))
    }

    pub fn arguments(&self) -> Vec<OsString> {
        self.strings("cmdline")
    }

    /// The one that it was started with.
    pub fn environment(&self) -> impl Iterator<Item = (OsString, OsString)> + use<> {
        self.strings("environ").into_iter().filter_map(|entry| {
            let mut name = entry.into_vec();
            let value = name.split_off(name.iter().position(|byte| *byte == b'=')? + 1);
            name.pop();
            Some((OsString::from_vec(name), OsString::from_vec(value)))
        })
    }

    /// An empty value counts as unset.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.environment().find(|(found, value)| found == name && !value.is_empty()).map(|(_, value)| value)
    }

    pub fn cwd(&self) -> Option<PathBuf> {
        fs::read_link(self.entry("cwd")).ok()
    }

    /// The path of its binary, as it sees it. This is for recognising a program, never for running one.
    pub fn binary_path(&self) -> PathBuf {
        fs::read_link(self.entry("exe")).unwrap_or_default()
    }

    /// Returns the path that its binary had, if an upgrade has replaced that file or it has been deleted.
    pub fn replaced_binary(&self) -> Option<PathBuf> {
        let path = self.binary_path().into_os_string().into_vec();
        Some(OsString::from_vec(path.strip_suffix(b" (deleted)")?.to_vec()).into())
    }

    /// A path that runs the very binary that it runs, even one that an update has replaced.
    /// `None` for a process that is not trusted.
    pub fn program(&self) -> Option<PathBuf> {
        self.is_trusted().then(|| self.entry("exe"))
    }

    /// Works as [`program`](Self::program) does, but gives the binary's own name where that still exists.
    pub fn named_program(&self) -> Option<PathBuf> {
        let link = self.program()?;
        Some(fs::read_link(&link).ok().filter(|path| path.exists()).unwrap_or(link))
    }

    /// What its descriptors lead to, as `/proc` names them.
    pub fn open_files(&self) -> Vec<PathBuf> {
        let links = fs::read_dir(self.entry("fd")).into_iter().flatten().flatten();
        links.filter_map(|link| fs::read_link(link.path()).ok()).collect()
    }

    pub fn socket_inodes(&self) -> Vec<u32> {
        let inode = |file: PathBuf| file.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok();
        self.open_files().into_iter().filter_map(inode).collect()
    }

    /// Returns the number of pseudo-terminals for which this process is the terminal. It can hold each more than once.
    pub fn pty_masters(&self) -> usize {
        let links = fs::read_dir(self.entry("fd")).into_iter().flatten().flatten();
        let masters =
            links.filter(|link| fs::read_link(link.path()).is_ok_and(|file| file.ends_with("ptmx")));
        let index = |link: fs::DirEntry| {
            let info = fs::read_to_string(self.entry("fdinfo").join(link.file_name())).ok()?;
            info.lines().find(|line| line.starts_with("tty-index:")).map(str::to_owned)
        };
        masters.filter_map(index).collect::<std::collections::BTreeSet<_>>().len()
    }

    /// Says whether it has loaded a shared library with `name` in its path.
    pub fn maps_library(&self, name: &str) -> bool {
        String::from_utf8_lossy(&fs::read(self.entry("maps")).unwrap_or_default()).contains(name)
    }

    fn entry(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.pid).into()
    }

    /// procfs refuses arguments that are not UTF-8, and paths need not be.
    fn strings(&self, name: &str) -> Vec<OsString> {
        let bytes = fs::read(self.entry(name)).unwrap_or_default();
        let parts = bytes.strip_suffix(&[0]).unwrap_or(&bytes).split(|byte| *byte == 0);
        parts.map(|part| OsString::from_vec(part.to_vec())).collect()
    }
}

pub fn is_shell(name: &str) -> bool {
    SHELLS.contains(&name)
}

/// Returns the path that starts this program again. After an upgrade, it starts the new release.
pub fn own_program() -> std::io::Result<PathBuf> {
    let replaced = Process::own().and_then(|own| own.replaced_binary());
    replaced.map_or_else(std::env::current_exe, Ok)
}

/// Our path to the file that a process with this [`root`](Process::root) knows as `path`.
pub fn below(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}
