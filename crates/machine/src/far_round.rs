//! The far end's part of the way back. It is in a file, because each command may come over a new link.

use serde::{Deserialize, Serialize};
use status_jump::{Shortfall, Trail, WayBack};
use status_store::file::{self, Change, Format, IfDamaged};
use status_store::{FAR_ROUND, Paths};

use crate::protocol::Answer;

#[derive(Serialize, Deserialize)]
struct FarRound {
    /// The near end's name for it.
    round: u64,
    way_back: WayBack,
}

impl Format for FarRound {
    const VERSION: u32 = 1;
}

fn way_back_of(stored: Option<FarRound>, round: u64) -> Option<WayBack> {
    stored.filter(|stored| stored.round == round).map(|stored| stored.way_back)
}

pub(crate) fn note(paths: &Paths, round: u64, trail: &Trail) {
    let add = |stored: Result<FarRound, _>| {
        let mut way_back = way_back_of(stored.ok(), round).unwrap_or_default();
        way_back.add(trail);
        Change::Write(FarRound { round, way_back })
    };
    // Going back then says that it fell short.
    let _ = file::update(&paths.kept().join(FAR_ROUND), file::LOCK_TIMEOUT, IfDamaged::Replace, add);
}

pub(crate) async fn go_back(paths: &Paths, round: u64) -> Answer {
    let (has_switched, shortfall) = match way_back_of(file::load(&paths.kept().join(FAR_ROUND)).ok(), round) {
        None => (false, Some(Shortfall::NoPane)),
        Some(way_back) if way_back.is_gone(None).await => (false, Some(Shortfall::PlaceGone)),
        Some(way_back) => {
            let outcome = way_back.go(None).await;
            (!outcome.reached.is_empty(), outcome.shortfall)
        }
    };
    Answer { has_switched, shortfall: shortfall.map(|shortfall| shortfall.to_string()), ..Answer::default() }
}
