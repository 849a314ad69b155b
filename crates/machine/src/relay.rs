//! Lets commands use the helper's links. The helper passes each link's events on through a socket.

use std::io;
use std::path::PathBuf;

use status_model::Digest;
use status_source::workers::Task;
use status_store::{NAME, Paths, folder_variable};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;

use crate::link::Event;
use crate::protocol::to_line;

/// A command that is this many events behind is dropped, and then makes its own links.
const MAX_BACKLOG: usize = 4096;

pub(crate) type Message = (String, Event);

fn socket(paths: &Paths) -> io::Result<PathBuf> {
    let name = format!("{NAME}-{}.links", Digest::of(paths.home.as_os_str().as_encoded_bytes()));
    Ok(folder_variable("XDG_RUNTIME_DIR").ok_or(io::ErrorKind::NotFound)?.join(name))
}

pub(crate) struct Listener {
    path: PathBuf,
    _task: Task,
}

impl Listener {
    /// `joined` gets the way to each command that connects.
    pub fn start(paths: &Paths, joined: impl Fn(mpsc::Sender<Message>) + Send + 'static) -> io::Result<Self> {
        let path = socket(paths)?;
        if std::os::unix::net::UnixStream::connect(&path).is_ok() {
            return Err(io::ErrorKind::AddrInUse.into());
        }
        let _ = std::fs::remove_file(&path);
        let listener = UnixListener::bind(&path)?;
        let task = Task::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (sender, messages) = mpsc::channel(MAX_BACKLOG);
                tokio::spawn(pass_on(messages, stream));
                joined(sender);
            }
        });
        Ok(Self { path, _task: task })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

async fn pass_on(mut messages: mpsc::Receiver<Message>, mut stream: UnixStream) -> io::Result<()> {
    let (mut command_gone, mut output) = stream.split();
    loop {
        let message = tokio::select! {
            message = messages.recv() => message,
            _ = command_gone.read_u8() => None,
        };
        let Some(message) = message else { return Ok(()) };
        output.write_all(&to_line(&message)).await?;
    }
}

/// Returns when there is no helper to hear from, or no longer.
pub(crate) async fn listen_to_helper(paths: &Paths, tell: impl Fn(Message)) -> io::Result<()> {
    let mut lines = BufReader::new(UnixStream::connect(socket(paths)?).await?).lines();
    while let Some(line) = lines.next_line().await? {
        tell(serde_json::from_str(&line)?);
    }
    Ok(())
}
