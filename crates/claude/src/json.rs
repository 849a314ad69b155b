//! Reads a JSON object of any size in bounded memory.
//!
//! Tool output makes payloads and transcript records huge, deep, and full of lone surrogates, and we
//! need none of it. This streams past the bulk and hands serde_json a small, valid remainder.

use std::io::BufRead;

use serde_json::Value;
use status_model::{Line, Time};

/// A longer string loses its middle. A whole path fits.
const MAX_STRING: usize = 4096;
/// How much of such a string's end is kept.
const STRING_END: usize = 512;
/// Anything nested deeper reads as `null`.
const MAX_DEPTH: usize = 8;
/// A member that is still larger than this, with its strings cut, reads as `null`.
const MAX_MEMBER: usize = 256 * 1024;
/// An object that is still larger than this is refused.
const MAX_OBJECT: usize = 1024 * 1024;

/// Reads the first value and ignores what follows. Of its members that are arrays or objects, only
/// those named in `wanted` are kept.
pub(crate) fn read_object(input: impl BufRead, wanted: &[&str]) -> Option<Value> {
    let mut reader = Reader { input, kept: Vec::with_capacity(1024) };
    reader.copy_object(wanted)?;
    serde_json::from_str(&String::from_utf8_lossy(&reader.kept)).ok()
}

/// A field of another type than expected reads as absent.
pub(crate) trait Fields {
    fn text(&self, name: &str) -> Option<&str>;
    fn flag(&self, name: &str) -> bool;
    fn list(&self, name: &str) -> &[Value];
    fn time(&self, name: &str) -> Option<Time>;

    fn line(&self, name: &str) -> Option<Line> {
        Line::visible(self.text(name)?)
    }
}

impl Fields for Value {
    fn text(&self, name: &str) -> Option<&str> {
        self[name].as_str().filter(|text| !text.is_empty())
    }

    fn flag(&self, name: &str) -> bool {
        self[name] == true
    }

    fn list(&self, name: &str) -> &[Value] {
        self[name].as_array().map_or(&[], Vec::as_slice)
    }

    fn time(&self, name: &str) -> Option<Time> {
        match &self[name] {
            Value::String(text) => Time::parse(text),
            number => Time::plausible(number.as_f64()? as i64),
        }
    }
}

struct Reader<R> {
    input: R,
    kept: Vec<u8>,
}

impl<R: BufRead> Reader<R> {
    fn byte(&mut self) -> Option<u8> {
        let byte = *self.input.fill_buf().ok()?.first()?;
        self.input.consume(1);
        Some(byte)
    }

    fn copy_object(&mut self, wanted: &[&str]) -> Option<()> {
        let is_preamble = |byte: &u8| byte.is_ascii_whitespace() || "\u{feff}".as_bytes().contains(byte);
        std::iter::from_fn(|| self.byte())
            .take(MAX_STRING)
            .find(|byte| !is_preamble(byte))
            .filter(|byte| *byte == b'{')?;
        self.kept.push(b'{');
        let mut name = 0..0;
        while self.kept.len() <= MAX_OBJECT {
            match self.byte()? {
                b'}' => {
                    self.kept.push(b'}');
                    return Some(());
                }
                b'"' => {
                    let start = self.kept.len() + 1;
                    self.copy_string()?;
                    name = start..self.kept.len() - 1;
                }
                open @ (b'{' | b'[')
                    if wanted.iter().any(|want| want.as_bytes() == &self.kept[name.clone()]) =>
                {
                    self.copy_member(open)?;
                }
                b'{' | b'[' => self.skip_containers(1)?,
                byte => self.kept.push(byte),
            }
        }
        None
    }

    fn copy_member(&mut self, open: u8) -> Option<()> {
        let start = self.kept.len();
        self.kept.push(open);
        let mut depth = 1;
        while depth > 0 {
            if self.kept.len() - start > MAX_MEMBER {
                self.kept.truncate(start);
                return self.skip_containers(depth);
            }
            match self.byte()? {
                b'"' => self.copy_string()?,
                b'{' | b'[' if depth == MAX_DEPTH => self.skip_containers(1)?,
                byte => {
                    self.kept.push(byte);
                    depth = depth + usize::from(matches!(byte, b'{' | b'['))
                        - usize::from(matches!(byte, b'}' | b']'));
                }
            }
        }
        Some(())
    }

    /// Starts after the opening quote.
    fn copy_string(&mut self) -> Option<()> {
        let start = self.kept.len();
        self.kept.push(b'"');
        loop {
            if self.kept.len() - start > MAX_STRING {
                let mut end = Vec::new();
                self.skip_string(Some(&mut end))?;
                self.keep_end(&end);
                break;
            }
            match self.byte()? {
                b'"' => break,
                b'\\' => {
                    let kind = self.byte()?;
                    self.kept.extend([b'\\', kind]);
                    for _ in 0..if kind == b'u' { 4 } else { 0 } {
                        let digit = self.byte()?;
                        self.kept.push(digit);
                    }
                }
                byte => self.kept.push(byte),
            }
        }
        replace_lone_surrogates(&mut self.kept[start..]);
        self.kept.push(b'"');
        Some(())
    }

    /// `end` is the last bytes of a string, and may begin in the middle of an escape or a character.
    fn keep_end(&mut self, end: &[u8]) {
        if end.len() < STRING_END {
            return self.kept.extend(end);
        }
        // No escape is longer than six bytes, so after five without a backslash, none is open.
        let is_clear = |bytes: &[u8]| !bytes[..5].contains(&b'\\') && bytes[5].is_ascii();
        self.kept.extend("…".as_bytes());
        if let Some(at) = end.windows(6).position(is_clear) {
            self.kept.extend(&end[at + 5..]);
        }
    }

    /// Starts inside a string, outside any escape. `last_bytes` gets the string's end.
    fn skip_string(&mut self, mut last_bytes: Option<&mut Vec<u8>>) -> Option<()> {
        // Whether the last chunk ended in a backslash that escapes this one's first byte.
        let mut carried = false;
        loop {
            let chunk = self.input.fill_buf().ok().filter(|chunk| !chunk.is_empty())?;
            let is_escaped = |at: usize| {
                let backslashes = chunk[..at].iter().rev().take_while(|byte| **byte == b'\\').count();
                (backslashes + usize::from(backslashes == at && carried)) % 2 == 1
            };
            let end = memchr::memchr_iter(b'"', chunk).find(|at| !is_escaped(*at));
            let length = end.map_or(chunk.len(), |at| at + 1);
            carried = is_escaped(chunk.len());
            if let Some(last_bytes) = &mut last_bytes {
                let text = &chunk[..end.unwrap_or(chunk.len())];
                last_bytes.extend(&text[text.len().saturating_sub(STRING_END)..]);
                last_bytes.drain(..last_bytes.len().saturating_sub(STRING_END));
            }
            self.input.consume(length);
            if end.is_some() {
                return Some(());
            }
        }
    }

    /// Reads to the end of `depth` open containers, and leaves `null` in their place.
    fn skip_containers(&mut self, mut depth: usize) -> Option<()> {
        while depth > 0 {
            let chunk = self.input.fill_buf().ok().filter(|chunk| !chunk.is_empty())?;
            let found = chunk.iter().position(|byte| matches!(byte, b'"' | b'{' | b'[' | b'}' | b']'));
            let (length, byte) = found.map_or((chunk.len(), b' '), |at| (at + 1, chunk[at]));
            self.input.consume(length);
            match byte {
                b'"' => self.skip_string(None)?,
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
        }
        self.kept.extend(b"null");
        Some(())
    }
}

/// Turns each `\uD800`-style escape that lacks its partner into `\ufffd`, which is just as long.
pub(crate) fn replace_lone_surrogates(json: &mut [u8]) {
    let unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(skipped) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += skipped;
        at += match (unit(json, at), unit(json, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => {
                json[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ => 2,
        };
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn bad_text_costs_only_its_own_characters() {
        let value =
            read_object(&b"{\"a\":\"x\\ud83d y\\ud83d\\ude00\\\\ud800\",\"b\":\"\xff\"} tail"[..], &[]);
        assert_eq!(value, Some(json!({"a": "x\u{fffd} y😀\\ud800", "b": "\u{fffd}"})));
    }

    #[test]
    fn depth_and_bulk_hide_no_later_member() {
        let deep = "[".repeat(100_000) + &"]".repeat(100_000);
        let wide = format!("[{}0]", "0,".repeat(MAX_MEMBER));
        let text = format!(r#"{{"deep":{deep},"wide":{wide},"unwanted":{{"a":"}}"}},"last":1}}"#);
        let value = read_object(text.as_bytes(), &["deep", "wide"]).unwrap();
        assert_eq!(
            [&value["wide"], &value["unwanted"], &value["last"]],
            [&json!(null), &json!(null), &json!(1)]
        );
    }

    #[test]
    fn anything_but_a_whole_object_is_refused() {
        for text in ["", "[]", "null", "{\"a\":", "{\"a\":\"x", "{\"a\":[}", "{]"] {
            assert_eq!(read_object(text.as_bytes(), &["a"]), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_string_ends_where_it_should_whatever_the_chunks(tail in r#"[\\"a😀\n}]{0,12}"#, chunk in 1usize..9, pad in 0usize..16, middle in 0usize..3) {
            let long = "x".repeat(MAX_STRING - pad) + &format!("{tail}plain text").repeat(middle * 30) + &tail;
            let text = json!({"a": long, "b": [tail], "c": tail}).to_string();
            let value = read_object(BufReader::with_capacity(chunk, text.as_bytes()), &[]).unwrap();
            prop_assert_eq!(&value["c"], &json!(tail));
            prop_assert!(value["a"].as_str().unwrap().ends_with(&tail));
        }
    }
}
