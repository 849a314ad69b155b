//! The board as an icon and a menu. A row's action is its key.

use status_helper::View;
use status_model::{Action, Board, Episode, Line};

use super::{cut_off_line, headline, line_of, missed_lines};
use crate::tray::{Content, Entry};

pub const NEXT: &str = "next";
pub const BACK: &str = "back";
pub const PICK: &str = "pick";
pub const REOPEN_ALL: &str = "reopen-all";
pub const ALL_SEEN: &str = "all-seen";
pub const UNDO: &str = "undo";
const WIDEST_LABEL: usize = 110;

/// Returns what "Mark All as Seen" would mark.
pub fn markable_as_seen(board: &Board) -> Vec<Episode> {
    let unseen = board.sessions.iter().filter(|row| row.can.contains(&Action::MarkSeen));
    unseen.map(|session| session.current_episode()).collect()
}

pub fn content(View { board, settings, .. }: &View, notice: Option<&str>, undoable: usize) -> Content {
    let action = |label: &str, action: &str| Entry::Action {
        label: Line::new(label).shortened(WIDEST_LABEL).to_string(),
        action: action.to_owned(),
    };
    let mut entries: Vec<_> =
        notice.map(str::to_owned).into_iter().chain(missed_lines(board)).map(Entry::Text).collect();
    entries.extend(board.sessions.iter().map(|row| action(&line_of(row, settings), &row.key)));
    let is_empty = board.sessions.is_empty() && board.gaps().next().is_none();
    entries.extend(is_empty.then(|| Entry::Text("No session is running".to_owned())));
    entries.extend((!board.cut_off.is_empty()).then_some(Entry::Separator));
    entries.extend(board.cut_off.iter().map(|entry| action(&cut_off_line(entry, settings), &entry.key)));
    let reopenable = board.cut_off.iter().filter(|entry| entry.needs_no_word()).count();
    entries.extend((reopenable > 1).then(|| action("Reopen All", REOPEN_ALL)));
    entries.extend([Entry::Separator, action("Next Session That Needs You", NEXT), action("Back", BACK)]);
    entries.push(action("Search, Mark or Snooze…", PICK));
    let unseen = markable_as_seen(board).len();
    entries.extend((unseen > 0).then(|| action(&format!("Mark All as Seen ({unseen})"), ALL_SEEN)));
    entries.extend((undoable > 0).then(|| action(&format!("Undo Marking {undoable} as Seen"), UNDO)));

    let first = board.headline_session();
    Content {
        icon: board.icon(),
        title: headline(board, settings),
        action: first.map_or(PICK, |row| &row.key).to_owned(),
        entries,
    }
}
