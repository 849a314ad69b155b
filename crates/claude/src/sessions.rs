//! One session with all its evidence, and the verdicts of several that bear on each other.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use status_model::{
    Evidence, Life, Progress, Role, SessionId, Settings, Sighting, Source, Time, Transcript, Verdict, decide,
};
use status_process::Process;

use super::transcripts::Transcripts;
use crate::kept::Dismissals;

pub struct Session<'a> {
    pub sighting: Sighting<'a>,
    pub key: String,
    pub life: Life,
    pub role: Role,
    pub process: Option<Process>,
    /// Where the transcript is, or is expected.
    pub transcript_path: Option<PathBuf>,
    pub transcript: Option<Rc<Transcript>>,
    /// `None` where it has no row.
    pub verdict: Option<Verdict>,
}

impl Session<'_> {
    /// The background job that the agents view has moved it to.
    pub fn moved_to(&self) -> Option<&SessionId> {
        self.sighting.registry?.moved_to.as_ref().filter(|_| self.life != Life::Dead)
    }

    fn has_had_a_turn(&self) -> bool {
        self.sighting.last_asked().is_some()
            || self.transcript.as_ref().is_some_and(|told| told.progress != Progress::Empty)
    }
}

pub(super) fn judge_all(
    sessions: &mut [Session<'_>],
    dismissals: &Dismissals,
    settings: &Settings,
    now: Time,
) {
    let mut last_asked = BTreeMap::<&SessionId, Option<Time>>::new();
    for session in sessions.iter().filter(|session| session.life != Life::Dead) {
        let latest = last_asked.entry(session.sighting.id).or_default();
        *latest = session.sighting.last_asked().max(*latest);
    }
    let parked: BTreeMap<_, _> =
        sessions.iter().filter_map(|session| Some((session.moved_to()?, session))).collect();

    let judge = |session: &Session<'_>| {
        let sighting = &session.sighting;
        let wrote_its_end = last_asked.get(sighting.id) == Some(&sighting.last_asked());
        let mut evidence = Evidence {
            life: session.life,
            role: session.role,
            registry: sighting.registry,
            hooks: sighting.hooks(),
            transcript: session.transcript.as_deref().filter(|_| wrote_its_end),
            subagent_activity: None,
        };
        // A session moved to the background starts with an empty transcript. Its last turn is in the old one.
        let origin = sighting
            .registry
            .and_then(|entry| parked.get(entry.job.as_ref()?))
            .filter(|_| !session.has_had_a_turn());
        let continued =
            origin.and_then(|origin| Some(sighting.registry?.continuing(origin.sighting.registry?)));
        if let Some(origin) = origin {
            evidence = Evidence {
                registry: continued.as_ref(),
                hooks: None,
                transcript: origin.transcript.as_deref(),
                ..evidence
            };
        }
        let dismissal = [Some(session), origin.copied()]
            .into_iter()
            .find_map(|each| dismissals.sessions.get(&each?.key))
            .copied();

        let verdict = decide(&evidence, dismissal, settings, now)?;
        if verdict.source != Source::Silence {
            return Some(verdict);
        }
        // Only a session that seems silent is worth a listing of its sub-agents' files.
        evidence.subagent_activity =
            session.transcript_path.as_deref().and_then(Transcripts::subagent_activity);
        decide(&evidence, dismissal, settings, now)
    };
    let verdicts: Vec<_> = sessions.iter().map(judge).collect();
    sessions.iter_mut().zip(verdicts).for_each(|(session, verdict)| session.verdict = verdict);
}
