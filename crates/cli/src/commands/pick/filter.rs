//! What the user has typed in the picker, and the entries that match it.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};

/// More is dropped, so that a paste by mistake costs no time.
const MAX_CHARS: usize = 100;

#[derive(Default)]
pub struct Filter {
    pub text: String,
    matcher: Matcher,
}

impl Filter {
    pub fn add(&mut self, typed: &str) {
        let room = MAX_CHARS.saturating_sub(self.text.chars().count());
        self.text.extend(typed.chars().filter(|letter| !letter.is_control()).take(room));
    }

    /// Keeps the entries that match, the best first. `texts` gives an entry's name, which counts most, and the rest.
    pub fn apply<T>(&mut self, entries: Vec<T>, texts: impl Fn(&T) -> [String; 2]) -> Vec<T> {
        if self.text.trim().is_empty() {
            return entries;
        }
        let pattern = Pattern::new(&self.text, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let mut score = |text: &str| pattern.score(Utf32Str::new(text, &mut Vec::new()), &mut self.matcher);
        let scored = entries.into_iter().filter_map(|entry| {
            let [name, rest] = texts(&entry);
            Some(((score(&name), score(&format!("{name} {rest}"))?), entry))
        });
        let mut scored: Vec<_> = scored.collect();
        scored.sort_by_key(|(scores, _)| Reverse(*scores));
        scored.into_iter().map(|(_, entry)| entry).collect()
    }
}
