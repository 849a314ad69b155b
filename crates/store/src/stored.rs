//! What must outlive the helper and be the same for every reader: settings, dismissals and ages.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use status_model::{Dismissal, KeptAge, Row, Settings};

use crate::clock;
use crate::paths::Paths;
use crate::store::{self, Change};

/// The oldest dismissals make way.
const MAX_DISMISSALS: usize = 512;

/// A file in the `kept` folder.
pub trait Kept: Clone + Default + PartialEq + Serialize + DeserializeOwned {
    const FILE: &str;

    fn path(paths: &Paths) -> PathBuf {
        paths.kept().join(Self::FILE)
    }

    /// A missing file is the default. One that cannot be read is an error.
    fn load(paths: &Paths) -> Result<Self> {
        let path = Self::path(paths);
        match store::load(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Self::default()),
            loaded => loaded.with_context(|| format!("cannot read {}", path.display())),
        }
    }

    /// Writes only if `edit` changes something.
    fn edit(paths: &Paths, edit: impl Fn(&mut Self)) -> Result<()> {
        let path = Self::path(paths);
        let decide = |old: Option<Self>| {
            let old = old.unwrap_or_default();
            let mut new = old.clone();
            edit(&mut new);
            if new == old { Change::Keep } else { Change::Write(new) }
        };
        store::update(&path, store::PATIENCE, decide)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Kept for Settings {
    const FILE: &str = "settings.json";
}

/// By key.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Dismissals {
    pub sessions: BTreeMap<String, Dismissal>,
}

impl Kept for Dismissals {
    const FILE: &str = "dismissals.json";
}

/// By key.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ages {
    pub sessions: BTreeMap<String, KeptAge>,
}

impl Kept for Ages {
    const FILE: &str = "ages.json";
}

impl Dismissals {
    /// Dismisses what these rows show. Whatever a session asks next is another episode, and shows again.
    pub fn add(paths: &Paths, rows: &[&Row]) -> Result<()> {
        let at = clock::now();
        Self::edit(paths, |Self { sessions }| {
            let needy = rows.iter().filter(|row| row.verdict.state.needs_user());
            sessions
                .extend(needy.map(|row| (row.key.clone(), Dismissal { episode: row.verdict.episode, at })));
            while sessions.len() > MAX_DISMISSALS
                && let Some(oldest) =
                    sessions.iter().min_by_key(|(_, dismissal)| dismissal.at).map(|(key, _)| key.clone())
            {
                sessions.remove(&oldest);
            }
        })
    }

    pub fn undo(paths: &Paths, rows: &[&Row]) -> Result<()> {
        Self::edit(paths, |Self { sessions }| {
            sessions.retain(|key, _| rows.iter().all(|row| row.key != *key))
        })
    }
}
