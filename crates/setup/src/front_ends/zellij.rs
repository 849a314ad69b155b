//! zellij's keys, in the mode that the user rests in.

use std::path::PathBuf;

use anyhow::{Context, Result};
use kdl::{KdlDocument, KdlNode};
use status_store::{NAME, Paths};

use super::keys::{self, Action, Binding};
use super::{FIND_US, Lines, Program, config_files};

const CANDIDATES: [(Action, &str); 3] =
    [(Action::Next, "GEWM"), (Action::Back, "UYZX"), (Action::Pick, "AVCQ")];

pub struct Config {
    file: PathBuf,
    document: KdlDocument,
}

fn words(node: &KdlNode) -> Vec<&str> {
    node.entries().iter().filter_map(|entry| entry.value().as_string()).collect()
}

fn children(node: &KdlNode) -> &[KdlNode] {
    node.children().map(KdlDocument::nodes).unwrap_or_default()
}

impl Config {
    /// Returns `None` where the user has no configuration.
    pub fn read(paths: &Paths) -> Result<Option<Self>> {
        let Some(file) = config_files::in_use(paths, Program::Zellij) else { return Ok(None) };
        let parsed = config_files::text_of(&file).parse();
        let document = parsed.with_context(|| format!("{} is not valid KDL", file.display()))?;
        Ok(Some(Self { file, document }))
    }

    pub fn resting_mode(&self) -> String {
        let named = self.document.get("default_mode").and_then(|node| words(node).pop());
        named.unwrap_or("normal").to_lowercase()
    }

    /// zellij reads only the first `keybinds` block.
    fn blocks(&self) -> &[KdlNode] {
        self.document.get("keybinds").map(children).unwrap_or_default()
    }

    /// Returns the resting mode's own block, if that clears what the shared blocks have bound.
    fn clearing_block(&self) -> Option<&KdlNode> {
        let clears = |block: &KdlNode| {
            block.get("clear-defaults").is_some_and(|entry| entry.value().as_bool() == Some(true))
        };
        self.blocks()
            .iter()
            .rfind(|block| block.name().value().eq_ignore_ascii_case(&self.resting_mode()) && clears(block))
    }

    /// Returns the bindings of the resting mode. A key that the user has unbound is meant for their programs, and so is taken too.
    pub fn bindings(&self) -> Vec<Binding> {
        let mode = self.resting_mode();
        let holds = |block: &&KdlNode| {
            let names_it = words(block).iter().any(|word| word.eq_ignore_ascii_case(&mode));
            match block.name().value() {
                "shared" | "shared_except" => !names_it && self.clearing_block().is_none(),
                "shared_among" => names_it && self.clearing_block().is_none(),
                name => name.eq_ignore_ascii_case(&mode),
            }
        };
        let nodes = self.blocks().iter().filter(holds).flat_map(children).chain(self.blocks());
        let mut bindings = Vec::new();
        for bind in nodes.filter(|node| matches!(node.name().value(), "bind" | "unbind")) {
            let command = children(bind).iter().flat_map(words).collect::<Vec<_>>().join(" ");
            let binding =
                |key: &str| Binding { key: keys::spelled(key.split(' ')), command: command.clone() };
            bindings.extend(words(bind).into_iter().map(binding));
        }
        bindings
    }

    fn place(&self) -> Option<String> {
        let name = self.clearing_block().or(self.document.get("keybinds"))?.name();
        let line = 1 + config_files::text_of(&self.file).get(..name.span().offset())?.matches('\n').count();
        Some(format!(
            "inside the `{}` block of {}, just below line {line}",
            name.value(),
            self.file.display()
        ))
    }
}

pub fn lines(paths: &Paths) -> Result<Lines> {
    let config = Config::read(paths)?;
    let candidates = CANDIDATES
        .map(|(action, letters)| (action, letters.chars().map(|letter| format!("Alt+{letter}")).collect()));
    let choice = keys::choose(&candidates, &config.as_ref().map(Config::bindings).unwrap_or_default());
    // Those who rest in normal mode lock zellij so that it leaves all keys to their programs.
    let is_never_locked_at_rest = config.as_ref().is_some_and(|config| config.resting_mode() != "locked");
    let modes = if is_never_locked_at_rest {
        r#"shared_except "locked""#
    } else {
        r#"shared_among "normal" "locked""#
    };
    let bound = choice.lines("//", |action, key| {
        let key = format!("Alt {}", key.trim_start_matches("Alt+").to_lowercase());
        let run = format!(r#"Run "sh" "-c" "{FIND_US} exec {NAME} {action} --in-place""#);
        format!(r#"bind "{key}" {{ {run} {{ in_place true; close_on_exit true; }}; }}"#)
    });
    let is_for_one_mode = config.as_ref().is_some_and(|config| config.clearing_block().is_some());
    let block =
        if is_for_one_mode { bound } else { format!("{modes} {{\n{}}}\n", textwrap::indent(&bound, "    ")) };
    let block = textwrap::indent(&format!("// Claude Code Status\n{block}"), "    ");
    let place = config.as_ref().and_then(Config::place);
    let text = if place.is_some() { block } else { format!("keybinds {{\n{block}}}") };
    Ok(Lines { text, remarks: choice.remarks, place })
}
