//! One running opencode: its record, and what its process adds to that.

use std::io;
use std::path::{Path, PathBuf};

use status_model::{ProcessId, SessionId, Starter, Time};
use status_process::{Process, TcpSockets};
use status_source::conversations::Terminal;
use status_source::{starter_of, warn_once};

use crate::opencode::record::Record;
use crate::process_record;

pub(crate) struct Instance {
    pub record: Record,
    pub terminal: Terminal,
    pub role: Role,
    pub starter: Starter,
    pub is_scripted: bool,
    /// The record's process is opencode. A sandbox can write a record about any other.
    pub is_genuine: bool,
    /// The conversation that it was started on.
    pub opened: Option<SessionId>,
    /// Only a server or the service has clients.
    pub clients: Vec<Client>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Terminal,
    /// The user started it, for other terminals, a browser or an application.
    Server,
    /// opencode 2 starts it by itself, and it outlives its terminals.
    Service,
}

/// A terminal that is connected to a server, as by `opencode attach` or `opencode run`.
pub(crate) struct Client {
    pub terminal: Terminal,
    pub folder: PathBuf,
    pub is_scripted: bool,
}

impl Instance {
    pub fn load(path: &Path, written_at: Time) -> io::Result<Self> {
        let record = Record::load(path).inspect_err(|error| {
            if error.kind() != io::ErrorKind::NotFound {
                warn_once(format!("opencode's record ignored: {error}"), path);
            }
        })?;
        let process = process_record::living_owner(&record.owner, path, written_at)?;
        Ok(Self::new(record, &process))
    }

    fn new(record: Record, process: &Process) -> Self {
        let role = if process.has_argument(&["--service"]) {
            Role::Service
        } else if process.arguments().get(1).is_some_and(|command| command == "serve" || command == "web") {
            Role::Server
        } else {
            Role::Terminal
        };
        Self {
            record,
            terminal: Terminal::of(process),
            role,
            starter: starter_of(process, is_scripted(process)),
            is_scripted: is_scripted(process),
            is_genuine: process
                .binary_path()
                .file_name()
                .is_some_and(|name| name.to_string_lossy().contains("opencode")),
            opened: opened_by(process),
            clients: if role == Role::Terminal { Vec::new() } else { clients_of(process) },
        }
    }

    pub fn processes(&self) -> impl Iterator<Item = ProcessId> {
        self.clients.iter().map(|client| client.terminal.process).chain([self.terminal.process])
    }
}

fn is_scripted(process: &Process) -> bool {
    process.has_argument(&["run"])
}

fn opened_by(process: &Process) -> Option<SessionId> {
    let named =
        process.arguments().into_iter().skip_while(|word| word != "--session" && word != "-s").nth(1)?;
    named.into_string().ok()?.try_into().ok()
}

fn clients_of(server: &Process) -> Vec<Client> {
    let sockets = TcpSockets::now();
    // A run that one of the server's own tools started is part of that tool's conversation.
    let is_its_own = |process: &Process| process.clone().lineage().any(|each| each.pid == server.pid);
    let is_client = |process: &Process| {
        process.has_terminal() && !is_its_own(process) && sockets.are_connected(process, server)
    };
    let client = |process: Process| {
        let named = process.arguments().into_iter().skip_while(|word| word != "--dir").nth(1);
        let folder = process.cwd()?;
        // It moves to the folder that it was given, if that exists here.
        let named = named.and_then(|named| folder.join(named).canonicalize().ok());
        Some(Client {
            terminal: Terminal::of(&process),
            folder: named.unwrap_or(folder),
            is_scripted: is_scripted(&process),
        })
    };
    Process::all_like("opencode").filter(is_client).filter_map(client).collect()
}
