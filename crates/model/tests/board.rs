//! What must hold for the board, whatever the sources report.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use status_model::*;

const START: Time = Time(1_800_000_000_000);
const KINDS: [(State, Option<Reason>); 5] = [
    (State::Blocked, Some(Reason::Permission)),
    (State::Blocked, Some(Reason::RateLimit)),
    (State::Waiting, Some(Reason::Finished)),
    (State::Busy, None),
    (State::Idle, None),
];

fn report(key: &str, (state, reason): (State, Option<Reason>), since: i64, folder: &str) -> Report {
    Report {
        goes_when_seen: false,
        is_self_reported: false,
        resume: None,
        key: key.to_owned(),
        id: "s".to_owned().try_into().unwrap(),
        agent: Line::new("test"),
        verdict: Verdict::new(state, reason, START + since, Witness::Hook, ""),
        active_at: START + since,
        changed_at: START + since,
        name: None,
        title: None,
        cwd: format!("/{folder}"),
        target: Some(ProcessId { pid: 1, start: 1 }.into()),
        is_in_container: false,
        former_key: None,
        starter: None,
        remote: None,
    }
}

fn tell(composer: &mut Composer, report: &Report) {
    composer.apply(Update { slot: report.key.clone(), news: News::Report(Box::new(report.clone())) });
}

fn composed(reports: &[Report]) -> Composer {
    let mut composer = Composer::default();
    for report in reports {
        tell(&mut composer, report);
        composer.compose(START + MINUTE, 0, true);
    }
    composer
}

fn see(composer: &mut Composer, reports: &[Report]) {
    let mut seen = Marks::default();
    reports
        .iter()
        .for_each(|report| seen.add(&report.key, Mark::new(report.verdict.episode, START), |_| false));
    composer.change_marks(|marks| marks.seen = seen);
}

fn headline(composer: &mut Composer, later: i64) -> Option<(String, u32)> {
    composer.compose(START + later, 0, true);
    composer.board().headline().map(|headline| (headline.key, headline.others))
}

fn reports() -> impl Strategy<Value = Vec<Report>> {
    let parts = prop::collection::vec((select(&KINDS), 0..3i64, select(vec!["api", "web"])), 0..12);
    let build = |(key, (kind, since, folder)): (usize, _)| report(&key.to_string(), kind, since, folder);
    parts.prop_map(move |parts| parts.into_iter().enumerate().map(build).collect())
}

#[test]
fn the_headline_is_what_is_unseen_then_what_is_busy_then_nothing() {
    let all =
        [report("old", KINDS[2], 0, "a"), report("new", KINDS[2], 1, "b"), report("busy", KINDS[3], 0, "c")];
    let mut composer = composed(&all);
    assert_eq!(headline(&mut composer, MINUTE), Some(("old".into(), 1)));
    see(&mut composer, &all[..1]);
    assert_eq!(headline(&mut composer, MINUTE), Some(("new".into(), 0)));
    assert_eq!(composer.board().others(), 1);
    see(&mut composer, &all);
    assert_eq!(headline(&mut composer, MINUTE), Some(("busy".into(), 0)));
    tell(&mut composer, &report("busy", KINDS[4], 2, "c"));
    assert_eq!(headline(&mut composer, MINUTE), None);
    tell(&mut composer, &report("old", KINDS[2], 3, "a"));
    assert_eq!(headline(&mut composer, MINUTE), Some(("old".into(), 0)));
}

#[test]
fn a_prompt_is_never_seen_and_comes_before_an_older_failure() {
    let all = [report("limit", KINDS[1], 0, "a"), report("prompt", KINDS[0], 1, "b")];
    let mut composer = composed(&all);
    assert_eq!(headline(&mut composer, MINUTE), Some(("prompt".into(), 1)));
    see(&mut composer, &all);
    assert_eq!(headline(&mut composer, MINUTE), Some(("prompt".into(), 0)));
}

#[test]
fn a_seen_limit_returns_once_it_has_reset() {
    let mut limit = [report("limit", KINDS[1], 0, "a")];
    limit[0].verdict.resets_at = Some(START + HOUR);
    let mut composer = composed(&limit);
    see(&mut composer, &limit);
    assert_eq!(headline(&mut composer, HOUR - 1), None);
    assert_eq!(composer.changes_at(), Some(START + HOUR));
    assert_eq!(headline(&mut composer, HOUR), Some(("limit".into(), 0)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 200, ..ProptestConfig::default() })]

    #[test]
    fn time_adds_only_stalled_or_expired(kind in select(&KINDS), later in 0..100 * HOUR) {
        let mut composer = composed(&[report("a", kind, 0, "api")]);
        let (before, changes_at) = (composer.board().clone(), composer.changes_at());
        composer.compose(START + MINUTE + later, 0, true);
        let after = &composer.board().sessions[0];
        let aged = matches!((after.state, after.reason), (State::Busy, Some(Reason::Stalled)) | (State::Idle, Some(Reason::Expired)));
        prop_assert!(*after == before.sessions[0] || aged && changes_at.is_some_and(|at| at <= START + MINUTE + later));
    }

    #[test]
    fn the_order_is_total_and_the_names_differ((all, shuffled) in reports().prop_flat_map(|all| (Just(all.clone()), Just(all).prop_shuffle()))) {
        let board = composed(&all).board().to_wire();
        prop_assert_eq!(&board, &composed(&shuffled).board().to_wire());
        prop_assert!(board.sessions.is_sorted_by_key(|row| (row.state, row.is_failure(), row.since)));
        prop_assert_eq!(board.sessions.iter().map(|row| &row.name).collect::<BTreeSet<_>>().len(), all.len());
        let peers = board.sessions.iter().filter(|row| row.state == board.sessions[0].state).count();
        prop_assert_eq!(board.others as usize, peers.saturating_sub(1));
    }

    #[test]
    fn the_wire_form_reads_back(all in reports()) {
        let board = composed(&all).board().to_wire();
        prop_assert_eq!(serde_json::from_str::<wire::Board>(&serde_json::to_string(&board).unwrap()).unwrap(), board);
    }

    #[test]
    fn a_blip_neither_shows_nor_resets_an_age(steady in select(&KINDS), blip in select(&KINDS), length in 1..=125u64) {
        let before = report("a", steady, 0, "api");
        let mut after = before.clone();
        after.verdict.since = START + 500;
        let mut composer = composed(&[before]);
        for (ticks, report) in [(500, &report("a", blip, 500, "api")), (500 + length, &after), (2000, &after)] {
            tell(&mut composer, report);
            composer.compose(START + MINUTE, ticks, false);
            let shown = &composer.board().sessions[0];
            prop_assert_eq!((shown.state, shown.since.0), (steady.0, START));
        }
    }
}

fn snooze(composer: &mut Composer, report: &Report, end: i64) {
    composer.change_marks(|marks| {
        marks.snoozes.add(&report.key, Mark::new(report.verdict.episode, START + end), |_| false)
    });
}

fn wanting(composer: &mut Composer, later: i64) -> usize {
    composer.compose(START + later, 0, true);
    composer.board().wanting().count()
}

#[test]
fn a_snooze_ends_by_the_wall_clock_however_that_jumps_and_its_session_is_then_unseen() {
    for kind in &KINDS[..3] {
        let reports = [report("a", *kind, 0, "api")];
        let mut composer = composed(&reports);
        see(&mut composer, &reports);
        snooze(&mut composer, &reports[0], HOUR);
        for later in [MINUTE, -24 * HOUR, HOUR - 1] {
            composer.outdate_all();
            assert_eq!(wanting(&mut composer, later), 0);
            assert_eq!(composer.changes_at(), Some(START + HOUR));
            assert_eq!(composer.board().sessions[0].state, kind.0);
        }
        assert_eq!(wanting(&mut composer, 100 * HOUR), 1, "{kind:?}");
    }
}

#[test]
fn the_expiry_time_counts_from_a_reset_and_from_the_end_of_a_snooze() {
    let week = 7 * 24 * HOUR;
    let mut limit = report("limit", KINDS[1], 0, "api");
    limit.verdict.resets_at = Some(START + week);
    let snoozed = report("snoozed", KINDS[2], 0, "web");
    let mut composer = composed(&[limit, snoozed.clone()]);
    snooze(&mut composer, &snoozed, week);
    composer.set_settings(Settings { track_seen: false, ..Settings::default() });
    assert_eq!(wanting(&mut composer, week + 36 * HOUR - 1), 2);
    assert_eq!(wanting(&mut composer, week + 36 * HOUR), 0);
}

#[test]
fn ctrl_z_is_seen_only_with_nothing_unread_and_another_stop_never() {
    let (finished, busy) = (KINDS[2], KINDS[3]);
    for (kind, is_read, stop, calls) in [
        (busy, false, Stop::InShell, 0),
        (busy, false, Stop::Otherwise, 1),
        (finished, false, Stop::InShell, 1),
        (finished, true, Stop::InShell, 0),
    ] {
        let reports = [report("a", kind, 0, "api")];
        let mut composer = composed(&reports);
        see(&mut composer, &reports[..usize::from(is_read)]);
        composer.set_stopped(&[(ProcessId { pid: 1, start: 1 }, stop)].into());
        assert_eq!(wanting(&mut composer, MINUTE), calls, "{kind:?} {is_read} {stop:?}");
        assert_eq!(composer.board().sessions[0].reason, Some(Reason::Suspended));
    }
}

#[test]
fn where_both_ends_have_changed_an_episode_the_one_that_calls_wins() {
    let base = EpisodeMarks::default().after(Marking::Seen, START);
    let by_quietness = [
        Marking::Unseen,
        Marking::SnoozedUntil(START + HOUR),
        Marking::SnoozedUntil(START + 2 * HOUR),
        Marking::Seen,
        Marking::Dismissed,
    ]
    .map(|marking| base.after(marking, START + MINUTE));
    for (ours, marks) in by_quietness.into_iter().enumerate() {
        let unsent = Unsent { episode: START, base: base.revision(), marks };
        assert_eq!(unsent.merged_with(base, base.revision()), marks);
        for (theirs, marks) in by_quietness.into_iter().enumerate() {
            assert_eq!(unsent.merged_with(marks, marks.revision()), by_quietness[ours.min(theirs)]);
        }
    }
}

#[test]
fn a_turn_that_is_seen_expires_on_time_and_one_that_is_not_never() {
    let reports = [report("read", KINDS[2], 0, "api"), report("unread", KINDS[2], 0, "web")];
    let mut composer = composed(&reports);
    see(&mut composer, &reports[..1]);
    for (later, reason) in [(36 * HOUR - 1, Reason::Finished), (36 * HOUR, Reason::Expired)] {
        assert_eq!(wanting(&mut composer, later), 1);
        assert_eq!(composer.board().session("read").unwrap().reason, Some(reason));
    }
}

fn keys_and_states(composer: &mut Composer) -> Vec<(String, State)> {
    composer.compose(START + MINUTE, 0, true);
    composer.board().sessions.iter().map(|session| (session.key.clone(), session.state)).collect()
}

#[test]
fn a_conversation_behind_another_has_a_row_until_it_is_dealt_with() {
    let mut all = [
        report("asks", KINDS[0], 0, "a"),
        report("done", KINDS[2], 0, "a"),
        report("idle", KINDS[4], 0, "a"),
    ];
    all.iter_mut().flat_map(|report| &mut report.target).for_each(|target| target.shown = Shown::No);
    let mut composer = composed(&all);
    assert_eq!(
        keys_and_states(&mut composer),
        [("asks".into(), State::Blocked), ("done".into(), State::Waiting)]
    );
    see(&mut composer, &all);
    assert_eq!(keys_and_states(&mut composer), [("asks".into(), State::Blocked)]);
}

#[test]
fn a_run_is_part_of_the_session_that_started_it() {
    let parent = report("parent", KINDS[2], 0, "a");
    let by_ancestry = Starter { ancestors: vec![ProcessId { pid: 1, start: 1 }], sessions: Vec::new() };
    let by_variable = Starter { ancestors: Vec::new(), sessions: vec![parent.id.clone()] };
    for starter in [by_ancestry, by_variable] {
        let run = |kind| Report {
            id: "run".to_owned().try_into().unwrap(),
            target: Some(ProcessId { pid: 2, start: 2 }.into()),
            starter: Some(starter.clone()),
            ..report("run", kind, 0, "a")
        };
        let mut composer = composed(std::slice::from_ref(&parent));
        for (kind, state) in [(KINDS[3], State::Busy), (KINDS[0], State::Blocked), (KINDS[1], State::Waiting)]
        {
            tell(&mut composer, &run(kind));
            assert_eq!(keys_and_states(&mut composer), [("parent".into(), state)]);
        }
        composer.apply(Update { slot: "parent".into(), news: News::Ended });
        assert_eq!(keys_and_states(&mut composer), [("run".into(), State::Blocked)]);
    }
}
