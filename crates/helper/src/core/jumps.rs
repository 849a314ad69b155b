//! The requests that start from where the user is: a jump, and the question of which session they are in.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use status_jump::{Outcome, Shortfall, TYPING_DELAY, login};
use status_model::{Board, Session, Shown, Target};
use status_process::Process;
use tokio::task::JoinSet;

use super::{Caller, Core, answers};
use crate::View;
use crate::protocol::{Freshness, Goal, Jump, JumpResult, Scope, StartingPoint, Trip};
use crate::visit::{Destination, Visit, first_in_front};

/// Nothing says that all is caught up unless each link answers within this time.
const LINK_PATIENCE: Duration = Duration::from_secs(1);

impl Core {
    pub async fn go(&self, caller: &Caller, goal: Goal, from: StartingPoint) -> Result<Trip> {
        let _in_use = self.usage.begin(Scope::AllMachines);
        let mut turn = Some(self.press_order.lock().await);
        // The settings say which multiplexers may be asked, so they must have been read.
        self.driver.ask(|_| ()).await?;
        let viewpoint = self.locate(caller, &from).await?;
        let _hold = viewpoint.desktop.as_ref().and_then(|desktop| desktop.hold_keyboard(TYPING_DELAY));

        // The panel's own keys act on what it shows. A command may follow a change that no front end has yet, and
        // it says that there is nowhere to go only after a look at everything.
        let is_a_command = caller.process.is_some();
        let mut silent = Vec::new();
        for freshness in [Freshness::Noticed, Freshness::Thorough] {
            if freshness == Freshness::Thorough && matches!(goal, Goal::Next) {
                silent = self.silent_machines().await;
            }
            if is_a_command || freshness == Freshness::Thorough {
                self.catch_up(caller, if is_a_command { freshness } else { Freshness::Noticed }).await?;
            }
            if is_a_command {
                self.connected_view().await?;
            }
            let Some(destination) = destination_of(&goal, &viewpoint.board()) else { continue };
            if let Some(visit) = self.navigator.go(destination, &viewpoint, &mut turn).await {
                let jump = describe(visit, &viewpoint.view.borrow());
                let has_landed = jump.result.shortfall.is_none();
                tracing::debug!("a jump has ended: {}", jump.result.text);
                // A click on a row or a bar has its answer in the window that comes.
                if !has_landed || matches!(goal, Goal::Next | Goal::Back) {
                    self.announce(&viewpoint, &jump.message, has_landed).await;
                }
                return Ok(Trip::Made(jump));
            }
        }
        let view = viewpoint.view.borrow().clone();
        if let Goal::Session(_) = goal {
            return Ok(Trip::Made(describe(Outcome::nothing(Shortfall::Gone).into(), &view)));
        }
        let stay = answers::stay(view, silent);
        if matches!(goal, Goal::Next | Goal::Headline) {
            self.announce(&viewpoint, &stay.message, false).await;
        }
        Ok(Trip::Stayed(stay))
    }

    /// Returns the machines whose links seem to be up, and do not answer at once.
    async fn silent_machines(&self) -> Vec<String> {
        let lost = self.views().borrow().board.out_of_reach();
        let mut asked = JoinSet::new();
        for machine in
            self.links.machines().into_iter().filter(|name| lost.iter().all(|lost| **lost != **name))
        {
            let links = self.links.clone();
            asked.spawn(
                async move { (!links.answers_within(&machine, LINK_PATIENCE).await).then_some(machine) },
            );
        }
        let mut silent: Vec<_> = asked.join_all().await.into_iter().flatten().collect();
        silent.sort();
        silent
    }

    /// Returns the key of the session that has started the caller, or else of the one that has the keyboard.
    pub(crate) async fn session_here(&self, caller: &Caller, from: StartingPoint) -> Result<Option<String>> {
        let viewpoint = self.locate(caller, &from).await?;
        let sessions = viewpoint.board().sessions;
        let runs_in = |process: Process| {
            let is_its = |target: &Target| target.process == process.id() && target.shown != Shown::No;
            sessions.iter().find(|session| session.target.as_ref().is_some_and(is_its)).cloned()
        };
        let found = match caller.process.clone().and_then(|process| process.lineage().find_map(runs_in)) {
            Some(starter) => Some(starter),
            None => first_in_front(sessions, &viewpoint).await,
        };
        Ok(found.map(|session| session.key.clone()))
    }

    pub(crate) async fn announce_for(&self, caller: &Caller, answer: &str) -> Result<()> {
        self.announce(&self.locate(caller, &StartingPoint::default()).await?, answer, false).await;
        Ok(())
    }

    pub(crate) async fn is_in_front_on_gnome(&self, key: &str) -> bool {
        let viewpoint = self.on_gnome();
        let sessions = viewpoint.board().session(key).cloned().into_iter().collect();
        first_in_front(sessions, &viewpoint).await.is_some()
    }
}

fn destination_of(goal: &Goal, board: &Board) -> Option<Destination> {
    let session = match goal {
        Goal::Next => return Some(Destination::Next),
        Goal::Back => return Some(Destination::Back),
        Goal::Session(key) => board.session(key)?,
        Goal::Headline => board.headline_or_first()?,
        Goal::Named(word, folder) => match board.named(word, folder.as_deref().map(Path::new))[..] {
            [only] => only,
            _ => return None,
        },
    };
    Some(Destination::Session(session.clone()))
}

fn describe(visit: Visit, view: &View) -> Jump {
    let message = answers::of_visit(&visit, view);
    let Visit { outcome, session, progress } = visit;
    let attachable = session.as_ref().filter(|session| would_attaching_help(session, &outcome));
    Jump {
        message,
        attach_as: attachable.map(|session| shortest_word_for(session, &view.board)),
        name: session.as_ref().map(|session| session.shown_name(&view.settings).clone()),
        result: JumpResult {
            reached: outcome.reached.iter().map(|reached| reached.word().to_owned()).collect(),
            shortfall: outcome.shortfall.map(|shortfall| shortfall.to_string()),
            text: outcome.to_string(),
            key: progress.and(session).map(|session| session.key.clone()),
            position: progress.map(|progress| progress.position),
            count: progress.map(|progress| progress.count),
        },
    }
}

/// Says whether no terminal of the user's could show the session, and a new client could.
fn would_attaching_help(session: &Session, outcome: &Outcome) -> bool {
    let lacks_a_terminal =
        matches!(outcome.shortfall, Some(Shortfall::Elsewhere | Shortfall::Detached | Shortfall::NoLogIn));
    lacks_a_terminal
        && match &session.remote {
            Some(remote) => session.reachable && remote.is_ssh,
            None => session.target.as_ref().is_some_and(login::can_attach),
        }
}

fn shortest_word_for(session: &Arc<Session>, board: &Board) -> String {
    let names_it_alone =
        |word: &&str| matches!(board.candidates(word, None)[..], [only] if only.key == session.key);
    session.id.as_str().get(..8).filter(names_it_alone).unwrap_or(&session.key).to_owned()
}
