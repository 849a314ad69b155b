//! One line for each session, for a person at a terminal: in `status`, `watch` and the picker.

use std::sync::Arc;

use status_model::{Colour, Row, Session, Settings};
use unicode_width::UnicodeWidthStr;

use super::table::{cut, pad};
use super::{WIDEST_NAME, age, times, words};

/// Returns aligned lines that are no wider than `width`.
pub fn lines(rows: &[Arc<Session>], settings: &Settings, width: usize) -> Vec<String> {
    let now = times::now();
    // The larger unit is enough, and leaves room for what the session wants.
    let short_age = |row: &Row| age(row.age_from.0, now).split(' ').take(2).collect::<Vec<_>>().join(" ");
    let widest_name = rows.iter().map(|row| row.shown_name(settings).width()).max().unwrap_or(0);
    let name_width = widest_name.min(WIDEST_NAME).min(width / 3);
    let age_width = rows.iter().map(|row| short_age(row).len()).max().unwrap_or(0);
    let has_several_agents = has_several_agents(rows);
    let line = |row: &Arc<Session>| {
        let (name, age) = (pad(row.shown_name(settings), name_width), short_age(row));
        let agent = if has_several_agents && row.title.as_ref() != Some(&row.agent) {
            format!(" · {}", row.agent)
        } else {
            String::new()
        };
        let rest = words::description(row, settings, Some(now));
        cut(&format!("{} {name}  {age:>age_width$}  {rest}{agent}", row.icon.glyph()), width)
    };
    rows.iter().map(line).collect()
}

/// A row names its agent only where there are several.
pub fn has_several_agents(rows: &[Arc<Session>]) -> bool {
    rows.iter().any(|row| row.agent != rows[0].agent)
}

/// Returns a row's look, as parameters of the terminal's SGR sequence.
pub fn style_of(row: &Row) -> &'static str {
    match row.icon.colour() {
        _ if row.snoozed_until.is_some() => "2;3",
        _ if row.seen || row.state == status_model::State::Idle => "2",
        Some(Colour::Orange) => "1;33",
        Some(Colour::Blue) => "1;34",
        Some(Colour::Red) => "1;31",
        None => "0",
    }
}
