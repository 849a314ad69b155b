//! The helper's D-Bus interface. An old extension meets a new helper after each upgrade, so it only ever grows.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use status_jump::front::Front;
use status_jump::{Failure, Outcome, Reply, Window};
use status_model::{Session, Settings};
use status_source::{clock, workers};
use status_store::{Dismissals, Machines, MarkFile, Seen, Stored};
use zbus::object_server::SignalEmitter;
use zbus::{Connection, OwnedVariant, Variant, fdo};

use crate::bus::{Fields, fields_of};
use crate::jumps::Jumps;
use crate::properties::headline_of;
use crate::shell::Shell;
use crate::state::State;

pub(crate) struct Interface {
    state: Arc<State>,
    jumps: Jumps,
    /// Keeps quick changes of a setting in order.
    configuring: tokio::sync::Mutex<()>,
}

impl Interface {
    pub fn new(state: Arc<State>) -> Self {
        Self { jumps: Jumps::new(state.clone()), state, configuring: Default::default() }
    }

    async fn shell(&self, bus: &Connection) -> Option<Shell> {
        Shell::find(bus, &self.state.requests).await
    }

    async fn mark<File: MarkFile>(&self, sessions: Vec<Arc<Session>>, undo: bool) -> fdo::Result<()> {
        let paths = self.state.paths.clone();
        let write = move || {
            if undo { File::undo(&paths, &sessions) } else { File::add(&paths, &sessions, clock::now()) }
        };
        workers::run(write).await.map_err(failed)
    }
}

fn failed(error: anyhow::Error) -> fdo::Error {
    fdo::Error::Failed(format!("{error:#}"))
}

fn outcome_fields(outcome: Outcome) -> Fields {
    let reached: Vec<_> = outcome.reached.iter().map(|reached| reached.word()).collect();
    let mut fields =
        Fields::from([("reached".into(), reached.into()), ("text".into(), outcome.to_string().into())]);
    fields.extend(outcome.shortfall.map(|shortfall| ("shortfall".into(), shortfall.word().into())));
    fields
}

fn merge(settings: &Settings, changes: &serde_json::Map<String, Value>) -> serde_json::Result<Settings> {
    let mut merged = serde_json::to_value(settings)?;
    for (key, value) in changes {
        merged[key] = value.clone();
    }
    serde_json::from_value(merged)
}

#[zbus::interface(name = "org.gnome.Shell.Extensions.ClaudeCodeStatus1", introspection_docs = false)]
impl Interface {
    #[zbus(property)]
    fn sessions(&self) -> Vec<Fields> {
        self.state.board().sessions.iter().map(|session| fields_of(&session.row)).collect()
    }

    #[zbus(property)]
    fn revisions(&self) -> Vec<u32> {
        self.state.view.borrow().revisions.clone()
    }

    #[zbus(property)]
    fn others(&self) -> u32 {
        self.state.board().others()
    }

    #[zbus(property)]
    fn headline(&self) -> Fields {
        headline_of(&self.state.board())
    }

    #[zbus(property)]
    fn problems(&self) -> Vec<Fields> {
        self.state.view.borrow().problems.clone()
    }

    #[zbus(property)]
    fn watching(&self) -> u32 {
        *self.state.watching.borrow()
    }

    #[zbus(property(emits_changed_signal = "const"))]
    fn version(&self) -> &str {
        status_store::VERSION
    }

    async fn focus(&self, #[zbus(connection)] bus: &Connection, key: &str) -> Fields {
        outcome_fields(self.jumps.to(key, self.shell(bus).await).await)
    }

    /// Answers with no fields where no other session that can be reached wants attention.
    async fn focus_next(&self, #[zbus(connection)] bus: &Connection) -> Fields {
        self.jumps.to_next(self.shell(bus).await).await.map(outcome_fields).unwrap_or_default()
    }

    async fn back(&self, #[zbus(connection)] bus: &Connection) -> Fields {
        outcome_fields(self.jumps.back(self.shell(bus).await).await)
    }

    async fn in_front(&self, #[zbus(connection)] bus: &Connection, key: &str) -> bool {
        let Some(session) = self.state.board().session(key).cloned() else { return false };
        self.jumps.front(&session, self.shell(bus).await.as_ref()).await == Front::Yes
    }

    async fn dismiss(&self, keys: Vec<String>, undo: bool) -> fdo::Result<()> {
        let mut sessions = self.state.board().sessions;
        sessions.retain(|session| keys.contains(&session.key));
        self.mark::<Dismissals>(sessions, undo).await
    }

    /// Each episode is a key and that row's `episode`, so that a newer one is left alone.
    async fn seen(&self, episodes: Vec<(String, String)>, undo: bool) -> fdo::Result<()> {
        let mut sessions = self.state.board().sessions;
        sessions.retain(|session| episodes.contains(&(session.key.clone(), session.episode.0.to_string())));
        self.mark::<Seen>(sessions, undo).await
    }

    /// Keys that this release does not know are ignored, and those not given keep their value.
    async fn configure(&self, settings: HashMap<String, OwnedVariant>) -> fdo::Result<()> {
        let to_json = |value: &Variant<'_>| match value {
            Variant::Bool(flag) => Value::from(*flag),
            Variant::U32(number) => Value::from(*number),
            Variant::I32(number) => Value::from(*number),
            _ => Value::Null,
        };
        let changes = settings.iter().map(|(key, value)| (key.clone(), to_json(value))).collect();
        merge(&Settings::default(), &changes).map_err(|error| fdo::Error::InvalidArgs(error.to_string()))?;
        let paths = self.state.paths.clone();
        let edit = move |stored: &mut Settings| {
            if let Ok(merged) = merge(stored, &changes) {
                *stored = merged;
            }
        };
        let _in_order = self.configuring.lock().await;
        workers::run(move || Settings::edit(&paths, edit)).await.map_err(failed)
    }

    /// Tries a machine's link again, also after a log-in that failed.
    async fn reconnect(&self, machine: String) -> fdo::Result<()> {
        let paths = self.state.paths.clone();
        let ask = move |list: &mut Machines| {
            if let Some(machine) = list.machines.get_mut(&machine) {
                machine.ask(clock::now());
            }
        };
        workers::run(move || Machines::edit(&paths, ask)).await.map_err(failed)
    }

    fn refresh(&self) {
        self.state.refresh.notify_one();
    }

    fn user_active(&self) {
        self.state.user_active.notify_one();
    }

    fn shell_hello(&self, actions: Vec<String>) {
        if !actions.is_empty() {
            self.state.refresh.notify_one();
        }
        self.state.requests.actions.send_replace(actions);
    }

    fn shell_reply(&self, serial: u32, windows: Vec<(u64, u32, String, bool)>, text: String) {
        let windows =
            windows.into_iter().map(|(id, pid, bus_name, focused)| Window { id, pid, bus_name, focused });
        self.state.requests.answer(serial, Ok(Reply { windows: windows.collect(), text }));
    }

    fn shell_fail(&self, serial: u32, cause: &str) {
        self.state.requests.answer(serial, Err(Failure::from_word(cause)));
    }

    #[zbus(signal)]
    async fn shell_request(
        emitter: &SignalEmitter<'_>,
        serial: u32,
        action: &str,
        window: u64,
        words: &[&str],
    ) -> zbus::Result<()>;
}
