//! Turns another machine's row into a report.

use status_model::{Host, Line, Outage, Place, Reason, Remote, Report, State, Time, Verdict, Witness};

use crate::protocol::{Entry, key_here};

const MAX_FOLDER_CHARS: usize = 1024;

pub(super) fn of(machine: &str, is_ssh: bool, entry: &Entry, outage: Option<&Outage>) -> Report {
    let row = &entry.row;
    // The marks are applied here again, with those that are still on their way.
    let is_dismissed = row.reason == Some(Reason::Dismissed);
    let (state, reason) = match row.former_reason.filter(|_| is_dismissed) {
        Some(former) if former.is_blocking() => (State::Blocked, Some(former)),
        Some(former) => (State::Waiting, Some(former)),
        None => (row.state, row.reason),
    };
    // Whoever reads a reason takes it for one of its state's.
    let reason = reason.filter(|reason| reason.is_blocking() == (state == State::Blocked));
    let verdict = match outage {
        Some(outage) => {
            let why = "its machine is out of reach";
            let unknown =
                Verdict::new(State::Idle, Some(Reason::Unknown), outage.since, Witness::Silence, why);
            Verdict { detail: Some(Line::new(why)), ..unknown.inferred() }
        }
        None => Verdict {
            detail: row.detail.clone(),
            tool: row.tool.clone(),
            tool_kind: row.tool_kind,
            resets_at: row.resets_at.map(|at| at.0),
            quiet_since: row.quiet_since.map(|at| at.0),
            background_shell: row.background_shell,
            confidence: row.confidence,
            episode: row.episode.0,
            is_users_doing: entry.need.is_some_and(|need| need.is_users_doing),
            ..Verdict::new(state, reason, row.age_from.0, row.source, "its machine says so")
        },
    };
    // A plain log-in cannot be reached from there, and can from here.
    let reachable = outage.is_none() && (row.reachable || row.host == Some(Host::Ssh));
    Report {
        changed_at: Time::default(),
        name: Line::visible(&row.name),
        title: row.title.clone(),
        cwd: row.cwd.chars().take(MAX_FOLDER_CHARS).collect(),
        remote: Some(Remote {
            machine: Line::new(machine),
            is_ssh,
            key: row.key.clone(),
            start: entry.start,
            project: Line::visible(&entry.project).unwrap_or_else(|| Line::new(machine)),
            label: Line::visible(&row.label),
            place: Place { host: row.host.clone(), tab: row.tab.clone(), detached: row.detached, reachable },
            former_reason: row.former_reason,
            need: entry.need,
            marks: entry.marks,
            revision: entry.revision.unwrap_or_else(|| entry.marks.revision()),
        }),
        ..Report::new(key_here(machine, &row.key), row.id.clone(), &row.agent, verdict)
    }
}
