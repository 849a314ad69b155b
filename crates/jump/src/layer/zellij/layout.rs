//! Which tab each pane is in, from `session-metadata.kdl` or from `list-panes --json`.

use std::fmt;

use kdl::{KdlDocument, KdlNode, KdlValue};
use serde::{Deserialize, Serialize};

/// Terminals and plugins are numbered separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum PaneId {
    Terminal(u32),
    Plugin(u32),
}

impl PaneId {
    pub fn parse(word: &str) -> Option<Self> {
        match word.split_once('_')? {
            ("terminal", id) => id.parse().ok().map(Self::Terminal),
            ("plugin", id) => id.parse().ok().map(Self::Plugin),
            _ => None,
        }
    }
}

impl fmt::Display for PaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Terminal(id) => write!(f, "terminal_{id}"),
            Self::Plugin(id) => write!(f, "plugin_{id}"),
        }
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct PaneInfo {
    id: u32,
    is_plugin: bool,
    pub is_floating: bool,
    pub pane_x: i64,
    pub pane_y: i64,
    /// The first tab's position is 0.
    pub tab_position: i64,
    pub tab_name: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Layout(Vec<PaneInfo>);

impl Layout {
    pub fn from_metadata(text: &str) -> Option<Self> {
        let document: KdlDocument = text.parse().ok()?;
        let list = |name| Some(document.get(name)?.children()?.nodes());
        let tabs = list("tabs")?;
        let pane = |node: &KdlNode| {
            let tab_position = field(node, "tab_position")?.as_i64()?;
            let tab = tabs
                .iter()
                .find(|tab| field(tab, "position").and_then(KdlValue::as_i64) == Some(tab_position))?;
            Some(PaneInfo {
                id: field(node, "id")?.as_i64()?.try_into().ok()?,
                is_plugin: field(node, "is_plugin")?.as_bool()?,
                is_floating: field(node, "is_floating")?.as_bool()?,
                pane_x: field(node, "pane_x")?.as_i64()?,
                pane_y: field(node, "pane_y")?.as_i64()?,
                tab_position,
                tab_name: field(tab, "name")?.as_string()?.to_owned(),
            })
        };
        Some(Self(list("panes")?.iter().filter_map(pane).collect()))
    }

    pub fn pane(&self, id: PaneId) -> Option<&PaneInfo> {
        self.0.iter().find(|pane| {
            id == if pane.is_plugin { PaneId::Plugin(pane.id) } else { PaneId::Terminal(pane.id) }
        })
    }
}

fn field<'a>(node: &'a KdlNode, name: &str) -> Option<&'a KdlValue> {
    node.children()?.get_arg(name)
}
