//! The requests about sessions that were cut off.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use status_model::{Line, Roster, RosterEntries, RosterEntry};
use status_process::Process;
use status_source::workers;
use status_store::{NAME, Paths, Stored};
use tokio::time::timeout;

use super::{Caller, Core};
use crate::protocol::{Freshness, Reopened, StartingPoint};
use crate::visit::Viewpoint;

/// This is for a terminal, a shell with its start-up files, and the agent.
const START_PATIENCE: Duration = Duration::from_secs(30);

impl Core {
    async fn edit_roster(&self, edit: impl FnOnce(&mut RosterEntries) + Send + 'static) -> Result<()> {
        let edit_and_copy = move |engine: &mut crate::engine::Engine| {
            engine.edit_roster(edit);
            engine.roster_to_store()
        };
        let roster = self.driver.ask(edit_and_copy).await?;
        // A resident helper stores each change by itself.
        if self.lifetime.is_resident() {
            return Ok(());
        }
        self.write(move |paths| Roster::edit(paths, |stored| stored.take_over(&roster))).await
    }

    /// The user has had these in front of them, so they stop calling.
    pub(crate) async fn acknowledge(&self, keys: Vec<String>) -> Result<()> {
        self.edit_roster(move |entries| {
            let shown = entries.0.iter_mut().filter(|(key, entry)| entry.has_ended && keys.contains(key));
            shown.for_each(|(_, entry)| entry.is_acknowledged = true);
        })
        .await
    }

    pub(crate) async fn forget(&self, keys: Vec<String>) -> Result<()> {
        self.edit_roster(move |entries| {
            entries.0.retain(|key, entry| !entry.has_ended || !keys.contains(key))
        })
        .await
    }

    /// A helper that ends for lack of use cannot know what becomes of the live sessions.
    pub(crate) async fn forget_the_living(&self) -> Result<()> {
        let mut roster = self.driver.ask(|engine| engine.roster_to_store()).await?;
        roster.machines.values_mut().for_each(|entries| entries.0.retain(|_, entry| entry.has_ended));
        self.write(move |paths| Roster::edit(paths, |stored| stored.take_over(&roster))).await
    }

    pub(crate) async fn ended_entry(&self, key: String) -> Result<RosterEntry> {
        let find = move |engine: &mut crate::engine::Engine| engine.roster()?.0.get(&key).cloned();
        let entry = self.driver.ask(find).await?.context("it is no longer on the list")?;
        ensure!(entry.has_ended, "it is open already");
        Ok(entry)
    }

    /// Returns the session's entry, if we may run what opens it.
    pub(crate) async fn checked_entry(&self, key: String) -> Result<RosterEntry> {
        let entry = self.ended_entry(key).await?;
        if let Some(obstacle) = &entry.launch.obstacle {
            bail!("{obstacle}. `{NAME} reopen --print` gives the command, for you to complete");
        }
        let paths = self.paths.clone();
        workers::run(move || check_files(&paths, &entry).map(|()| entry)).await
    }

    pub(crate) fn report_failed_start(&self, key: String, why: String) {
        // Nobody listens where the session was opened in the user's own terminal.
        let _ = self.failed_starts.send((key, why));
    }

    /// Opens one session in a new window or tab, and waits until it is alive.
    pub(crate) async fn reopen(&self, caller: &Caller, key: String, from: StartingPoint) -> Result<Reopened> {
        // Two presses must not both start it.
        let _turn = self.reopen_order.lock().await;
        self.catch_up(caller, Freshness::Thorough).await?;
        let entry = self.checked_entry(key.clone()).await?;
        let mut failed_starts = self.failed_starts.subscribe();
        let viewpoint = self.locate(caller, &from).await?;
        if !open_window(caller, &viewpoint, entry.discreet_name, command_for(caller, &key)?).await? {
            return Ok(Reopened::NoWindow);
        }
        let mut views = self.views();
        let has_failed = async {
            loop {
                match failed_starts.recv().await {
                    Ok((failed, why)) if failed == key => return anyhow!(why),
                    _ => {}
                }
            }
        };
        let is_alive = async {
            views.wait_for(|view| view.board.cut_off.iter().all(|each| each.key != key)).await.map(drop)
        };
        tokio::select! {
            alive = timeout(START_PATIENCE, is_alive) => alive.ok().context("it has not started yet: look at its window")??,
            error = has_failed => return Err(error),
        }
        Ok(Reopened::Alive)
    }
}

fn check_files(paths: &Paths, entry: &RosterEntry) -> Result<()> {
    ensure!(Path::new(&entry.launch.folder).is_dir(), "its folder is gone");
    if *entry.agent == *status_claude::AGENT {
        let account = status_claude::account::of_launch(&entry.launch, paths);
        ensure!(status_claude::transcript::exists(&account, &entry.id), "its transcript is gone");
    }
    Ok(())
}

/// The user's shell comes first, because its start-up files set what the agent needs. Only plain words pass through it.
fn command_for(caller: &Caller, key: &str) -> Result<Vec<String>> {
    let shell = caller.environment.path("SHELL").or_else(|| status_process::Environment::own().path("SHELL"));
    let shell = shell.map_or("/bin/sh".to_owned(), |shell| shell.to_string_lossy().into_owned());
    let program = status_process::own_program()?;
    let resume = shlex::try_join(["exec", &program.to_string_lossy(), "resume", key])?;
    Ok(vec![shell, "-i".to_owned(), "-c".to_owned(), resume])
}

/// Says whether there was a multiplexer or a desktop to open one in.
async fn open_window(
    caller: &Caller,
    viewpoint: &Viewpoint,
    name: Line,
    command: Vec<String>,
) -> Result<bool> {
    let (process, viewpoint): (Option<Process>, _) = (caller.process.clone(), viewpoint.clone());
    workers::run_async(async move || {
        let seat = viewpoint.seat.as_ref();
        if status_jump::open_tab(process.as_ref(), seat, &name, &command, &viewpoint.settings()).await? {
            return Ok(true);
        }
        let Some(desktop) = &viewpoint.desktop else { return Ok(false) };
        desktop.open_terminal(&command).await.map(|()| true)
    })
    .await
}
