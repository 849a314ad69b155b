//! Warnings about files, which would otherwise repeat at each read.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

const MAX_WARNINGS: usize = 256;

/// Logs one line for each `kind` of trouble, however many files meet it.
pub fn warn_once(kind: String, path: &Path) {
    static WARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if let Ok(mut warned) = WARNED.lock()
        && warned.len() < MAX_WARNINGS
        && !warned.contains(&kind)
    {
        tracing::warn!("{path:?}: {kind}");
        warned.insert(kind);
    }
}
