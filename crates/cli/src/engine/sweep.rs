//! Deletes what we hold on sessions that are gone. Claude Code's own files are left alone.

use std::time::Duration;

use status_model::{Entry, Life, MINUTE, Phase, Record, Time};

use super::witnesses::Snapshot;
use crate::store::{self, Change};

/// For this long after `SessionEnd`, its entry turns late events away.
const CLOSED_MS: i64 = MINUTE;

pub fn sweep(snapshot: &Snapshot, now: Time) {
    let is_gone = |entry: &Entry| {
        let silence = now - entry.hooks.changed_at;
        match snapshot.host.examine(entry.owner.as_ref(), entry.hooks.changed_at).0 {
            Life::Dead => true,
            Life::Unknown if silence >= snapshot.settings.forget_ms() => true,
            _ => entry.hooks.phase == Phase::Closed && silence >= CLOSED_MS,
        }
    };
    // A failure here, such as a read-only disk, hides no row and shows none, and the next look tries again.
    for (path, _) in snapshot.records.iter().filter(|(_, record)| record.entries.iter().any(is_gone)) {
        let _ = store::update(path, Duration::ZERO, |record: Option<Record>| {
            let Some(mut record) = record.filter(|record| record.entries.iter().any(is_gone)) else {
                return Change::Keep;
            };
            record.entries.retain(|entry| !is_gone(entry));
            if record.entries.is_empty() { Change::Delete } else { Change::Write(record) }
        });
    }
    // The next write beside a record reuses its lock file. One without a record would stay for ever.
    for path in snapshot.locked.iter().filter(|path| !path.exists()) {
        let _ = store::clear_lock(path);
    }
}
