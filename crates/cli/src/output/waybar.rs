//! A line for a Waybar custom module. Waybar reads `text` and `tooltip` as Pango markup.

use serde::Serialize;
use status_model::{Board, Settings, State};

use super::{headline, is_lost_what_calls, line_of, looks_broken, missed_lines};

#[derive(Serialize)]
pub struct Module {
    text: String,
    tooltip: String,
    /// The state, `lost` or `broken`, for `format-icons`.
    alt: String,
    /// The same, for the style sheet.
    class: String,
}

pub fn module(board: &Board, settings: &Settings) -> Module {
    let class = match board.headline_session() {
        _ if is_lost_what_calls(board) => "lost".to_owned(),
        _ if looks_broken(board) => "broken".to_owned(),
        Some(row) => row.state.to_string(),
        None => State::Idle.to_string(),
    };
    let rows = board.sessions.iter().map(|row| line_of(row, settings));
    let tooltip = rows.chain(missed_lines(board)).collect::<Vec<_>>().join("\n");
    Module { text: escape(&headline(board, settings)), tooltip: escape(&tooltip), alt: class.clone(), class }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}
