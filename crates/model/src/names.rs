//! Names that tell sessions apart.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Line, Row};

/// The repository, or else the folder, that a session works in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Project {
    pub name: Line,
    pub worktree: Option<Line>,
    pub branch: Option<Line>,
    pub parent: Option<Line>,
}

/// What can differ between two sessions of one name, the most telling first. The last always differs.
const DIFFERENCES: [fn(&Row) -> Option<String>; 6] = [
    |row| row.project.worktree.as_ref().or(row.project.branch.as_ref()).map(Line::to_string),
    |row| row.place.tab.as_ref().map(Line::to_string),
    |row| row.project.parent.as_ref().map(Line::to_string),
    |row| Some(row.id.as_str().chars().take(4).collect()),
    |row| row.pid.map(|pid| pid.to_string()),
    |row| Some(row.key.clone()),
];

/// Leaves room for what is added, within the length of a [`Line`].
const MAX_BASE_CHARS: usize = 80;

/// Adds what differs, in brackets, to each name that another row has too.
pub(crate) fn tell_apart(rows: &mut [Row]) {
    let mut added = vec![Vec::new(); rows.len()];
    for difference in DIFFERENCES {
        let mut alike = BTreeMap::<_, Vec<usize>>::new();
        for (index, row) in rows.iter().enumerate() {
            alike.entry((&row.name, added[index].clone())).or_default().push(index);
        }
        for group in alike.into_values().filter(|group| group.len() > 1) {
            let values: Vec<_> = group.iter().map(|index| difference(&rows[*index])).collect();
            if values.iter().collect::<BTreeSet<_>>().len() > 1 {
                group.iter().zip(values).for_each(|(index, value)| added[*index].extend(value));
            }
        }
    }
    for (row, added) in rows.iter_mut().zip(added).filter(|(_, added)| !added.is_empty()) {
        let base: String = row.name.chars().take(MAX_BASE_CHARS).collect();
        row.name = Line::new(&format!("{base} ({})", added.join(", ")));
    }
}

/// Numbers go by pid, so that a session keeps its number when its state changes.
pub(crate) fn number_projects(rows: &mut [Row]) {
    let mut projects = BTreeMap::<Line, Vec<&mut Row>>::new();
    for row in rows {
        projects.entry(row.project.name.clone()).or_default().push(row);
    }
    for (project, mut rows) in projects {
        rows.sort_by(|a, b| (a.pid, &a.key).cmp(&(b.pid, &b.key)));
        let is_shared = rows.len() > 1;
        for (number, row) in (1..).zip(rows) {
            row.discreet_name =
                if is_shared { Line::new(&format!("{project} ({number})")) } else { project.clone() };
        }
    }
}
