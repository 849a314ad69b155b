//! Where the hooks are in a settings file, and whether it has the shape that Claude Code expects.

use std::fmt;

use jsonc_parser::ast::{Array, Object, Value};
use jsonc_parser::common::Ranged;
use serde::de::IgnoredAny;

use crate::hook_list;
use crate::json::replace_lone_surrogates;
use crate::splice::Container;

/// Why a file cannot be edited.
#[derive(Debug, PartialEq)]
pub struct Fault {
    pub line: usize,
    pub cause: String,
}

impl Fault {
    pub(super) fn at(bytes: &[u8], offset: usize, cause: impl Into<String>) -> Self {
        Self { line: 1 + bytes[..offset].iter().filter(|byte| **byte == b'\n').count(), cause: cause.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}

impl std::error::Error for Fault {}

pub(super) struct Outline {
    pub root: Container,
    /// The `hooks` object, and its index in `root`.
    pub hooks: Option<(usize, Container)>,
    pub events: Vec<EventOutline>,
    pub disables_all_hooks: bool,
}

pub(super) struct EventOutline {
    pub name: String,
    pub index: usize,
    pub groups: Container,
    pub ours: Vec<OurHook>,
}

pub(super) struct OurHook {
    /// The index of its group in the event's list.
    pub group: usize,
    pub siblings: Container,
    pub index: usize,
    pub value: serde_json::Value,
}

impl Outline {
    pub fn of(text: &str) -> Result<Self, Fault> {
        // serde_json is the judge of validity, since it is as strict as Claude Code.
        serde_json::from_str::<IgnoredAny>(text).map_err(|error| {
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            Fault { line: error.line(), cause: format!("not valid JSON: {cause}") }
        })?;
        let mut bytes = text.as_bytes().to_vec();
        replace_lone_surrogates(&mut bytes);
        let text = &*String::from_utf8_lossy(&bytes);
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
            .map_err(|error| Fault { line: error.line_display(), cause: error.kind().to_string() })?;
        let wrong = |value: &Value<'_>, cause: &str| Fault::at(&bytes, value.start(), cause);

        let root = parsed.value.as_ref().ok_or_else(|| Fault::at(&bytes, 0, "the file holds no value"))?;
        let root = root.as_object().ok_or_else(|| wrong(root, "the settings must be a JSON object"))?;
        let mut outline = Self {
            root: object(root),
            hooks: None,
            events: Vec::new(),
            disables_all_hooks: matches!(member(root, "disableAllHooks"), Some((_, Value::BooleanLit(flag))) if flag.value),
        };
        let Some((index, hooks)) = member(root, "hooks") else { return Ok(outline) };
        let hooks = hooks.as_object().ok_or_else(|| wrong(hooks, "\"hooks\" must be an object"))?;
        outline.hooks = Some((index, object(hooks)));

        let listed = hook_list::hooks_for(None);
        for (index, property) in hooks.properties.iter().enumerate() {
            let name = property.name.as_str();
            match property.value.as_array() {
                Some(groups) => {
                    let ours =
                        groups.elements.iter().enumerate().flat_map(|(at, group)| our_hooks(text, at, group));
                    outline.events.push(EventOutline {
                        name: name.to_owned(),
                        index,
                        groups: array(groups),
                        ours: ours.collect(),
                    });
                }
                None if listed.iter().any(|hook| hook.event == name) => {
                    return Err(wrong(&property.value, &format!("\"hooks.{name}\" must be an array")));
                }
                None => {}
            }
        }
        Ok(outline)
    }

    pub fn event(&self, name: &str) -> Option<&EventOutline> {
        self.events.iter().rfind(|event| event.name == name)
    }
}

/// Of two members with one name, JavaScript keeps the last.
fn member<'a, 'b>(object: &'a Object<'b>, name: &str) -> Option<(usize, &'a Value<'b>)> {
    let index = object.properties.iter().rposition(|property| property.name.as_str() == name)?;
    Some((index, &object.properties[index].value))
}

fn our_hooks(text: &str, group_index: usize, group: &Value<'_>) -> Vec<OurHook> {
    let Some(hooks) = group.as_object().and_then(|group| member(group, "hooks")?.1.as_array()) else {
        return Vec::new();
    };
    let ours = hooks.elements.iter().enumerate().filter_map(|(index, hook)| {
        let value: serde_json::Value = serde_json::from_str(&text[hook.start()..hook.end()]).ok()?;
        hook_list::is_ours(value["command"].as_str()?).then(|| OurHook {
            group: group_index,
            siblings: array(hooks),
            index,
            value,
        })
    });
    ours.collect()
}

fn object(object: &Object<'_>) -> Container {
    Container {
        range: object.start()..object.end(),
        items: object.properties.iter().map(|item| item.start()..item.end()).collect(),
    }
}

fn array(array: &Array<'_>) -> Container {
    Container {
        range: array.start()..array.end(),
        items: array.elements.iter().map(|item| item.start()..item.end()).collect(),
    }
}
