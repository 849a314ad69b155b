//! The episodes that the user has dismissed, and those that they have seen.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use status_model::{Mark, Marks, Session, Time};

use crate::{Paths, Stored};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Dismissals(pub Marks);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen(pub Marks);

pub trait MarkFile: Stored {
    fn marks(&mut self) -> &mut Marks;

    fn applies_to(session: &Session) -> bool;

    /// Marks the episodes that these rows show. Whatever a session asks next is another episode.
    fn add(paths: &Paths, sessions: &[impl AsRef<Session>], at: Time) -> Result<()> {
        Self::edit(paths, |file| {
            for session in sessions.iter().map(AsRef::as_ref).filter(|session| Self::applies_to(session)) {
                file.marks().add(&session.key, Mark { episode: session.episode.0, at });
            }
        })
    }

    fn undo(paths: &Paths, sessions: &[impl AsRef<Session>]) -> Result<()> {
        Self::edit(paths, |file| {
            for session in sessions.iter().map(AsRef::as_ref) {
                file.marks().sessions.retain(|key, _| !session.has_had_key(key));
            }
        })
    }
}

impl MarkFile for Dismissals {
    fn marks(&mut self) -> &mut Marks {
        &mut self.0
    }

    fn applies_to(session: &Session) -> bool {
        session.state.needs_user()
    }
}

impl MarkFile for Seen {
    fn marks(&mut self) -> &mut Marks {
        &mut self.0
    }

    fn applies_to(session: &Session) -> bool {
        session.is_unseen()
    }
}
