//! Whole flows of the loop, played through a `Core` with a paused clock.
//!
//! Keep this the only test of its file. Worker threads are shared within a process, and the clock would run on while
//! another test had them.

mod day;

use std::time::Duration;

use Step::*;
use day::{Day, name_of};
use status_helper::protocol::Goal;
use status_jump::Activity;
use status_model::Reason::{self, Error, Finished, Interrupted, Permission};

const A: usize = 0;
const B: usize = 1;
const C: usize = 2;
/// The user begins here, in a window with no session.
const BROWSER: usize = 3;
const LUNCH: Step = Wait(30 * 60_000);

#[derive(Clone, Copy, Debug)]
enum Step {
    Stops(usize, Reason),
    Key,
    KeyTo(usize),
    ProgramRaises(usize),
    /// The overview, a menu or our picker opens or closes.
    Covered(bool),
    Lock,
    Unlock,
    Wait(u64),
    /// The key for the next session must lead there, and give that position and count.
    Next(usize, u32, u32),
    /// A script asks for it, and the user presses nothing.
    ScriptJumps,
    Back(usize),
}

async fn take(step: Step, day: &Day) {
    if matches!(step, Key | KeyTo(_) | Covered(_) | Lock | Unlock | Next(..) | Back(_)) {
        day.user.does(Activity::Input);
    }
    match step {
        Stops(index, reason) => day.stop(index, reason).await,
        Key => {}
        KeyTo(window) | ProgramRaises(window) => day.raise(window),
        Covered(is_covered) => day.user.set_covered(is_covered),
        Lock => day.user.does(Activity::Locked),
        Unlock => day.user.does(Activity::Unlocked),
        Wait(millis) => tokio::time::sleep(Duration::from_millis(millis)).await,
        Next(window, position, count) => {
            let jump = day.go(Goal::Next).await.unwrap();
            assert_eq!((day.focused(), jump.position, jump.count), (window, Some(position), Some(count)));
        }
        ScriptJumps => assert!(day.go(Goal::Next).await.is_some()),
        Back(window) => {
            day.go(Goal::Back).await;
            assert_eq!(day.focused(), window);
        }
    }
    if matches!(step, KeyTo(_) | ProgramRaises(_) | Next(..) | ScriptJumps | Back(_)) {
        day.user.does(Activity::FocusChanged);
    }
    tokio::time::sleep(Duration::from_millis(50)).await;
}

/// Returns the names of the sessions that end up seen.
async fn play(steps: &[Step]) -> String {
    let day = Day::new(&[None; 3]).await;
    let _panel = day.core.attach_gnome().await.unwrap();
    for step in steps.iter().chain(&[Wait(5000)]) {
        take(*step, &day).await;
    }
    let mut seen = String::new();
    for index in [A, B, C] {
        seen.extend(day.session(index).await.seen.then(|| name_of(index)));
    }
    seen
}

#[rustfmt::skip]
const FLOWS: &[(&str, &str, &[Step])] = &[
    ("came by hand, and stayed", "a", &[Stops(A, Finished), KeyTo(A)]),
    ("came by hand, and passed through", "", &[Stops(A, Finished), KeyTo(A), Wait(700), KeyTo(BROWSER)]),
    ("visited each for two seconds", "ab", &[Stops(A, Finished), Stops(B, Finished), KeyTo(A), Wait(2000), KeyTo(B), Wait(2000), KeyTo(BROWSER)]),
    ("watched it arrive, and left", "a", &[KeyTo(A), Stops(A, Finished), Wait(5000), KeyTo(BROWSER)]),
    ("it arrived in front of an empty chair", "", &[KeyTo(A), Wait(5000), Stops(A, Finished), LUNCH]),
    ("typed elsewhere", "", &[Stops(A, Finished), Key, Wait(3000), Key]),
    ("a program raised it", "", &[Stops(A, Finished), Wait(5000), ProgramRaises(A)]),
    ("jumped, and stayed", "a", &[Stops(A, Finished), Next(A, 1, 1)]),
    ("jumped, and left by hand at once", "", &[Stops(A, Finished), Next(A, 1, 1), Wait(700), KeyTo(BROWSER)]),
    ("jumped, and went back at once", "", &[Stops(A, Finished), Next(A, 1, 1), Wait(700), Back(BROWSER)]),
    ("jumped, and locked at once", "", &[Stops(A, Finished), Next(A, 1, 1), Wait(700), Lock]),
    ("jumped, and opened the list at once", "", &[Stops(A, Finished), Next(A, 1, 1), Wait(700), Covered(true)]),
    ("jumped on at once", "b", &[Stops(A, Finished), Stops(B, Finished), Next(A, 1, 2), Next(B, 2, 2)]),
    ("a script jumped with nobody there", "", &[Stops(A, Finished), LUNCH, ScriptJumps]),
    ("it ended under the list", "", &[KeyTo(A), Covered(true), Stops(A, Finished), Key, Wait(3000), Key]),
    ("closed the list over it, and walked away", "", &[KeyTo(A), Covered(true), Stops(A, Finished), Wait(3000), Covered(false)]),
    ("closed the list over it, and typed", "a", &[KeyTo(A), Covered(true), Stops(A, Finished), Wait(3000), Covered(false), Wait(1000), Key]),
    ("chose it in the overview", "a", &[Stops(A, Finished), Wait(500), Covered(true), Wait(3000), KeyTo(A), Covered(false)]),
    ("locked the screen on it", "", &[KeyTo(A), Wait(5000), Stops(A, Finished), Wait(5000), Lock]),
    ("unlocked, and touched nothing", "", &[KeyTo(A), Lock, Stops(A, Finished), Wait(5000), Key, Unlock]),
    ("unlocked, and typed", "a", &[KeyTo(A), Lock, Stops(A, Finished), Wait(5000), Unlock, Wait(1000), Key]),
    ("pressed Esc before any reply, and left", "a", &[KeyTo(A), Key, Stops(A, Interrupted), KeyTo(BROWSER)]),
    ("it was interrupted long after the last key", "", &[KeyTo(A), Wait(20_000), Stops(A, Interrupted)]),
    ("prompts come first, and each once before any twice", "", &[
        Stops(A, Finished), Stops(B, Permission), Stops(C, Error),
        Next(B, 1, 3), Next(C, 2, 3), Next(A, 3, 3), Next(B, 1, 3), Back(BROWSER),
    ]),
    ("leaving by hand ends a round, and the session in front comes last", "", &[
        Stops(A, Permission), Stops(B, Permission), Stops(C, Permission),
        Next(A, 1, 3), Next(B, 2, 3), KeyTo(A), Next(B, 1, 3), Next(C, 2, 3), Next(A, 3, 3),
    ]),
    ("two minutes in one place end a round", "", &[
        Stops(A, Permission), Stops(B, Permission), Next(A, 1, 2), Wait(120_000), Next(B, 1, 2), Back(A),
    ]),
    ("fifteen seconds with nothing left end a round", "a", &[
        Stops(A, Finished), Next(A, 1, 1), Wait(20_000), Stops(B, Permission), Next(B, 1, 1), Back(A),
    ]),
    ("a shorter stop does not", "a", &[
        Stops(A, Finished), Next(A, 1, 1), Wait(5000), Stops(B, Permission), Next(B, 2, 2), Back(BROWSER),
    ]),
    ("back still leads to where a round began that is over", "a", &[Stops(A, Finished), Next(A, 1, 1), LUNCH, Back(BROWSER)]),
];

#[tokio::test(start_paused = true)]
async fn each_flow_has_its_right_outcome() {
    for (flow, seen, steps) in FLOWS {
        println!("{flow}");
        assert_eq!(play(steps).await, *seen, "{flow}");
    }
}
