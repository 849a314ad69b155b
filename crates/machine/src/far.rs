//! The far end of a link: turns a board into lines, and answers the near end's questions.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use status_jump::look::{self, Viewer};
use status_jump::{Outcome, Shortfall, WayBack, login};
use status_model::{Board, Line, ProcessId, Session, Settings, Shown, State, Unsent};
use status_process::Process;
use status_source::{clock, workers};
use status_store::Paths;
use tokio::time::{Instant, sleep};

use crate::logins::height_of;
use crate::protocol::{self, Answer, Entry, FarViewer, FromFar, LogIn, MAX_SESSIONS, Question};

/// The far end sends 40 lines a second, in bursts of up to 60. The near end drops a link at 100 a second.
const LINE_INTERVAL: Duration = Duration::from_millis(25);
const MAX_BURST: Duration = Duration::from_millis(1500);
const HEIGHT_PATIENCE: Duration = Duration::from_secs(1);
const HEIGHT_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Far {
    /// The sessions are keyed by their keys.
    sent: BTreeMap<String, Arc<Session>>,
    left_out: u32,
    pub next_send_at: Option<Instant>,
    /// The near end's name for its latest round of jumps, and the way back from that round here.
    round: Option<(u64, WayBack)>,
}

pub fn hello() -> FromFar {
    FromFar::Hello {
        protocol: protocol::VERSION,
        release: Line::new(status_store::VERSION),
        now: clock::now(),
    }
}

impl Far {
    /// What the near end has not been told yet.
    pub fn news(&mut self, board: &Board) -> Vec<FromFar> {
        let mut sessions: Vec<_> = board.sessions.iter().collect();
        sessions.sort_by_key(|session| (!session.wants_attention(), session.state != State::Busy));
        let left_out = sessions.len().saturating_sub(MAX_SESSIONS) as u32;
        let sessions = sessions.into_iter().take(MAX_SESSIONS);
        let current: BTreeMap<_, _> =
            sessions.map(|session| (session.key.clone(), session.clone())).collect();
        let gone = self.sent.keys().filter(|key| !current.contains_key(*key));
        let mut news = Vec::new();
        if std::mem::replace(&mut self.left_out, left_out) != left_out {
            news.push(FromFar::LeftOut { count: left_out });
        }
        news.extend(gone.map(|key| FromFar::Gone { key: key.clone() }));
        for session in current.values().filter(|session| self.sent.get(&session.key) != Some(session)) {
            news.push(FromFar::Session(Box::new(Entry {
                row: session.row.clone(),
                project: session.project.name.clone(),
                start: session.target.as_ref().map(|target| target.process.start),
                why: Line::new(&session.why),
                need: session.need,
                marks: session.marks,
                revision: None,
            })));
        }
        self.sent = current;
        let earliest = Instant::now().checked_sub(MAX_BURST).unwrap_or_else(Instant::now);
        self.next_send_at =
            Some(self.next_send_at.unwrap_or(earliest).max(earliest) + LINE_INTERVAL * news.len() as u32);
        news
    }

    pub async fn answer(&mut self, question: Question, settings: &Settings, paths: &Paths) -> Answer {
        match question {
            Question::Focus { key, round } => self.focus(&key, round, settings.clone()).await,
            Question::Back { round } => {
                let way_back = self.way_back_of(round);
                workers::run_async(async move || go_back(way_back).await).await
            }
            Question::Viewers { keys } => {
                Answer { viewers: self.viewers(keys, settings.clone()).await, ..Answer::default() }
            }
            Question::Heights { log_ins } => Answer::of_log_ins(once_resized(log_ins).await),
            Question::Mark { key, unsent } => {
                Answer { is_marked: self.mark(&key, unsent, paths.clone()).await, ..Answer::default() }
            }
        }
    }

    fn way_back_of(&self, round: u64) -> Option<WayBack> {
        self.round.clone().filter(|(latest, _)| *latest == round).map(|(_, way_back)| way_back)
    }

    async fn focus(&mut self, key: &str, round: u64, settings: Settings) -> Answer {
        let Some(target) = self.sent.get(key).and_then(|session| session.target.clone()) else {
            return Answer { shortfall: Some(Shortfall::Gone.to_string()), ..Answer::default() };
        };
        let can_attach = login::can_attach(&target);
        let way_back = self.way_back_of(round).unwrap_or_default();
        let trail = way_back.trail(None);
        self.round = Some((round, way_back));
        let (outcome, viewers) = workers::run_async(async move || {
            let outcome = status_jump::jump(&target, &settings, None, &trail).await;
            (outcome, look::outer_viewers(Viewer::of(0, &target).into_iter().collect(), &settings).await)
        })
        .await;
        // The near end has the desktop, and can open a terminal.
        let shortfall = outcome
            .shortfall
            .filter(|shortfall| !matches!(shortfall, Shortfall::NoDesktop | Shortfall::Detached));
        Answer {
            has_switched: !outcome.reached.is_empty(),
            shortfall: shortfall.map(|shortfall| shortfall.to_string()),
            can_attach,
            ..Answer::of_log_ins(
                viewers.iter().filter(|viewer| viewer.shown != Shown::No).filter_map(log_in_of),
            )
        }
    }

    async fn viewers(&self, keys: Vec<String>, settings: Settings) -> Vec<FarViewer> {
        let start = |(index, key)| Viewer::of(index, self.sent.get::<String>(key)?.target.as_ref()?);
        let inner = keys.iter().enumerate().filter_map(start).collect();
        let outer = workers::run_async(async move || look::outer_viewers(inner, &settings).await).await;
        let describe = |viewer: Viewer| {
            let at_most = if viewer.is_plain_log_in() { Shown::Yes } else { Shown::Maybe };
            Some(FarViewer {
                key: keys[viewer.index].clone(),
                log_in: log_in_of(&viewer)?,
                shown: viewer.shown.min(at_most),
                is_direct: viewer.is_direct,
            })
        };
        outer.into_iter().filter_map(describe).collect()
    }

    async fn mark(&self, key: &str, unsent: Unsent, paths: Paths) -> bool {
        let is_meant =
            |session: &&Arc<Session>| session.need.is_some_and(|need| need.episode == unsent.episode);
        let Some(session) = self.sent.get(key).filter(is_meant).cloned() else { return true };
        workers::run(move || status_store::receive_marks(&paths, &session, &unsent, clock::now()))
            .await
            .is_ok()
    }
}

async fn go_back(way_back: Option<WayBack>) -> Answer {
    let outcome = match way_back {
        None => Outcome::nothing(Shortfall::NoPane),
        Some(way_back) if way_back.is_gone(None).await => Outcome::nothing(Shortfall::PlaceGone),
        Some(way_back) => way_back.go(None).await,
    };
    let shortfall = outcome.shortfall.map(|shortfall| shortfall.to_string());
    Answer { has_switched: !outcome.reached.is_empty(), shortfall, ..Answer::default() }
}

fn log_in_of(viewer: &Viewer) -> Option<LogIn> {
    Some(measure(viewer.outermost()?.id()))
}

fn measure(process: ProcessId) -> LogIn {
    let pty = Process::with_id(process).and_then(|process| process.pty());
    LogIn { process, height: pty.map_or(0, |pty| height_of(&pty)) }
}

async fn once_resized(before: Vec<LogIn>) -> Vec<LogIn> {
    let deadline = Instant::now() + HEIGHT_PATIENCE;
    loop {
        let now: Vec<_> = before.iter().map(|log_in| measure(log_in.process)).collect();
        if now != before || Instant::now() >= deadline {
            return now;
        }
        sleep(HEIGHT_INTERVAL).await;
    }
}
