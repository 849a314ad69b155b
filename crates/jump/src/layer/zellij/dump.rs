//! The output of `dump-layout`: all that a session without metadata tells. It has folders, and no pane ids.

use std::path::{Path, PathBuf};

use kdl::{KdlDocument, KdlNode};

pub(super) struct Dump(Vec<Tab>);

pub(super) struct Tab {
    pub name: String,
    focused: bool,
    /// One for each terminal pane.
    folders: Vec<PathBuf>,
}

impl Dump {
    pub fn parse(text: &str) -> Option<Self> {
        let document: KdlDocument = text.parse().ok()?;
        let layout = document.get("layout")?.children()?;
        let base = Path::new(layout.get_arg("cwd").and_then(|cwd| cwd.as_string()).unwrap_or("/"));
        let tabs = layout.nodes().iter().filter(|node| node.name().value() == "tab").map(|node| {
            let base = base.join(text_of(node, "cwd"));
            let mut folders = Vec::new();
            collect_folders(node, &base, &mut folders);
            // A tab of one pane and no bars is printed with no pane at all.
            if folders.is_empty() {
                folders.push(base);
            }
            Tab { name: text_of(node, "name").to_owned(), focused: node.get("focus").is_some(), folders }
        });
        Some(Self(tabs.collect()))
    }

    /// The tab, with its position, where exactly one pane of the whole session is in `folder`.
    pub fn only_tab_with(&self, folder: &Path) -> Option<(i64, &Tab)> {
        let tabs = (0..).zip(&self.0);
        let mut matches =
            tabs.flat_map(|tab| tab.1.folders.iter().filter(|cwd| *cwd == folder).map(move |_| tab));
        matches.next().filter(|_| matches.next().is_none())
    }

    pub fn focused_tab(&self) -> Option<i64> {
        (0..).zip(&self.0).find(|(_, tab)| tab.focused).map(|(position, _)| position)
    }
}

fn text_of<'a>(node: &'a KdlNode, property: &str) -> &'a str {
    node.get(property).and_then(|entry| entry.value().as_string()).unwrap_or_default()
}

fn children<'a>(node: &'a KdlNode, names: &'a [&str]) -> impl Iterator<Item = &'a KdlNode> {
    node.children()
        .into_iter()
        .flat_map(KdlDocument::nodes)
        .filter(|child| names.contains(&child.name().value()))
}

fn collect_folders(parent: &KdlNode, base: &Path, folders: &mut Vec<PathBuf>) {
    for node in children(parent, &["pane", "floating_panes"]) {
        let folder = base.join(text_of(node, "cwd"));
        if node.name().value() == "pane" && children(node, &["pane", "plugin"]).next().is_none() {
            folders.push(folder);
        } else {
            collect_folders(node, &folder, folders);
        }
    }
}
