//! The aligned table of `status` and `watch`.

use std::io::{self, IsTerminal};

use status_model::{Board, CutOff, Icon, Row, State};
use unicode_width::UnicodeWidthStr;

use super::{age, cut_off_description, missed_lines, particulars, summary};
use status_source::clock;

const HEADINGS: [&str; 6] = ["STATE", "NAME", "AGE", "ID", "TITLE", "DETAIL"];
/// The widest that each column may be on a terminal.
const WIDEST: [usize; 6] = [28, 32, 12, 8, 36, usize::MAX];
const TITLE: usize = 4;
/// Where the title and this much of the detail do not fit, they go on lines of their own.
const DETAIL_ROOM: usize = 40;
const INDENT: &str = "    ";
const GAP: &str = "  ";

#[derive(Clone, Copy)]
pub struct Look {
    pub colour: bool,
    /// `None` off a terminal, where nothing is cut.
    pub columns: Option<usize>,
    pub lines: Option<usize>,
}

impl Look {
    pub fn of_stdout() -> Self {
        let terminal = io::stdout().is_terminal();
        let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let size = rustix::termios::tcgetwinsize(io::stdout()).ok();
        Self {
            colour: terminal && !plain,
            columns: size.map(|size| size.ws_col.into()).filter(|columns| *columns > 0),
            lines: size.map(|size| size.ws_row.into()).filter(|lines| *lines > 0),
        }
    }
}

fn cells(row: &Row) -> [String; 6] {
    let now = clock::now();
    [
        format!("{} {}", row.icon.glyph(), summary(row)),
        row.name.to_string(),
        age(row.age_from.0, now),
        row.id.as_str().chars().take(8).collect(),
        row.title.as_deref().filter(|title| **title != *row.name).unwrap_or_default().to_owned(),
        particulars(row, Some(now)),
    ]
}

pub fn row(row: &Row) -> String {
    cells(row).into_iter().filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(GAP)
}

/// As much as fits on the screen. The rows that matter come first.
pub fn top_of(whole: &Board, look: Look) -> String {
    let text = board(whole, look);
    let (all, room): (Vec<_>, _) = (text.lines().collect(), look.lines.unwrap_or(usize::MAX));
    if all.len() <= room {
        return text;
    }
    // The heading goes first, and a lost machine stays.
    let lost: Vec<_> =
        missed_lines(whole).map(|line| cut(&line, look.columns.unwrap_or(usize::MAX))).collect();
    let rows = all.into_iter().skip(1).take(room.saturating_sub(lost.len()).max(1)).map(str::to_owned);
    rows.chain(lost).take(room).collect::<Vec<_>>().join("\n")
}

pub fn cut_off(entries: &[CutOff], look: Look) -> Vec<String> {
    let width = entries.iter().map(|entry| entry.name.width()).max().unwrap_or(0);
    let line = |entry: &CutOff| {
        let (glyph, name, id) = (Icon::CutOff.glyph(), pad(&entry.name, width), entry.id.as_str());
        let line = format!("{glyph} {name}{GAP}{id:.8}{GAP}{}", cut_off_description(entry));
        cut(&line, look.columns.unwrap_or(usize::MAX))
    };
    entries.iter().map(line).collect()
}

pub fn board(board: &Board, look: Look) -> String {
    let live = live_sessions(board, look);
    if board.cut_off.is_empty() {
        return live;
    }
    format!("{live}\n\nCut off, for `reopen` or `dismiss`:\n{}", cut_off(&board.cut_off, look).join("\n"))
}

fn live_sessions(board: &Board, look: Look) -> String {
    if board.sessions.is_empty() {
        let whereabouts = if board.outages.is_empty() { "" } else { " within reach" };
        let empty = format!("No Claude Code session is running{whereabouts}.");
        return [empty].into_iter().chain(missed_lines(board)).collect::<Vec<_>>().join("\n");
    }
    let has_several_agents = board.sessions.iter().any(|row| row.agent != board.sessions[0].agent);
    let rows = board.sessions.iter().map(|row| {
        let mut cells = cells(row);
        if has_several_agents {
            let detail = &mut cells[TITLE + 1];
            *detail =
                if detail.is_empty() { row.agent.to_string() } else { format!("{} · {detail}", row.agent) };
        }
        (colour_of(row), cells)
    });
    let lines: Vec<_> = [("2", HEADINGS.map(str::to_owned))].into_iter().chain(rows).collect();
    let mut widths: [usize; 6] =
        std::array::from_fn(|column| lines.iter().map(|(_, cells)| cells[column].width()).max().unwrap_or(0));
    let columns = look.columns.unwrap_or(usize::MAX);
    if look.columns.is_some() {
        widths = std::array::from_fn(|column| widths[column].min(WIDEST[column]));
    }
    let before_detail: usize = widths[..=TITLE].iter().map(|width| width + GAP.len()).sum();
    let is_narrow = before_detail + widths[TITLE + 1].min(DETAIL_ROOM) > columns;
    let in_line = if is_narrow { TITLE } else { HEADINGS.len() };

    let mut text = Vec::new();
    for (index, (colour, cells)) in lines.iter().enumerate() {
        let padded = cells[..in_line].iter().zip(widths).map(|(cell, width)| pad(cell, width));
        let line = cut(padded.collect::<Vec<_>>().join(GAP).trim_end(), columns);
        text.push(match line.strip_prefix(&cells[0]) {
            Some(rest) if look.colour => format!("\x1b[{colour}m{}\x1b[0m{rest}", cells[0]),
            _ => line,
        });
        let is_heading = index == 0;
        let below = cells[in_line..].iter().filter(|cell| !is_heading && !cell.is_empty());
        text.extend(below.map(|cell| cut(&format!("{INDENT}{cell}"), columns)));
    }
    text.extend(missed_lines(board));
    text.join("\n")
}

pub(super) fn pad(cell: &str, width: usize) -> String {
    let cell = cut(cell, width);
    format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width())))
}

/// As an SGR parameter.
pub(super) fn colour_of(row: &Row) -> &'static str {
    match row.state {
        _ if row.seen || row.snoozed_until.is_some() => "2",
        State::Blocked => "1;33",
        State::Waiting => "1",
        State::Busy => "0",
        State::Idle => "2",
    }
}

/// To at most `width` columns.
pub(super) fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let ends = text.char_indices().map(|(end, _)| end).take_while(|end| text[..*end].width() < width);
    format!("{}…", &text[..ends.last().unwrap_or(0)])
}
