//! What must hold for any evidence, however duplicated, late or interleaved.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use status_claude::state::*;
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
            let tasks = Tasks {
                subagents: flag.then(|| Line::new("x")).into_iter().collect(),
                shell: flag,
                monitor: flag,
                teammates: usize::from(name == "a"),
            };
            let kinds = vec![
                EventKind::SessionStarted { replaced: flag },
                EventKind::SessionEnded { is_by_the_user: true },
                EventKind::Submitted { turn: digest, text: digest, by_monitor: flag },
                EventKind::TeammateAsked,
                EventKind::ToolStarting(call.clone()),
                EventKind::ToolDone(call.clone()),
                EventKind::PermissionRequested(ToolCall { id: None, ..call }, ask.clone()),
                EventKind::Elicited(Ask::bare(AskKind::Question)),
                EventKind::ElicitationAnswered,
                EventKind::PromptReminder(ask),
                EventKind::IdleReminder,
                EventKind::Compacting { manual: flag },
                EventKind::Compacted { manual: flag },
                EventKind::SubagentStopped,
                EventKind::Stopped { tasks: Some(tasks), wakeups: vec![digest] },
                EventKind::Stopped { tasks: None, wakeups: vec![] },
                EventKind::Failed(Failure { cause: Cause::Error, detail: None, resets_at: None }),
            ];
            select(kinds).prop_map(move |kind| Event { kind, subagent: subagent.clone() })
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
    record.add_event(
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
        team: None,
    }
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
        let ending = EventKind::Stopped { tasks: Some(Tasks::default()), wakeups: vec![] };
        for kind in [EventKind::SessionStarted { replaced: true }, ending] {
            hear(&mut record, &(Event { kind, subagent: None }, 1, 50_000));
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
            prop_assert_eq!(decide(&evidence(&entry.hooks, Life::Dead), START + later), None);
        }
    }
}
