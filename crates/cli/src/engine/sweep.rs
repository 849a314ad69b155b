//! Deletes what we hold on sessions that are gone. Claude Code's own files are left alone.

use std::io::ErrorKind;
use std::time::Duration;

use status_model::{Entry, Life, MINUTE, Phase, Record, Time};

use super::witnesses::Snapshot;
use crate::store::{self, Change};

/// For this long after `SessionEnd`, its entry turns late events away.
const CLOSED_MS: i64 = MINUTE;

/// False if something could not be deleted, as on a full or read-only disk. That changes no row.
pub fn sweep(snapshot: &Snapshot, now: Time) -> bool {
    let is_gone = |entry: &Entry| {
        let silence = now - entry.hooks.changed_at;
        match snapshot.host.examine(entry.owner.as_ref(), entry.hooks.changed_at).0 {
            Life::Dead => true,
            Life::Unknown if silence >= snapshot.settings.forget_ms() => true,
            _ => entry.hooks.phase == Phase::Closed && silence >= CLOSED_MS,
        }
    };
    let mut results = Vec::new();
    for (path, _) in snapshot.records.iter().filter(|(_, record)| record.entries.iter().any(is_gone)) {
        let result = store::update(path, Duration::ZERO, |record: Option<Record>| {
            let Some(mut record) = record.filter(|record| record.entries.iter().any(is_gone)) else {
                return Change::Keep;
            };
            record.entries.retain(|entry| !is_gone(entry));
            if record.entries.is_empty() { Change::Delete } else { Change::Write(record) }
        });
        results.push(result);
    }
    // The next write beside a record reuses its lock file. One without a record would stay for ever.
    results.extend(snapshot.locked.iter().filter(|path| !path.exists()).map(|path| store::clear_lock(path)));
    // A lock that a hook holds is no failure: its write brings the next look.
    results.iter().all(|result| result.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::TimedOut))
}
