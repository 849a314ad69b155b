//! Runs the engine in a task of its own, publishes its view, and lets requests wait until it has caught up.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use status_jump::Desktop;
use status_machine::Links;
use status_model::{Ages, Roster};
use status_process::Environment;
use status_source::Watcher;
use status_source::workers::{self, Task};
use status_store::{Paths, Stored};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

use super::Lifetime;
use super::usage::Usage;
use crate::View;
use crate::engine::{Engine, FIRST_LOOK, Options, Progress, SetUpCheck};
use crate::protocol::Freshness;

/// A key waits no longer than this for files to be read. By then, a read that hangs no longer counts.
const READ_PATIENCE: Duration = Duration::from_millis(1200);
/// Sessions that change without a pause, or a multiplexer that hangs, hold up no request for longer than this.
const REST_PATIENCE: Duration = Duration::from_millis(700);
const STOPPED: &str = "the helper can no longer follow the sessions";

struct Job {
    work: Box<dyn FnOnce(&mut Engine) + Send>,
    /// This is dropped once the view shows what the work has changed.
    published: Option<oneshot::Sender<()>>,
}

pub(super) struct Driver {
    pub views: watch::Receiver<View>,
    progress: watch::Receiver<Progress>,
    jobs: mpsc::UnboundedSender<Job>,
    _task: Task,
}

struct Channels {
    views: watch::Sender<View>,
    progress: watch::Sender<Progress>,
    jobs: mpsc::UnboundedReceiver<Job>,
}

impl Driver {
    pub fn start(
        paths: &Paths,
        check: SetUpCheck,
        lifetime: Lifetime,
        starter: Environment,
        links: &Links,
        usage: &Usage,
    ) -> Self {
        let (view_sender, views) = watch::channel(View::default());
        let (progress_sender, progress) = watch::channel(Progress::Reading);
        let (jobs, job_receiver) = mpsc::unbounded_channel();
        let channels = Channels { views: view_sender, progress: progress_sender, jobs: job_receiver };
        let options = Options {
            watcher: if lifetime == Lifetime::OneLook { Watcher::for_one_look() } else { Watcher::new() },
            links: Some(links.clone()),
            check: Some(check),
            caller: starter,
            settings: None,
        };
        let (paths, usage) = (paths.clone(), usage.clone());
        let task = Task::spawn(async move {
            if let Err(error) = drive(paths, options, lifetime, usage, channels).await {
                tracing::error!("{error:#}");
            }
        });
        Self { views, progress, jobs, _task: task }
    }

    pub async fn failure(&self) -> anyhow::Error {
        self.jobs.closed().await;
        anyhow!(STOPPED)
    }

    /// Has the engine do something, and does not wait for it.
    pub fn order(&self, work: impl FnOnce(&mut Engine) + Send + 'static) {
        // If the engine has stopped, the next request reports that.
        let _ = self.jobs.send(Job { work: Box::new(work), published: None });
    }

    pub fn use_desktop(&self, desktop: Arc<dyn Desktop>) {
        self.order(|engine| engine.set_desktop(desktop));
    }

    pub async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Engine) -> T + Send + 'static,
    ) -> Result<T> {
        let (answer_sender, answer) = oneshot::channel();
        let (published_sender, published) = oneshot::channel();
        let work = Box::new(move |engine: &mut Engine| drop(answer_sender.send(work(engine))));
        self.jobs.send(Job { work, published: Some(published_sender) }).ok().context(STOPPED)?;
        let _ = published.await;
        answer.await.context(STOPPED)
    }

    pub async fn catch_up(&self, caller: &Environment, freshness: Freshness) -> Result<()> {
        let caller = caller.clone();
        self.ask(move |engine| {
            engine.learn_from(&caller);
            match freshness {
                // An engine that watches nothing has only just read everything.
                _ if engine.context().watcher.is_for_one_look() => {}
                Freshness::Noticed => engine.context().watcher.deliver_pending(),
                Freshness::Thorough => engine.refresh(),
            }
        })
        .await?;
        let (read_patience, goal) = match freshness {
            Freshness::Noticed => (READ_PATIENCE, Progress::Locating),
            Freshness::Thorough => (FIRST_LOOK, Progress::Done),
        };
        let mut progress = self.progress.clone();
        for (patience, goal) in [(read_patience, Progress::Settling), (REST_PATIENCE, goal)] {
            // After a time-out the request goes on with what is known.
            let _ = timeout(patience, progress.wait_for(|now| *now >= goal)).await;
        }
        Ok(())
    }
}

async fn drive(
    paths: Paths,
    options: Options,
    lifetime: Lifetime,
    usage: Usage,
    mut channels: Channels,
) -> Result<()> {
    let mut engine = Engine::start(&paths, options).await?;
    let workload = engine.context().watcher.workload().clone();
    let ages = watch::Sender::new(engine.ages_to_store());
    let roster = watch::Sender::new(engine.roster_to_store());
    let _writers = lifetime.is_resident().then(|| {
        let ages = keep_stored(paths.clone(), ages.subscribe(), Ages::clone_from);
        [Task::spawn(ages), Task::spawn(keep_stored(paths, roster.subscribe(), Roster::take_over))]
    });
    let mut unpublished = None;
    loop {
        let are_links_wanted = usage.are_links_wanted();
        engine.set_links_wanted(are_links_wanted);
        let progress = engine.update();
        publish(&channels.views, engine.view());
        publish(&channels.progress, progress);
        publish(&ages, engine.ages_to_store());
        publish(&roster, engine.roster_to_store());
        drop(unpublished.take());
        tokio::select! {
            woken = engine.wake_up() => woken?,
            () = workload.progress(), if progress == Progress::Reading => {}
            () = usage.links_unused(), if are_links_wanted => {}
            job = channels.jobs.recv() => {
                let Some(Job { work, published }) = job else { return Ok(()) };
                work(&mut engine);
                unpublished = published;
            }
        }
    }
}

/// Wakes the receivers only if the value has changed.
fn publish<T: PartialEq>(channel: &watch::Sender<T>, value: T) {
    channel.send_if_modified(|old| std::mem::replace(old, value) != *old);
}

async fn keep_stored<T: Stored + Send + Sync + 'static>(
    paths: Paths,
    mut values: watch::Receiver<T>,
    merge: fn(&mut T, &T),
) {
    values.mark_changed();
    while values.changed().await.is_ok() {
        let (paths, next) = (paths.clone(), values.borrow().clone());
        // On a full disk the value still holds for as long as this helper runs.
        if let Err(error) = workers::run(move || T::edit(&paths, |stored| merge(stored, &next))).await {
            tracing::debug!("{error:#}");
        }
    }
}
