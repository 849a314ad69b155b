//! A line for a Waybar custom module. Waybar reads `text` and `tooltip` as Pango markup.

use serde::Serialize;
use status_model::{Board, Row, State};

use super::{particulars, summary, symbol};

#[derive(Serialize)]
pub struct Module {
    text: String,
    tooltip: String,
    /// The state, for `format-icons`.
    alt: State,
    /// The state, for the style sheet.
    class: State,
}

pub fn module(board: &Board) -> Module {
    let first = board.sessions.first();
    let state = first.map_or(State::Idle, |row| row.verdict.state);
    let text = match first {
        None => "◌".to_owned(),
        Some(row) if board.others == 0 => format!("{} {}", symbol(&row.verdict), row.name),
        Some(row) => format!("{} {} +{}", symbol(&row.verdict), row.name, board.others),
    };
    let tooltip = board.sessions.iter().map(tooltip_line).collect::<Vec<_>>().join("\n");
    Module { text: escape(&text), tooltip: escape(&tooltip), alt: state, class: state }
}

fn tooltip_line(row: &Row) -> String {
    let head = format!("{} {}: {}", symbol(&row.verdict), row.name, summary(&row.verdict));
    let (title, particulars) =
        (row.title.as_deref().filter(|title| **title != *row.name), particulars(row, None));
    [&*head, title.unwrap_or_default(), &particulars]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" · ")
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}
