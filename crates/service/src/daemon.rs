//! Runs the engine and publishes its board, until the bus goes away.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use status_engine::{Engine, Scope};
use status_model::Ages;
use status_source::workers::{self, Task};
use status_source::{Following, Outage, Reader};
use status_store::{Paths, Stored};
use tokio::sync::watch;
use zbus::Connection;

use crate::bus::{self, Fields, NAME, PATH, fields_of};
use crate::interface::Interface;
use crate::properties::{EncodedRows, announce};
use crate::seen::SeenWatcher;
use crate::shell::{Shell, ShellIfPresent};
use crate::state::State;

/// `problems` finds the faults of the set-up. `polling` is the one to add while inotify cannot serve.
pub async fn run<P: Serialize + From<Outage>>(
    paths: &Paths,
    problems: impl Reader<Output = Vec<P>>,
    polling: P,
) -> Result<()> {
    let mut engine = Engine::watching(paths, Scope::HELPER).await?;
    let watcher = engine.context().watcher.clone();
    let (found, mut faults) = watch::channel(Vec::new());
    let deliver = move |list: Vec<P>| drop(found.send_replace(list.iter().map(fields_of).collect()));
    let _problems = Following::start(&watcher, problems, deliver);
    let _ = tokio::time::timeout(std::time::Duration::from_secs(1), faults.changed()).await;
    let problems = |faults: &watch::Receiver<Vec<Fields>>, engine: &Engine| {
        let mut problems = faults.borrow().clone();
        problems.extend(watcher.workload().is_polling().then(|| fields_of(&polling)));
        problems.extend(engine.outages().into_iter().map(|outage| fields_of(&P::from(outage))));
        problems
    };

    let state = Arc::new(State::new(paths, engine.links()));
    let mut rows = EncodedRows::default();
    update_view(&state, &mut rows, &engine)?;
    state.view.send_modify(|view| view.problems = problems(&faults, &engine));
    let bus = serve(&state).await?;
    let shell = Shell { bus: bus.clone(), requests: state.requests.clone() };
    engine.set_desktop(Arc::new(ShellIfPresent(shell.clone())));
    let _seen = Task::spawn(SeenWatcher::new(state.clone(), shell).run());
    let ages = watch::Sender::new(engine.ages_to_store());
    let _ages = Task::spawn(store_ages(paths.clone(), ages.subscribe()));
    let mut watching = state.watching.subscribe();

    loop {
        let mut sent = Ok(());
        tokio::select! {
            advanced = engine.advance() => {
                let has_board_changed = advanced?;
                if has_board_changed || *engine.settings() != state.settings() {
                    update_view(&state, &mut rows, &engine)?;
                }
                if has_board_changed {
                    sent = bus.send(&rows.signal(engine.board())?).await;
                }
                let next = engine.ages_to_store();
                ages.send_if_modified(|old| std::mem::replace(old, next) != *old);
            }
            _ = watching.changed() => {
                let serial = *watching.borrow();
                sent = announce(&bus, "Watching", serial.into()).await;
            }
            _ = faults.changed() => {}
            () = state.refresh.notified() => engine.refresh(),
            () = bus.closed() => return Ok(()),
        }
        let next = problems(&faults, &engine);
        if next != state.view.borrow().problems {
            state.view.send_modify(|view| view.problems.clone_from(&next));
            sent = sent.and(announce(&bus, "Problems", next.into()).await);
        }
        match sent {
            Err(zbus::Error::InputOutput(_)) => return Ok(()),
            sent => sent.context("cannot publish on the session bus")?,
        }
    }
}

fn update_view(state: &State, rows: &mut EncodedRows, engine: &Engine) -> Result<()> {
    rows.update(engine.board())?;
    state.view.send_modify(|view| {
        view.board.clone_from(engine.board());
        view.revisions = rows.revisions();
        view.settings.clone_from(engine.settings());
    });
    Ok(())
}

async fn serve(state: &Arc<State>) -> Result<Connection> {
    let builder = bus::builder()?.serve_at(PATH, Interface::new(state.clone())).name(NAME);
    let builder = builder.allow_name_replacements(false).replace_existing_names(false);
    bus::build(builder, bus::TIMEOUT).await.map_err(|error| match error.downcast_ref() {
        Some(zbus::Error::NameTaken) => anyhow!("another helper is already running"),
        _ => error,
    })
}

async fn store_ages(paths: Paths, mut ages: watch::Receiver<Ages>) {
    ages.mark_changed();
    while ages.changed().await.is_ok() {
        let (paths, next) = (paths.clone(), ages.borrow().clone());
        // On a full disk the ages still hold for as long as this helper runs.
        if let Err(error) = workers::run(move || Ages::edit(&paths, |stored| stored.clone_from(&next))).await
        {
            tracing::debug!("{error:#}");
        }
    }
}
