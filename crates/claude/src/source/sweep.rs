//! Deletes what we hold on sessions that are gone. Claude Code's own files are left alone.

use std::io::ErrorKind;
use std::time::Duration;

use status_claude::title;
use status_model::{
    Digest, Entry, HOUR, Life, MINUTE, Phase, Prompt, Record, SETTLE_MS, Status, Time, closed_at,
};

use super::session::Session;
use super::witnesses::Snapshot;
use crate::clock;
use crate::store::{self, Change};

/// For this long after `SessionEnd`, its entry turns late events away.
const CLOSED_MS: i64 = MINUTE;
/// Another machine's entry is left alone until it has been silent for this long.
const ABANDONED_MS: i64 = 30 * 24 * HOUR;

/// False if something could not be deleted, as on a full or read-only disk. That changes no row.
pub fn sweep(snapshot: &Snapshot, sessions: &[Session<'_>], now: Time) -> bool {
    let is_gone = |entry: &Entry| {
        let silence = now - entry.hooks.changed_at;
        if entry.stamp.boot != snapshot.host.boot {
            let is_ours = entry.machine == Some(Digest::of(status_process::machine_name()));
            return is_ours && entry.hooks.changed_at < clock::booted_at() || silence >= ABANDONED_MS;
        }
        match snapshot.host.examine(entry.owner.as_ref(), entry.hooks.changed_at).0 {
            Life::Dead => true,
            Life::Unknown if silence >= snapshot.settings.forget_ms() => true,
            _ => entry.hooks.phase == Phase::Closed && silence >= CLOSED_MS,
        }
    };
    let tidied = |record: &Record| {
        let mut record = record.clone();
        record.entries.retain(|entry| !is_gone(entry));
        for entry in record.entries.iter_mut().filter(|entry| entry.stamp.boot == snapshot.host.boot) {
            entry.context.custom_title = entry.context.custom_title.take().and_then(title::chosen_by_user);
            let session = sessions.iter().find(|session| {
                *session.sighting.id == record.id && session.sighting.owner() == entry.owner.as_ref()
            });
            for prompt in &mut entry.hooks.prompts {
                if session.is_some_and(|session| is_over(prompt, session, now)) {
                    prompt.ask.detail = None;
                }
            }
        }
        record
    };
    let mut results = Vec::new();
    for (path, _) in snapshot.records.iter().filter(|(_, record)| tidied(record) != **record) {
        let result = store::update(path, Duration::ZERO, |record: Option<Record>| {
            match record.map(|record| (tidied(&record), record)) {
                Some((tidy, _)) if tidy.entries.is_empty() => Change::Delete,
                Some((tidy, record)) if tidy != record => Change::Write(tidy),
                _ => Change::Keep,
            }
        });
        results.push(result);
    }
    // The next write beside a record reuses its lock file. One without a record would stay for ever.
    results.extend(snapshot.locked.iter().filter(|path| !path.exists()).map(|path| store::clear_lock(path)));
    // A lock that a hook holds is no failure: its write brings the next look.
    results.iter().all(|result| result.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::TimedOut))
}

/// No hook reports Esc or a denial, so the command that was refused would stay in the record.
fn is_over(prompt: &Prompt, session: &Session<'_>, now: Time) -> bool {
    let registry_moved_on = session.sighting.registry.is_some_and(|registry| {
        let has_lasted = now - registry.status_at >= SETTLE_MS as i64;
        matches!(registry.status, Status::Busy | Status::AtRest { .. })
            && registry.status_at > prompt.at
            && has_lasted
    });
    registry_moved_on
        || session.transcript.as_ref().is_some_and(|transcript| closed_at(prompt, transcript).is_some())
}
