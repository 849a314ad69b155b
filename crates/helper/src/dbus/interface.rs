//! The helper's D-Bus interface. docs/scripting.md describes the public members, which only ever grow.
//! `Revisions`, `Watching`, `UserActive` and the `Shell…` members are private to our extension.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use status_jump::{Activity, Window};
use status_model::{Board, Marking, SECOND, Session, Settings};
use status_source::clock;
use status_source::workers::lock;
use status_store::{Paths, Stored, settings};
use zbus::object_server::SignalEmitter;
use zbus::{OwnedVariant, Variant, fdo};

use super::published::{Published, cut_off, out_of_reach, problems};
use super::shell::{Reply, Shell};
use crate::bus::{Fields, fields_of};
use crate::protocol::{Goal, StartingPoint, Trip};
use crate::{Caller, Core};

/// The fields of a [`Window`], in their order.
type WindowFields = (u64, u32, String, bool, String, String, String);

pub(crate) struct Interface {
    core: Arc<Core>,
    shell: Shell,
    published: Arc<Mutex<Published>>,
    /// The shortcuts that the extension could not have, for `doctor`.
    taken_shortcuts: Mutex<Vec<String>>,
}

fn failed(error: anyhow::Error) -> fdo::Error {
    fdo::Error::Failed(format!("{error:#}"))
}

impl Interface {
    pub fn new(core: Arc<Core>, shell: Shell, published: Arc<Mutex<Published>>) -> Self {
        Self { core, shell, published, taken_shortcuts: Mutex::default() }
    }

    fn board(&self) -> Board {
        lock(&self.published).view.board.clone()
    }

    async fn go(&self, goal: Goal) -> fdo::Result<Fields> {
        match self.core.go(&Caller::default(), goal, StartingPoint::default()).await.map_err(failed)? {
            Trip::Made(jump) => Ok(fields_of(&jump.result)),
            Trip::Stayed(stay) if stay.silent.is_empty() => Ok(Fields::new()),
            Trip::Stayed(stay) => Ok([("silent".to_owned(), stay.silent.into())].into()),
        }
    }

    async fn mark(&self, is_meant: impl Fn(&Session) -> bool, marking: Marking) -> fdo::Result<()> {
        let meant = self.board().sessions.into_iter().filter(|session| is_meant(session));
        let episodes: Vec<_> = meant.map(|session| session.current_episode()).collect();
        self.core.mark(&episodes, marking).await.map_err(failed)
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
        problems(&self.board())
    }

    #[zbus(property)]
    fn cut_off(&self) -> Vec<Fields> {
        cut_off(&self.board())
    }

    #[zbus(property)]
    fn watching(&self) -> u32 {
        u32::from(*self.shell.watching().borrow())
    }

    #[zbus(property(emits_changed_signal = "const"))]
    fn version(&self) -> &str {
        status_store::VERSION
    }

    async fn focus(&self, key: String) -> fdo::Result<Fields> {
        self.go(Goal::Session(key)).await
    }

    /// Answers with no fields where no other session that can be reached wants attention.
    async fn focus_next(&self) -> fdo::Result<Fields> {
        self.go(Goal::Next).await
    }

    async fn back(&self) -> fdo::Result<Fields> {
        self.go(Goal::Back).await
    }

    async fn in_front(&self, key: &str) -> bool {
        self.core.is_in_front_on_gnome(key).await
    }

    /// Answers with the key of the session that has the keyboard, or with nothing.
    async fn shell_here(&self) -> fdo::Result<String> {
        let here = self.core.session_here(&Caller::default(), StartingPoint::default()).await;
        Ok(here.map_err(failed)?.unwrap_or_default())
    }

    /// Answers with why the session did not start, or with nothing.
    async fn reopen(&self, key: String) -> String {
        let reopened = self.core.reopen(&Caller::default(), key, StartingPoint::default()).await;
        reopened.err().map(|error| format!("{error:#}")).unwrap_or_default()
    }

    async fn shell_acknowledge(&self, keys: Vec<String>) -> fdo::Result<()> {
        self.core.acknowledge(keys).await.map_err(failed)
    }

    /// A key can also be that of a cut-off session, or the name of a machine that is out of reach.
    async fn dismiss(&self, keys: Vec<String>, undo: bool) -> fdo::Result<()> {
        for machine in out_of_reach(&self.board()).into_iter().filter(|machine| keys.contains(machine)) {
            self.core.dismiss_machine(machine, undo).await.map_err(failed)?;
        }
        if !undo {
            self.core.forget(keys.clone()).await.map_err(failed)?;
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

    /// The settings that are not given keep their value.
    async fn configure(&self, settings: HashMap<String, OwnedVariant>) -> fdo::Result<()> {
        let values = checked(&settings)?;
        self.core.write(move |paths| settings::set(paths, &values)).await.map_err(failed)
    }

    /// Takes the extension's values of those that the file has never had, and answers with all that now hold.
    async fn shell_offer_settings(&self, settings: HashMap<String, OwnedVariant>) -> fdo::Result<Fields> {
        let values = checked(&settings)?;
        let adopt = move |paths: &Paths| settings::adopt(paths, &values).and_then(|()| Settings::load(paths));
        Ok(fields_of(&self.core.write(adopt).await.map_err(failed)?))
    }

    #[zbus(property)]
    fn shell_settings(&self) -> Fields {
        fields_of(&lock(&self.published).view.settings)
    }

    #[zbus(property)]
    fn shell_icon(&self) -> String {
        self.board().icon().to_string()
    }

    #[zbus(property)]
    fn shell_echo(&self) -> Fields {
        fields_of(&self.board().echo())
    }

    /// Tries a machine's link again, also after a log-in that failed.
    async fn reconnect(&self, machine: String) -> fdo::Result<()> {
        self.core.reconnect(machine).await.map_err(failed)
    }

    fn refresh(&self) {
        self.core.refresh();
    }

    fn user_active(&self, is_input: bool) {
        self.shell.report(if is_input { Activity::Input } else { Activity::FocusChanged });
    }

    fn shell_hello(&self, is_on: bool) {
        self.shell.set_extension_on(is_on);
        if is_on {
            self.core.refresh();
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
