//! Finds the session that a `SESSION` argument means.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use status_model::{Board, CutOff, Session};

use crate::output::summary;

/// The error lists the candidates.
pub fn one<'a>(board: &'a Board, word: &str) -> Result<&'a Arc<Session>> {
    match one_or_none(board, word)? {
        Some(session) => Ok(session),
        None if board.sessions.is_empty() && board.outages.is_empty() => {
            bail!("no session matches {word:?}: none is running")
        }
        None => {
            let outages: String = board.outages.iter().map(|outage| format!("\n  {outage}")).collect();
            bail!("no session matches {word:?}. These are running:{}{outages}", list(&board.sessions))
        }
    }
}

pub fn cut_off<'a>(board: &'a Board, word: &str) -> Result<&'a CutOff> {
    let found = board.cut_off_named(word, folder_named(word).as_deref().map(Path::new));
    match found[..] {
        [only] => Ok(only),
        [] if !board.named(word, None).is_empty() => bail!("{word:?} is open already"),
        [] => bail!("no cut-off session matches {word:?}. `reopen` lists them"),
        _ => {
            let lines: String = found.iter().map(|each| format!("\n  {}  {}", each.id, each.name)).collect();
            bail!("{word:?} could mean any of these sessions:{lines}")
        }
    }
}

/// A live session of that name comes first.
pub fn means_cut_off(board: &Board, word: &str) -> bool {
    let folder = folder_named(word);
    let folder = folder.as_deref().map(Path::new);
    board.named(word, folder).is_empty() && !board.cut_off_named(word, folder).is_empty()
}

/// A session of that name comes first.
pub fn means_lost_machine(board: &Board, word: &str) -> bool {
    let is_a_session = board.sessions.iter().any(|session| *session.name == *word);
    !is_a_session && board.outages.iter().any(|outage| *outage.machine == *word)
}

pub fn in_no_session(board: &Board) -> String {
    format!("You are in no session that we know of.\nName one:{}", list(&board.sessions))
}

/// Returns the folder that a word names from where this command runs, if there is one.
pub fn folder_named(word: &str) -> Option<String> {
    Path::new(word).canonicalize().ok()?.into_os_string().into_string().ok()
}

pub fn one_or_none<'a>(board: &'a Board, word: &str) -> Result<Option<&'a Arc<Session>>> {
    let mut found = board.named(word, folder_named(word).as_deref().map(Path::new));
    if found.len() > 1 {
        bail!("{word:?} could mean any of these sessions:{}", list(found));
    }
    Ok(found.pop())
}

fn list<'a>(sessions: impl IntoIterator<Item = &'a Arc<Session>>) -> String {
    let line = |row: &Arc<Session>| format!("\n  {}  {}  {}", row.key, row.name, summary(row));
    sessions.into_iter().map(line).collect()
}
