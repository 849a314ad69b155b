//! How a command or a front end asks the helper.
//!
//! With no helper to use, the client runs the same [`Core`] in its own process, and talks to it in the same way.

mod feed;
mod start;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use status_model::{CutOff, Episode, Launch, Marking};
use status_process::{Environment, Process, terminate};
use status_store::{FailedTry, Machine, Paths, VERSION};
use tokio::net::UnixStream;
use tokio::time::timeout;

use crate::engine::SetUpCheck;
use crate::protocol::{Evidence, Freshness, Goal, Hello, Reopened, Request, Scope, StartingPoint, Trip};
use crate::socket::{self, Absence, Connection, Greeted};
use crate::{Core, Lifetime, View, server};
pub use feed::Feed;

const HELLO_PATIENCE: Duration = Duration::from_secs(1);
/// This is longer than a jump whose every step waits for its time-out.
const REPLY_PATIENCE: Duration = Duration::from_secs(30);

/// What a client is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The command looks once, and starts nothing.
    OneLook,
    /// The command follows the board for a while, and starts nothing.
    Waiting,
    /// The command draws or jumps, and starts the helper if none runs.
    FrontEnd,
}

#[derive(Clone)]
pub struct Client {
    paths: Paths,
    check: SetUpCheck,
    purpose: Purpose,
    /// Once the client has had to do without the helper, this has its own core and the reason.
    own: Arc<OnceLock<(Arc<Core>, Absence)>>,
}

impl Client {
    pub fn new(paths: &Paths, check: SetUpCheck, purpose: Purpose) -> Self {
        Self { paths: paths.clone(), check, purpose, own: Arc::default() }
    }

    /// Returns the board after a look at everything.
    pub async fn view(&self, scope: Scope) -> Result<View> {
        self.ask(&Request::View { scope, freshness: Freshness::Thorough }).await
    }

    /// Returns the board as the front ends have it, with every mark that has been made until now.
    pub async fn current_view(&self) -> Result<View> {
        self.ask(&Request::View { scope: Scope::AllMachines, freshness: Freshness::Noticed }).await
    }

    pub async fn go(&self, goal: Goal, from: StartingPoint) -> Result<Trip> {
        self.ask(&Request::Go { goal, from }).await
    }

    pub async fn session_here(&self, from: StartingPoint) -> Result<Option<String>> {
        self.ask(&Request::SessionHere(from)).await
    }

    pub async fn announce(&self, answer: &str) -> Result<()> {
        self.ask(&Request::Announce(answer.to_owned())).await
    }

    pub async fn mark(&self, episodes: Vec<Episode>, marking: Marking) -> Result<()> {
        self.ask(&Request::Mark { episodes, marking }).await
    }

    pub async fn dismiss_machine(&self, name: &str, undo: bool) -> Result<()> {
        self.ask(&Request::DismissMachine { name: name.to_owned(), undo }).await
    }

    /// Returns why the helper cannot connect, if it cannot. `own_try` is how long this process took to connect.
    pub async fn add_machine(
        &self,
        name: &str,
        machine: Machine,
        own_try: Duration,
    ) -> Result<Option<FailedTry>> {
        self.ask_within(REPLY_PATIENCE + own_try, &Request::AddMachine { name: name.to_owned(), machine })
            .await
    }

    /// Stops the call of cut-off sessions that the user has had in front of them.
    pub async fn acknowledge(&self, shown: &[CutOff]) -> Result<()> {
        let keys: Vec<_> = shown.iter().filter(|each| each.calls()).map(|each| each.key.clone()).collect();
        if keys.is_empty() { Ok(()) } else { self.ask(&Request::Acknowledge(keys)).await }
    }

    pub async fn forget(&self, key: &str) -> Result<()> {
        self.ask(&Request::Forget(vec![key.to_owned()])).await
    }

    pub async fn reopen(&self, key: &str, from: StartingPoint) -> Result<Reopened> {
        self.ask_within(3 * REPLY_PATIENCE, &Request::Reopen { key: key.to_owned(), from }).await
    }

    /// With `is_to_run`, this fails unless we may run the result.
    pub async fn launch(&self, key: &str, is_to_run: bool) -> Result<Launch> {
        self.ask(&Request::Launch { key: key.to_owned(), is_to_run }).await
    }

    pub async fn report_failed_start(&self, key: &str, why: String) -> Result<()> {
        self.ask(&Request::FailedStart { key: key.to_owned(), why }).await
    }

    pub async fn explain(&self) -> Result<Evidence> {
        self.ask(&Request::Explain).await
    }

    /// Returns the running helper, and starts none.
    pub async fn running_helper(&self) -> Option<Process> {
        let greeted = socket::dial(&self.paths, HELLO_PATIENCE).await.ok()?;
        (greeted.hello.version == VERSION).then_some(greeted.helper)
    }

    /// Says whether this client has had to do without a helper that is stopped or hangs.
    pub fn has_met_a_silent_helper(&self) -> bool {
        self.own.get().is_some_and(|(_, absence)| *absence == Absence::Silent)
    }

    async fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.ask_within(REPLY_PATIENCE, request).await
    }

    async fn ask_within<T: DeserializeOwned>(&self, patience: Duration, request: &Request) -> Result<T> {
        let mut connection = match self.reach_helper(HELLO_PATIENCE).await {
            Ok(connection) => connection,
            Err(absence) => self.connect_to_own_core(absence).await?,
        };
        let exchange = async {
            connection.send(request).await.ok()?;
            connection.receive::<Result<T, String>>(u64::MAX).await
        };
        let reply = timeout(patience, exchange).await.context("the helper does not answer")?;
        reply.context("the helper ended before it answered")?.map_err(|text| anyhow!(text))
    }

    async fn reach_helper(&self, patience: Duration) -> Result<Connection, Absence> {
        if let Some((_, absence)) = self.own.get() {
            return Err(*absence);
        }
        let may_start = self.purpose == Purpose::FrontEnd;
        let greeted = match socket::dial(&self.paths, patience).await {
            Err(Absence::NotRunning) if may_start => start::helper(&self.paths).await,
            Ok(Greeted { hello, helper, .. }) if may_start && should_replace(&hello) => {
                terminate(helper.id()).await;
                start::helper(&self.paths).await
            }
            dialled => dialled,
        }?;
        if greeted.hello.version == VERSION { Ok(greeted.connection) } else { Err(Absence::Unusable) }
    }

    async fn connect_to_own_core(&self, absence: Absence) -> Result<Connection> {
        let (core, _) = self.own.get_or_init(|| {
            if absence == Absence::Silent {
                tracing::warn!("the helper does not answer, so this command looks for itself");
            }
            let lifetime =
                if self.purpose == Purpose::OneLook { Lifetime::OneLook } else { Lifetime::OneCommand };
            (Core::start(&self.paths, self.check, lifetime, Environment::own()), absence)
        });
        let (ours, its) = UnixStream::pair()?;
        let own = Process::own().context("this process cannot be found in /proc")?;
        tokio::spawn(server::serve_client(its, own, core.clone(), None));
        let mut connection = Connection::new(ours);
        connection.receive::<Hello>(u64::MAX).await.context("no hello came")?;
        Ok(connection)
    }
}

/// A client replaces a helper of an earlier release, and never one of a later.
fn should_replace(hello: &Hello) -> bool {
    let numbers =
        |version: &str| version.split('.').map(|part| part.parse().unwrap_or(0)).collect::<Vec<u32>>();
    !hello.is_on_a_bus && numbers(&hello.version) < numbers(VERSION)
}
