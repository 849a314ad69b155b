//! The near end of one link: connects, listens, pings, and connects again.

mod connection;
mod permission;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use status_model::{Outage, ProcessId, Settings, Time};
use status_source::clock;
use status_source::workers::lock;
use status_store::{FailedTry, FailureKind, Machine, Paths, Stored};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, timeout};

use crate::cause::Cause;
use crate::protocol::{Answer, Entry, Question};
use crate::ssh_agent::SshAgents;
use crate::transport::Means;
use connection::Connection;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LAST_RETRY: Duration = Duration::from_secs(60);
/// Longer than a jump there can take.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(8);

/// What a link tells its source. The times in an entry are by our clock, apart from `episode`.
pub(crate) enum Event {
    /// The link is up, and these are all the machine's sessions.
    Connected(Vec<Entry>),
    Changed(Box<Entry>),
    Gone(String),
    Crowded(bool),
    Lost(Outage),
    Removed,
}

pub(crate) enum LinkCommand {
    Refresh,
    Ask(Question, oneshot::Sender<Answer>),
}

/// The way to each machine's link, for a jump, a look or a mark.
#[derive(Clone, Default)]
pub struct Links {
    /// The handles are keyed by machine.
    pub(crate) handles: Arc<Mutex<HashMap<String, mpsc::UnboundedSender<LinkCommand>>>>,
    pub(crate) ssh_agents: SshAgents,
    /// The tries are keyed by machine. Each is the latest try that the user asked for.
    pub(crate) asked_tries: watch::Sender<HashMap<String, AskedTry>>,
    /// The pairings are keyed by machine and by the log-in there.
    pub(crate) pairings: Arc<Mutex<HashMap<(String, ProcessId), Pairing>>>,
    pub(crate) pairing_turn: Arc<tokio::sync::Mutex<()>>,
}

/// What is known about the way to a log-in on another machine.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pairing {
    pub ssh: Option<ProcessId>,
    pub failed_tries: u8,
}

pub(crate) struct AskedTry {
    pub asked_at: Time,
    pub failure: Option<FailedTry>,
}

impl Links {
    /// Returns `None` where the machine is out of reach.
    pub(crate) async fn ask(&self, machine: &str, question: Question) -> Option<Answer> {
        let (sender, answer) = oneshot::channel();
        lock(&self.handles).get(machine)?.send(LinkCommand::Ask(question, sender)).ok()?;
        timeout(ANSWER_TIMEOUT, answer).await.ok()?.ok()
    }

    /// Says whether a link that seems to be up answers in time. A frozen one is found out only much later otherwise.
    pub async fn answers_within(&self, machine: &str, patience: Duration) -> bool {
        let question = Question::Viewers { keys: Vec::new() };
        timeout(patience, self.ask(machine, question)).await.is_ok()
    }

    pub fn machines(&self) -> Vec<String> {
        lock(&self.handles).keys().cloned().collect()
    }

    /// Waits for the try that the user asked for at this time, and returns why it failed, if it did.
    pub async fn failure_of_try(&self, machine: &str, asked_at: Time) -> Option<FailedTry> {
        let is_made = |tries: &HashMap<String, AskedTry>| {
            tries.get(machine).is_some_and(|latest| latest.asked_at == asked_at)
        };
        self.asked_tries.subscribe().wait_for(is_made).await.ok()?[machine].failure.clone()
    }
}

pub(crate) struct Link {
    pub paths: Paths,
    pub links: Links,
    pub name: String,
    pub machine: Machine,
    pub commands: mpsc::UnboundedReceiver<LinkCommand>,
    pub settings: watch::Receiver<Settings>,
    /// All links ping at the same moments, counted from this, so that they share one wake-up.
    pub epoch: Instant,
    /// The user has just asked for a connection. That covers one try.
    pub is_asked_for: bool,
    /// The route has turned out to have a proxy that could cost the user something.
    pub needs_log_in: bool,
}

impl Link {
    pub async fn run(mut self, tell: impl Fn(Event) + Sync) {
        let mut pause = FIRST_RETRY;
        let mut lost_at: Option<Time> = None;
        loop {
            let began = Instant::now();
            let cause = match self.connect().await {
                Ok((connection, entries)) => {
                    lost_at = None;
                    tell(Event::Connected(entries));
                    tell(Event::Crowded(connection.is_crowded));
                    connection.follow(&mut self, &tell).await
                }
                Err(cause) => cause,
            };
            tracing::debug!("{}: {cause:?}", self.name);
            let since = *lost_at.get_or_insert_with(clock::now);
            tell(Event::Lost(cause.outage(&self.name, &self.machine, since)));
            if !cause.may_pass() {
                return;
            }
            if cause.kind == FailureKind::Garbage {
                pause = LAST_RETRY;
            } else if began.elapsed() > LAST_RETRY {
                pause = FIRST_RETRY;
            }
            // Opening the menu cuts the pause short. A question goes unanswered.
            let refreshed = async { while let Some(LinkCommand::Ask(..)) = self.commands.recv().await {} };
            let _ = timeout(pause, refreshed).await;
            pause = LAST_RETRY.min(pause * 2);
        }
    }
}

/// Connects once, at the user's wish. Returns how many sessions the machine lists, and whether it has more.
pub async fn try_once(paths: &Paths, name: &str, machine: &Machine) -> Result<(usize, bool), Cause> {
    let settings = Settings::read(paths).unwrap_or_default();
    let (connection, entries) =
        Connection::open(paths, name, machine, &settings, Means::of_the_user()).await?;
    Ok((entries.len(), connection.is_crowded))
}
