//! The helper's D-Bus interface. An old extension meets a new helper after each upgrade, so it only ever grows.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;
use status_jump::{Outcome, Reply, Shortfall, Window};
use status_model::{Row, Settings};
use tokio::sync::{Notify, watch};
use zbus::object_server::SignalEmitter;
use zbus::{Connection, OwnedVariant, Variant, fdo};

use super::shell::{Requests, Shell};
use super::{Fields, INTERFACE, NAME, PATH, SHELL, fields_of};
use crate::commands::focus;
use crate::engine::View;
use crate::kept::{Dismissals, Kept};
use crate::paths::Paths;
use crate::setup::doctor::Finding;

/// After this long, `FocusNext` starts again from the first session.
const ROUND: Duration = Duration::from_secs(30);

#[derive(Clone, PartialEq)]
pub struct Published {
    pub view: View,
    pub problems: Vec<Finding>,
}

/// The helper's end of the service.
pub struct Publisher {
    pub bus: Connection,
    /// Signalled by `Refresh`.
    pub refresh: Arc<Notify>,
    published: watch::Sender<Arc<Published>>,
}

impl Publisher {
    pub async fn start(paths: &Paths, first: Published) -> Result<Self> {
        let (published, refresh) = (watch::Sender::new(Arc::new(first)), Arc::new(Notify::new()));
        let service = Service {
            paths: paths.clone(),
            published: published.subscribe(),
            refresh: refresh.clone(),
            requests: Requests::default(),
            new_jump: Notify::new(),
            visited: Mutex::new((Instant::now(), Vec::new())),
        };
        let builder = super::builder()?.serve_at(PATH, service).name(NAME);
        let builder = builder.allow_name_replacements(false).replace_existing_names(false);
        let bus =
            super::build(builder, super::TIMEOUT).await.map_err(|error| match error.downcast_ref() {
                Some(zbus::Error::NameTaken) => anyhow::anyhow!("another helper is already running"),
                _ => error,
            })?;
        Ok(Self { bus, refresh, published })
    }

    /// All that changed goes in one signal, so that `Sessions` and `Others` never disagree.
    pub async fn publish(&self, next: Published) -> zbus::Result<()> {
        let next = Arc::new(next);
        let before = self.published.send_replace(next.clone());
        let mut changed = HashMap::<&str, Variant<'_>>::new();
        if before.view.board != next.view.board {
            changed.insert("Sessions", records(&next.view.board.sessions).into());
            changed.insert("Others", next.view.board.others.into());
        }
        if before.problems != next.problems {
            changed.insert("Problems", records(&next.problems).into());
        }
        if changed.is_empty() {
            return Ok(());
        }
        let body = (INTERFACE, changed, Vec::<&str>::new());
        self.bus
            .emit_signal(None::<&str>, PATH, "org.freedesktop.DBus.Properties", "PropertiesChanged", &body)
            .await
    }
}

fn records(list: &[impl Serialize]) -> Vec<Fields> {
    list.iter().map(fields_of).collect()
}

fn failed(error: anyhow::Error) -> fdo::Error {
    fdo::Error::Failed(format!("{error:#}"))
}

struct Service {
    paths: Paths,
    published: watch::Receiver<Arc<Published>>,
    refresh: Arc<Notify>,
    requests: Requests,
    new_jump: Notify,
    /// The keys that `FocusNext` has been to in this round, and when it last ran.
    visited: Mutex<(Instant, Vec<String>)>,
}

impl Service {
    fn current(&self) -> Arc<Published> {
        self.published.borrow().clone()
    }

    /// A new jump ends the one before, which would otherwise take the focus away again later.
    async fn jump(&self, bus: &Connection, view: &View, row: &Row) -> Fields {
        self.new_jump.notify_waiters();
        let superseded = self.new_jump.notified();
        let jump = async {
            let shell = super::has_owner(bus, SHELL).await.then_some(Shell { bus, requests: &self.requests });
            focus::jump(&self.paths, view, row, shell.as_ref()).await
        };
        let outcome = tokio::select! {
            outcome = jump => outcome,
            () = superseded => Outcome::nothing(Shortfall::Superseded),
        };
        outcome_fields(&outcome)
    }

    fn next_to_visit<'a>(&self, view: &'a View) -> Option<&'a Row> {
        let needy =
            || view.board.sessions.iter().filter(|row| row.verdict.state.needs_user() && row.place.reachable);
        let (last_ran, visited) = &mut *self.visited.lock().ok()?;
        if last_ran.elapsed() > ROUND || needy().all(|row| visited.contains(&row.key)) {
            visited.clear();
        }
        let row = needy().find(|row| !visited.contains(&row.key))?;
        visited.push(row.key.clone());
        *last_ran = Instant::now();
        Some(row)
    }
}

fn outcome_fields(outcome: &Outcome) -> Fields {
    let mut fields = Fields::from([
        ("reached".into(), outcome.reached.clone().into()),
        ("text".into(), outcome.to_string().into()),
    ]);
    fields.extend(outcome.shortfall.map(|shortfall| ("shortfall".into(), shortfall.words().0.into())));
    fields
}

#[zbus::interface(name = "org.gnome.Shell.Extensions.ClaudeCodeStatus1", introspection_docs = false)]
impl Service {
    #[zbus(property)]
    fn sessions(&self) -> Vec<Fields> {
        records(&self.current().view.board.sessions)
    }

    #[zbus(property)]
    fn others(&self) -> u32 {
        self.current().view.board.others
    }

    #[zbus(property)]
    fn problems(&self) -> Vec<Fields> {
        records(&self.current().problems)
    }

    #[zbus(property(emits_changed_signal = "const"))]
    fn version(&self) -> &str {
        crate::VERSION
    }

    async fn focus(&self, #[zbus(connection)] bus: &Connection, key: &str) -> Fields {
        let view = &self.current().view;
        match view.board.row(key) {
            Some(row) => self.jump(bus, view, row).await,
            None => outcome_fields(&Outcome::nothing(Shortfall::Gone)),
        }
    }

    /// Answers with no fields where no session that can be reached needs the user.
    async fn focus_next(&self, #[zbus(connection)] bus: &Connection) -> Fields {
        let view = &self.current().view;
        match self.next_to_visit(view) {
            Some(row) => self.jump(bus, view, row).await,
            None => Fields::new(),
        }
    }

    fn dismiss(&self, keys: Vec<String>, undo: bool) -> fdo::Result<()> {
        let board = &self.current().view.board;
        let rows: Vec<_> = keys.iter().filter_map(|key| board.row(key)).collect();
        if undo { Dismissals::undo(&self.paths, &rows) } else { Dismissals::add(&self.paths, &rows) }
            .map_err(failed)
    }

    /// Keys that this release does not know are ignored, and those not given keep their value.
    fn configure(&self, settings: HashMap<String, OwnedVariant>) -> fdo::Result<()> {
        let invalid = |error: serde_json::Error| fdo::Error::InvalidArgs(error.to_string());
        let mut merged =
            serde_json::to_value(Settings::load(&self.paths).unwrap_or_default()).map_err(invalid)?;
        for (key, value) in settings {
            merged[key] = match &*value {
                Variant::Bool(flag) => (*flag).into(),
                Variant::U32(number) => (*number).into(),
                Variant::I32(number) => (*number).into(),
                _ => serde_json::Value::Null,
            };
        }
        let merged: Settings = serde_json::from_value(merged).map_err(invalid)?;
        Settings::edit(&self.paths, |settings| settings.clone_from(&merged)).map_err(failed)
    }

    fn refresh(&self) {
        self.refresh.notify_one();
    }

    fn shell_reply(&self, serial: u32, windows: Vec<(u64, u32, String, bool)>, text: String) {
        let windows =
            windows.into_iter().map(|(id, pid, bus_name, focused)| Window { id, pid, bus_name, focused });
        self.requests.answer(serial, Reply { windows: windows.collect(), text });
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
