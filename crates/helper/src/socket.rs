//! The helper's socket, and whom each end will talk to.
//!
//! It is an abstract socket, which has no file. So it needs no runtime folder and no writable disk, belongs to one
//! machine, and goes with its process. Binding its name is what elects the helper.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use status_machine::protocol::{read_line, to_line};
use status_process::Process;
use status_store::{NAME, Paths};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::time::timeout;

use crate::protocol::Hello;

/// Each user has a helper for each home folder. A sandbox sees other files, and has one of its own.
fn name(paths: &Paths) -> String {
    let user = rustix::process::geteuid().as_raw();
    let (device, inode) = paths.home.metadata().map_or((0, 0), |home| (home.dev(), home.ino()));
    let own = Process::own();
    let mounts = own.as_ref().and_then(Process::mount_namespace).unwrap_or_default();
    let users = own.as_ref().and_then(Process::user_namespace).unwrap_or_default();
    format!("\0{NAME}/{user}/{device}.{inode}/{mounts}.{users}")
}

/// Fails with `AddrInUse` where another process is the helper.
pub(crate) fn listen(paths: &Paths) -> io::Result<UnixListener> {
    UnixListener::bind(name(paths))
}

/// Returns the process at the other end, if that is our user's and in no sandbox. Anybody can connect to an
/// abstract socket, and anybody can take its name.
pub(crate) fn trusted_peer(stream: &UnixStream) -> Option<Process> {
    let peer = stream.peer_cred().ok().filter(|peer| peer.uid() == rustix::process::geteuid().as_raw())?;
    Process::find(peer.pid()?.try_into().ok()?).filter(Process::is_trusted)
}

/// Why there is no helper to talk to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Absence {
    NotRunning,
    /// The helper has been stopped, or it hangs.
    Silent,
    /// A stranger has the socket's name, or the helper is of another release.
    Unusable,
}

pub(crate) struct Greeted {
    pub connection: Connection,
    pub helper: Process,
    pub hello: Hello,
}

pub(crate) async fn dial(paths: &Paths, patience: Duration) -> Result<Greeted, Absence> {
    let stream = UnixStream::connect(name(paths)).await.map_err(|error| match error.kind() {
        // Its queue of connections is full.
        io::ErrorKind::WouldBlock => Absence::Silent,
        _ => Absence::NotRunning,
    })?;
    let helper = trusted_peer(&stream).ok_or(Absence::Unusable)?;
    let mut connection = Connection::new(stream);
    let hello = timeout(patience, connection.receive(u64::MAX)).await.map_err(|_| Absence::Silent)?;
    Ok(Greeted { connection, helper, hello: hello.ok_or(Absence::NotRunning)? })
}

pub(crate) struct Connection {
    stream: BufReader<UnixStream>,
    line: Vec<u8>,
}

impl Connection {
    pub fn new(stream: UnixStream) -> Self {
        Self { stream: BufReader::new(stream), line: Vec::new() }
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.stream.write_all(&to_line(message)).await
    }

    /// Returns `None` at the end of the stream, past `limit` bytes, and for a line that is not understood.
    /// It is safe to cancel.
    pub async fn receive<T: DeserializeOwned>(&mut self, limit: u64) -> Option<T> {
        let is_whole = read_line(&mut self.stream, &mut self.line, limit).await;
        serde_json::from_slice(&std::mem::take(&mut self.line)).ok().filter(|_| is_whole)
    }
}
