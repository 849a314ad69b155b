//! The far end of a link: turns a board into lines, and answers the near end's questions.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use status_jump::look::{self, Shown, Viewer};
use status_jump::{Shortfall, Trail, login};
use status_model::{Board, Line, Session, Settings};
use status_source::{clock, workers};
use tokio::time::{Instant, sleep};

use crate::logins::height_of;
use crate::protocol::{self, Answer, Entry, FromFar, MAX_SESSIONS, Question};

const HEIGHT_PATIENCE: Duration = Duration::from_secs(1);
const HEIGHT_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Far {
    /// By key.
    sent: BTreeMap<String, Arc<Session>>,
    /// Those that showed the session of the last jump.
    terminals: Vec<PathBuf>,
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
        let sessions = board.sessions.iter().take(MAX_SESSIONS);
        let current: BTreeMap<_, _> =
            sessions.map(|session| (session.key.clone(), session.clone())).collect();
        let gone = self.sent.keys().filter(|key| !current.contains_key(*key));
        let mut news: Vec<_> = gone.map(|key| FromFar::Gone { key: key.clone() }).collect();
        for session in current.values().filter(|session| self.sent.get(&session.key) != Some(session)) {
            news.push(FromFar::Session(Box::new(Entry {
                row: session.row.clone(),
                project: session.project.name.clone(),
                start: session.target.as_ref().map(|target| target.process.start),
                why: Line::new(session.why),
            })));
        }
        self.sent = current;
        news
    }

    pub async fn answer(&mut self, question: Question, settings: &Settings) -> Answer {
        match question {
            Question::Focus { key } => self.focus(&key, settings.clone()).await,
            Question::Heights { unlike } => {
                let deadline = Instant::now() + HEIGHT_PATIENCE;
                while self.heights() == unlike && Instant::now() < deadline {
                    sleep(HEIGHT_INTERVAL).await;
                }
                Answer { heights: self.heights(), ..Answer::default() }
            }
        }
    }

    async fn focus(&mut self, key: &str, settings: Settings) -> Answer {
        let Some(target) = self.sent.get(key).and_then(|session| session.target.clone()) else {
            return Answer { shortfall: Some(Shortfall::Gone.to_string()), ..Answer::default() };
        };
        let can_attach = login::can_attach(&target);
        let outcome;
        (outcome, self.terminals) = workers::run_async(async move || {
            let outcome = status_jump::jump(&target, &settings, None, &Trail::default()).await;
            let viewers = look::outer_viewers(Viewer::of(0, &target).into_iter().collect(), &settings).await;
            (
                outcome,
                viewers.iter().filter(|viewer| viewer.shown != Shown::No).filter_map(Viewer::pty).collect(),
            )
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
            heights: self.heights(),
        }
    }

    fn heights(&self) -> Vec<u16> {
        self.terminals.iter().map(|terminal| height_of(terminal)).collect()
    }
}
