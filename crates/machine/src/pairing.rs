//! Finds the local ssh that leads to a log-in on another machine.
//!
//! Each local ssh's terminal gets another height in pixels for a moment. The height that arrives there names
//! one of them, through any jump host, shared connection or NAT. The heights are random, so that a machine
//! cannot name a log-in that does not lead to it.

use std::hash::{BuildHasher, RandomState};

use status_model::ProcessId;
use status_process::Process;

use crate::link::Links;
use crate::logins::{self, Marked};
use crate::protocol::{LogIn, Question};

const MAX_ADDED_PIXELS: u64 = 2000;
/// A longer list of heights could hold a lucky guess.
pub(crate) const MAX_LOG_INS: usize = 8;

/// Returns the first of these log-ins that our height reaches, and its ssh.
pub(crate) async fn find_ssh(
    links: &Links,
    machine: &str,
    log_ins: &[LogIn],
) -> Option<(ProcessId, Process)> {
    // Two at once would take each other's heights for a terminal's own.
    let _turn = links.pairing_turn.lock().await;
    let before = &log_ins[..log_ins.len().min(MAX_LOG_INS)];
    let marked = if before.is_empty() { Vec::new() } else { mark_all(before) };
    if marked.is_empty() {
        return None;
    }
    let during = links.ask(machine, Question::Heights { log_ins: before.to_vec() }).await?.log_ins();
    let arrival = |mark: &Marked| during.iter().take(MAX_LOG_INS).find(|log_in| log_in.height == mark.height);
    let (log_in, ssh) = marked.iter().find_map(|(ssh, mark)| Some((*arrival(mark)?, ssh.clone())))?;
    drop(marked);

    // A window that was resized could have come to that height by chance. It would not come back.
    let after = links.ask(machine, Question::Heights { log_ins: vec![log_in] }).await?.log_ins();
    (after.first()?.height != log_in.height).then_some((log_in.process, ssh))
}

/// Gives each local log-in a height that no other has, here or there.
fn mark_all(far: &[LogIn]) -> Vec<(Process, Marked)> {
    let mut marked: Vec<(Process, Marked)> = Vec::new();
    for ssh in logins::all() {
        let Some(pty) = ssh.pty() else { continue };
        let height = logins::height_of(&pty);
        let is_free = |added: &u16| {
            let new = height.wrapping_add(*added);
            far.iter().all(|other| other.height != new) && marked.iter().all(|(_, other)| other.height != new)
        };
        let draws = (0..100).map(|_| 1 + (RandomState::new().hash_one(0) % MAX_ADDED_PIXELS) as u16);
        let mark = draws.into_iter().find(is_free).and_then(|added| Marked::new(&pty, added));
        marked.extend(mark.map(|mark| (ssh, mark)));
    }
    marked
}
