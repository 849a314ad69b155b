//! Which file a server listens on, and who is connected to it, from the kernel's `sock_diag`.
//!
//! Names in `/proc/net/unix` go stale when a socket file is renamed, and it does not list peers.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use netlink_packet_core::{NLM_F_DUMP, NLM_F_REQUEST, NetlinkHeader, NetlinkMessage, NetlinkPayload};
use netlink_packet_sock_diag::unix::nlas::{Nla, UnixDiagName};
use netlink_packet_sock_diag::unix::{ShowFlags, StateFlags, UnixRequest, UnixResponse};
use netlink_packet_sock_diag::{SockDiagMessage, TCP_LISTEN};
use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};

use crate::Process;

/// The Unix sockets that one process holds.
pub struct UnixSockets(Vec<UnixResponse>);

impl UnixSockets {
    pub fn of(process: &Process) -> io::Result<Self> {
        let held = process.socket_inodes();
        let mut sockets = dump()?;
        sockets.retain(|socket| held.contains(&socket.header.inode));
        Ok(Self(sockets))
    }

    /// The file that it listens on, by its present name in the folder where it was bound.
    pub fn listening_file(&self) -> Option<PathBuf> {
        self.0.iter().filter(|socket| socket.header.state == TCP_LISTEN).find_map(|socket| {
            let Some(UnixDiagName::Pathname(bound)) = socket.name() else { return None };
            let inode = socket.nlas.iter().find_map(file_inode)?;
            let mut files = fs::read_dir(PathBuf::from(bound).parent()?).ok()?.flatten();
            // The kernel reports only the low half of the inode number.
            files
                .find(|file| file.metadata().is_ok_and(|metadata| metadata.ino() as u32 == inode))
                .map(|file| file.path())
        })
    }

    /// Says whether it listens, and the file by which clients would reach it has been removed.
    pub fn has_lost_its_file(&self) -> bool {
        let is_listening = self.0.iter().any(|socket| socket.header.state == TCP_LISTEN);
        is_listening && self.listening_file().is_none()
    }

    /// Says whether `process` holds the other end of a connection that was accepted here.
    pub fn is_client(&self, process: &Process) -> bool {
        let held = process.socket_inodes();
        let accepted = self.0.iter().filter(|socket| socket.name().is_some());
        accepted.filter_map(UnixResponse::peer).any(|peer| held.contains(&peer))
    }
}

/// The crate keeps this field private, but will write it out again: the inode, then the device.
fn file_inode(attribute: &Nla) -> Option<u32> {
    matches!(attribute, Nla::Vfs(_)).then(|| {
        let mut bytes = [0; 8];
        netlink_packet_core::Nla::emit_value(attribute, &mut bytes);
        u32::from_ne_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
    })
}

fn dump() -> io::Result<Vec<UnixResponse>> {
    let socket = rustix::net::socket_with(
        AddressFamily::NETLINK,
        SocketType::DGRAM,
        SocketFlags::CLOEXEC,
        Some(netlink::SOCK_DIAG),
    )?;
    let mut header = NetlinkHeader::default();
    header.flags = NLM_F_REQUEST | NLM_F_DUMP;
    let show_flags = ShowFlags::NAME | ShowFlags::VFS | ShowFlags::PEER;
    let request = UnixRequest { state_flags: StateFlags::all(), inode: 0, show_flags, cookie: [0xff; 8] };
    let mut message = NetlinkMessage::new(header, SockDiagMessage::UnixRequest(request).into());
    message.finalize();
    let mut buffer = vec![0; 32 * 1024];
    message.serialize(&mut buffer[..message.buffer_len()]);
    rustix::net::send(&socket, &buffer[..message.buffer_len()], SendFlags::empty())?;

    let mut sockets = Vec::new();
    loop {
        let (length, _) = rustix::net::recv(&socket, &mut buffer[..], RecvFlags::empty())?;
        let mut rest = &buffer[..length];
        while let Some(size) =
            rest.first_chunk().map(|bytes| u32::from_ne_bytes(*bytes) as usize).filter(|size| *size > 0)
        {
            // A socket that cannot be decoded, such as one with a binary name, is not one that we look for.
            match NetlinkMessage::<SockDiagMessage>::deserialize(rest).map(|message| message.payload) {
                Ok(NetlinkPayload::InnerMessage(SockDiagMessage::UnixResponse(socket))) => {
                    sockets.push(*socket)
                }
                Ok(NetlinkPayload::Done(_)) => return Ok(sockets),
                Ok(NetlinkPayload::Error(error)) => return Err(error.to_io()),
                _ => {}
            }
            rest = rest.get(size.next_multiple_of(4)..).unwrap_or_default();
        }
    }
}
