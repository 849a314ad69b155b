//! The rule for seen, against a simulated day whose whole truth is known.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use status_helper::visit::rule::{Event, Front, Rule};
use status_model::Time;

/// The simulation's step, in milliseconds.
const TICK: u64 = 100;
/// From the keys that lock the screen to the lock.
const LOCKING: u64 = 500;
const START: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Pane(usize),
    Browser,
    Overview,
    /// One of tmux, such as our picker. The helper finds no pane in front then.
    Popup,
}

#[derive(Clone, Copy, Debug)]
enum Happening {
    Key,
    KeyTo(Place),
    /// Our key, whose jump takes a moment.
    JumpTo(usize),
    /// Somebody types at another terminal of the same tmux.
    KeyAtAnotherSeat,
    ProgramRaises(Place),
    TurnEnds(usize),
    /// Locks the screen, or unlocks it.
    LockKey,
    /// A key of its own locks the screen, so no modifier covers the pane until then.
    BareLockKey,
    Wait(u64),
}
use Happening::*;
use Place::*;

/// Tells the rule only what the helper would learn, and as late as it would.
#[derive(Default)]
struct Day {
    rule: Rule,
    now: u64,
    /// From when each place had the keyboard. `None` behind the lock.
    places: Vec<(u64, Option<Place>)>,
    /// With whether it locked or unlocked the screen, or went to the lock screen.
    inputs: Vec<(u64, bool)>,
    /// The time of the last input, if that was at another seat.
    other_seats_input: Option<u64>,
    /// GNOME tells when the screen is unlocked, and sway does not.
    tells_of_unlocking: bool,
    /// When each pane's turn ended, while it is unseen.
    unseen: [Option<u64>; 2],
    reports_input: bool,
    next_look: Option<u64>,
    /// Each pane that became seen, with the end of its turn.
    seen: Vec<(usize, u64)>,
}

impl Day {
    /// The user has just typed in the first pane.
    fn of(happenings: &[Happening], tells_of_unlocking: bool) -> Self {
        let mut day =
            Self { tells_of_unlocking, now: START, places: vec![(0, Some(Pane(0)))], ..Self::default() };
        for happening in [Key].iter().chain(happenings).chain(&[Wait(5000)]) {
            day.happen(*happening);
        }
        day
    }

    fn place(&self) -> Option<Place> {
        self.places.last().unwrap().1
    }

    fn happen(&mut self, happening: Happening) {
        match (happening, self.place()) {
            (Wait(millis), _) => return self.pass(millis),
            (TurnEnds(pane), _) => {
                self.unseen[pane] = Some(self.now);
                self.next_look = Some(self.now);
            }
            (LockKey, Some(_)) => {
                self.input(true);
                self.move_to(Some(Overview));
                self.pass(LOCKING);
                self.places.push((self.now, None));
                self.rule.step(Event::Locked, Duration::from_millis(self.now));
            }
            (BareLockKey, Some(place)) => {
                self.input(true);
                self.pass(LOCKING);
                self.places.extend([(self.now, Some(place)), (self.now, None)]);
                self.rule.step(Event::Locked, Duration::from_millis(self.now));
            }
            (LockKey | BareLockKey, None) => {
                self.input(true);
                self.pass(TICK);
                if self.tells_of_unlocking {
                    self.rule.step(Event::Unlocked, Duration::from_millis(self.now));
                }
                self.move_to(self.places[self.places.len() - 3].1);
            }
            (Key | KeyTo(_) | JumpTo(_), None) => self.input(true),
            (Key, Some(_)) => self.input(false),
            (JumpTo(pane), Some(_)) => {
                self.input(false);
                self.pass(2 * TICK);
                self.move_to(Some(Pane(pane)));
            }
            (KeyAtAnotherSeat, _) => {
                let has_changed_seats = self.other_seats_input.replace(self.now).is_none();
                self.report_input(has_changed_seats);
            }
            (KeyTo(place), Some(_)) => {
                self.input(false);
                self.move_to(Some(place));
            }
            (ProgramRaises(place), Some(_)) => self.move_to(Some(place)),
            (ProgramRaises(_), None) => {}
        }
        self.pass(TICK);
    }

    fn input(&mut self, locks: bool) {
        self.inputs.push((self.now, locks));
        let has_changed_seats = self.other_seats_input.take().is_some();
        self.report_input(has_changed_seats);
    }

    fn report_input(&mut self, has_changed_seats: bool) {
        if std::mem::take(&mut self.reports_input) && self.place().is_some() {
            if has_changed_seats {
                self.rule.step(Event::FocusChanged, Duration::from_millis(self.now));
            }
            self.rule.step(Event::Input, Duration::from_millis(self.now));
            self.next_look.get_or_insert(self.now + 300);
        }
    }

    fn move_to(&mut self, place: Option<Place>) {
        if place != self.place() {
            self.places.push((self.now, place));
            self.rule.step(Event::FocusChanged, Duration::from_millis(self.now));
            self.next_look.get_or_insert(self.now + 300);
        }
    }

    fn pass(&mut self, millis: u64) {
        for _ in 0..millis / TICK {
            let is_due = self.rule.due().is_some_and(|due| due <= Duration::from_millis(self.now));
            if self.next_look.take_if(|at| *at <= self.now).is_some() || is_due {
                self.look();
            }
            self.now += TICK;
        }
    }

    fn look(&mut self) {
        let front = match self.place() {
            None => return,
            Some(Overview) => Front::Covered,
            Some(Browser | Popup) => Front::Elsewhere,
            Some(_) if self.other_seats_input.is_some() => Front::Elsewhere,
            Some(Pane(pane)) => self.unseen[pane].map_or(Front::Elsewhere, |ended| {
                Front::Pane((pane.to_string(), Time(ended as i64)), Duration::from_millis(ended))
            }),
        };
        self.reports_input = true;
        let last_input =
            Duration::from_millis(self.other_seats_input.unwrap_or(self.inputs.last().unwrap().0));
        for (key, ended) in self.rule.step(Event::Look { front, last_input }, Duration::from_millis(self.now))
        {
            let pane: usize = key.parse().unwrap();
            self.seen.extend(self.unseen[pane].take_if(|at| *at == ended.0 as u64).map(|at| (pane, at)));
        }
    }

    /// By the whole truth: the pane had the keyboard for 1.5 s after the turn's end, with the user's input at
    /// the start of that time, or at its end and within two minutes of the one before.
    fn was_read(&self, pane: usize, ended: u64) -> bool {
        let ends = self.places.iter().skip(1).map(|(at, _)| *at).chain([self.now]);
        let stays = self.places.iter().zip(ends).filter(|((_, place), _)| *place == Some(Pane(pane)));
        stays.map(|((from, _), to)| (ended.max(*from), to)).any(|(from, to)| {
            let at_start = |at: u64| at >= ended && at + 2000 >= from && at.max(from) + 1500 <= to;
            let at_end = |before: u64, at: u64| from + 1500 <= at && at <= to && at - before < 120_000;
            let mut inputs = self.inputs.windows(2).filter(|pair| !pair[1].1);
            inputs.any(|pair| at_start(pair[1].0) || at_end(pair[0].0, pair[1].0))
        })
    }
}

#[test]
fn what_was_read_is_seen_and_nothing_else() {
    let lunch = Wait(30 * 60_000);
    let cases: [(&str, &[Happening], bool); 16] = [
        ("watched it arrive, and left", &[TurnEnds(0), Wait(5000), KeyTo(Browser)], true),
        (
            "left by way of the overview",
            &[TurnEnds(0), Wait(5000), KeyTo(Overview), Wait(3000), KeyTo(Browser)],
            true,
        ),
        ("came, and stayed", &[TurnEnds(1), Wait(5000), KeyTo(Pane(1))], true),
        ("back from lunch, and stayed", &[TurnEnds(0), lunch, Key], true),
        ("nobody there", &[TurnEnds(0), lunch], false),
        ("it ended as the user left", &[TurnEnds(0), Wait(700), KeyTo(Browser)], false),
        ("passed through", &[TurnEnds(1), KeyTo(Pane(1)), Wait(700), KeyTo(Browser)], false),
        ("left by the first keys after lunch", &[TurnEnds(0), lunch, Key, Key, KeyTo(Browser)], false),
        ("locked the screen by a bare key", &[TurnEnds(0), Wait(5000), BareLockKey], false),
        ("locked the screen", &[TurnEnds(0), Wait(5000), LockKey], false),
        (
            "unlocked, and left",
            &[LockKey, TurnEnds(0), Wait(5000), Key, LockKey, Wait(500), KeyTo(Browser)],
            false,
        ),
        ("unlocked, and touched nothing", &[LockKey, TurnEnds(0), Wait(5000), LockKey], false),
        ("typed at another seat", &[TurnEnds(0), Wait(5000), KeyAtAnotherSeat], false),
        ("jumped, and stayed", &[TurnEnds(1), Wait(5000), JumpTo(1)], true),
        ("a program covered it", &[TurnEnds(0), Wait(5000), ProgramRaises(Browser), Wait(5000), Key], false),
        ("a program raised it", &[TurnEnds(1), Key, Wait(5000), ProgramRaises(Pane(1))], false),
    ];
    for (case, happenings, is_seen) in cases {
        for tells_of_unlocking in [true, false] {
            assert_eq!(!Day::of(happenings, tells_of_unlocking).seen.is_empty(), is_seen, "{case}");
        }
    }
}

#[test]
fn an_old_input_that_a_later_look_dates_anew_is_no_new_one() {
    let at = Duration::from_millis;
    let mut rule = Rule::default();
    for (last_input, now) in [(1000, 9000), (1003, 9500), (1005, 20_000)] {
        let front = Front::Pane(("a".to_owned(), Default::default()), at(8000));
        assert_eq!(rule.step(Event::Look { front, last_input: at(last_input) }, at(now)), []);
    }
}

fn happenings() -> impl Strategy<Value = Vec<Happening>> {
    let place = || select(vec![Pane(0), Pane(1), Browser, Overview, Popup]);
    let happening = prop_oneof![
        3 => Just(Key),
        3 => place().prop_map(KeyTo),
        2 => place().prop_map(ProgramRaises),
        2 => (0..2usize).prop_map(TurnEnds),
        2 => (0..2usize).prop_map(JumpTo),
        1 => Just(KeyAtAnotherSeat),
        2 => Just(LockKey),
        5 => select(vec![100, 300, 700, 1200, 1400, 1600, 3000, 130_000]).prop_map(Wait),
    ];
    prop::collection::vec(happening, 0..40)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_unread_reply_becomes_seen(happenings in happenings(), tells_of_unlocking: bool) {
        let day = Day::of(&happenings, tells_of_unlocking);
        for (pane, ended) in &day.seen {
            prop_assert!(day.was_read(*pane, *ended), "pane {pane}, whose turn ended at {ended}");
        }
    }
}
