//! The helper's D-Bus interface. docs/interfaces.md describes the public members, which only ever grow.
//! `Revisions`, `Watching`, `UserActive`, `GoFrom` and the `Shell…` members are private to our extension and commands.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::visit::{Goal, Visitor};
use serde_json::Value;
use status_jump::{Activity, Window};
use status_model::{Board, Marking, SECOND, Session, Settings};
use status_source::workers::lock;
use status_source::{clock, workers};
use status_store::{Heard, Machines, Paths, Stored, settings};
use tokio::sync::Notify;
use zbus::object_server::SignalEmitter;
use zbus::{OwnedVariant, Variant, fdo};

use crate::service::bus::{Fields, fields_of};
use crate::service::client::Answer;
use crate::service::published::{Published, out_of_reach};
use crate::service::shell::{Reply, Shell};

/// The fields of a [`Window`], in their order.
type WindowFields = (u64, u32, String, bool, String, String, String);

pub(crate) struct Interface {
    visitor: Visitor,
    shell: Shell,
    published: Arc<Mutex<Published>>,
    /// Asks the engine for a full look.
    refresh: Arc<Notify>,
    /// Keeps quick changes of a setting in order.
    configuring: tokio::sync::Mutex<()>,
    /// Those that the extension could not have, for `doctor`.
    taken_shortcuts: Mutex<Vec<String>>,
}

impl Interface {
    pub fn new(
        visitor: Visitor,
        shell: Shell,
        published: Arc<Mutex<Published>>,
        refresh: Arc<Notify>,
    ) -> Self {
        Self {
            visitor,
            shell,
            published,
            refresh,
            configuring: Default::default(),
            taken_shortcuts: Mutex::default(),
        }
    }

    fn board(&self) -> Board {
        self.visitor.around.board()
    }

    /// On another thread, so that a slow disk holds up no other call.
    async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&Paths) -> anyhow::Result<T> + Send + 'static,
    ) -> fdo::Result<T> {
        let paths = self.visitor.around.paths.clone();
        workers::run(move || write(&paths)).await.map_err(|error| fdo::Error::Failed(format!("{error:#}")))
    }

    async fn go(&self, goal: Goal) -> Fields {
        fields_of(&self.visitor.go(goal, None).await.map(Answer::from))
    }

    async fn mark(&self, is_meant: impl Fn(&Session) -> bool, marking: Marking) -> fdo::Result<()> {
        let mut sessions = self.board().sessions;
        sessions.retain(|session| is_meant(session));
        self.write(move |paths| status_store::mark(paths, &sessions, marking, clock::now())).await
    }

    /// Each episode is a key and that row's `episode`, so that a newer one is left alone.
    async fn mark_episodes(&self, episodes: &[(String, String)], marking: Marking) -> fdo::Result<()> {
        let is_meant =
            |session: &Session| episodes.contains(&(session.key.clone(), session.episode.0.to_string()));
        self.mark(is_meant, marking).await
    }
}

/// Keys that this release does not know are left out.
fn checked(given: &HashMap<String, OwnedVariant>) -> fdo::Result<settings::Values> {
    let to_json = |value: &Variant<'_>| match value {
        Variant::Bool(flag) => Value::from(*flag),
        Variant::U32(number) => Value::from(*number),
        Variant::I32(number) => Value::from(*number),
        _ => Value::Null,
    };
    let known = settings::values_of(&Settings::default());
    let mut values = settings::Values::new();
    for (key, value) in given.iter().filter(|(key, _)| known.contains_key(*key)) {
        settings::check(key, &to_json(value)).map_err(|error| fdo::Error::InvalidArgs(error.to_string()))?;
        values.insert(key.clone(), to_json(value));
    }
    Ok(values)
}

#[zbus::interface(name = "org.gnome.Shell.Extensions.ClaudeCodeStatus1", introspection_docs = false)]
impl Interface {
    #[zbus(property)]
    fn sessions(&self) -> Vec<Fields> {
        lock(&self.published).sessions()
    }

    #[zbus(property)]
    fn revisions(&self) -> Vec<u32> {
        lock(&self.published).revisions()
    }

    #[zbus(property)]
    fn others(&self) -> u32 {
        self.board().others()
    }

    #[zbus(property)]
    fn wanting(&self) -> u32 {
        self.board().wanting().count() as u32
    }

    #[zbus(property)]
    fn out_of_reach(&self) -> Vec<String> {
        out_of_reach(&self.board())
    }

    #[zbus(property)]
    fn headline(&self) -> Fields {
        fields_of(&self.board().headline())
    }

    #[zbus(property)]
    fn problems(&self) -> Vec<Fields> {
        lock(&self.published).problems.clone()
    }

    #[zbus(property)]
    fn watching(&self) -> u32 {
        u32::from(*self.shell.watching().borrow())
    }

    #[zbus(property(emits_changed_signal = "const"))]
    fn version(&self) -> &str {
        status_store::VERSION
    }

    async fn focus(&self, key: String) -> Fields {
        self.go(Goal::Session(key)).await
    }

    /// Answers with no fields where no other session that can be reached wants attention.
    async fn focus_next(&self) -> Fields {
        self.go(Goal::Next).await
    }

    async fn back(&self) -> Fields {
        self.go(Goal::Back).await
    }

    /// For our commands. `request` is a goal and the user's terminal, in JSON.
    async fn go_from(&self, request: &str) -> fdo::Result<Fields> {
        let (goal, seat) =
            serde_json::from_str(request).map_err(|error| fdo::Error::InvalidArgs(error.to_string()))?;
        Ok(fields_of(&self.visitor.go(goal, seat).await.map(Answer::from)))
    }

    async fn in_front(&self, key: &str) -> bool {
        let sessions = self.board().session(key).cloned().into_iter().collect();
        crate::visit::first_in_front(sessions, &self.visitor.around).await.is_some()
    }

    /// A key can also be the name of a machine that is out of reach.
    async fn dismiss(&self, keys: Vec<String>, undo: bool) -> fdo::Result<()> {
        for machine in out_of_reach(&self.board()).into_iter().filter(|machine| keys.contains(machine)) {
            self.write(move |paths| Heard::set_dismissed(paths, &machine, !undo)).await?;
        }
        let marking = if undo { Marking::BroughtBack } else { Marking::Dismissed };
        self.mark(|session| keys.contains(&session.key), marking).await
    }

    async fn seen(&self, episodes: Vec<(String, String)>, undo: bool) -> fdo::Result<()> {
        self.mark_episodes(&episodes, if undo { Marking::Unseen } else { Marking::Seen }).await
    }

    async fn snooze(&self, episodes: Vec<(String, String)>, seconds: u32) -> fdo::Result<()> {
        let until = clock::now() + i64::from(seconds) * SECOND;
        self.mark_episodes(
            &episodes,
            if seconds == 0 { Marking::Woken } else { Marking::SnoozedUntil(until) },
        )
        .await
    }

    /// Those not given keep their value.
    async fn configure(&self, settings: HashMap<String, OwnedVariant>) -> fdo::Result<()> {
        let values = checked(&settings)?;
        let _in_order = self.configuring.lock().await;
        self.write(move |paths| settings::set(paths, &values)).await
    }

    /// Takes the extension's values of those that the file has never had, and answers with all that now hold.
    async fn shell_offer_settings(&self, settings: HashMap<String, OwnedVariant>) -> fdo::Result<Fields> {
        let values = checked(&settings)?;
        let _in_order = self.configuring.lock().await;
        let adopt = move |paths: &Paths| settings::adopt(paths, &values).and_then(|()| Settings::load(paths));
        Ok(fields_of(&self.write(adopt).await?))
    }

    #[zbus(property)]
    fn shell_settings(&self) -> Fields {
        fields_of(&self.visitor.around.settings())
    }

    /// Tries a machine's link again, also after a log-in that failed.
    async fn reconnect(&self, machine: String) -> fdo::Result<()> {
        let ask = move |list: &mut Machines| {
            if let Some(machine) = list.machines.get_mut(&machine) {
                machine.ask(clock::now());
            }
        };
        self.write(move |paths| Machines::edit(paths, ask)).await
    }

    fn refresh(&self) {
        self.refresh.notify_one();
    }

    fn user_active(&self, is_input: bool) {
        self.shell.report(if is_input { Activity::Input } else { Activity::FocusChanged });
    }

    fn shell_hello(&self, is_on: bool) {
        self.shell.set_extension_on(is_on);
        if is_on {
            self.refresh.notify_one();
        }
    }

    fn shell_shortcuts_taken(&self, accelerators: Vec<String>) {
        *lock(&self.taken_shortcuts) = accelerators;
    }

    #[zbus(property(emits_changed_signal = "false"))]
    fn shell_taken_shortcuts(&self) -> Vec<String> {
        lock(&self.taken_shortcuts).clone()
    }

    fn shell_reply(&self, serial: u32, windows: Vec<WindowFields>, text: String) {
        let window = |(id, pid, title, focused, bus_name, application_path, window_path)| Window {
            id,
            pid,
            title,
            focused,
            bus_name,
            application_path,
            window_path,
        };
        self.shell.answer(serial, Ok(Reply { windows: windows.into_iter().map(window).collect(), text }));
    }

    fn shell_fail(&self, serial: u32, cause: &str) {
        self.shell.answer(serial, Err(anyhow::anyhow!("the extension refused: {cause:?}")));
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
