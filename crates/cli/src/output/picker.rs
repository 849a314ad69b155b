//! The picker's screen, as lines of text.

use std::sync::Arc;

use status_model::{Board, CutOff, Icon, Row, Session, Settings};
use status_source::clock;
use unicode_width::UnicodeWidthStr;

use super::table::{Look, colour_of, cut, pad};
use super::{age, description, missed_lines, summary, words};

const KEYS: &str = "Enter go  ^R seen  ^Z snooze  ^X dismiss  Esc leave";
const WIDEST_NAME: usize = 32;
const DIM: &str = "2";
/// Below this height there is room for the list alone.
const LINES_FOR_A_PEEK: usize = 10;

pub struct Screen<'a> {
    pub board: &'a Board,
    pub settings: &'a Settings,
    pub filter: &'a str,
    /// Those that the filter lets through.
    pub rows: &'a [Arc<Session>],
    /// They follow the rows, and `selected` counts on through them.
    pub cut_off: &'a [CutOff],
    pub selected: Option<usize>,
    pub peek: &'a str,
    /// It takes the place of the keys.
    pub notice: Option<&'a str>,
}

/// Whether each word of the filter is in what is shown of the row.
pub fn matches(row: &Row, settings: &Settings, filter: &str) -> bool {
    let text = format!("{} {} {}", row.shown_name(settings), summary(row), description(row, settings, None));
    has_each_word(&text, filter)
}

pub fn has_each_word(text: &str, filter: &str) -> bool {
    filter.to_lowercase().split_whitespace().all(|word| text.to_lowercase().contains(word))
}

impl Screen<'_> {
    /// One for each line of the terminal, and none wider than it.
    pub fn lines(&self, look: Look) -> Vec<String> {
        let (width, height) = (look.columns.unwrap_or(80), look.lines.unwrap_or(24));
        let styled = |(style, text): (&str, String)| match look.colour {
            true => format!("\x1b[{style}m{}\x1b[0m", cut(&text, width)),
            false => cut(&text, width),
        };
        let hint = if self.filter.is_empty() { "type to filter" } else { "" };
        let mut lines = vec![(if hint.is_empty() { "0" } else { DIM }, format!("/ {}{hint}", self.filter))];
        // In a low terminal, the sessions keep most of the room.
        lines.extend(missed_lines(self.board).take(height / 4).map(|line| ("1", line)));

        let room = height.saturating_sub(lines.len() + 1);
        let has_peek = height >= LINES_FOR_A_PEEK && !self.settings.hide_details;
        lines.extend(self.list(if has_peek { room * 2 / 3 } else { room }.max(1), width));
        if let Some(row) = self.selected.filter(|_| has_peek).and_then(|index| self.rows.get(index)) {
            lines.push((DIM, "─".repeat(width)));
            let asked = row.detail.iter().flat_map(|detail| wrapped(detail, width));
            lines.extend(asked.map(|line| ("1", line)));
            let peek: Vec<_> =
                self.peek.trim_end().lines().map(|line| line.replace(char::is_control, " ")).collect();
            let room = height.saturating_sub(lines.len() + 1);
            lines.extend(peek[peek.len().saturating_sub(room)..].iter().map(|line| (DIM, line.clone())));
        }

        let foot = self.notice.map_or(vec![(DIM, KEYS.to_owned())], |notice| {
            wrapped(notice, width).into_iter().map(|line| ("1", line)).collect()
        });
        lines.resize(height.saturating_sub(foot.len()).max(2), ("0", String::new()));
        lines.into_iter().chain(foot).take(height).map(styled).collect()
    }

    fn list(&self, room: usize, width: usize) -> Vec<(&'static str, String)> {
        if self.rows.is_empty() && self.cut_off.is_empty() {
            let why =
                if self.board.sessions.is_empty() { "No session is running." } else { "No session matches." };
            return vec![(DIM, format!("  {why}"))];
        }
        let now = clock::now();
        let cells =
            |row: &Row| [row.shown_name(self.settings).to_string(), summary(row), age(row.age_from.0, now)];
        let widest =
            |column: usize| self.rows.iter().map(|row| cells(row)[column].width()).max().unwrap_or(0);
        let widths = [widest(0).min(WIDEST_NAME).min(width / 3), widest(1), widest(2)];
        let line = |(index, row): (usize, &Arc<Session>)| {
            let is_selected = Some(index) == self.selected;
            let padded: Vec<_> =
                cells(row).iter().zip(widths).map(|(cell, width)| pad(cell, width)).collect();
            let (pointer, style) = if is_selected { ('>', "7") } else { (' ', colour_of(row)) };
            let rest = description(row, self.settings, Some(now));
            (style, format!("{pointer} {} {}  {rest}", row.icon.glyph(), padded.join("  ")))
        };
        let hidden_above = (self.selected.unwrap_or(0) + 1).saturating_sub(room);
        let cut_off =
            (self.rows.len()..).zip(self.cut_off).map(|(index, entry)| self.cut_off_line(index, entry));
        self.rows.iter().enumerate().map(line).chain(cut_off).skip(hidden_above).take(room).collect()
    }

    fn cut_off_line(&self, index: usize, entry: &CutOff) -> (&'static str, String) {
        let (pointer, style) = if Some(index) == self.selected { ('>', "7") } else { (' ', DIM) };
        let name = cut(&entry.shown_name(self.settings).to_string(), WIDEST_NAME);
        let (had, ago) = (words::what_it_had(entry), age(entry.ended_at.0, clock::now()));
        let caution = words::caution(entry).map(|caution| format!(", but {caution}")).unwrap_or_default();
        let glyph = Icon::CutOff.glyph();
        (style, format!("{pointer} {glyph} {name}  {had}, cut off {ago} ago. Enter reopens it{caution}"))
    }
}

fn wrapped(text: &str, width: usize) -> Vec<String> {
    textwrap::wrap(text, width).into_iter().map(String::from).collect()
}
