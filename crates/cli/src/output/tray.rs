//! The board as an icon and a menu. A row's action is its key.

use crate::tray::{Entry, Icon, View};
use status_model::{Board, Line, Reason, Row, Settings, State};

use super::{headline, is_lost_what_calls, line_of, looks_broken, missed_lines};

pub const NEXT: &str = "next";
pub const BACK: &str = "back";
pub const PICK: &str = "pick";
pub const DISMISS: &str = "dismiss";
const WIDEST_LABEL: usize = 90;

fn icon_of(row: &Row) -> Icon {
    match row.state {
        State::Blocked if row.is_failure() => Icon::Failed,
        State::Blocked => Icon::Blocked,
        State::Waiting => Icon::Waiting,
        State::Busy if row.reason == Some(Reason::Stalled) => Icon::Stalled,
        State::Busy => Icon::Busy,
        State::Idle => Icon::Idle,
    }
}

pub fn view(board: &Board, settings: &Settings, notice: Option<&str>) -> View {
    let action = |label: &str, action: &str| Entry::Action {
        label: Line::new(label).shortened(WIDEST_LABEL).to_string(),
        action: action.to_owned(),
    };
    let mut entries: Vec<_> =
        notice.map(str::to_owned).into_iter().chain(missed_lines(board)).map(Entry::Text).collect();
    entries.extend(board.sessions.iter().map(|row| action(&line_of(row, settings), &row.key)));
    entries.extend(board.sessions.is_empty().then(|| Entry::Text("No session is running".to_owned())));
    entries.extend([Entry::Separator, action("Next Session That Needs You", NEXT), action("Back", BACK)]);
    entries.push(action("Search, Mark or Snooze…", PICK));
    entries.extend(
        board.sessions.iter().any(|row| row.is_ending()).then(|| action("Dismiss Finished", DISMISS)),
    );

    let first = board.headline_session();
    View {
        icon: if is_lost_what_calls(board) {
            Icon::Lost
        } else if looks_broken(board) {
            Icon::Broken
        } else {
            first.map_or(Icon::Idle, |row| icon_of(row))
        },
        title: headline(board, settings),
        action: first.map_or(PICK, |row| &row.key).to_owned(),
        entries,
    }
}
