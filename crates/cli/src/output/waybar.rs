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
    let headline =
        board.headline().and_then(|headline| Some((board.session(&headline.key)?, headline.others)));
    let state = headline.map_or(State::Idle, |(row, _)| row.state);
    let text = match headline {
        None => "◌".to_owned(),
        Some((row, 0)) => format!("{} {}", symbol(row), row.name),
        Some((row, others)) => format!("{} {} +{others}", symbol(row), row.name),
    };
    let tooltip = board.sessions.iter().map(|row| tooltip_line(row)).collect::<Vec<_>>().join("\n");
    Module { text: escape(&text), tooltip: escape(&tooltip), alt: state, class: state }
}

fn tooltip_line(row: &Row) -> String {
    let head = format!("{} {}: {}", symbol(row), row.name, summary(row));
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
