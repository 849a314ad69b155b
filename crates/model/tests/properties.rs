//! What must hold for any evidence, however duplicated, late or interleaved.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use status_model::*;

const START: Time = Time(1_800_000_000_000);

/// An event, the pid that it came from, and when its hook began.
type Heard = (Event, u32, u64);

fn id() -> SessionId {
    "s".to_owned().try_into().unwrap()
}

fn event() -> impl Strategy<Value = Event> {
    (select(vec![None, None, Some("x"), Some("y")]), select(vec!["a", "b", "c"]), any::<bool>())
        .prop_flat_map(|(subagent, name, flag)| {
            let (subagent, digest, ask) =
                (subagent.map(Line::new), Digest::of(name), Ask::bare(AskKind::Permission));
            let call = ToolCall {
                id: Some(Line::new(name)),
                subagent: subagent.clone(),
                tool: Line::new("Bash"),
                subject: digest,
            };
            let tasks = Tasks { subagents: flag.then(|| Line::new("x")).into_iter().collect(), shell: flag };
            let happenings = vec![
                Happening::SessionStarted { replaced: flag },
                Happening::SessionEnded,
                Happening::Submitted { turn: digest, text: digest },
                Happening::ToolStarting(call.clone()),
                Happening::ToolDone(call.clone()),
                Happening::PermissionRequested(ToolCall { id: None, ..call }, ask.clone()),
                Happening::Elicited(Ask::bare(AskKind::Question)),
                Happening::ElicitationAnswered,
                Happening::PromptReminder(ask),
                Happening::IdleReminder,
                Happening::Compacting { manual: flag },
                Happening::Compacted { manual: flag },
                Happening::SubagentStopped,
                Happening::Stopped { tasks: Some(tasks), wakeups: vec![digest] },
                Happening::Stopped { tasks: None, wakeups: vec![] },
                Happening::Failed(Failure { cause: Cause::Error, detail: None, resets_at: None }),
            ];
            select(happenings).prop_map(move |happening| Event { happening, subagent: subagent.clone() })
        })
}

/// Roughly in order, as hooks that run side by side are.
fn history() -> impl Strategy<Value = Vec<Heard>> {
    let steps = prop::collection::vec((event(), 1..4u32, 0..3000u64), 0..40);
    steps.prop_map(|steps| {
        (0..).zip(steps).map(|(index, (event, pid, lag))| (event, pid, index * 1000 + lag)).collect()
    })
}

fn hear(record: &mut Record, (event, pid, began): &Heard) -> bool {
    let owner = Owner { boot: String::new(), namespace: 0, pid: *pid, start: 0 };
    record.hear(
        Some(&owner),
        &Context::default(),
        event,
        &Stamp { boot: String::new(), nanos: *began },
        START + *began as i64,
    )
}

fn record_of<'a>(history: impl IntoIterator<Item = &'a Heard>) -> Record {
    let mut record = Record::new(id());
    history.into_iter().for_each(|heard| _ = hear(&mut record, heard));
    record
}

fn evidence(hooks: &Hooks, life: Life) -> Evidence<'_> {
    Evidence {
        life,
        role: Role::Attended,
        registry: None,
        hooks: Some(hooks),
        transcript: None,
        subagent_activity: None,
    }
}

fn row(key: usize, state: State, since: i64, name: &str) -> Row {
    Row {
        key: key.to_string(),
        id: id(),
        agent: "test",
        verdict: Verdict::new(state, None, START + since, Source::Hook, ""),
        name: Line::new(name),
        discreet_name: Line::default(),
        title: None,
        cwd: String::new(),
        pid: None,
        place: Place::default(),
        project: Project::default(),
    }
}

fn state() -> impl Strategy<Value = State> {
    select(vec![State::Blocked, State::Waiting, State::Busy, State::Idle])
}

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let rows = prop::collection::vec((state(), 0..3i64, select(vec!["api", "web"])), 0..12);
    rows.prop_map(|rows| {
        rows.into_iter().enumerate().map(|(key, (state, since, name))| row(key, state, since, name)).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 400, ..ProptestConfig::default() })]

    #[test]
    fn an_event_replayed_at_once_changes_nothing(history in history(), event in event()) {
        let mut record = record_of(&history);
        hear(&mut record, &(event.clone(), 1, 50_000));
        prop_assert!(!hear(&mut record, &(event, 1, 50_005)));
    }

    #[test]
    fn an_event_older_than_a_turns_end_cannot_undo_it(history in history(), late in event()) {
        let mut record = record_of(&history);
        let ending = Happening::Stopped { tasks: Some(Tasks::default()), wakeups: vec![] };
        for happening in [Happening::SessionStarted { replaced: true }, ending] {
            hear(&mut record, &(Event { happening, subagent: None }, 1, 50_000));
        }
        prop_assert!(!hear(&mut record, &(late, 1, 49_999)));
    }

    #[test]
    fn processes_that_share_a_session_do_not_affect_each_other(history in history()) {
        let entry = |record: Record| record.entries.into_iter().find(|entry| entry.owner.as_ref().unwrap().pid == 1);
        prop_assert_eq!(entry(record_of(&history)), entry(record_of(history.iter().filter(|(_, pid, _)| *pid == 1))));
    }

    #[test]
    fn a_dead_process_never_has_a_row(history in history(), later in 0..100 * HOUR) {
        for entry in record_of(&history).entries {
            prop_assert_eq!(decide(&evidence(&entry.hooks, Life::Dead), None, &Settings::default(), START + later), None);
        }
    }

    #[test]
    fn time_adds_only_stalled_or_expired(history in history(), later in 0..100 * HOUR) {
        for entry in record_of(&history).entries {
            let at = |now| decide(&evidence(&entry.hooks, Life::Running), None, &Settings::default(), now);
            let (Some(before), Some(after)) = (at(START + MINUTE), at(START + MINUTE + later)) else { continue };
            let aged = matches!((after.state, after.reason), (State::Busy, Some(Reason::Stalled)) | (State::Idle, Some(Reason::Expired)));
            prop_assert!(after == before || aged && before.lapses_at.is_some_and(|at| at <= START + MINUTE + later));
        }
    }

    #[test]
    fn the_order_is_total_and_the_names_differ((rows, shuffled) in rows().prop_flat_map(|rows| (Just(rows.clone()), Just(rows).prop_shuffle()))) {
        let board = Board::new(rows);
        prop_assert_eq!(&board, &Board::new(shuffled));
        prop_assert!(board.sessions.is_sorted_by_key(|row| (row.verdict.state, row.verdict.since)));
        prop_assert_eq!(board.sessions.iter().map(|row| &row.name).collect::<BTreeSet<_>>().len(), board.sessions.len());
        let peers = board.sessions.iter().filter(|row| row.verdict.state == board.sessions[0].verdict.state).count();
        prop_assert_eq!(board.others as usize, peers.saturating_sub(1));
    }

    #[test]
    fn a_blip_neither_shows_nor_resets_an_age(steady in state(), blip in prop::option::of(state()), length in 1..=125u64) {
        let (mut settler, seat) = (Settler::default(), Seat::Unidentified(id()));
        let before = row(0, steady, 0, "api");
        let mut after = before.clone();
        after.verdict.since = START + 500;
        for (ticks, row) in [(0, Some(before.clone())), (500, blip.map(|state| row(0, state, 500, "api"))), (500 + length, Some(after.clone())), (2000, Some(after))] {
            settler.observe(row.map(|row| (seat.clone(), row)).into_iter().collect(), &BTreeMap::new(), ticks == 0, ticks, START + HOUR);
            let shown: Vec<_> = settler.rows().map(|(_, row)| (row.verdict.state, row.verdict.since)).collect();
            prop_assert_eq!(shown, [(steady, START)]);
        }
    }
}
