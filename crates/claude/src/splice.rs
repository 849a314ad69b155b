//! Adds and removes the items of a JSON container by editing its text, so that every other byte stays.
//!
//! jsonc-parser's own editor restores multi-line files, but spreads a one-line container over several.

use std::ops::Range;

use serde::Serialize;
use serde_json::ser::PrettyFormatter;

/// An object or array, as byte ranges of the text.
pub(crate) struct Container {
    pub range: Range<usize>,
    /// In an object, an item runs from its name to the end of its value.
    pub items: Vec<Range<usize>>,
}

/// How a file is laid out.
pub(crate) struct Style {
    newline: &'static str,
    /// This is `None` for a file on one line.
    indent: Option<String>,
}

impl Style {
    pub fn of(text: &str, root: &Container) -> Self {
        let indent = match root.items.first() {
            None => Some("  "),
            Some(first) => {
                text[root.range.start..first.start].contains('\n').then(|| indent_at(text, first.start))
            }
        };
        Self { newline: if text.contains("\r\n") { "\r\n" } else { "\n" }, indent: indent.map(str::to_owned) }
    }

    /// `value` as text whose further lines begin with `margin`, or on one line without a margin.
    fn render(&self, value: &impl Serialize, margin: Option<&str>) -> String {
        let (Some(indent), Some(margin)) = (&self.indent, margin) else {
            return serde_json::to_string(value).unwrap_or_default();
        };
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(indent.as_bytes());
        value
            .serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))
            .unwrap_or_default();
        String::from_utf8_lossy(&bytes).replace('\n', &format!("{}{margin}", self.newline))
    }
}

fn indent_at(text: &str, at: usize) -> &str {
    let line = &text[text[..at].rfind('\n').map_or(0, |newline| newline + 1)..at];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl Container {
    pub fn inside(&self) -> Range<usize> {
        self.range.start + 1..self.range.end - 1
    }

    /// Adds `value` at the end, under `name` in an object. [`Self::remove`] undoes it exactly.
    pub fn append(&self, text: &mut String, style: &Style, name: Option<&str>, value: &impl Serialize) {
        let item = |margin: Option<&str>| {
            let colon = if margin.is_some() { ": " } else { ":" };
            name.map(|name| format!("\"{name}\"{colon}")).unwrap_or_default() + &style.render(value, margin)
        };
        match (self.items.last(), &style.indent) {
            (Some(last), _) => {
                let gap = &text[text[..last.start].trim_end().len()..last.start];
                let added = match gap.contains('\n').then(|| indent_at(text, last.start)) {
                    Some(margin) => format!(",{}{margin}{}", style.newline, item(Some(margin))),
                    None => format!(",{gap}{}", item(None)),
                };
                text.insert_str(last.end, &added);
            }
            (None, Some(indent)) => {
                let (newline, outer) = (style.newline, indent_at(text, self.range.start));
                let margin = format!("{outer}{indent}");
                text.replace_range(
                    self.inside(),
                    &format!("{newline}{margin}{}{newline}{outer}", item(Some(&margin))),
                );
            }
            (None, None) => text.replace_range(self.inside(), &item(None)),
        }
    }

    pub fn replace(&self, text: &mut String, style: &Style, index: usize, value: &impl Serialize) {
        let item = self.items[index].clone();
        let margin = text[item.clone()].contains('\n').then(|| indent_at(text, item.start));
        text.replace_range(item, &style.render(value, margin));
    }

    /// Removing the only item leaves nothing between the brackets.
    pub fn remove(&self, text: &mut String, index: usize) {
        let item = &self.items[index];
        let range = match (index.checked_sub(1), self.items.get(index + 1)) {
            (Some(previous), _) => self.items[previous].end..item.end,
            (None, Some(next)) => item.start..next.start,
            (None, None) => self.inside(),
        };
        text.replace_range(range, "");
    }
}
