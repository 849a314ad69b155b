//! One run of a link's child, within the limits that a stranger is held to.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use status_model::{Counts, Row, SECOND, Settings, Time};
use status_source::{clock, workers};
use status_store::{FailureKind, Heard, LastHeard, Machine, Paths, Stored, VERSION};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio::time::{Instant, sleep_until, timeout};

use super::{Event, Link, LinkCommand};
use crate::cause::{Cause, LOG_IN_TIMEOUT};
use crate::error_output::ErrorOutput;
use crate::protocol::{self, Entry, FromFar, FromNear, MAX_LINE_BYTES, MAX_SESSIONS, Question};
use crate::proxy;
use crate::transport::{self, Means};

/// With `PONG_TIMEOUT`, this has a silent link noticed within 45 s.
const PING_INTERVAL: Duration = Duration::from_secs(35);
const PONG_TIMEOUT: Duration = Duration::from_secs(8);
const RATE_WINDOW: Duration = Duration::from_secs(10);
const MAX_LINES_IN_WINDOW: u32 = 1000;
/// A smaller change in the difference between the clocks is the network's delay.
const CLOCK_STEP: i64 = 10 * SECOND;

pub(super) struct Connection {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    stderr: ErrorOutput,
    line: Vec<u8>,
    window: (Instant, u32),
    /// What turns a time of that machine into ours.
    shift: i64,
    /// The rows are keyed by their keys.
    rows: BTreeMap<String, Row>,
    stored_counts: Option<Counts>,
    /// The machine has more sessions than a link carries.
    pub is_crowded: bool,
    has_said_hello: bool,
    had_agent: bool,
}

fn garbage(what: &str) -> Cause {
    Cause::new(FailureKind::Garbage, &format!("it sent {what}"))
}

impl Connection {
    /// Returns once the machine has sent all its sessions.
    /// A route that `means` does not allow fails as `Waiting`.
    pub async fn open(
        paths: &Paths,
        name: &str,
        machine: &Machine,
        settings: &Settings,
        means: Means,
    ) -> Result<(Self, Vec<Entry>), Cause> {
        if !means.may_run_any_proxy && proxy::names_a_costly_program(&machine.command.join(" ")) {
            return Err(Cause::waiting(None));
        }
        let script = transport::our_program("serve --stdio");
        let had_agent = means.ssh_agent.is_some();
        let started = transport::start(paths, name, machine, &script, means).await;
        let mut child = started.map_err(|error| Cause::new(FailureKind::Program, &format!("{error:#}")))?;
        let (Some(input), Some(output), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("the command has three pipes")
        };
        let mut connection = Self {
            child,
            input,
            output: BufReader::new(output),
            stderr: ErrorOutput::collect(stderr),
            line: Vec::new(),
            window: (Instant::now(), 0),
            shift: 0,
            rows: BTreeMap::new(),
            stored_counts: None,
            is_crowded: false,
            has_said_hello: false,
            had_agent,
        };
        let so_far = connection.stderr.so_far();
        Cause::unless_stuck(connection.hear_hello(), so_far).await??;
        // The far end waits for these, so that its first rows follow them.
        let _ = connection.input.write_all(&protocol::to_line(&FromNear::Settings(settings.clone()))).await;
        let no_sessions = |_| Cause::new(FailureKind::Network, "it does not answer");
        let entries = timeout(LOG_IN_TIMEOUT, connection.hear_sessions()).await.map_err(no_sessions)??;
        connection.store_counts(paths, name).await;
        Ok((connection, entries))
    }

    /// Notes what would be missed if the link were lost now.
    async fn store_counts(&mut self, paths: &Paths, name: &str) {
        let counts = Counts::of(self.rows.values());
        if self.stored_counts.replace(counts) == Some(counts) {
            return;
        }
        let (paths, name) = (paths.clone(), name.to_owned());
        let store = move |heard: &mut Heard| {
            heard.machines.insert(name.clone(), LastHeard { counts, is_dismissed: false });
        };
        if let Err(error) = workers::run(move || Heard::edit(&paths, store)).await {
            tracing::debug!("{error:#}");
        }
    }

    /// Start-up files can print anything first. Nothing is sent meanwhile: a shell might run it.
    async fn hear_hello(&mut self) -> Result<(), Cause> {
        loop {
            let Ok(FromFar::Hello { protocol, release, now }) = protocol::parse(&self.next_line().await?)
            else {
                continue;
            };
            if protocol != protocol::VERSION {
                let older = if protocol < protocol::VERSION { "that one" } else { "this one" };
                let text = format!(
                    "it has version {release} and this machine {VERSION}, and {older} must be upgraded"
                );
                return Err(Cause::new(FailureKind::Version, &text));
            }
            self.shift = clock::now() - now;
            self.has_said_hello = true;
            return Ok(());
        }
    }

    async fn hear_sessions(&mut self) -> Result<Vec<Entry>, Cause> {
        let mut entries = BTreeMap::new();
        loop {
            let line = self.next_line().await?;
            match self.understand(&line)? {
                FromFar::Session(entry) => drop(entries.insert(entry.row.key.clone(), *entry)),
                FromFar::Gone { key } => drop(entries.remove(&key)),
                FromFar::Ready => return Ok(entries.into_values().collect()),
                _ => {}
            }
        }
    }

    /// Passes on what the machine says, until the link is lost.
    pub async fn follow(mut self, link: &mut Link, tell: &impl Fn(Event)) -> Cause {
        let mut questions = HashMap::new();
        let mut last_serial = 0_u32;
        let mut pong_by = None;
        link.settings.mark_changed();
        loop {
            let pings = (link.epoch.elapsed().as_secs() / PING_INTERVAL.as_secs()) as u32;
            let wake_at = pong_by.unwrap_or(link.epoch + PING_INTERVAL * (pings + 1));
            let message = tokio::select! {
                whole = protocol::read_line(&mut self.output, &mut self.line, MAX_LINE_BYTES) => {
                    match self.take_line(whole).await.and_then(|line| self.understand(&line)) {
                        Err(cause) => return cause,
                        Ok(FromFar::Session(entry)) => tell(Event::Changed(entry)),
                        Ok(FromFar::Gone { key }) => tell(Event::Gone(key)),
                        Ok(FromFar::LeftOut { .. }) => tell(Event::Crowded(self.is_crowded)),
                        Ok(FromFar::Pong { now }) if self.has_clock_moved(now) => {
                            return Cause::new(FailureKind::Network, "its clock or ours has been set");
                        }
                        Ok(FromFar::Pong { .. }) => pong_by = None,
                        Ok(FromFar::Answer { serial, answer }) => {
                            let asker: Option<tokio::sync::oneshot::Sender<_>> = questions.remove(&serial);
                            drop(asker.map(|asker| asker.send(answer)));
                        }
                        Ok(_) => {}
                    }
                    self.store_counts(&link.paths, &link.name).await;
                    continue;
                }
                () = sleep_until(wake_at) => match pong_by {
                    Some(_) => return Cause::new(FailureKind::Network, "it does not answer"),
                    None => FromNear::Ping,
                },
                Ok(()) = link.settings.changed() => FromNear::Settings(link.settings.borrow().clone()),
                Some(command) = link.commands.recv() => match command {
                    LinkCommand::Refresh => FromNear::Refresh,
                    LinkCommand::Ask(mut question, asker) => {
                        if let Question::Mark { unsent, .. } = &mut question {
                            unsent.marks = unsent.marks.shifted(self.shift.saturating_neg());
                        }
                        last_serial = last_serial.wrapping_add(1);
                        questions.retain(|_, asker| !asker.is_closed());
                        questions.insert(last_serial, asker);
                        FromNear::Ask { serial: last_serial, question }
                    }
                },
            };
            if matches!(message, FromNear::Ping | FromNear::Refresh) {
                pong_by.get_or_insert(Instant::now() + PONG_TIMEOUT);
            }
            // A closed pipe shows in the next read, with its cause.
            if timeout(PONG_TIMEOUT, self.input.write_all(&protocol::to_line(&message))).await.is_err() {
                return Cause::new(FailureKind::Network, "it does not listen");
            }
        }
    }

    fn has_clock_moved(&self, its_now: Time) -> bool {
        (clock::now() - (its_now + self.shift)).saturating_abs() > CLOCK_STEP
    }

    async fn next_line(&mut self) -> Result<Vec<u8>, Cause> {
        let whole = protocol::read_line(&mut self.output, &mut self.line, MAX_LINE_BYTES).await;
        self.take_line(whole).await
    }

    async fn take_line(&mut self, is_whole: bool) -> Result<Vec<u8>, Cause> {
        if !is_whole && self.line.len() as u64 >= MAX_LINE_BYTES {
            return Err(garbage("a line of more than 64 kB"));
        }
        if !is_whole {
            let status = timeout(Duration::from_secs(1), self.child.wait()).await;
            let code = status.ok().and_then(|status| status.ok()?.code());
            return Err(Cause::of_exit(
                code,
                &self.stderr.whole().await,
                self.has_said_hello,
                self.had_agent,
            ));
        }
        if self.window.0.elapsed() > RATE_WINDOW {
            self.window = (Instant::now(), 0);
        }
        self.window.1 += 1;
        if self.window.1 > MAX_LINES_IN_WINDOW {
            return Err(garbage("more than 1,000 lines in 10 s"));
        }
        Ok(std::mem::take(&mut self.line))
    }

    fn understand(&mut self, line: &[u8]) -> Result<FromFar, Cause> {
        let mut message = protocol::parse(line).map_err(garbage)?;
        match &mut message {
            FromFar::Session(entry) => {
                entry.revision = Some(entry.marks.revision());
                entry.marks = entry.marks.shifted(self.shift);
                let row = &mut entry.row;
                let optional = row.resets_at.iter_mut().chain(&mut row.quiet_since);
                for time in [&mut row.since, &mut row.age_from].into_iter().chain(optional) {
                    time.0 = Time::plausible((time.0 + self.shift).0).unwrap_or_else(clock::now);
                }
                self.rows.insert(row.key.clone(), row.clone());
            }
            FromFar::Gone { key } => drop(self.rows.remove(key)),
            FromFar::LeftOut { count } => self.is_crowded = *count > 0,
            _ => {}
        }
        if self.rows.len() > MAX_SESSIONS {
            return Err(garbage("more than 256 sessions"));
        }
        Ok(message)
    }
}

impl Drop for Connection {
    /// The whole group, because a jump host's ssh is a child of ours.
    fn drop(&mut self) {
        if let Some(group) = self.child.id().and_then(|pid| rustix::process::Pid::from_raw(pid as i32)) {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::{mpsc, watch};

    use super::*;

    #[tokio::test]
    async fn a_link_that_falls_silent_is_lost_within_45_seconds() {
        let home = tempfile::tempdir().unwrap();
        let paths = Paths { home: home.path().to_owned() };
        let hello =
            FromFar::Hello { protocol: protocol::VERSION, release: Default::default(), now: clock::now() };
        let lines = [protocol::to_line(&hello), protocol::to_line(&FromFar::Ready)].concat();
        std::fs::write(home.path().join("lines"), lines).unwrap();
        let script = format!("cat {}/lines; cat >/dev/null", home.path().display());
        let machine = Machine { command: vec!["sh".into(), "-c".into(), script], ..Machine::default() };
        let settings = Settings::default();
        let opened = Connection::open(&paths, "far", &machine, &settings, Means::of_the_user()).await;

        tokio::time::pause();
        let mut link = Link {
            paths,
            links: Default::default(),
            name: "far".to_owned(),
            machine,
            commands: mpsc::unbounded_channel().1,
            settings: watch::channel(settings).1,
            epoch: Instant::now(),
            is_asked_for: true,
            needs_log_in: false,
        };
        let cause = opened.unwrap().0.follow(&mut link, &drop).await;
        assert_eq!((cause.kind, link.epoch.elapsed().as_secs()), (FailureKind::Network, 43));
    }
}
