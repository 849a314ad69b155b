//! The picker's screen, as lines of text.

use std::ops::Range;
use std::sync::Arc;

use status_model::{Board, CutOff, Icon, Session, Settings, State};

use super::table::{Look, cut};
use super::{WIDEST_NAME, cut_off_description, list, missed_lines};

const KEYS: &str = "Enter go  ^R seen  ^Z snooze  ^X dismiss  Esc leave";
const KEYS_WHEN_CUT_OFF: &str = "Enter reopen  ^X dismiss  Esc leave";
const DIM: &str = "2";
const REVERSED: &str = "7";
/// Below this height there is room for the list alone.
const LINES_FOR_A_PEEK: usize = 10;
/// An agent's input box begins within this many lines of its screen's end.
const INPUT_BOX_LINES: usize = 8;

type Styled = (&'static str, String);

pub struct Screen<'a> {
    pub board: &'a Board,
    pub settings: &'a Settings,
    pub filter: &'a str,
    /// These are the rows that the filter lets through.
    pub rows: &'a [Arc<Session>],
    /// These entries follow the rows, and `selected` counts on through them.
    pub cut_off: &'a [CutOff],
    pub selected: Option<usize>,
    pub peek: &'a str,
    /// A notice takes the place of the keys.
    pub notice: Option<&'a str>,
    pub look: Look,
}

impl Screen<'_> {
    /// Returns one for each line of the terminal, and none wider than it.
    pub fn lines(&self) -> Vec<String> {
        let (width, height) = self.size();
        let mut lines = self.head();
        lines.extend(self.list());
        if let Some(row) = self.selected.filter(|_| self.has_peek()).and_then(|index| self.rows.get(index)) {
            lines.push((DIM, "─".repeat(width)));
            let asked = row.detail.iter().flat_map(|detail| wrapped(detail, width));
            lines.extend(asked.map(|line| ("1", line)));
            let peek = worth_a_peek(self.peek, row.state == State::Blocked && !row.is_failure());
            let room = height.saturating_sub(lines.len() + 1);
            lines.extend(peek[peek.len().saturating_sub(room)..].iter().map(|line| (DIM, line.clone())));
        }

        let keys = if self.selected >= Some(self.rows.len()) { KEYS_WHEN_CUT_OFF } else { KEYS };
        let foot = self.notice.map_or(vec![(DIM, keys.to_owned())], |notice| {
            wrapped(notice, width).into_iter().map(|line| ("1", line)).collect()
        });
        lines.resize(height.saturating_sub(foot.len()).max(2), ("0", String::new()));
        let paint = |(style, text): Styled| self.look.paint(style, &cut(&text, width));
        lines.into_iter().chain(foot).take(height).map(paint).collect()
    }

    /// Returns the entry that is drawn on a line of the terminal.
    pub fn entry_on(&self, line: usize) -> Option<usize> {
        self.in_view().nth(line.checked_sub(self.head().len())?)
    }

    /// Returns the cut-off sessions that there is room for.
    pub fn cut_off_in_view(&self) -> &[CutOff] {
        let Range { start, end } = self.in_view();
        &self.cut_off[start.saturating_sub(self.rows.len())..end.saturating_sub(self.rows.len())]
    }

    fn size(&self) -> (usize, usize) {
        (self.look.columns.unwrap_or(80), self.look.lines.unwrap_or(24))
    }

    fn has_peek(&self) -> bool {
        self.size().1 >= LINES_FOR_A_PEEK && !self.settings.hide_details
    }

    fn head(&self) -> Vec<Styled> {
        let matching = self.rows.len() + self.cut_off.len();
        let count = format!("{matching}/{}", self.board.sessions.len() + self.board.cut_off.len());
        let (style, typed) =
            if self.filter.is_empty() { (DIM, "type to filter") } else { ("0", self.filter) };
        // In a low terminal, the sessions keep most of the room.
        let missed = missed_lines(self.board).take(self.size().1 / 4).map(|line| ("1", line));
        [(style, format!("/ {typed}  {count}"))].into_iter().chain(missed).collect()
    }

    fn in_view(&self) -> Range<usize> {
        let room = self.size().1.saturating_sub(self.head().len() + 1);
        let room = if self.has_peek() { room * 2 / 3 } else { room }.max(1);
        let first = (self.selected.unwrap_or(0) + 1).saturating_sub(room);
        first..(first + room).min(self.rows.len() + self.cut_off.len())
    }

    fn list(&self) -> Vec<Styled> {
        if self.in_view().is_empty() {
            let why = if self.filter.is_empty() { "No session is running." } else { "No session matches." };
            return vec![(DIM, format!("  {why}"))];
        }
        let texts = list::lines(self.rows, self.settings, self.size().0.saturating_sub(2));
        let live = self.rows.iter().map(|row| list::style_of(row)).zip(texts);
        let cut_off = self.cut_off.iter().map(|entry| {
            let name = cut(entry.shown_name(self.settings), WIDEST_NAME);
            (DIM, format!("{} {name}  {}", Icon::CutOff.glyph(), cut_off_description(entry)))
        });
        let pointed = |(index, (style, text)): (usize, Styled)| match Some(index) == self.selected {
            true => (REVERSED, format!("> {text}")),
            false => (style, format!("  {text}")),
        };
        let in_view = self.in_view();
        live.chain(cut_off).enumerate().filter(|(index, _)| in_view.contains(index)).map(pointed).collect()
    }
}

/// Returns the lines of an agent's screen that say something. A prompt stands in the place of the input box.
fn worth_a_peek(screen: &str, is_at_a_prompt: bool) -> Vec<String> {
    let mut lines: Vec<_> = screen.lines().filter(|line| !line.trim().is_empty()).collect();
    let is_input = |line: &&str| line.trim_start().starts_with(['❯', '›', '>']);
    let input = lines.iter().rposition(is_input).filter(|index| index + INPUT_BOX_LINES >= lines.len());
    lines.truncate(input.filter(|_| !is_at_a_prompt).unwrap_or(usize::MAX));
    lines.retain(|line| line.contains(char::is_alphanumeric));
    lines.into_iter().map(|line| line.replace(char::is_control, " ")).collect()
}

fn wrapped(text: &str, width: usize) -> Vec<String> {
    textwrap::wrap(text, width).into_iter().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::worth_a_peek;

    #[test]
    fn a_peek_leaves_the_input_box_out_and_a_prompt_in() {
        let finished = "❯ do it\n\n● Shall I?\n\n────\n❯ \n────\n  ? for shortcuts\n\n";
        assert_eq!(worth_a_peek(finished, false), ["❯ do it", "● Shall I?"]);
        assert_eq!(worth_a_peek("Proceed?\n❯ 1. Yes\n  2. No", true), ["Proceed?", "❯ 1. Yes", "  2. No"]);
    }
}
