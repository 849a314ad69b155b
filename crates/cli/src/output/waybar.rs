//! A line for a Waybar custom module. Waybar reads `text` and `tooltip` as Pango markup.

use serde::Serialize;
use status_model::{Board, Icon, Settings, State};

use super::{headline, line_of, missed_lines};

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
    let class = match board.icon() {
        icon @ (Icon::Lost | Icon::Broken) => icon.to_string(),
        _ => board.headline_session().map_or(State::Idle, |row| row.state).to_string(),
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
