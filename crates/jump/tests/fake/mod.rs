//! A desktop for tests, and a session in a terminal. The tests of the helper use them too.

use std::io::{BufRead, BufReader};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use status_model::Target;
use status_process::Process;

use status_jump::{Activity, Desktop, Presence, UserActivity, Watch, Window};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

#[derive(Default)]
pub struct FakeDesktop {
    /// The pid of each window. A window's id is its index.
    pub owners: Vec<u32>,
    pub presence: Option<Presence>,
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

#[async_trait]
impl UserActivity for FakeDesktop {
    async fn presence(&self) -> Option<Presence> {
        self.presence
    }

    fn watch(&self) -> UnboundedReceiver<(Activity, Duration)> {
        unbounded_channel().1
    }
}

/// A session, below a shell that stands for its terminal. Both end when this is dropped.
pub struct FakeSession {
    pub target: Target,
    pub terminal: u32,
    _input: Option<ChildStdin>,
}

impl FakeSession {
    /// The terminal goes by `name`. It leaves our tree, so that no tmux around the test is among its ancestors.
    pub fn in_terminal(name: &str) -> Self {
        let terminal = r#"printf %s "$0" >/proc/$$/comm; cat <&3 >/dev/null & echo $!; wait"#;
        let mut command = Command::new("sh");
        command.args(["-c", r#"exec 3<&0; setsid -f sh -c "$0" "$1""#, terminal, name]);
        let mut starter = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut pid = String::new();
        BufReader::new(starter.stdout.take().unwrap()).read_line(&mut pid).unwrap();
        let input = starter.stdin.take();
        starter.wait().unwrap();
        let process = Process::find(pid.trim().parse().unwrap()).unwrap();
        Self { target: process.id().into(), terminal: process.parent, _input: input }
    }
}
