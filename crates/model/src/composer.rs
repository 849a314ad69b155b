//! Keeps the board up to date. An update costs work on its own row, and on those that share its name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use crate::routes::Routes;
use crate::settle::{Candidate, Settler};
use crate::wire::Timestamp;
use crate::{
    Ages, AllMarks, Board, CutOff, EpisodeMarks, Finding, Host, Icon, Line, News, Outage, Place, ProcessId,
    Project, Reason, Report, Row, Session, Settings, State, Stop, Time, Update, ageing, attention, names,
    runs,
};

#[derive(Default)]
pub struct Composer {
    slots: BTreeMap<String, Slot>,
    /// The slots to look at again.
    outdated: BTreeSet<String>,
    routes: Routes,
    has_runs: bool,
    settings: Settings,
    marks: AllMarks,
    ages: Ages,
    stopped: BTreeMap<ProcessId, Stop>,
    board: Board,
}

#[derive(Default)]
struct Slot {
    report: Option<Report>,
    /// The key of its session, if that has moved to another process.
    moved: Option<String>,
    project: Option<Project>,
    place: Option<Place>,
    settler: Settler,
    /// When time alone will change its row.
    changes_at: Option<Time>,
    /// Before its name is told apart from others.
    unnamed: Option<Unnamed>,
    session: Option<Arc<Session>>,
}

#[derive(PartialEq)]
struct Unnamed {
    session: Session,
    /// How its name reads.
    appearance: String,
}

impl Composer {
    pub fn board(&self) -> &Board {
        &self.board
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Returns the keys of the sessions that are on their way to another process.
    pub fn moving(&self) -> Vec<String> {
        self.slots.values().filter_map(|slot| slot.moved.clone()).collect()
    }

    pub fn apply(&mut self, update: Update) {
        let slot = self.slots.entry(update.slot.clone()).or_default();
        let old = slot.report.take();
        slot.moved = None;
        match update.news {
            News::Report(report) => slot.report = Some(*report),
            News::Moved(key) => slot.moved = Some(key),
            News::Hidden => {}
            News::Ended => slot.settler = Settler::default(),
        }
        self.outdated.extend(self.routes.replace(&update.slot, old.as_ref(), slot.report.as_ref()));
        self.outdated.insert(update.slot);
        // A run and its parent bear on each other's rows.
        let has_runs = self.reports().any(|run| self.has_parent(run));
        if std::mem::replace(&mut self.has_runs, has_runs) || has_runs {
            self.outdate_all();
        }
    }

    fn reports(&self) -> impl Iterator<Item = &Report> {
        self.slots.values().filter_map(|slot| slot.report.as_ref())
    }

    fn has_parent(&self, run: &Report) -> bool {
        run.starter.is_some() && self.reports().any(|parent| runs::is_run_of(run, parent))
    }

    pub fn set_project(&mut self, slot: &str, project: Project) {
        if let Some(found) = self.slots.get_mut(slot) {
            found.project = Some(project);
            self.outdated.insert(slot.to_owned());
        }
    }

    pub fn set_place(&mut self, slot: &str, place: Place) {
        if let Some(found) = self.slots.get_mut(slot) {
            found.place = Some(place);
            self.outdated.insert(slot.to_owned());
        }
    }

    pub fn set_settings(&mut self, settings: Settings) {
        self.settings = settings;
        self.outdate_all();
    }

    pub fn change_marks(&mut self, change: impl FnOnce(&mut AllMarks)) {
        change(&mut self.marks);
        self.outdate_all();
    }

    pub fn set_machines(&mut self, outages: Vec<Outage>, crowded: Vec<Line>) {
        self.board.outages = outages;
        self.board.crowded = crowded;
    }

    pub fn set_cut_off(&mut self, cut_off: Vec<CutOff>) {
        self.board.cut_off = cut_off;
    }

    pub fn set_faults(&mut self, faults: Vec<Finding>) {
        self.board.faults = faults;
    }

    pub fn set_stopped(&mut self, stopped: &BTreeMap<ProcessId, Stop>) {
        if self.stopped != *stopped {
            self.stopped.clone_from(stopped);
            self.outdate_all();
        }
    }

    /// These apply to rows that show from now on.
    pub fn set_ages(&mut self, ages: Ages) {
        self.ages = ages;
    }

    pub fn outdate_all(&mut self) {
        self.outdated.extend(self.slots.keys().cloned());
    }

    /// The tick at which a change will have lasted.
    pub fn settles_at(&self) -> Option<u64> {
        self.slots.values().filter_map(|slot| slot.settler.due()).min()
    }

    /// When time alone will next change a row.
    pub fn changes_at(&self) -> Option<Time> {
        self.slots.values().filter_map(|slot| slot.changes_at).min()
    }

    /// When any session's evidence last changed in a way that may be a blip.
    pub fn last_change(&self) -> Option<Time> {
        self.slots.values().filter_map(|slot| Some(slot.report.as_ref()?.changed_at)).max()
    }

    pub fn ages_to_store(&self) -> Ages {
        Ages { sessions: self.slots.values().filter_map(|slot| slot.settler.age_to_store()).collect() }
    }

    /// Brings the board up to date, and says whether it changed. `ticks` are milliseconds on a clock that
    /// never goes back. With `at_once`, no change waits to be confirmed.
    pub fn compose(&mut self, now: Time, ticks: u64, at_once: bool) -> bool {
        let is_due = |slot: &Slot| {
            slot.settler.due().is_some_and(|due| due <= ticks) || slot.changes_at.is_some_and(|at| at <= now)
        };
        self.outdated
            .extend(self.slots.iter().filter(|(_, slot)| is_due(slot)).map(|(name, _)| name.clone()));

        let mut changed_names = BTreeSet::new();
        let mut changed_projects = BTreeSet::new();
        let mut changed_places = BTreeSet::new();
        for name in std::mem::take(&mut self.outdated) {
            let Some(mut slot) = self.slots.remove(&name) else { continue };
            let unnamed = self.settle(&name, &mut slot, now, ticks, at_once);
            if unnamed != slot.unnamed {
                for each in [&slot.unnamed, &unnamed].into_iter().flatten() {
                    changed_names.insert(each.appearance.clone());
                    changed_projects.insert(each.session.project.name.clone());
                    changed_places.extend(each.session.place.clone());
                }
                slot.session = unnamed.as_ref().map(|unnamed| Arc::new(unnamed.session.clone()));
                slot.unnamed = unnamed;
            }
            if slot.report.is_some() || slot.moved.is_some() || slot.unnamed.is_some() {
                self.slots.insert(name, slot);
            }
        }
        if changed_names.is_empty() {
            return false;
        }
        for name in &changed_names {
            let has_name = |unnamed: &Unnamed| unnamed.appearance == *name;
            self.compare(has_name, names::tell_apart, |row, names| (row.name, row.label) = names);
        }
        for project in &changed_projects {
            let is_in_project = |unnamed: &Unnamed| unnamed.session.project.name == *project;
            self.compare(is_in_project, names::number, |row, name| row.discreet_name = name);
        }
        for place in &changed_places {
            let is_there = |unnamed: &Unnamed| unnamed.session.place.as_ref() == Some(place);
            self.compare(is_there, names::place_helps, |row, helps| row.place_helps = helps);
        }
        self.board.sessions = self.slots.values().filter_map(|slot| slot.session.clone()).collect();
        self.board.sort();
        true
    }

    /// What the slot should show now.
    fn settle(&self, name: &str, slot: &mut Slot, now: Time, ticks: u64, at_once: bool) -> Option<Unnamed> {
        let is_remote = slot.report.as_ref().is_some_and(|report| report.remote.is_some());
        let mut report = slot.report.clone().filter(|report| self.routes.is_best(name, report));
        if self.has_runs {
            report.take_if(|report| self.has_parent(report));
            report
                .iter_mut()
                .for_each(|report| report.verdict = runs::verdict_with_runs(report, self.reports()));
        }
        if let Some(report) = &mut report
            && let Some(stop) = report.target.as_ref().and_then(|target| self.stopped.get(&target.process))
        {
            report.verdict = report.verdict.suspended(*stop, report.active_at);
        }
        let aged =
            report.as_ref().map(|report| ageing::age(report, &self.marks.on(report), &self.settings, now));
        slot.changes_at = aged.as_ref().and_then(|aged| aged.changes_at);
        let verdict = aged.and_then(|aged| aged.verdict);
        let next = report.zip(verdict).map(|(report, verdict)| Candidate { report, verdict });
        if at_once || is_remote || slot.settler.has_settled(next.as_ref(), ticks) {
            slot.settler.show(next, &self.ages, now);
        }

        let shown = slot.settler.shown.as_ref()?;
        let marks = self.marks.on(&shown.report);
        let assessment = attention::assess(&shown.verdict, &marks, &self.settings, now);
        slot.changes_at = slot.changes_at.into_iter().chain(assessment.changes_at).min();
        // A conversation behind another has a row only while it has something for the user.
        let is_done = assessment.seen || shown.verdict.state == State::Idle;
        if (shown.report.is_behind() || shown.report.goes_when_seen)
            && is_done
            && !shown.report.verdict.is_in_turn()
        {
            return None;
        }
        let session = session(shown, slot, marks, &assessment);
        Some(Unnamed { appearance: session.name.appearance(), session })
    }

    /// Sets in each row of a group what `choose` gives it, beside the others of that group.
    fn compare<T>(
        &mut self,
        is_in_group: impl Fn(&Unnamed) -> bool,
        choose: fn(&[&Session]) -> Vec<T>,
        set: fn(&mut Row, T),
    ) {
        let slots =
            self.slots.values_mut().filter_map(|slot| Some((slot.unnamed.as_ref()?, slot.session.as_mut()?)));
        let group = slots.filter(|(unnamed, _)| is_in_group(unnamed));
        let (unnamed, sessions): (Vec<_>, Vec<_>) =
            group.map(|(unnamed, session)| (&unnamed.session, session)).unzip();
        for (session, value) in sessions.into_iter().zip(choose(&unnamed)) {
            let mut row = session.row.clone();
            set(&mut row, value);
            if row != session.row {
                Arc::make_mut(session).row = row;
            }
        }
    }
}

fn session(
    shown: &Candidate,
    slot: &Slot,
    marks: EpisodeMarks,
    assessment: &attention::Assessment,
) -> Session {
    let Candidate { report, verdict } = shown;
    // Until the disk and the multiplexer have answered, the folder's name and the process must do.
    let mut project = slot.project.clone().unwrap_or_else(|| Project::named_after(Path::new(&report.cwd)));
    let mut place =
        slot.place.clone().unwrap_or(Place { reachable: report.target.is_some(), ..Place::default() });
    if let Some(remote) = &report.remote {
        project = Project { name: remote.project.clone(), ..project };
        place = remote.place.clone();
    }
    let machine = report.remote.as_ref().map(|remote| remote.machine.clone());
    if place.host.is_none() && report.is_in_container {
        place.host = Some(Host::Container);
    }

    let was_set_aside = matches!(verdict.reason, Some(Reason::Dismissed | Reason::Expired));
    let age_from = match report.verdict.state {
        _ if !was_set_aside => verdict.since,
        State::Busy => report.active_at,
        _ => report.verdict.since.min(verdict.since),
    };
    let former_reason =
        report.remote.as_ref().and_then(|remote| remote.former_reason).or(report.verdict.reason);
    let name = report.name.clone().unwrap_or_else(|| project.name.clone());
    let row = Row {
        key: report.key.clone(),
        id: report.id.clone(),
        agent: report.agent.clone(),
        state: verdict.state,
        reason: verdict.reason,
        former_reason: former_reason.filter(|_| was_set_aside),
        icon: Icon::of(verdict.state, verdict.reason),
        can: Vec::new(),
        attention: assessment.attention,
        seen: assessment.seen,
        snoozed_until: assessment.snoozed_until.map(Timestamp),
        // A busy session needs nothing, and its evidence is dated anew at each step.
        episode: Timestamp(if report.verdict.state.needs_user() { verdict.episode } else { verdict.since }),
        since: Timestamp(verdict.since),
        age_from: Timestamp(age_from),
        detail: verdict.detail.clone(),
        tool: verdict.tool.clone(),
        tool_kind: verdict.tool_kind,
        resets_at: verdict.resets_at.map(Timestamp),
        quiet_since: verdict.quiet_since.map(Timestamp),
        background_shell: verdict.background_shell,
        source: verdict.witness,
        confidence: verdict.confidence,
        label: report.remote.as_ref().and_then(|remote| remote.label.clone()).unwrap_or_else(|| name.clone()),
        name,
        project: project.name.clone(),
        discreet_name: project.name.clone(),
        title: report.title.clone(),
        cwd: report.cwd.replace(char::is_control, "\u{fffd}"),
        pid: report.target.as_ref().map(|target| target.process.pid),
        place: place.text(machine.as_ref()),
        place_helps: false,
        machine,
        host: place.host,
        tab: place.tab,
        detached: place.detached,
        reachable: place.reachable,
    };
    let mut session = Session {
        row,
        project,
        target: report.target.clone(),
        former_key: report.former_key.clone(),
        remote: report.remote.clone(),
        need: report.remote.as_ref().map_or(report.verdict.need(), |remote| remote.need),
        marks,
        why: verdict.why.into(),
    };
    session.row.can = session.actions();
    session
}
