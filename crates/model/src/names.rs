//! Names that tell sessions apart.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Line, Session};

/// In a name with additions, this is the most that the name itself or one addition may take. The panel is narrow.
const MAX_PART_CHARS: usize = 22;

/// A name that is no longer than this is its own label.
const MAX_WHOLE_CHARS: usize = 24;
/// A shorter addition, such as a machine or the start of an id, says too little without the name.
const MIN_TELLING_CHARS: usize = 8;

/// tmux names a window after what runs in it, which does not help to find it.
const PROGRAMS: [&str; 6] = ["claude", "node", "sh", "bash", "zsh", "fish"];

/// What can differ between two sessions of one name, the most telling first. The last always differs.
const DIFFERENCES: [fn(&Session) -> Option<Line>; 8] = [
    |session| session.machine.clone(),
    |session| session.project.short_worktree().or(session.project.branch.clone()),
    |session| session.tab.clone().filter(|tab| *tab != session.name && !PROGRAMS.contains(&&**tab)),
    |session| session.project.parent.clone(),
    |session| session.title.clone().filter(|title| *title != session.name),
    |session| Line::visible(&session.id.as_str().chars().take(4).collect::<String>()),
    |session| Line::visible(&session.pid?.to_string()),
    |session| Line::visible(&session.key),
];

/// Returns how an addition reads where there is least room for it.
fn appearance(addition: &Line) -> String {
    addition.shortened(MAX_PART_CHARS).appearance()
}

/// Returns what differs for each of `sessions`.
fn additions(sessions: &[&Session]) -> Vec<Vec<Line>> {
    let mut additions = vec![Vec::<Line>::new(); sessions.len()];
    for difference in DIFFERENCES {
        let mut alike = BTreeMap::<Vec<String>, Vec<usize>>::new();
        for (index, added) in additions.iter().enumerate() {
            alike.entry(added.iter().map(appearance).collect()).or_default().push(index);
        }
        for group in alike.into_values().filter(|group| group.len() > 1) {
            let values: Vec<_> = group.iter().map(|index| difference(sessions[*index])).collect();
            let distinct: BTreeSet<_> = values.iter().map(|value| value.as_ref().map(appearance)).collect();
            if distinct.len() > 1 {
                group.iter().zip(values).for_each(|(index, value)| additions[*index].extend(value));
            }
        }
    }
    additions
}

/// Returns a name and a label for each of `sessions`, which all have the same name. The name gains what differs, in
/// brackets. The label has that first, so that a cut at its end leaves it telling.
pub(crate) fn tell_apart(sessions: &[&Session]) -> Vec<(Line, Line)> {
    let additions = additions(sessions);
    let endings: Vec<_> = additions.iter().filter_map(|added| added.last()).map(appearance).collect();
    let name_and_label = |(session, added): (&&Session, &Vec<Line>)| {
        let Some(last) = added.last() else { return (session.name.clone(), session.label.clone()) };
        let parts: Vec<_> = added.iter().map(|part| part.shortened(MAX_PART_CHARS).to_string()).collect();
        let name =
            Line::new(&format!("{} ({})", session.name.shortened(2 * MAX_PART_CHARS), parts.join(", ")));
        if name.chars().count() <= MAX_WHOLE_CHARS && !name.contains('…') {
            return (name.clone(), name);
        }
        let ending = appearance(last);
        let is_unique = endings.iter().filter(|each| **each == ending).count() == 1;
        if is_unique && last.chars().count() >= MIN_TELLING_CHARS {
            return (name, last.clone());
        }
        let parts: Vec<&str> = added.iter().rev().chain([&session.label]).map(|part| &**part).collect();
        (name, Line::new(&parts.join(" · ")))
    };
    sessions.iter().zip(&additions).map(name_and_label).collect()
}

/// Says for each of the `sessions` of one place whether naming that place helps to find it.
pub(crate) fn place_helps(sessions: &[&Session]) -> Vec<bool> {
    sessions
        .iter()
        .map(|session| sessions.len() == 1 || session.machine.is_some() || session.detached)
        .collect()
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
