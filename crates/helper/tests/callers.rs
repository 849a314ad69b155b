//! Several callers press keys and make marks at once.

#[expect(dead_code, reason = "only the flows need the fake user")]
mod day;

use day::Day;
use futures_util::future::join_all;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use status_helper::protocol::Goal;
use status_model::Marking;
use status_model::Reason::{Dismissed, Finished, Permission};
use status_source::workers;

const PROMPTS: usize = 4;

/// Each caller makes its marks on a session of its own. All of them, and all the presses, begin at once.
async fn press_and_mark(presses: usize, callers: Vec<Vec<Marking>>) {
    let reasons = [vec![Some(Permission); PROMPTS], vec![Some(Finished); callers.len()]].concat();
    let day = &Day::new(&reasons).await;
    let pressed = join_all((0..presses).map(|_| day.go(Goal::Next)));
    let marked = join_all(callers.iter().zip(PROMPTS..).map(|(markings, index)| async move {
        for marking in markings {
            let before = day.session(index).await;
            day.core.mark(&[before.current_episode()], *marking).await.unwrap();
            let after = day.session(index).await;
            let holds = match marking {
                _ if before.need_for(*marking).is_none() => after.marks == before.marks,
                Marking::Seen => after.seen,
                Marking::Unseen => !after.seen,
                Marking::Dismissed => after.reason == Some(Dismissed),
                _ => after.reason == Some(Finished),
            };
            assert!(holds, "{marking:?} led from {before:?} to {after:?}");
        }
        day.session(index).await.marks
    }));
    let (chosen, marks) = tokio::join!(pressed, marked);

    for (index, jump) in chosen.into_iter().enumerate() {
        assert_eq!(jump.unwrap().key.unwrap(), day.session(index).await.key);
    }
    assert_eq!(day.focused(), presses - 1);
    for (index, marks) in (PROMPTS..).zip(marks) {
        assert_eq!(day.session(index).await.marks, marks, "another caller's write undid a mark");
    }
}

#[test]
fn presses_keep_their_order_and_no_mark_is_lost_among_several_callers() {
    let marking = select(vec![Marking::Seen, Marking::Unseen, Marking::Dismissed, Marking::BroughtBack]);
    let callers = prop::collection::vec(prop::collection::vec(marking, 1..5), 2..5);
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 16,
        max_shrink_iters: 20,
        ..ProptestConfig::default()
    };
    proptest!(config, |(presses in 1..=PROMPTS, callers in callers)| {
        workers::runtime().unwrap().block_on(press_and_mark(presses, callers));
    });
}
