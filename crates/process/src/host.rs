//! What makes a pid and a start time mean something: this boot, and our pid namespace.

use std::fs;
use std::path::Path;

/// The id is empty without `/proc`.
pub fn boot_id() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
}

/// The namespace's inode, as in `pid:[4026531836]`. Zero without `/proc`.
pub fn pid_namespace() -> u64 {
    namespace_at("/proc/self/ns/pid").unwrap_or(0)
}

/// Reads the link's text, because under gVisor each `stat` gives another inode.
pub(crate) fn namespace_at(link: impl AsRef<Path>) -> Option<u64> {
    fs::read_link(link).ok()?.to_str()?.split(['[', ']']).nth(1)?.parse().ok()
}

/// Tells this machine from others that share its home folder. Cloned machines share the id, and
/// many share a host name, so it has both.
pub fn machine_name() -> String {
    let id = fs::read_to_string("/etc/machine-id").unwrap_or_default();
    format!("{} {}", id.trim(), rustix::system::uname().nodename().to_string_lossy())
}

/// The inode of the pid namespace that holds all others.
pub const FIRST_PID_NAMESPACE: u64 = 0xEFFF_FFFC;

/// Says whether `/proc` would list the processes of another pid namespace. `hidepid` hides other users' processes.
pub fn can_see_into(namespace: u64) -> bool {
    namespace != FIRST_PID_NAMESPACE && fs::metadata("/proc/1").is_ok()
}

/// A process's start time counts clock ticks since boot.
pub fn ticks_to_millis(ticks: u64) -> u64 {
    ticks.saturating_mul(1000) / procfs::ticks_per_second()
}
