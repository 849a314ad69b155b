//! A desktop for tests, and a session in a terminal. The tests of the helper use them too.

use std::io::{BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use rustix::pty::{self, OpenptFlags};
use status_jump::{Desktop, Watch, Window};
use status_model::Target;
use status_process::Process;

#[derive(Default)]
pub struct FakeDesktop {
    /// The pid of each window. A window's id is its index.
    pub owners: Vec<u32>,
    /// The last one has the focus.
    pub raised: Mutex<Vec<u64>>,
    pub opened: Mutex<Vec<Vec<String>>>,
}

#[async_trait]
impl Desktop for FakeDesktop {
    async fn windows(&self) -> Result<Vec<Window>> {
        let focused = self.raised.lock().unwrap().last().copied();
        let window = |(id, pid): (u64, &u32)| Window {
            id,
            pid: *pid,
            focused: focused == Some(id),
            ..Window::default()
        };
        Ok((0..).zip(&self.owners).map(window).collect())
    }

    async fn activate(&self, window: u64) -> Result<()> {
        self.owners.get(window as usize).context("the window has closed")?;
        self.raised.lock().unwrap().push(window);
        Ok(())
    }

    async fn watch_title(&self, _: &str) -> Result<Box<dyn Watch<Window>>> {
        bail!("it has no titles")
    }

    async fn open_terminal(&self, command: &[String]) -> Result<()> {
        self.opened.lock().unwrap().push(command.to_vec());
        Ok(())
    }
}

/// A session, below a shell that stands for its terminal. Both end when this is dropped.
pub struct FakeSession {
    pub target: Target,
    pub terminal: u32,
    _pty: OwnedFd,
}

impl FakeSession {
    /// The terminal goes by `name`. It leaves our tree, so that no tmux around the test is among its ancestors.
    pub fn in_terminal(name: &str) -> Self {
        let pty = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::unlockpt(&pty).unwrap();
        let device = pty::ptsname(&pty, Vec::new()).unwrap().into_string().unwrap();
        let session = r#"exec <"$0"; echo $$; exec cat >/dev/null 2>&1"#;
        let terminal = r#"printf %s "$0" >/proc/$$/comm; setsid sh -c "$1" "$2" & wait"#;
        let mut command = Command::new("setsid");
        command.args(["-f", "sh", "-c", terminal, name, session, &device]);
        let mut starter = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let mut pid = String::new();
        BufReader::new(starter.stdout.take().unwrap()).read_line(&mut pid).unwrap();
        starter.wait().unwrap();
        let process = Process::find(pid.trim().parse().unwrap()).unwrap();
        Self { target: process.id().into(), terminal: process.parent, _pty: pty }
    }
}
