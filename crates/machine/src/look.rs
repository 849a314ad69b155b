//! The walk that only looks, across a link: which local ssh shows each of a machine's sessions.

use std::time::Duration;

use status_jump::look::Viewer;
use status_process::Process;
use status_source::workers::lock;
use tokio::time::timeout;

use crate::link::Links;
use crate::logins;
use crate::pairing::{MAX_LOG_INS, find_ssh};
use crate::protocol::{LogIn, MAX_SESSIONS, Question};

/// A slower answer would no longer say where the user is.
const PATIENCE: Duration = Duration::from_secs(1);
/// A try makes each program behind an ssh draw itself again, and the log-in may well be from elsewhere.
const MAX_TRIES: u8 = 2;
/// A machine that names ever new log-ins must not keep our terminals redrawing.
const MAX_REMEMBERED: usize = 256;

/// `sessions` are keys on that machine, each with the index that its viewers get.
pub async fn viewers(links: &Links, machine: &str, sessions: &[(usize, String)]) -> Vec<Viewer> {
    if logins::all().is_empty() {
        return Vec::new();
    }
    let keys = sessions.iter().map(|(_, key)| key.clone()).collect();
    let Ok(Some(answer)) = timeout(PATIENCE, links.ask(machine, Question::Viewers { keys })).await else {
        return Vec::new();
    };
    let mut viewers = Vec::new();
    let mut tries_left = MAX_LOG_INS;
    for far in answer.viewers.into_iter().take(MAX_SESSIONS) {
        let Some((index, _)) = sessions.iter().find(|(_, key)| *key == far.key) else { continue };
        if let Some(process) = ssh_to(links, machine, far.log_in, &mut tries_left).await {
            viewers.push(Viewer { index: *index, process, shown: far.shown, is_direct: far.is_direct });
        }
    }
    viewers
}

async fn ssh_to(links: &Links, machine: &str, log_in: LogIn, tries_left: &mut usize) -> Option<Process> {
    let name = (machine.to_owned(), log_in.process);
    let mut pairing = lock(&links.pairings).get(&name).copied().unwrap_or_default();
    if pairing.ssh.is_none() && pairing.failed_tries < MAX_TRIES && has_room(links) {
        *tries_left = tries_left.checked_sub(1)?;
        pairing.ssh = find_ssh(links, machine, &[log_in]).await.map(|(_, ssh)| ssh.id());
        pairing.failed_tries += u8::from(pairing.ssh.is_none());
        lock(&links.pairings).insert(name, pairing);
    }
    Process::with_id(pairing.ssh?).filter(|ssh| ssh.stop.is_none())
}

/// Forgets the log-ins that have ended.
fn has_room(links: &Links) -> bool {
    let mut pairings = lock(&links.pairings);
    pairings.retain(|_, pairing| !pairing.ssh.is_some_and(Process::has_exited));
    pairings.len() < MAX_REMEMBERED
}
