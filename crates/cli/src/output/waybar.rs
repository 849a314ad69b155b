//! A line for a Waybar custom module. Waybar reads `text` and `tooltip` as Pango markup.

use serde::Serialize;
use status_model::{Board, Row, State};

use super::{LOST, missed_lines, particulars, summary, symbol};

#[derive(Serialize)]
pub struct Module {
    text: String,
    tooltip: String,
    /// The state or `lost`, for `format-icons`.
    alt: String,
    /// The same, for the style sheet.
    class: String,
}

pub fn module(board: &Board) -> Module {
    let lost: Vec<_> =
        board.outages.iter().filter(|outage| outage.calls()).map(|outage| &*outage.machine).collect();
    let lost = (!lost.is_empty()).then(|| format!("{LOST} {}", lost.join(", ")));
    let headline =
        board.headline().and_then(|headline| Some((board.session(&headline.key)?, headline.others)));
    let named = match headline {
        None => None,
        Some((row, 0)) => Some(format!("{} {}", symbol(row), row.name)),
        Some((row, others)) => Some(format!("{} {} +{others}", symbol(row), row.name)),
    };
    let class = match headline {
        _ if lost.is_some() && board.wanting().next().is_none() => "lost".to_owned(),
        Some((row, _)) => row.state.to_string(),
        None => State::Idle.to_string(),
    };
    let parts: Vec<_> = named.into_iter().chain(lost).collect();
    let text = if parts.is_empty() { "◌".to_owned() } else { parts.join(" ") };
    let lines: Vec<_> =
        board.sessions.iter().map(|row| tooltip_line(row)).chain(missed_lines(board)).collect();
    Module { text: escape(&text), tooltip: escape(&lines.join("\n")), alt: class.clone(), class }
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
