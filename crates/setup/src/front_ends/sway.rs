//! sway's keys. sway does not list its bindings, so they are read from its files.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use status_store::{NAME, Paths};

use super::keys::{self, Binding};
use super::{FIND_US, Lines, Program, config_files};

/// Includes can form a circle through links.
const MAX_FILES: usize = 256;

#[derive(Default)]
pub struct Config {
    pub files: Vec<PathBuf>,
    /// These are the bindings of the default mode.
    pub bindings: Vec<Binding>,
    variables: Vec<(String, String)>,
}

impl Config {
    pub fn read(paths: &Paths, file: &Path) -> Self {
        let mut config = Self::default();
        config.read_file(paths, file);
        config
    }

    fn read_file(&mut self, paths: &Paths, file: &Path) {
        if self.files.len() >= MAX_FILES || self.files.iter().any(|read| read == file) {
            return;
        }
        self.files.push(file.to_owned());
        let text = config_files::text_of(file).replace("\r\n", "\n").replace("\\\n", "");
        // A block's heading stands before each of its lines, as in `bindsym --to-code {`.
        let mut headings = Vec::new();
        for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            match line.strip_suffix('{') {
                Some(heading) => headings.push(heading),
                None if line == "}" => drop(headings.pop()),
                None => self.take_in(paths, file, &format!("{} {line}", headings.join(" "))),
            }
        }
    }

    fn take_in(&mut self, paths: &Paths, file: &Path, line: &str) {
        if let ["set", name, value @ ..] = &line.split_whitespace().collect::<Vec<_>>()[..] {
            let value = self.expanded(value.join(" ").trim_matches(['"', '\'']));
            self.variables.retain(|(known, _)| known != name);
            self.variables.push(((*name).to_owned(), value));
            self.variables.sort_by_key(|(name, _)| Reverse(name.len()));
            return;
        }
        let line = self.expanded(line);
        let words: Vec<_> = line.split_whitespace().filter(|word| !word.starts_with("--")).collect();
        let key = |word: &str| keys::spelled(word.trim_matches('"').split('+'));
        match &words[..] {
            ["bindsym", word, command @ ..] => {
                self.bindings.push(Binding { key: key(word), command: command.join(" ") })
            }
            ["unbindsym", word] => self.bindings.retain(|binding| binding.key != key(word)),
            ["include", patterns @ ..] => {
                for included in patterns.iter().flat_map(|pattern| matching(paths, file, pattern)) {
                    self.read_file(paths, &included);
                }
            }
            _ => {}
        }
    }

    /// The longest name comes first, since `$mod` is the start of `$mode`.
    fn expanded(&self, line: &str) -> String {
        self.variables.iter().fold(line.to_owned(), |line, (name, value)| line.replace(name, value))
    }
}

/// sway lets a shell expand the pattern. We run no command, and know only the usual variables.
fn matching(paths: &Paths, including: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut pattern = pattern
        .trim_matches(['"', '\'', ')'])
        .replace("${XDG_CONFIG_HOME:-$HOME/.config}", "$XDG_CONFIG_HOME");
    for (start, folder) in [
        ("~", &paths.home),
        ("$HOME", &paths.home),
        ("${HOME}", &paths.home),
        ("$XDG_CONFIG_HOME", &paths.config()),
    ] {
        if let Some(rest) = pattern.strip_prefix(start) {
            pattern = glob::Pattern::escape(&folder.to_string_lossy()) + rest;
        }
    }
    let pattern = including.with_file_name("").join(pattern);
    glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().collect()
}

pub fn bindings(paths: &Paths) -> Vec<Binding> {
    config_files::in_use(paths, Program::Sway)
        .map(|file| Config::read(paths, &file).bindings)
        .unwrap_or_default()
}

pub fn lines(paths: &Paths) -> Lines {
    let choice = keys::choose(&keys::on_a_desktop(), &bindings(paths));
    let bound = choice.lines("#", |action, key| {
        let key = key.to_lowercase().replace("super", "Mod4").replace("alt", "Mod1");
        format!("bindsym {key} exec {FIND_US} {NAME} {}", action.arguments())
    });
    let text = format!("# Claude Code Status\n{bound}for_window [app_id=\"{NAME}\"] floating enable");
    Lines { text, remarks: choice.remarks, place: None }
}
