//! `daemon`: the helper. It runs the engine and publishes the board, until its bus goes away.

use anyhow::{Context, Result};

use crate::bus::service::{Published, Publisher};
use crate::engine::Engine;
use crate::kept::{Ages, Kept};
use crate::paths::Paths;
use crate::setup::doctor::Problems;

pub async fn run(paths: &Paths) -> Result<()> {
    let mut engine = Engine::watching(paths).await?;
    let mut problems = Problems::new(paths);
    let mut current = |engine: &mut Engine| {
        let problems_now = problems.now(engine.is_polling());
        engine.also_watch(problems.files());
        Published { view: engine.view().clone(), problems: problems_now }
    };
    let publisher = Publisher::start(paths, current(&mut engine)).await?;
    let mut stored = None;

    loop {
        tokio::select! {
            advanced = engine.advance() => advanced?,
            () = publisher.refresh.notified() => engine.resurvey(),
            () = publisher.bus.closed() => return Ok(()),
        }
        match publisher.publish(current(&mut engine)).await {
            Err(zbus::Error::InputOutput(_)) => return Ok(()),
            published => published.context("cannot publish on the session bus")?,
        }

        let ages = engine.ages();
        if stored.as_ref() != Some(&ages) {
            // On a full disk the ages still hold for as long as this helper runs.
            if let Err(error) = Ages::edit(paths, |kept| kept.clone_from(&ages)) {
                tracing::debug!("{error:#}");
            }
            stored = Some(ages);
        }
    }
}
