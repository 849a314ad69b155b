//! Who listens on a TCP port of this machine, and who is connected to it.

use procfs::net::{TcpNetEntry, TcpState};

use crate::Process;

/// A snapshot of those in our network namespace.
pub struct TcpSockets(Vec<TcpNetEntry>);

impl TcpSockets {
    pub fn now() -> Self {
        Self([procfs::net::tcp(), procfs::net::tcp6()].into_iter().flatten().flatten().collect())
    }

    fn of(&self, process: &Process, state: TcpState) -> impl Iterator<Item = &TcpNetEntry> {
        let held: Vec<u64> = process.socket_inodes().into_iter().map(u64::from).collect();
        self.0.iter().filter(move |socket| socket.state == state && held.contains(&socket.inode))
    }

    pub fn listens_on(&self, process: &Process, port: u16) -> bool {
        self.of(process, TcpState::Listen).any(|socket| socket.local_address.port() == port)
    }

    pub fn are_connected(&self, one: &Process, other: &Process) -> bool {
        let ends: Vec<_> = self.of(one, TcpState::Established).map(|socket| socket.local_address).collect();
        self.of(other, TcpState::Established).any(|socket| ends.contains(&socket.remote_address))
    }
}
