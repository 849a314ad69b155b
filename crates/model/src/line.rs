//! Text from a session, made safe to show: one bounded line with no control characters.

use std::fmt;
use std::iter::Peekable;
use std::ops::Deref;
use std::str::Chars;

use serde::{Deserialize, Serialize};

/// Longer text is cut, and ends in an ellipsis.
const MAX_CHARS: usize = 200;

/// The only way to make one, deserializing included, cleans the text.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Line(String);

impl Line {
    pub fn new(text: &str) -> Self {
        let mut kept = Vec::new();
        let mut chars = text.chars().peekable();
        while kept.len() <= MAX_CHARS + 1
            && let Some(char) = chars.next()
        {
            if char == '\x1b' {
                skip_colour_code(&mut chars);
            } else if char.is_control() || char.is_whitespace() {
                kept.extend(kept.last().is_some_and(|last| *last != ' ').then_some(' '));
            } else if !reorders_text(char) {
                kept.push(char);
            }
        }
        kept.pop_if(|last| *last == ' ');
        if kept.len() > MAX_CHARS {
            kept.truncate(MAX_CHARS - 1);
            kept.push('…');
        }
        Self(kept.into_iter().collect())
    }

    /// `None` where nothing visible is left.
    pub fn visible(text: &str) -> Option<Self> {
        Some(Self::new(text)).filter(|line| !line.is_empty())
    }
}

/// Other escape sequences only lose their ESC: dropping their body could hide part of a command.
fn skip_colour_code(chars: &mut Peekable<Chars<'_>>) {
    let mut ahead = chars.clone();
    if ahead.next() == Some('[') && ahead.find(|char| !matches!(char, '0'..='9' | ';')) == Some('m') {
        *chars = ahead;
    }
}

/// Bidirectional overrides and isolates, which could make a command read as another.
fn reorders_text(char: char) -> bool {
    matches!(char, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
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
        ] {
            assert_eq!(&*Line::new(text), line);
        }
    }

    #[test]
    fn long_text_is_cut_once() {
        let line = Line::new(&"é ".repeat(2000));
        assert_eq!((line.chars().count(), line.chars().last()), (MAX_CHARS, Some('…')));
        assert_eq!(Line::new(&line), line);
    }
}
