//! The list of `status` and `watch`. Off a terminal it is a table, with the contract's words.

use std::io::{self, IsTerminal};

use status_model::{Board, CutOff, Icon, Reason, Row, Settings, Time};
use unicode_width::UnicodeWidthStr;

use super::{age, clock_time, cut_off_description, list, missed_lines, summary, times};

const HEADINGS: [&str; 6] = ["STATE", "NAME", "AGE", "ID", "TITLE", "DETAIL"];
const USUAL_COLUMNS: usize = 80;
const GAP: &str = "  ";

#[derive(Clone, Copy)]
pub struct Look {
    pub colour: bool,
    /// This is `None` off a terminal, where nothing is cut.
    pub columns: Option<usize>,
    pub lines: Option<usize>,
}

impl Look {
    pub fn of_stdout() -> Self {
        let terminal = io::stdout().is_terminal();
        let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let size = rustix::termios::tcgetwinsize(io::stdout()).ok();
        let columns = size.map(|size| size.ws_col.into()).filter(|columns| *columns > 0);
        Self {
            colour: terminal && !plain,
            columns: columns.or(terminal.then_some(USUAL_COLUMNS)),
            lines: size.map(|size| size.ws_row.into()).filter(|lines| *lines > 0),
        }
    }

    pub fn paint(self, style: &str, text: &str) -> String {
        if self.colour { format!("\x1b[{style}m{text}\x1b[0m") } else { text.to_owned() }
    }
}

fn cells(row: &Row) -> [String; 6] {
    let now = times::now();
    [
        format!("{} {}", row.icon.glyph(), summary(row)),
        row.name.to_string(),
        age(row.age_from.0, now),
        row.id.as_str().chars().take(8).collect(),
        row.title.as_deref().filter(|title| **title != *row.name).unwrap_or_default().to_owned(),
        particulars(row, now),
    ]
}

pub fn row(row: &Row) -> String {
    cells(row).into_iter().filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(GAP)
}

/// Returns as much of the list as fits on the screen. The rows that matter come first.
pub fn top_of(whole: &Board, look: Look) -> String {
    let text = board(whole, look);
    let (all, room): (Vec<_>, _) = (text.lines().collect(), look.lines.unwrap_or(usize::MAX));
    if all.len() <= room {
        return text;
    }
    // A lost machine stays.
    let lost: Vec<_> =
        missed_lines(whole).map(|line| cut(&line, look.columns.unwrap_or(usize::MAX))).collect();
    let rows = all.into_iter().take(room.saturating_sub(lost.len()).max(1)).map(str::to_owned);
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
    let mut lines = match look.columns {
        _ if board.sessions.is_empty() => {
            let whereabouts = if board.outages.is_empty() { "" } else { " within reach" };
            vec![format!("No Claude Code session is running{whereabouts}.")]
        }
        Some(width) => for_a_person(board, look, width),
        None => for_a_program(board),
    };
    lines.extend(missed_lines(board));
    lines.join("\n")
}

fn for_a_person(board: &Board, look: Look, width: usize) -> Vec<String> {
    // The user has asked to see these, so `hide-details` does not apply.
    let lines = list::lines(&board.sessions, &Settings::default(), width);
    board.sessions.iter().zip(lines).map(|(row, line)| look.paint(list::style_of(row), &line)).collect()
}

fn for_a_program(board: &Board) -> Vec<String> {
    let has_several_agents = list::has_several_agents(&board.sessions);
    let rows = board.sessions.iter().map(|row| {
        let mut cells = cells(row);
        if has_several_agents {
            let [.., detail] = &mut cells;
            *detail =
                if detail.is_empty() { row.agent.to_string() } else { format!("{} · {detail}", row.agent) };
        }
        cells
    });
    let lines: Vec<_> = [HEADINGS.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; 6] =
        std::array::from_fn(|column| lines.iter().map(|cells| cells[column].width()).max().unwrap_or(0));
    let aligned = |cells: &[String; 6]| {
        let padded: Vec<_> = cells.iter().zip(widths).map(|(cell, width)| pad(cell, width)).collect();
        padded.join(GAP).trim_end().to_owned()
    };
    lines.iter().map(aligned).collect()
}

/// Returns the marks, what is wanted and where the session is.
fn particulars(row: &Row, now: Time) -> String {
    let seen = row.seen.then(|| "seen".to_owned());
    let snoozed = row.snoozed_until.map(|end| format!("snoozed until {}", clock_time(end.0)));
    let wanted = match (row.reason, row.quiet_since) {
        (Some(Reason::Stalled), Some(since)) => Some(format!("no activity for {}", age(since.0, now))),
        _ => row.detail.as_ref().map(ToString::to_string),
    };
    let at_prompt =
        row.former_reason.filter(|reason| reason.is_prompt()).map(|_| "still at a prompt".to_owned());
    let shell = row.background_shell.then(|| "a shell is still running".to_owned());
    let parts = [seen, snoozed, at_prompt, wanted, shell, row.place.as_ref().map(ToString::to_string)];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub(super) fn pad(cell: &str, width: usize) -> String {
    let cell = cut(cell, width);
    format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width())))
}

/// Cuts a text to at most `width` columns.
pub(super) fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let ends = text.char_indices().map(|(end, _)| end).take_while(|end| text[..*end].width() < width);
    format!("{}…", &text[..ends.last().unwrap_or(0)])
}
