//! A line for a Waybar custom module. Waybar reads `text` and `tooltip` as Pango markup.

use serde::Serialize;
use serde_json::{Value, json};
use status_helper::View;
use status_model::{Icon, State};

use super::table::cut;
use super::{cut_off_line, headline, line_of, missed_lines};

const WIDEST_ANSWER: usize = 80;

#[derive(Serialize)]
pub struct Module {
    text: String,
    tooltip: String,
    /// The state, `fading`, `cut-off`, `lost` or `broken`, for `format-icons`.
    alt: String,
    /// The style sheet gets the same word as `alt`. A failure has `failed` as a second class.
    class: Value,
}

pub fn module(View { board, settings, answer, .. }: &View) -> Module {
    let alt = match board.icon() {
        _ if board.echo().is_some() => "fading".to_owned(),
        icon @ (Icon::Lost | Icon::CutOff | Icon::Broken) => icon.to_string(),
        _ => board.headline_session().map_or(State::Idle, |row| row.state).to_string(),
    };
    let rows = board.sessions.iter().map(|row| line_of(row, settings));
    let cut_off = board.cut_off.iter().map(|entry| cut_off_line(entry, settings));
    let tooltip = rows.chain(cut_off).chain(missed_lines(board)).collect::<Vec<_>>().join("\n");
    let text = answer.as_ref().map_or_else(|| headline(board, settings), |answer| cut(answer, WIDEST_ANSWER));
    let has_failed = board.icon() == Icon::Failed && board.echo().is_none();
    let class = if has_failed { json!([alt, "failed"]) } else { json!(alt) };
    Module { text: escape(&text), tooltip: escape(&tooltip), alt, class }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}
