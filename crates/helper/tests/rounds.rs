//! A round ends, and skips nothing, while sessions come and go.

mod boards;

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use status_helper::visit::round::Round;
use status_model::{Attention, Episode, ProcessId, Reason, Time};

#[derive(Clone, Debug)]
enum Step {
    Press,
    /// A session comes to want the user, or wants them anew.
    Call(u8, Reason),
    Leave(u8),
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let reasons = select(vec![Reason::Permission, Reason::RateLimit, Reason::Finished]);
    let step = prop_oneof![
        5 => Just(Step::Press),
        3 => (0..6u8, reasons).prop_map(|(session, reason)| Step::Call(session, reason)),
        1 => (0..6u8).prop_map(Step::Leave),
    ];
    // The presses at the end are enough to finish the round that is then under way.
    prop::collection::vec(step, 0..60).prop_map(|steps| [steps, vec![Step::Press; 7]].concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_session_is_visited_twice_while_another_waits_for_its_first_visit(steps in steps()) {
        let (mut round, mut reports) = (Round::default(), BTreeMap::new());
        let (mut lap, mut ever) = (BTreeSet::<Episode>::new(), BTreeSet::<Episode>::new());
        let mut here = None;
        let mut board = boards::board_of(Vec::new(), Time(0));
        for (tick, step) in (0..).zip(steps) {
            match step {
                Step::Call(session, reason) => {
                    let target = ProcessId { pid: 1, start: session.into() }.into();
                    reports.insert(session, boards::report(&session.to_string(), reason, Time(tick), target));
                }
                Step::Leave(session) => drop(reports.remove(&session)),
                Step::Press => {
                    let others: Vec<_> = board.wanting().filter(|each| Some(&each.key) != here.as_ref()).collect();
                    let Some((next, progress)) = round.choose_next(&board) else {
                        prop_assert!(others.is_empty());
                        continue;
                    };
                    let waiting: Vec<_> = others.iter().filter(|each| !lap.contains(&each.current_episode())).collect();
                    if waiting.is_empty() {
                        lap.clear();
                    }
                    prop_assert_eq!(&next.key, &waiting.first().map_or(others[0], |first| first).key);
                    let is_prompt_waiting = waiting.iter().any(|each| each.attention == Attention::Action);
                    prop_assert!(!is_prompt_waiting || next.attention == Attention::Action);
                    lap.insert(next.current_episode());
                    ever.insert(next.current_episode());
                    prop_assert!(progress.position as usize == lap.len() && progress.position <= progress.count);
                    round.begin_jump(next, 0);
                    here = Some(next.key.clone());
                }
            }
            board = boards::board_of(reports.values().cloned().collect(), Time(tick));
        }
        let is_done = |each: &&std::sync::Arc<status_model::Session>| {
            ever.contains(&each.current_episode()) || Some(&each.key) == here.as_ref()
        };
        prop_assert!(board.wanting().all(|each| is_done(&each)));
    }
}
