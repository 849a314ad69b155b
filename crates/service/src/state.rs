//! What the parts of the helper share.

use std::sync::Arc;

use status_machine::Links;
use status_model::{Board, Settings};
use status_store::Paths;
use tokio::sync::{Notify, watch};

use crate::bus::Fields;
use crate::shell::Requests;

pub(crate) struct State {
    pub paths: Paths,
    pub links: Links,
    pub view: watch::Sender<View>,
    pub requests: Arc<Requests>,
    /// Asks the engine for a full look.
    pub refresh: Notify,
    /// The extension has noticed the user.
    pub user_active: Notify,
    /// The `Watching` property.
    pub watching: watch::Sender<u32>,
}

/// What was last published.
#[derive(Clone, Default)]
pub(crate) struct View {
    pub board: Board,
    /// One for each session.
    pub revisions: Vec<u32>,
    pub settings: Settings,
    pub problems: Vec<Fields>,
}

impl State {
    pub fn new(paths: &Paths, links: &Links) -> Self {
        Self {
            paths: paths.clone(),
            links: links.clone(),
            view: watch::Sender::default(),
            requests: Arc::default(),
            refresh: Notify::new(),
            user_active: Notify::new(),
            watching: watch::Sender::new(0),
        }
    }

    pub fn board(&self) -> Board {
        self.view.borrow().board.clone()
    }

    pub fn settings(&self) -> Settings {
        self.view.borrow().settings.clone()
    }
}
