//! Runs the engine and publishes its board, until the bus goes away.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::engine::{Engine, Scope};
use crate::visit::{Situation, Surroundings, Visitor, watch_seen};
use anyhow::{Context, Result, bail};
use status_model::{Ages, Finding};
use status_source::workers::{self, Task, lock};
use status_source::{Following, Reader};
use status_store::{Paths, Stored};
use tokio::sync::{Notify, watch};
use zbus::fdo::RequestNameFlags;

use crate::service::bus::{self, INTERFACE, NAME, PATH, fields_of};
use crate::service::interface::Interface;
use crate::service::published::Published;
use crate::service::shell::Shell;

/// `problems` finds the faults of the set-up. `polling` is the one to add while inotify cannot serve.
pub async fn run(
    paths: &Paths,
    problems: impl Reader<Output = Vec<Finding>>,
    polling: Finding,
) -> Result<()> {
    let mut engine = Engine::watching(paths, Scope::HELPER).await?;
    let watcher = engine.context().watcher.clone();
    let (found, mut faults) = watch::channel(Vec::new());
    let _problems = Following::start(&watcher, problems, move |list| drop(found.send_replace(list)));
    let _ = tokio::time::timeout(std::time::Duration::from_secs(1), faults.changed()).await;

    let situation = watch::Sender::new(Situation::default());
    let published = Arc::<Mutex<Published>>::default();
    // Brings what callers see up to date, and returns the properties that have changed.
    let publish = |engine: &Engine, faults: &[Finding]| {
        let (mut published, mut changed) = (lock(&published), BTreeMap::new());
        if *engine.board() != situation.borrow().board {
            published.set_board(engine.board());
            changed = published.properties_of(engine.board());
        }
        if *engine.settings() != situation.borrow().settings {
            changed.insert("ShellSettings", fields_of(engine.settings()).into());
        }
        let now = Situation { board: engine.board().clone(), settings: engine.settings().clone() };
        situation.send_if_modified(|old| std::mem::replace(old, now) != *old);

        let mut problems: Vec<_> = faults.iter().chain(&engine.board().unreadable).map(fields_of).collect();
        problems.extend(watcher.workload().is_polling().then(|| fields_of(&polling)));
        problems
            .extend(engine.board().outages.iter().map(|outage| fields_of(&Finding::from(outage.clone()))));
        problems.extend(engine.board().left_out.iter().map(|each| fields_of(&Finding::left_out(each))));
        if problems != published.problems {
            changed.insert("Problems", problems.clone().into());
            published.problems = problems;
        }
        changed
    };
    publish(&engine, &faults.borrow());

    let bus = bus::connect(bus::TIMEOUT).await?;
    let shell = Shell::new(&bus).await;
    engine.set_desktop(Arc::new(shell.clone()));
    let around = Surroundings {
        paths: paths.clone(),
        links: engine.links().clone(),
        desktop: Some(Arc::new(shell.clone())),
        seat: None,
        origin: None,
        situation: situation.subscribe(),
    };
    let refresh = Arc::new(Notify::new());
    let interface =
        Interface::new(Visitor::new(around.clone()), shell.clone(), published.clone(), refresh.clone());
    bus.object_server().at(PATH, interface).await?;
    match bus.request_name_with_flags(NAME, RequestNameFlags::DO_NOT_QUEUE).await {
        Err(zbus::Error::NameTaken) => bail!("another helper is already running"),
        requested => requested?,
    };
    let _seen = Task::spawn(watch_seen(around));
    let ages = watch::Sender::new(engine.ages_to_store());
    let _ages = Task::spawn(store_ages(paths.clone(), ages.subscribe()));
    let mut watching = shell.watching();

    loop {
        let mut changed = BTreeMap::new();
        tokio::select! {
            advanced = engine.advance() => {
                advanced?;
                let next = engine.ages_to_store();
                ages.send_if_modified(|old| std::mem::replace(old, next) != *old);
            }
            _ = watching.changed() => changed.extend([("Watching", u32::from(*watching.borrow()).into())]),
            _ = faults.changed() => {}
            () = refresh.notified() => engine.refresh(),
            () = bus.closed() => return Ok(()),
        }
        changed.extend(publish(&engine, &faults.borrow()));
        if changed.is_empty() {
            continue;
        }
        let body = (INTERFACE, changed, Vec::<&str>::new());
        match bus
            .emit_signal(None::<&str>, PATH, "org.freedesktop.DBus.Properties", "PropertiesChanged", &body)
            .await
        {
            Err(zbus::Error::InputOutput(_)) => return Ok(()),
            sent => sent.context("cannot publish on the session bus")?,
        }
    }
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
