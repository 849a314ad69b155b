//! Lets commands use the links of the helper, or of a `watch`. That passes events and questions on through a socket.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use status_model::Digest;
use status_source::workers::Task;
use status_store::{LINKS_SOCKET, NAME, Paths, folder_variable};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;

use crate::protocol::{Answer, Question, to_line};

/// A command that is this many events behind is dropped, and then makes its own links.
const MAX_BACKLOG: usize = 4096;

/// The first line on a connection.
#[derive(Serialize, Deserialize)]
enum Request {
    Events,
    /// With the machine's name.
    Answer(String, Question),
}

/// Whoever has the links.
pub(crate) trait Owner: Send + Sync + 'static {
    /// Gets the way to a command that wants the events, each as a line.
    fn welcome(&self, command: mpsc::Sender<Vec<u8>>);

    fn ask(&self, machine: &str, question: Question) -> impl Future<Output = Option<Answer>> + Send;
}

/// A server's log-in may have no runtime folder.
pub(crate) fn socket(paths: &Paths) -> PathBuf {
    let name = format!("{NAME}-{}.links", Digest::of(paths.home.as_os_str().as_encoded_bytes()));
    folder_variable("XDG_RUNTIME_DIR")
        .map_or_else(|| paths.kept().join(LINKS_SOCKET), |folder| folder.join(name))
}

pub(crate) struct Listener {
    path: PathBuf,
    _task: Task,
}

impl Listener {
    /// Fails with `AddrInUse` where another process shares its links already.
    pub fn start(paths: &Paths, owner: impl Owner) -> io::Result<Self> {
        let path = socket(paths);
        // Two bars start at the same moment, and one must not take the other's new socket for a stale one.
        let folder = std::fs::File::open(path.parent().unwrap_or(&path))?;
        folder.lock()?;
        if std::os::unix::net::UnixStream::connect(&path).is_ok() {
            return Err(io::ErrorKind::AddrInUse.into());
        }
        let _ = std::fs::remove_file(&path);
        let listener = UnixListener::bind(&path)?;
        let owner = Arc::new(owner);
        let task = Task::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream, owner.clone()));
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

async fn serve(mut stream: UnixStream, owner: Arc<impl Owner>) -> io::Result<()> {
    let (input, mut output) = stream.split();
    let (mut input, mut request) = (BufReader::new(input), String::new());
    input.read_line(&mut request).await?;
    if let Request::Answer(machine, question) = serde_json::from_str(&request)? {
        return output.write_all(&to_line(&owner.ask(&machine, question).await)).await;
    }
    let (sender, mut lines) = mpsc::channel(MAX_BACKLOG);
    owner.welcome(sender);
    loop {
        let line = tokio::select! {
            line = lines.recv() => line,
            _command_gone = input.read_u8() => None,
        };
        let Some(line) = line else { return Ok(()) };
        output.write_all(&line).await?;
    }
}

async fn request(socket: &Path, request: &Request) -> io::Result<Lines<BufReader<UnixStream>>> {
    let mut stream = UnixStream::connect(socket).await?;
    stream.write_all(&to_line(request)).await?;
    Ok(BufReader::new(stream).lines())
}

/// Returns when there is nobody to hear from, or no longer.
pub(crate) async fn listen<T: for<'a> Deserialize<'a>>(socket: &Path, tell: impl Fn(T)) -> io::Result<()> {
    let mut lines = request(socket, &Request::Events).await?;
    while let Some(line) = lines.next_line().await? {
        tell(serde_json::from_str(&line)?);
    }
    Ok(())
}

pub(crate) async fn ask(socket: &Path, machine: &str, question: Question) -> Option<Answer> {
    let mut lines = request(socket, &Request::Answer(machine.to_owned(), question)).await.ok()?;
    serde_json::from_str(&lines.next_line().await.ok()??).ok()?
}
