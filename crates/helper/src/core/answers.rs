//! What a key answers with, and where the answer shows on a desktop beside GNOME.

use std::time::Duration;

use status_jump::Shortfall;
use status_model::Line;
use status_source::workers::{Task, lock};

use super::Core;
use crate::View;
use crate::protocol::Stay;
use crate::visit::{Spot, Viewpoint, Visit};

/// Returns how long an answer shows. One that reports a landing is short, and in the way of what comes next.
pub fn time_on_screen(has_landed: bool) -> Duration {
    Duration::from_millis(if has_landed { 1500 } else { 4000 })
}

impl Core {
    pub(super) async fn announce(&self, viewpoint: &Viewpoint, message: &str, has_landed: bool) {
        let (Spot::Desktop(_), Some(desktop)) = (&viewpoint.spot, &viewpoint.desktop) else { return };
        let line = message.lines().collect::<Vec<_>>().join(". ");
        if line.is_empty() || desktop.show_message(&line).await {
            return;
        }
        let answer = self.answer.clone();
        answer.send_replace(Some(Line::new(&line)));
        *lock(&self.answer_timer) = Some(Task::spawn(async move {
            tokio::time::sleep(time_on_screen(has_landed)).await;
            answer.send_replace(None);
        }));
    }
}

pub(super) fn of_visit(visit: &Visit, view: &View) -> String {
    let name = visit.session.as_ref().map(|session| session.shown_name(&view.settings));
    let heading = match (name, visit.progress) {
        (Some(name), Some(progress)) => format!("{name}, {} of {}", progress.position, progress.count),
        (Some(name), None) => name.to_string(),
        (None, _) => "Back".to_owned(),
    };
    match visit.outcome.shortfall {
        None => heading,
        Some(Shortfall::Superseded) => String::new(),
        Some(Shortfall::NoWayBack) => "Nowhere to go back to".to_owned(),
        Some(Shortfall::Gone) => "That session has ended".to_owned(),
        Some(shortfall) => format!("{heading}: {}", shortfall.text()),
    }
}

pub(super) fn stay(view: View, silent: Vec<String>) -> Stay {
    let View { board, settings, .. } = &view;
    let unreachable = board.wanting().filter(|session| !session.reachable);
    let mut obstacles: Vec<_> = unreachable
        .map(|session| format!("{} needs you, but it has no terminal here", session.shown_name(settings)))
        .collect();
    obstacles.extend(board.missed().map(ToString::to_string));
    obstacles.extend(silent.iter().map(|machine| format!("{machine} does not answer")));
    obstacles.extend(board.gaps().next().map(|fault| format!("Sessions may be missing: {}", fault.message)));
    let calling: Vec<_> = board.cut_off.iter().filter(|each| each.calls()).collect();
    let names: Vec<_> = calling.iter().map(|each| &**each.shown_name(settings)).collect();
    obstacles.extend(
        (!names.is_empty()).then(|| format!("The list can reopen what was cut off: {}", names.join(", "))),
    );
    let cut_off = board.cut_off.iter().filter(|each| each.was_open).count();
    let snoozed = board.sessions.iter().filter(|session| session.snoozed_until.is_some()).count();
    let counts = [(snoozed, "snoozed"), (cut_off, "cut-off")].into_iter().filter(|(count, _)| *count > 0);
    let plural = |count| if count == 1 { "" } else { "s" };
    let aside: Vec<_> =
        counts.map(|(count, kind)| format!("{count} {kind} session{}", plural(count))).collect();
    let message = match board.wanting().next() {
        _ if !obstacles.is_empty() => obstacles.join("\n"),
        Some(_) => "No other session needs you".to_owned(),
        None if aside.is_empty() => "All caught up. No session needs you".to_owned(),
        None => format!("All caught up, apart from {}", aside.join(" and ")),
    };
    Stay { view, silent, message, is_calm: obstacles.is_empty() }
}
