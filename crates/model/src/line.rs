//! Text from a session, made safe to show: one bounded line with no control characters.

use std::fmt;
use std::iter::Peekable;
use std::ops::Deref;
use std::str::Chars;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer text is cut, with an ellipsis.
const MAX_CHARS: usize = 200;
/// No script stacks more marks on one letter. More would smear over the lines around it.
const MAX_MARKS: usize = 3;

/// The only way to make one, deserializing included, cleans the text.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Line(String);

impl Line {
    pub fn new(text: &str) -> Self {
        Self(clean(text)).shortened(MAX_CHARS)
    }

    /// Returns `None` where nothing visible is left.
    pub fn visible(text: &str) -> Option<Self> {
        Some(Self::new(text)).filter(|line| !line.is_empty())
    }

    /// Makes a line in which long text loses its middle. The end of a command or a path matters as much as its start.
    pub fn with_both_ends(text: &str) -> Option<Self> {
        let mut chars: Vec<char> = clean(text).chars().collect();
        if chars.len() > MAX_CHARS {
            let end = chars.split_off(chars.len() - MAX_CHARS / 3);
            chars.truncate(MAX_CHARS - end.len() - 1);
            chars.push('…');
            chars.extend(end);
        }
        Self::visible(&String::from_iter(chars))
    }

    pub fn shortened(&self, max_chars: usize) -> Self {
        if self.chars().count() <= max_chars {
            return self.clone();
        }
        Self(self.chars().take(max_chars - 1).chain(['…']).collect())
    }

    /// Returns a text that is equal for any two lines which differ only by joiners that a reader cannot see.
    pub fn appearance(&self) -> String {
        self.replace(is_joiner, "")
    }
}

fn clean(text: &str) -> String {
    let mut kept = String::new();
    let mut marks = 0;
    let mut chars = text.chars().peekable();
    while let Some(char) = chars.next() {
        let last = kept.chars().next_back().unwrap_or(' ');
        if char == '\x1b' {
            skip_colour_code(&mut chars);
        } else if char.is_control() || char.is_whitespace() {
            kept.extend((last != ' ').then_some(' '));
        } else if char.is_ascii() {
            kept.push(char);
            marks = 0;
        } else if is_invisible(char) {
            continue;
        } else if is_joiner(char) || is_combining_mark(char) {
            // These belong to the letter before them.
            marks += 1;
            kept.extend((last != ' ' && marks <= MAX_MARKS).then_some(char));
        } else {
            kept.push(char);
            marks = 0;
        }
    }
    kept.truncate(kept.trim_end().len());
    if kept.is_ascii() { kept } else { kept.nfc().collect() }
}

/// Other escape sequences only lose their ESC: dropping their body could hide part of a command.
fn skip_colour_code(chars: &mut Peekable<Chars<'_>>) {
    let mut ahead = chars.clone();
    if ahead.next() == Some('[') && ahead.find(|char| !matches!(char, '0'..='9' | ';')) == Some('m') {
        *chars = ahead;
    }
}

/// Invisible by themselves, but emoji and several scripts need them: joiners and variation selectors.
fn is_joiner(char: char) -> bool {
    matches!(char, '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

/// Characters that draw nothing. The bidirectional controls among them could make a command read as another.
fn is_invisible(char: char) -> bool {
    matches!(
        char,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{2800}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}'
            | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e00ff}'
    )
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl Deref for Line {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_becomes_one_harmless_line() {
        for (text, line) in [
            ("<b>x</b> & y", "<b>x</b> & y"),
            ("  a\n\tb\0c\u{2028}d\u{9b}e ", "a b c d e"),
            ("\x1b[1;31mred\x1b[0m", "red"),
            ("\x1b]2;title\x07rest", "]2;title rest"),
            ("rm \u{202e}txt.sh", "rm txt.sh"),
            ("שלום 👩‍💻", "שלום 👩‍💻"),
            ("\u{200b}\u{3164}\u{200d} \u{301}\u{fe0f}", ""),
            ("a\u{200b}pi", "api"),
            ("cafe\u{301}", "caf\u{e9}"),
            ("x\u{338}\u{338}\u{338}\u{338}\u{338}y", "x\u{338}\u{338}\u{338}y"),
        ] {
            assert_eq!(&*Line::new(text), line);
        }
    }

    #[test]
    fn a_long_command_keeps_its_start_and_its_end() {
        let line = Line::with_both_ends(&format!("make {} && rm -rf build", "x".repeat(2000))).unwrap();
        assert!(line.starts_with("make x") && line.contains("x…x") && line.ends_with("x && rm -rf build"));
        assert_eq!(line.chars().count(), MAX_CHARS);
    }

    #[test]
    fn long_text_is_cut_once() {
        let line = Line::new(&"é ".repeat(2000));
        assert_eq!((line.chars().count(), line.chars().last()), (MAX_CHARS, Some('…')));
        assert_eq!(Line::new(&line), line);
    }
}
