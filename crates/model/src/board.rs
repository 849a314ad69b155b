//! The sessions in panel order, and the one that the panel names.

use std::borrow::Cow;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Action, CutOff, Echo, EpisodeMarks, Finding, Headline, Icon, Line, Marking, Need, Outage, Project,
    Reason, Remote, Row, State, Target, Time, wire,
};

/// A row, and what it takes to act on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub row: Row,
    pub project: Project,
    pub target: Option<Target>,
    pub former_key: Option<String>,
    pub remote: Option<Remote>,
    pub need: Option<Need>,
    pub marks: EpisodeMarks,
    /// The rule that decided its state.
    pub why: Cow<'static, str>,
}

/// An episode is one need of the user: a session's key, and its row's `episode`.
pub type Episode = (String, Time);

impl Session {
    /// The need that `marking` would go to. `None` where it does not apply.
    pub fn need_for(&self, marking: Marking) -> Option<Need> {
        let is_open = self.marks.dismissed_at.is_none() && self.reason != Some(Reason::Expired);
        self.need.filter(|need| match marking {
            Marking::Seen => is_open && !need.is_prompt,
            Marking::Unseen => !need.is_prompt,
            Marking::Dismissed | Marking::SnoozedUntil(_) => is_open,
            Marking::BroughtBack | Marking::Woken => true,
        })
    }

    /// Returns the marks that a front end should offer on this session.
    pub(crate) fn actions(&self) -> Vec<Action> {
        let takes = |marking| self.need_for(marking).is_some();
        let is_snoozed = self.snoozed_until.is_some();
        let all = [
            (Action::MarkSeen, takes(Marking::Seen) && !self.seen && !is_snoozed),
            (Action::MarkUnseen, takes(Marking::Unseen) && self.seen),
            (Action::Snooze, takes(Marking::SnoozedUntil(Time::default())) && !is_snoozed),
            (Action::Wake, is_snoozed),
            (Action::Dismiss, takes(Marking::Dismissed)),
            (Action::BringBack, self.marks.dismissed_at.is_some()),
        ];
        all.into_iter().filter_map(|(action, applies)| applies.then_some(action)).collect()
    }

    pub fn current_episode(&self) -> Episode {
        (self.key.clone(), self.episode.0)
    }

    /// Says whether `name` can follow `MACHINE:`.
    fn goes_by(&self, name: &str) -> bool {
        let without_additions = self.name.split(" (").next();
        let names = [Some(&*self.name), without_additions, Some(&*self.project.name), self.title.as_deref()];
        names.contains(&Some(name)) || !name.is_empty() && self.id.as_str().starts_with(name)
    }

    /// Says whether this is the earlier session, also after a move to the background or under another name for its
    /// machine.
    pub fn continues(&self, earlier: &Self) -> bool {
        let identity = |session: &Self| Some((session.id.clone(), session.remote.as_ref()?.start?));
        self.has_had_key(&earlier.key) || identity(self).is_some() && identity(self) == identity(earlier)
    }

    /// The key that a session had before it moved to the background counts too.
    pub fn has_had_key(&self, key: &str) -> bool {
        self.key == key || self.former_key.as_deref() == Some(key)
    }
}

/// With this, comparing two boards skips the sessions that are the same `Arc`.
impl Eq for Session {}

impl Deref for Session {
    type Target = Row;

    fn deref(&self) -> &Row {
        &self.row
    }
}

/// A session that has not changed is the same `Arc` from one board to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Board {
    pub sessions: Vec<Arc<Session>>,
    pub cut_off: Vec<CutOff>,
    pub outages: Vec<Outage>,
    /// The machines that have more sessions than a link carries.
    pub crowded: Vec<Line>,
    /// What is wrong with the set-up, our files or the helper.
    pub faults: Vec<Finding>,
}

impl Board {
    pub(crate) fn sort(&mut self) {
        self.sessions.sort_by(|a, b| a.rank().cmp(&b.rank()).then_with(|| a.key.cmp(&b.key)));
    }

    pub fn session(&self, key: &str) -> Option<&Arc<Session>> {
        self.sessions.iter().find(|session| session.key == key)
    }

    /// How many others are in the first session's state.
    pub fn others(&self) -> u32 {
        let first = self.sessions.first().map(|session| session.state);
        self.sessions.iter().skip(1).filter(|session| Some(session.state) == first).count() as u32
    }

    /// Who needs you, in order. The headline, a bare `focus` and each round all go by this.
    pub fn wanting(&self) -> impl Iterator<Item = &Arc<Session>> {
        self.sessions.iter().filter(|session| session.wants_attention())
    }

    /// The one that the panel names: the first that wants attention, or else a stalled one, or else a busy one.
    pub fn headline_session(&self) -> Option<&Arc<Session>> {
        let busy = self.sessions.iter().filter(|session| session.state == State::Busy);
        self.wanting().next().or_else(|| busy.min_by_key(|session| session.reason != Some(Reason::Stalled)))
    }

    /// Returns the session that a command means when it is given none.
    pub fn headline_or_first(&self) -> Option<&Arc<Session>> {
        self.headline_session().or(self.sessions.first())
    }

    /// Returns a lost machine's last headline, while that stands in the place of a calmer one.
    pub fn echo(&self) -> Option<&Echo> {
        if self.wanting().next().is_some() || self.outages.iter().any(Outage::calls) {
            return None;
        }
        let echo =
            self.missed().filter_map(|outage| outage.echo.as_ref()).max_by_key(|echo| echo.was_calling)?;
        (echo.was_calling || self.headline_session().is_none() && !self.has_other_news()).then_some(echo)
    }

    /// A session that wants attention comes first. A lost machine, a cut-off session or a fault takes the place of any calmer one.
    pub fn icon(&self) -> Icon {
        if let Some(echo) = self.echo() {
            return echo.icon;
        }
        match self.headline_session() {
            Some(session) if session.wants_attention() => session.icon,
            _ if self.outages.iter().any(Outage::calls) => Icon::Lost,
            _ if self.cut_off.iter().any(CutOff::calls) => Icon::CutOff,
            _ if self.is_broken() => Icon::Broken,
            session => session.map_or(Icon::Idle, |session| session.icon),
        }
    }

    fn has_other_news(&self) -> bool {
        self.is_broken() || self.cut_off.iter().any(CutOff::calls)
    }

    /// A machine that is merely out of reach is no fault. One that waits since an upgrade needs the user's word.
    pub fn is_broken(&self) -> bool {
        !self.faults.is_empty() || self.outages.iter().any(|outage| outage.code == "machine-imported")
    }

    /// Returns the faults that leave sessions out. While there is one, nothing may say that all is caught up.
    pub fn gaps(&self) -> impl Iterator<Item = &Finding> {
        self.faults
            .iter()
            .filter(|fault| matches!(fault.code.as_deref(), Some("file-unreadable" | "helper-silent")))
    }

    /// Leaves other machines out.
    pub fn keep_local(&mut self) {
        self.sessions.retain(|session| session.remote.is_none());
        self.outages.clear();
        self.crowded.clear();
    }

    /// The machines that went out of reach with something going on.
    pub fn missed(&self) -> impl Iterator<Item = &Outage> {
        self.outages.iter().filter(|outage| outage.is_missed())
    }

    pub fn out_of_reach(&self) -> Vec<Line> {
        self.outages.iter().map(|outage| outage.machine.clone()).collect()
    }

    pub fn headline(&self) -> Option<Headline> {
        let first = self.headline_session()?;
        let is_peer =
            |row: &Row| row.state == first.state && row.wants_attention() == first.wants_attention();
        let peers = self.sessions.iter().filter(|session| is_peer(session)).count();
        let unread = self.wanting().filter(|session| session.state != first.state).count() as u32;
        Some(Headline { key: first.key.clone(), others: peers as u32 - 1, icon: first.icon, unread })
    }

    pub fn to_wire(&self) -> wire::Board {
        wire::Board {
            version: wire::VERSION,
            others: self.others(),
            wanting: self.wanting().count() as u32,
            out_of_reach: self.out_of_reach(),
            faults: self.faults.clone(),
            headline: self.headline(),
            sessions: self.sessions.iter().map(|session| session.row.clone()).collect(),
            cut_off: self.cut_off.clone(),
        }
    }

    /// Returns the cut-off sessions that a user's word can mean. The first rule that matches any decides.
    pub fn cut_off_named(&self, word: &str, folder: Option<&Path>) -> Vec<&CutOff> {
        let rules: [&dyn Fn(&CutOff) -> bool; 5] = [
            &|each| each.key == word || *each.name == *word,
            &|each| *each.discreet_name == *word,
            &|each| !word.is_empty() && each.key.starts_with(word),
            &|each| folder == Some(Path::new(&each.cwd)),
            &|each| has_addition(&each.name, word),
        ];
        let matching =
            |rule: &dyn Fn(&CutOff) -> bool| self.cut_off.iter().filter(|each| rule(each)).collect();
        rules.into_iter().map(matching).find(|found: &Vec<_>| !found.is_empty()).unwrap_or_default()
    }

    /// Works as [`candidates`](Self::candidates) does, but a folder counts only where the word means nothing else.
    pub fn named(&self, word: &str, folder: Option<&Path>) -> Vec<&Arc<Session>> {
        let found = self.candidates(word, None);
        if found.is_empty() { self.candidates(word, folder) } else { found }
    }

    /// The sessions that a user's word can mean. The first rule that matches any decides.
    /// `folder` is the word as an absolute path, if such a folder exists.
    pub fn candidates(&self, word: &str, folder: Option<&Path>) -> Vec<&Arc<Session>> {
        let typed = Line::visible(word);
        let is_typed = |line: Option<&Line>| line.is_some() && line == typed.as_ref();
        let rules: [&dyn Fn(&Session) -> bool; 12] = [
            &|session| session.key == word,
            &|session| session.id.as_str() == word,
            &|session| is_typed(Some(&session.name)),
            &|session| is_typed(Some(&session.project.name)),
            &|session| {
                let start = word.strip_suffix('…');
                is_typed(Some(&session.label)) || start.is_some_and(|start| session.label.starts_with(start))
            },
            &|session| {
                !word.is_empty()
                    && session.remote.as_ref().map_or(&session.key, |remote| &remote.key).starts_with(word)
            },
            &|session| session.pid.is_some_and(|pid| word.parse() == Ok(pid)),
            &|session| session.remote.is_none() && folder == Some(Path::new(&session.cwd)),
            &|session| is_typed(session.title.as_ref()),
            &|session| {
                let project = &session.project;
                is_typed(project.worktree.as_ref()) || is_typed(project.short_worktree().as_ref())
            },
            &|session| {
                let name = session
                    .machine
                    .as_ref()
                    .and_then(|machine| word.strip_prefix(&**machine)?.strip_prefix(':'));
                name.is_some_and(|name| session.goes_by(name))
            },
            &|session| has_addition(&session.name, word),
        ];
        let matching =
            |rule: &dyn Fn(&Session) -> bool| self.sessions.iter().filter(|session| rule(session)).collect();
        rules.into_iter().map(matching).find(|found: &Vec<_>| !found.is_empty()).unwrap_or_default()
    }
}

/// Says whether `word` is what a name has in brackets.
fn has_addition(name: &Line, word: &str) -> bool {
    name.ends_with(&format!(" ({word})"))
}
