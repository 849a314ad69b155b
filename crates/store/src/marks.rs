//! Stores marks. Each kind has a file, and those for another machine wait in a fourth until it has them.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use status_model::{EpisodeMarks, Mark, Marking, Marks, Need, Session, Time, Unsent};
use status_process::Process;

use crate::{Paths, Stored};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Dismissals(pub Marks);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen(pub Marks);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Snoozes(pub Marks);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outbox {
    /// The marks are keyed by `MACHINE:KEY`.
    pub sessions: BTreeMap<String, Unsent>,
}

/// Marks the episodes that these sessions have now, where that applies. Whatever one asks next is another episode.
pub fn mark(paths: &Paths, sessions: &[impl AsRef<Session>], marking: Marking, now: Time) -> Result<()> {
    let needs = sessions.iter().map(AsRef::as_ref).filter_map(|each| Some((each, each.need_for(marking)?)));
    let (remote, local): (Vec<_>, Vec<_>) = needs.partition(|(session, _)| session.remote.is_some());
    if !remote.is_empty() {
        Outbox::edit(paths, |outbox| {
            remote.iter().for_each(|(session, need)| outbox.add(session, need, marking, now));
        })?;
    }
    if local.is_empty() {
        return Ok(());
    }
    let change = |marks: &mut Marks| {
        for (session, need) in &local {
            marks.sessions.retain(|key, _| !session.has_had_key(key));
            let process = session.target.as_ref().map(|target| target.process);
            let made = Mark { process, ..Mark::new(need.episode, now) };
            let made = match marking {
                Marking::Seen | Marking::Dismissed => made,
                Marking::Unseen => Mark { is_undone: true, ..made },
                Marking::SnoozedUntil(at) => Mark { at, ..made },
                Marking::BroughtBack | Marking::Woken => continue,
            };
            marks.add(&session.key, made, |process| !Process::has_exited(process));
        }
    };
    match marking {
        Marking::Seen | Marking::Unseen => Seen::edit(paths, |file| change(&mut file.0)),
        Marking::Dismissed | Marking::BroughtBack => Dismissals::edit(paths, |file| change(&mut file.0)),
        Marking::SnoozedUntil(_) | Marking::Woken => Snoozes::edit(paths, |file| change(&mut file.0)),
    }
}

/// Takes in the marks that the other end of a link has made on one of our sessions.
pub fn receive_marks(paths: &Paths, session: &Session, theirs: &Unsent, now: Time) -> Result<()> {
    let old = session.marks;
    let new = theirs.merged_with(old, old.revision());
    // As if it had no marks, since a dismissed session would take no other.
    let unmarked = [Box::new(Session { marks: EpisodeMarks::default(), ..session.clone() })];
    if (new.seen_at, new.is_marked_unseen) != (old.seen_at, old.is_marked_unseen) {
        let marking = if new.seen_at.is_some() { Marking::Seen } else { Marking::Unseen };
        mark(paths, &unmarked, marking, new.seen_at.unwrap_or(now))?;
    }
    if new.snoozed_until != old.snoozed_until {
        mark(paths, &unmarked, new.snoozed_until.map_or(Marking::Woken, Marking::SnoozedUntil), now)?;
    }
    if new.dismissed_at != old.dismissed_at {
        let marking = if new.dismissed_at.is_some() { Marking::Dismissed } else { Marking::BroughtBack };
        mark(paths, &unmarked, marking, new.dismissed_at.unwrap_or(now))?;
    }
    Ok(())
}

impl Outbox {
    fn add(&mut self, session: &Session, need: &Need, marking: Marking, now: Time) {
        let Some(remote) = &session.remote else { return };
        // The board may not show the last mark yet.
        let earlier = self.sessions.get(&session.key).filter(|unsent| unsent.episode == need.episode);
        let before =
            earlier.map_or(session.marks, |unsent| unsent.merged_with(remote.marks, remote.revision));
        let unsent =
            Unsent { episode: need.episode, base: remote.revision, marks: before.after(marking, now) };
        self.sessions.insert(session.key.clone(), unsent);
    }
}
