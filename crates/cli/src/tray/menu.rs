//! The tray's menu, as `com.canonical.dbusmenu`. It is one flat list.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use status_source::workers::lock;
use tokio::sync::mpsc::UnboundedSender;
use zbus::{Connection, OwnedVariant, Variant};

use super::Event;

pub(super) const PATH: &str = "/MenuBar";
const INTERFACE: &str = "com.canonical.dbusmenu";
const ROOT: i32 = 0;

#[derive(Clone, PartialEq)]
pub enum Entry {
    Action { label: String, action: String },
    Text(String),
    Separator,
}

type Properties = HashMap<&'static str, Variant<'static>>;
type Layout = (i32, Properties, Vec<Variant<'static>>);

#[derive(Clone)]
pub(super) struct Menu {
    state: Arc<Mutex<State>>,
    events: UnboundedSender<Event>,
}

#[derive(Default)]
struct State {
    revision: u32,
    last_id: i32,
    entries: Vec<(i32, Entry)>,
}

impl Entry {
    fn action(&self) -> Option<&String> {
        match self {
            Self::Action { action, .. } => Some(action),
            _ => None,
        }
    }

    fn properties(&self) -> Properties {
        // A single underscore marks the key for an entry.
        let label = |text: &str| ("label", Variant::from(text.replace('_', "__")));
        match self {
            Self::Action { label: text, .. } => [label(text)].into(),
            Self::Text(text) => [label(text), ("enabled", false.into())].into(),
            Self::Separator => [("type", "separator".into())].into(),
        }
    }
}

impl Menu {
    pub async fn start(bus: &Connection, events: UnboundedSender<Event>) -> Result<Self> {
        let menu = Self { state: Arc::default(), events };
        bus.object_server().at(PATH, menu.clone()).await?;
        Ok(menu)
    }

    /// An action keeps its id, so that a click on a menu that was drawn earlier still means the same.
    pub async fn show(&self, bus: &Connection, entries: &[Entry]) -> Result<()> {
        let (revision, properties) = {
            let mut state = lock(&self.state);
            let old = std::mem::take(&mut state.entries);
            let ids: BTreeMap<_, _> =
                old.iter().filter_map(|(id, entry)| Some((entry.action()?, *id))).collect();
            for entry in entries {
                state.last_id += 1;
                let id = entry.action().and_then(|action| ids.get(action)).copied().unwrap_or(state.last_id);
                state.entries.push((id, entry.clone()));
            }
            state.revision += 1;
            (state.revision, state.properties())
        };
        let removed: Vec<(i32, Vec<String>)> = Vec::new();
        bus.emit_signal(None::<&str>, PATH, INTERFACE, "ItemsPropertiesUpdated", &(properties, removed))
            .await?;
        Ok(bus.emit_signal(None::<&str>, PATH, INTERFACE, "LayoutUpdated", &(revision, ROOT)).await?)
    }
}

impl State {
    fn properties(&self) -> Vec<(i32, Properties)> {
        self.entries.iter().map(|(id, entry)| (*id, entry.properties())).collect()
    }
}

#[zbus::interface(name = "com.canonical.dbusmenu", introspection_docs = false)]
impl Menu {
    #[zbus(property)]
    fn version(&self) -> u32 {
        3
    }

    #[zbus(property)]
    fn status(&self) -> &str {
        "normal"
    }

    fn get_layout(&self, parent: i32, _depth: i32, _names: Vec<String>) -> (u32, Layout) {
        let state = lock(&self.state);
        let leaf = |(id, properties)| Variant::from((id, properties, Vec::<Variant<'static>>::new()));
        let children = state.properties().into_iter().filter(|_| parent == ROOT).map(leaf).collect();
        (state.revision, (parent, [("children-display", "submenu".into())].into(), children))
    }

    fn get_group_properties(&self, ids: Vec<i32>, _names: Vec<String>) -> Vec<(i32, Properties)> {
        let mut all = lock(&self.state).properties();
        all.retain(|(id, _)| ids.is_empty() || ids.contains(id));
        all
    }

    fn event(&self, id: i32, kind: &str, _data: OwnedVariant, _time: u32) {
        let state = lock(&self.state);
        let clicked = state.entries.iter().find(|(each, _)| *each == id && kind == "clicked");
        if let Some(action) = clicked.and_then(|(_, entry)| entry.action()) {
            let _ = self.events.send(Event::Clicked(action.clone()));
        }
    }

    fn about_to_show(&self, _id: i32) -> bool {
        let _ = self.events.send(Event::MenuOpened);
        false
    }

    /// libdbusmenu sends its events in this form to a menu of version 3. The answer has the ids that were not found.
    fn event_group(&self, events: Vec<(i32, String, OwnedVariant, u32)>) -> Vec<i32> {
        events.into_iter().for_each(|(id, kind, data, time)| self.event(id, &kind, data, time));
        Vec::new()
    }

    fn about_to_show_group(&self, _ids: Vec<i32>) -> (Vec<i32>, Vec<i32>) {
        self.about_to_show(ROOT);
        (Vec::new(), Vec::new())
    }
}
