//! What the helper can be asked. The socket and D-Bus both call this, and so does a command that has no helper.

mod answers;
mod cut_off;
mod driver;
mod jumps;
mod locate;
mod usage;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use anyhow::{Context, Result};
use status_jump::desktops::{Address, Wayland};
use status_jump::{Desktop, OwnTmux, UserActivity};
use status_machine::Links;
use status_model::{Episode, Line, Marking};
use status_process::{Environment, Process};
use status_source::workers::{self, Task, lock};
use status_source::{Fact, clock};
use status_store::{FailedTry, Heard, Machine, Machines, Paths, Stored};
use tokio::sync::{broadcast, watch};
use tokio::time::timeout;

use crate::View;
use crate::engine::SetUpCheck;
use crate::protocol::{Evidence, Follower, Freshness, Scope};
use crate::visit::{Navigator, Spot, TmuxUser, Viewpoint, watch_seen};
pub use answers::time_on_screen;
use driver::Driver;
use usage::{InUse, Usage};

/// A write to the kept folder that takes longer has met a disk that hangs.
const WRITE_PATIENCE: Duration = Duration::from_secs(10);

/// How long a core will run.
#[derive(Clone, Copy, PartialEq)]
pub enum Lifetime {
    /// The core is in a command that looks once, so it watches no file.
    OneLook,
    /// The core is in a command that follows the board or jumps.
    OneCommand,
    Resident,
    WithTheBus,
}

impl Lifetime {
    fn is_resident(self) -> bool {
        matches!(self, Self::Resident | Self::WithTheBus)
    }
}

/// Whoever has made a request. The desktop, the terminal, the account and the ssh agent are theirs.
#[derive(Default)]
pub struct Caller {
    /// This is `None` for a call over D-Bus, which counts as one from the desktop of that bus.
    pub(crate) process: Option<Process>,
    environment: Environment,
}

impl Caller {
    pub(crate) fn of(process: Process) -> Self {
        Self { environment: Environment::of(&process), process: Some(process) }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        let now = self.process.as_ref().and_then(|process| Process::with_id(process.id()));
        now.is_some_and(|process| process.stop.is_some())
    }
}

pub struct Core {
    paths: Paths,
    lifetime: Lifetime,
    links: Links,
    usage: Usage,
    driver: Driver,
    navigator: Navigator,
    /// Presses wait for this in the order in which they came.
    press_order: tokio::sync::Mutex<()>,
    /// So do changes to the kept files.
    write_order: tokio::sync::Mutex<()>,
    reopen_order: tokio::sync::Mutex<()>,
    /// Each message is the key of a session that was reopened, and why its agent did not start.
    failed_starts: broadcast::Sender<(String, String)>,
    /// The desktop of the bus that this core serves, if it serves one.
    gnome: OnceLock<(Arc<dyn Desktop>, Arc<dyn UserActivity>)>,
    /// The other desktops that callers have been on, with the latest last.
    desktops: tokio::sync::Mutex<Vec<Wayland>>,
    /// Each monitor has a bar, and all the bars of one desktop share one task that notices what is seen.
    seen_tasks: Mutex<Vec<(Address, Weak<Task>)>>,
    /// The answer to a key, for as long as the bars should show it.
    pub(crate) answer: watch::Sender<Option<Line>>,
    answer_timer: Mutex<Option<Task>>,
}

/// A front end's hold on the core, which lasts until this is dropped.
pub struct Attachment {
    _in_use: InUse,
    _seen: Option<Arc<Task>>,
}

impl Core {
    /// Returns at once. The first requests wait until the sessions have been read.
    /// `starter` has the variables of whoever has started this process, who is its first caller.
    pub fn start(paths: &Paths, check: SetUpCheck, lifetime: Lifetime, starter: Environment) -> Arc<Self> {
        let (links, usage) = (Links::default(), Usage::default());
        Arc::new(Self {
            driver: Driver::start(paths, check, lifetime, starter, &links, &usage),
            paths: paths.clone(),
            lifetime,
            links,
            usage,
            navigator: Navigator::default(),
            press_order: Default::default(),
            write_order: Default::default(),
            reopen_order: Default::default(),
            failed_starts: broadcast::Sender::new(1),
            gnome: OnceLock::new(),
            desktops: Default::default(),
            seen_tasks: Mutex::default(),
            answer: watch::Sender::default(),
            answer_timer: Mutex::default(),
        })
    }

    pub(crate) fn lifetime(&self) -> Lifetime {
        self.lifetime
    }

    pub(crate) async fn unused_for(&self, time: Duration) {
        self.usage.unused_for(time).await;
    }

    /// Returns only if the engine has stopped.
    pub(crate) async fn failure(&self) -> anyhow::Error {
        self.driver.failure().await
    }

    pub fn views(&self) -> watch::Receiver<View> {
        self.driver.views.clone()
    }

    /// Returns once the board is as fresh as asked, and has the caller's own account.
    pub async fn catch_up(&self, caller: &Caller, freshness: Freshness) -> Result<()> {
        self.driver.catch_up(&caller.environment, freshness).await
    }

    /// Has everything looked at again, and does not wait for that.
    pub(crate) fn refresh(&self) {
        self.driver.order(|engine| engine.refresh());
    }

    pub(crate) async fn view(&self, caller: &Caller, scope: Scope, freshness: Freshness) -> Result<View> {
        let _in_use = self.usage.begin(scope);
        self.catch_up(caller, freshness).await?;
        let mut view = self.connected_view().await?;
        scope.narrow(&mut view);
        Ok(view)
    }

    async fn connected_view(&self) -> Result<View> {
        Ok(self.views().wait_for(|view| !view.is_connecting).await?.clone())
    }

    /// Makes this the desktop of each call that has no process.
    pub fn set_gnome(&self, desktop: Arc<dyn Desktop>, user: Arc<dyn UserActivity>) {
        self.driver.use_desktop(desktop.clone());
        self.gnome.get_or_init(|| (desktop, user));
    }

    /// The panel is a front end for as long as the bus lasts.
    pub async fn attach_gnome(&self) -> Result<Attachment> {
        let in_use = self.usage.begin(Scope::AllMachines);
        self.catch_up(&Caller::default(), Freshness::Noticed).await?;
        let seen = Task::spawn(watch_seen(self.on_gnome()));
        Ok(Attachment { _in_use: in_use, _seen: Some(Arc::new(seen)) })
    }

    pub(crate) async fn attach(
        &self,
        caller: &Caller,
        scope: Scope,
        follower: Follower,
        tmux: Option<OwnTmux>,
    ) -> Attachment {
        let seen = match (tmux, follower) {
            (Some(tmux), _) => {
                let viewpoint = Viewpoint { user: Some(Arc::new(TmuxUser::new(tmux))), ..self.nowhere() };
                Some(Arc::new(Task::spawn(watch_seen(viewpoint))))
            }
            (None, Follower::Bar) => self.seen_task_for(&caller.environment).await,
            (None, _) => None,
        };
        Attachment { _in_use: self.usage.begin(scope), _seen: seen }
    }

    async fn seen_task_for(&self, environment: &Environment) -> Option<Arc<Task>> {
        let viewpoint = self.on_other_desktop(environment).await?;
        let (Spot::Desktop(address), Some(desktop)) = (viewpoint.spot.clone(), &viewpoint.desktop) else {
            return None;
        };
        if self.gnome.get().is_none() {
            self.driver.use_desktop(desktop.clone());
        }
        let mut tasks = lock(&self.seen_tasks);
        tasks.retain(|(_, task)| task.strong_count() > 0);
        let running = tasks.iter().find(|(other, _)| *other == address).and_then(|(_, task)| task.upgrade());
        Some(running.unwrap_or_else(|| {
            let task = Arc::new(Task::spawn(watch_seen(viewpoint)));
            tasks.push((address, Arc::downgrade(&task)));
            task
        }))
    }

    /// Changes a kept file on another thread, so that a slow disk holds up nothing but other changes.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&Paths) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let paths = self.paths.clone();
        let in_order = async {
            let _turn = self.write_order.lock().await;
            workers::run(move || write(&paths)).await
        };
        let hangs = || format!("{} does not answer", self.paths.kept().display());
        timeout(WRITE_PATIENCE, in_order).await.ok().with_context(hangs)?
    }

    pub async fn mark(&self, episodes: &[Episode], marking: Marking) -> Result<()> {
        let mut sessions = self.driver.views.borrow().board.sessions.clone();
        sessions.retain(|session| episodes.contains(&session.current_episode()));
        let machines: BTreeSet<_> = sessions.iter().filter_map(|session| session.machine.clone()).collect();
        self.write(move |paths| status_store::mark(paths, &sessions, marking, clock::now())).await?;
        // A resident helper sends these by itself. A command would have ended before its links did.
        for machine in machines.iter().filter(|_| !self.lifetime.is_resident()) {
            status_machine::send_marks(&self.paths, &self.links, machine).await;
        }
        Ok(())
    }

    pub(crate) async fn dismiss_machine(&self, name: String, undo: bool) -> Result<()> {
        self.write(move |paths| Heard::set_dismissed(paths, &name, !undo)).await
    }

    pub(crate) async fn add_machine(
        &self,
        caller: &Caller,
        name: String,
        machine: Machine,
    ) -> Result<Option<FailedTry>> {
        let _in_use = self.usage.begin(Scope::AllMachines);
        // Only a change that comes while the links run counts as the user's wish.
        self.catch_up(caller, Freshness::Noticed).await?;
        let (stored_name, asked_at) = (name.clone(), machine.asked_at);
        let add = move |list: &mut Machines| drop(list.machines.insert(stored_name.clone(), machine.clone()));
        self.write(move |paths| Machines::edit(paths, add)).await?;
        Ok(self.links.failure_of_try(&name, asked_at).await)
    }

    /// Tries a machine's link again, also after a log-in that failed.
    pub(crate) async fn reconnect(&self, name: String) -> Result<()> {
        let ask = move |list: &mut Machines| {
            if let Some(machine) = list.machines.get_mut(&name) {
                machine.ask(clock::now());
            }
        };
        self.write(move |paths| Machines::edit(paths, ask)).await
    }

    pub(crate) async fn explain(&self) -> Result<Evidence> {
        let owned = |facts: Vec<Fact>| -> Vec<_> {
            facts.into_iter().map(|(label, text)| (label.to_owned(), text)).collect()
        };
        let mut evidence = Evidence::default();
        for explanation in self.driver.ask(|engine| engine.explain()).await? {
            evidence.general.extend(owned(explanation.general));
            evidence
                .sessions
                .extend(explanation.sessions.into_iter().map(|(key, facts)| (key, owned(facts))));
        }
        Ok(evidence)
    }
}
