//! Edits the text of Claude Code's `settings.json`. Only our own hook entries ever change.

mod outline;

use std::collections::BTreeMap;

use serde::Serialize;
pub use status_store::receipt::Undo;

use crate::hook_list::Hook;
use crate::splice::{Container, Style};
pub use outline::Fault;
use outline::{EventOutline, OurHook, Outline};

/// No hook is added to a file that would then be larger.
pub const MAX_BYTES: u64 = 4 * 1024 * 1024;
/// A larger file is not read. The margin lets `uninstall` take our hooks out of a file that they took past the limit.
pub const MAX_READ_BYTES: u64 = MAX_BYTES + 64 * 1024;

const BOM: &str = "\u{feff}";

/// One of our hooks, as found.
pub struct Registered {
    pub event: String,
    pub command: String,
}

#[derive(Serialize)]
struct Group<'a> {
    hooks: [&'a Hook; 1],
}

/// Always valid JSON of the right shape, or blank.
pub struct SettingsFile {
    bom: bool,
    text: String,
}

impl SettingsFile {
    pub fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        let text = str::from_utf8(bytes)
            .map_err(|error| Fault::at(bytes, error.valid_up_to(), "not UTF-8; save it as UTF-8"))?;
        let file =
            Self { bom: text.starts_with(BOM), text: text.strip_prefix(BOM).unwrap_or(text).to_owned() };
        if !file.is_blank() {
            Outline::of(&file.text)?;
        }
        Ok(file)
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim_ascii().is_empty()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [if self.bom { BOM } else { "" }, &self.text].concat().into_bytes()
    }

    pub fn disables_all_hooks(&self) -> bool {
        Outline::of(&self.text).is_ok_and(|outline| outline.disables_all_hooks)
    }

    pub fn registered(&self) -> Vec<Registered> {
        let events = Outline::of(&self.text).map(|outline| outline.events).unwrap_or_default();
        let found = |event: &EventOutline, hook: &OurHook| Registered {
            event: event.name.clone(),
            command: hook.value["command"].as_str().unwrap_or_default().to_owned(),
        };
        events.iter().flat_map(|event| event.ours.iter().map(move |hook| found(event, hook))).collect()
    }

    /// The names of the top-level settings.
    pub fn keys(&self) -> Vec<String> {
        let members = serde_json::from_str::<BTreeMap<String, serde::de::IgnoredAny>>(&self.text);
        members.unwrap_or_default().into_keys().collect()
    }

    /// Makes our entries exactly `hooks`. With none, and the `undo` of the calls before, it restores the
    /// original text apart from what others have changed since.
    pub fn set_hooks(&mut self, hooks: &[Hook], undo: &mut Undo) -> Result<(), Fault> {
        if self.is_blank() {
            if hooks.is_empty() {
                return Ok(());
            }
            *undo =
                Undo { blank: Some(std::mem::replace(&mut self.text, "{}\n".to_owned())), ..Undo::default() };
        } else if !hooks.is_empty() && self.registered().is_empty() {
            *undo = Undo::default();
        }
        // Each edit moves what follows it, so the text is outlined afresh for the next.
        while !self.is_blank() && self.edit_once(&Outline::of(&self.text)?, hooks, undo) {}
        Ok(())
    }

    fn edit_once(&mut self, outline: &Outline, hooks: &[Hook], undo: &mut Undo) -> bool {
        let style = Style::of(&self.text, &outline.root);
        for hook in hooks {
            match outline.event(hook.event).and_then(|event| event.ours.first()) {
                None => self.add(outline, &style, hook, undo),
                Some(ours) if serde_json::to_value(hook).is_ok_and(|wanted| wanted == ours.value) => continue,
                Some(ours) => ours.siblings.replace(&mut self.text, &style, ours.index, hook),
            }
            return true;
        }
        for event in &outline.events {
            let in_force = outline.event(&event.name).is_some_and(|last| last.index == event.index);
            let wanted = usize::from(in_force && hooks.iter().any(|hook| hook.event == event.name));
            if let Some(surplus) = event.ours.get(wanted) {
                self.remove(outline, event, surplus, undo);
                return true;
            }
        }
        false
    }

    fn add(&mut self, outline: &Outline, style: &Style, hook: &Hook, undo: &mut Undo) {
        let groups = [Group { hooks: [hook] }];
        let text = &mut self.text;
        let mut remember = |container: &Container, pointer: String| {
            if container.items.is_empty() {
                undo.empty.insert(pointer, text[container.inside()].to_owned());
            }
        };
        match (&outline.hooks, outline.event(hook.event)) {
            (_, Some(event)) => {
                remember(&event.groups, format!("/hooks/{}", event.name));
                event.groups.append(text, style, None, &groups[0]);
            }
            (Some((_, events)), None) => {
                remember(events, "/hooks".to_owned());
                events.append(text, style, Some(hook.event), &groups);
            }
            (None, None) => {
                remember(&outline.root, String::new());
                outline.root.append(text, style, Some("hooks"), &BTreeMap::from([(hook.event, &groups)]));
            }
        }
    }

    /// Removes the hook, and with it each container that was made only to hold it.
    fn remove(&mut self, outline: &Outline, event: &EventOutline, hook: &OurHook, undo: &Undo) {
        let Some((hooks_index, events)) = &outline.hooks else { return };
        let outwards = [
            (&hook.siblings, hook.index, None),
            (&event.groups, hook.group, undo.empty.get(&format!("/hooks/{}", event.name))),
            (events, event.index, undo.empty.get("/hooks")),
        ];
        let kept = outwards
            .into_iter()
            .find(|(container, _, was_empty)| container.items.len() > 1 || was_empty.is_some());
        let (container, index, was_empty) = kept.unwrap_or((&outline.root, *hooks_index, undo.empty.get("")));
        match (container.items.len(), was_empty, &undo.blank) {
            (1, _, Some(blank)) if kept.is_none() => self.text.clone_from(blank),
            (1, Some(space), _) => self.text.replace_range(container.inside(), space),
            _ => container.remove(&mut self.text, index),
        }
    }
}
