//! Names that tell sessions apart.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Line, Session};

/// In a name with additions, the most that the name itself or one addition may take. The panel is narrow.
const MAX_PART_CHARS: usize = 22;

/// What can differ between two sessions of one name, the most telling first. The last always differs.
const DIFFERENCES: [fn(&Session) -> Option<Line>; 8] = [
    |session| Some(session.machine.as_ref()?.shortened(MAX_PART_CHARS)),
    |session| {
        Some(session.project.short_worktree().or(session.project.branch.clone())?.shortened(MAX_PART_CHARS))
    },
    |session| Some(session.tab.as_ref()?.shortened(MAX_PART_CHARS)),
    |session| Some(session.project.parent.as_ref()?.shortened(MAX_PART_CHARS)),
    |session| Some(session.title.as_ref().filter(|title| **title != session.name)?.shortened(MAX_PART_CHARS)),
    |session| Line::visible(&session.id.as_str().chars().take(4).collect::<String>()),
    |session| Line::visible(&session.pid?.to_string()),
    |session| Line::visible(&session.key),
];

/// A name for each of `sessions`, which all have the same one: that name, and what differs in brackets.
pub(crate) fn tell_apart(sessions: &[&Session]) -> Vec<Line> {
    let mut additions = vec![Vec::<Line>::new(); sessions.len()];
    for difference in DIFFERENCES {
        let mut alike = BTreeMap::<Vec<String>, Vec<usize>>::new();
        for (index, added) in additions.iter().enumerate() {
            alike.entry(added.iter().map(Line::appearance).collect()).or_default().push(index);
        }
        for group in alike.into_values().filter(|group| group.len() > 1) {
            let values: Vec<_> = group.iter().map(|index| difference(sessions[*index])).collect();
            let distinct: BTreeSet<_> =
                values.iter().map(|value| value.as_ref().map(Line::appearance)).collect();
            if distinct.len() > 1 {
                group.iter().zip(values).for_each(|(index, value)| additions[*index].extend(value));
            }
        }
    }
    let name = |(session, added): (&&Session, Vec<Line>)| {
        if added.is_empty() {
            return session.name.clone();
        }
        let added: Vec<&str> = added.iter().map(|part| &**part).collect();
        Line::new(&format!("{} ({})", session.name.shortened(2 * MAX_PART_CHARS), added.join(", ")))
    };
    sessions.iter().zip(additions).map(name).collect()
}

/// The project's name and a number, for each of the `sessions` of one project.
/// Numbers go by process, so that a session keeps its number when its state changes.
pub(crate) fn number(sessions: &[&Session]) -> Vec<Line> {
    let rank =
        |session: &Session| session.target.as_ref().map(|target| (target.process.start, target.process.pid));
    let name = |session: &&Session| {
        if sessions.len() == 1 {
            return session.project.name.clone();
        }
        let earlier =
            sessions.iter().filter(|other| (rank(other), &other.key) < (rank(session), &session.key));
        Line::new(&format!("{} ({})", session.project.name, earlier.count() + 1))
    };
    sessions.iter().map(name).collect()
}
