//! A line for a Waybar custom module. Waybar reads `text` and `tooltip` as Pango markup.

use serde::Serialize;
use status_model::{Board, Row, Settings, State};

use super::{description, headline, missed_lines, name_of, summary, symbol};

#[derive(Serialize)]
pub struct Module {
    text: String,
    tooltip: String,
    /// The state or `lost`, for `format-icons`.
    alt: String,
    /// The same, for the style sheet.
    class: String,
}

pub fn module(board: &Board, settings: &Settings) -> Module {
    let is_any_lost = board.outages.iter().any(|outage| outage.calls());
    let class = match board.headline_session() {
        _ if is_any_lost && board.wanting().next().is_none() => "lost".to_owned(),
        Some(row) => row.state.to_string(),
        None => State::Idle.to_string(),
    };
    let rows = board.sessions.iter().map(|row| tooltip_line(row, settings));
    let tooltip = rows.chain(missed_lines(board)).collect::<Vec<_>>().join("\n");
    Module { text: escape(&headline(board, settings)), tooltip: escape(&tooltip), alt: class.clone(), class }
}

pub(super) fn tooltip_line(row: &Row, settings: &Settings) -> String {
    let head = format!("{} {}: {}", symbol(row), name_of(row, settings), summary(row));
    match description(row, settings, None) {
        rest if rest.is_empty() => head,
        rest => format!("{head} · {rest}"),
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}
