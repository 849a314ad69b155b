//! The board for a front end, kept current. A helper that is lost is replaced, and the board says so meanwhile.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::fs::inotify::WatchFlags;
use status_model::{Finding, State};
use status_process::Process;
use status_source::workers::Task;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::{Client, HELLO_PATIENCE, Purpose};
use crate::View;
use crate::one_shot::OneShotWatch;
use crate::protocol::{Follower, Request, Scope};
use crate::socket::{self, Absence, Connection};

/// A helper that hangs would leave "working" on a bar for ever, so it is asked this often while a session is busy.
const PING_INTERVAL: Duration = Duration::from_secs(20);
/// At rest it is asked only if a session's file has changed, and no view has followed within this time.
const VIEW_PATIENCE: Duration = Duration::from_secs(2);
const PING_PATIENCE: Duration = Duration::from_secs(3);
/// A lost helper that is back within this time is not shown as broken.
const GRACE: Duration = Duration::from_secs(2);
/// The pause before another helper is started. It doubles while each one dies at once.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LAST_PAUSE: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
struct News {
    view: View,
    /// The helper has gone, and an upgrade has put another program at this path in place of ours.
    new_program: Option<PathBuf>,
}

pub struct Feed {
    news: watch::Receiver<News>,
    _task: Task,
}

impl Feed {
    /// Returns with the first view. At `deadline` it waits no longer for machines that are still connecting.
    pub async fn start(
        client: &Client,
        scope: Scope,
        follower: Follower,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let (sender, mut news) = watch::channel(News::default());
        let task = Task::spawn(Subscriber { client: client.clone(), scope, follower, news: sender }.run());
        news.changed().await?;
        let connected = async { news.wait_for(|news| !news.view.is_connecting).await.map(drop) };
        match deadline {
            Some(deadline) => drop(timeout_at(deadline, connected).await),
            None => connected.await?,
        }
        Ok(Self { news, _task: task })
    }

    pub fn view(&self) -> View {
        self.news.borrow().view.clone()
    }

    /// This call is safe to cancel.
    pub async fn changed(&mut self) -> Result<()> {
        self.news.changed().await.context("the board is no longer followed")
    }

    /// Returns the program that a lasting front end should now become, after an upgrade.
    pub fn new_program(&self) -> Option<PathBuf> {
        self.news.borrow().new_program.clone()
    }
}

struct Subscriber {
    client: Client,
    scope: Scope,
    follower: Follower,
    news: watch::Sender<News>,
}

impl Subscriber {
    async fn run(self) {
        let mut pause = FIRST_PAUSE;
        let mut lost_at = None;
        loop {
            let subscription = self.subscribe(lost_at.map(|_| pause));
            tokio::pin!(subscription);
            let subscribed = tokio::select! {
                subscribed = &mut subscription => subscribed,
                () = sleep_until(lost_at.unwrap_or_else(Instant::now) + GRACE), if lost_at.is_some() => {
                    self.show_as_broken();
                    subscription.await
                }
            };
            let began = Instant::now();
            match subscribed {
                Some((connection, view)) => {
                    self.follow(connection, view).await;
                    lost_at = Some(Instant::now());
                }
                None => drop(lost_at.get_or_insert(began)),
            }
            pause = if began.elapsed() > GRACE { FIRST_PAUSE } else { LAST_PAUSE.min(pause * 2) };
            if let Some(program) = Process::own().and_then(|own| own.replaced_binary()) {
                self.news.send_modify(|news| news.new_program = Some(program));
            }
        }
    }

    /// Returns the connection with its first view.
    async fn subscribe(&self, pause: Option<Duration>) -> Option<(Connection, View)> {
        if let Some(pause) = pause {
            sleep(pause).await;
        }
        let mut reached = self.client.reach_helper(HELLO_PATIENCE).await;
        // A helper that has just been started may be ended by one that takes over from it.
        let gives_up_at = Instant::now() + GRACE;
        while matches!(reached, Err(Absence::NotRunning | Absence::Unusable))
            && self.waits_for_the_helper()
            && self.client.own.get().is_none()
            && Instant::now() < gives_up_at
        {
            sleep(FIRST_PAUSE).await;
            reached = self.client.reach_helper(HELLO_PATIENCE).await;
        }
        if matches!(reached, Err(Absence::Silent)) && self.waits_for_the_helper() {
            self.show_as_broken();
            reached = self.client.reach_helper(Duration::MAX).await;
        }
        let mut connection = match reached {
            Ok(connection) => connection,
            Err(absence) => self.client.connect_to_own_core(absence).await.ok()?,
        };
        connection.send(&Request::Follow { scope: self.scope, follower: self.follower }).await.ok()?;
        let view = next_view(&mut connection).await?;
        Some((connection, view))
    }

    /// A lasting front end with a core of its own would keep second links after the helper is back.
    fn waits_for_the_helper(&self) -> bool {
        self.client.purpose == Purpose::FrontEnd && self.follower != Follower::Passing
    }

    /// Returns when the helper has ended, or has stopped answering.
    async fn follow(&self, mut connection: Connection, first: View) {
        self.show(first);
        let mut files = OneShotWatch::default();
        let mut ping_at = None;
        loop {
            if ping_at.is_none() {
                ping_at = self.plan_ping(&mut files);
            }
            tokio::select! {
                view = next_view(&mut connection) => {
                    let Some(view) = view else { return };
                    self.show(view);
                    ping_at = None;
                }
                () = files.used(), if ping_at.is_none() => ping_at = Some(Instant::now() + VIEW_PATIENCE),
                () = sleep_until(ping_at.unwrap_or_else(Instant::now)), if ping_at.is_some() => {
                    if matches!(socket::dial(&self.client.paths, PING_PATIENCE).await, Err(Absence::Silent)) {
                        return;
                    }
                    ping_at = None;
                }
            }
        }
    }

    /// Returns the time of the next ping. At rest there is none, and the sessions' files are watched instead.
    fn plan_ping(&self, files: &mut OneShotWatch) -> Option<Instant> {
        if self.client.own.get().is_some() {
            return None;
        }
        if self.news.borrow().view.board.sessions.iter().any(|session| session.state == State::Busy) {
            return Some(Instant::now() + PING_INTERVAL);
        }
        let paths = &self.client.paths;
        let registry = status_claude::registry::folder(&status_claude::account::default(paths));
        files.take_used();
        files.watch(&BTreeSet::from([paths.default_state(), registry]), WatchFlags::MODIFY);
        None
    }

    fn show(&self, view: View) {
        self.news.send_modify(|news| news.view = view);
    }

    fn show_as_broken(&self) {
        let mut view = View { settings: self.news.borrow().view.settings.clone(), ..View::default() };
        view.board.faults.push(Finding::silent_helper());
        self.show(view);
    }
}

async fn next_view(connection: &mut Connection) -> Option<View> {
    connection.receive::<Result<View, String>>(u64::MAX).await?.ok()
}
