//! An engine that has followed each event, or lost some, shows what a new engine's full look does.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;
use status_helper::engine::{Engine, Options};
use status_model::{Reason, Row, State, Time};
use status_process::Process;
use status_source::{Watcher, clock, workers};
use status_store::{Paths, mark};

const SESSIONS: usize = 3;

#[derive(Clone, Copy, Debug)]
enum Change {
    Status(&'static str),
    Unregister,
    Say(&'static str, &'static str),
    Fail,
    Title(&'static str),
    /// A write that is caught halfway.
    HalfALine,
    RewriteTranscript,
    RemoveTranscript,
    ReplaceRegistryFolder,
    Dismiss,
    See,
}

#[derive(Clone, Copy, Debug)]
enum Delivery {
    AtOnce,
    WithTheNext,
    /// Its events never arrive. A refresh follows.
    Lost,
    /// The kernel's queue is full when it happens.
    Overflow,
}

struct World {
    paths: Paths,
    processes: Vec<Child>,
    now: Time,
}

impl World {
    fn registry(&self) -> PathBuf {
        self.paths.home.join(".claude/sessions")
    }

    fn transcript(&self, session: usize) -> PathBuf {
        self.paths.home.join(format!(".claude/projects/-project/s{session}.jsonl"))
    }

    fn append(&self, session: usize, text: &str) {
        fs::create_dir_all(self.transcript(session).parent().unwrap()).unwrap();
        let mut file = OpenOptions::new().create(true).append(true).open(self.transcript(session)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    fn apply(&mut self, session: usize, change: Change, engine: &Engine) {
        self.now = self.now + 1000;
        let process = Process::find(self.processes[session].id()).unwrap();
        let entry = self.registry().join(format!("{}.json", process.pid));
        let timestamp = self.now.to_string();
        let mut shown = engine.board().sessions.clone();
        shown.retain(|row| row.pid == Some(process.pid));
        match change {
            Change::Status(status) => {
                let fields = json!({
                    "pid": process.pid, "procStart": process.start.to_string(), "sessionId": format!("s{session}"),
                    "cwd": "/project", "entrypoint": "cli", "status": status, "statusUpdatedAt": self.now,
                    "waitingFor": "permission prompt",
                });
                fs::create_dir_all(self.registry()).unwrap();
                fs::write(entry, fields.to_string()).unwrap();
            }
            Change::Unregister => drop(fs::remove_file(entry)),
            Change::Say(role, text) => {
                let record = json!({"type": role, "timestamp": timestamp, "message": {"content": text}});
                self.append(session, &format!("{record}\n"));
            }
            Change::Fail => {
                let record = json!({"type": "assistant", "timestamp": timestamp, "isApiErrorMessage": true});
                self.append(session, &format!("{record}\n"));
            }
            Change::Title(title) => {
                self.append(session, &format!("{}\n", json!({"type": "ai-title", "aiTitle": title})))
            }
            Change::HalfALine => self.append(session, "{\"type\":\"us"),
            Change::RewriteTranscript => {
                self.append(session, "");
                let title = json!({"type": "ai-title", "aiTitle": timestamp});
                fs::write(self.transcript(session), format!("{title}\n")).unwrap();
            }
            Change::RemoveTranscript => drop(fs::remove_file(self.transcript(session))),
            Change::ReplaceRegistryFolder => {
                drop(fs::rename(self.registry(), self.paths.home.join(timestamp)))
            }
            Change::Dismiss => mark(&self.paths, &shown, status_model::Marking::Dismissed, self.now).unwrap(),
            Change::See => mark(&self.paths, &shown, status_model::Marking::Seen, self.now).unwrap(),
        }
    }

    /// The kernel merges an event with the one before, so two files take turns.
    fn fill_the_queue(&self) {
        let limit: usize =
            fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
        fs::create_dir_all(self.registry()).unwrap();
        let files = ["a", "b"].map(|name| fs::File::create(self.registry().join(name)).unwrap());
        (0..=limit).for_each(|index| (&files[index % 2]).write_all(b"x").unwrap());
    }
}

/// A running engine remembers when a state began, and a new one has only the files.
fn comparable(engine: &Engine) -> Vec<Row> {
    let mut rows = engine.board().to_wire().sessions;
    for row in &mut rows {
        row.since.0 = Time(0);
        row.age_from.0 = Time(0);
        if !row.state.needs_user() {
            row.episode.0 = Time(0);
        }
    }
    rows.sort_by(|a, b| a.key.cmp(&b.key));
    rows
}

async fn deliver_events(engine: &mut Engine) {
    let watcher = engine.context().watcher.clone();
    loop {
        let events = watcher.take_events();
        if events.is_empty() {
            return engine.catch_up().await;
        }
        watcher.deliver(events);
    }
}

async fn play(steps: Vec<(usize, Change, Delivery)>) -> Vec<Row> {
    let home = tempfile::tempdir().unwrap();
    let start = |_| Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let mut world = World {
        paths: Paths { home: home.path().to_owned() },
        processes: (0..SESSIONS).map(start).collect(),
        now: clock::now() + -100_000,
    };
    let mut engine =
        Engine::start(&world.paths, Options { watcher: Watcher::new(), ..Options::default() }).await.unwrap();
    for (session, change, delivery) in steps {
        if matches!(delivery, Delivery::Overflow) {
            world.fill_the_queue();
        }
        world.apply(session, change, &engine);
        match delivery {
            Delivery::WithTheNext => continue,
            Delivery::Lost => {
                while !engine.context().watcher.take_events().is_empty() {}
                engine.refresh();
            }
            Delivery::AtOnce | Delivery::Overflow => {}
        }
        deliver_events(&mut engine).await;
        assert_eq!(
            comparable(&engine),
            comparable(
                &Engine::start(
                    &world.paths,
                    Options { watcher: Watcher::for_one_look(), ..Options::default() }
                )
                .await
                .unwrap()
            ),
            "after {change:?}"
        );
    }
    for mut process in world.processes {
        process.wait().unwrap();
    }
    comparable(&engine)
}

fn run(steps: Vec<(usize, Change, Delivery)>) -> Vec<Row> {
    // SAFETY: this binary has one test, and no other thread is running now.
    unsafe {
        ["XDG_STATE_HOME", "CLAUDE_CONFIG_DIR"].into_iter().for_each(|name| std::env::remove_var(name))
    };
    // With a paused clock, the engine's pauses take no time.
    let runtime = workers::runtime().unwrap();
    runtime.block_on(async {
        tokio::time::pause();
        play(steps).await
    })
}

#[test]
fn event_by_event_looks_give_the_board_of_a_full_look() {
    let rows =
        run(vec![(0, Change::Status("idle"), Delivery::AtOnce), (0, Change::Fail, Delivery::Overflow)]);
    assert_eq!((rows[0].state, rows[0].reason), (State::Blocked, Some(Reason::Error)));

    let change = prop_oneof![
        5 => select(vec!["busy", "idle", "waiting"]).prop_map(Change::Status),
        4 => select(vec![Change::Say("user", "go"), Change::Say("assistant", "Done."), Change::Fail, Change::Title("a"), Change::Title("b")]),
        3 => select(vec![Change::Unregister, Change::HalfALine, Change::RewriteTranscript, Change::RemoveTranscript, Change::ReplaceRegistryFolder]),
        2 => select(vec![Change::Dismiss, Change::See]),
    ];
    let delivery = prop_oneof![12 => Just(Delivery::AtOnce), 6 => Just(Delivery::WithTheNext), 3 => Just(Delivery::Lost), 1 => Just(Delivery::Overflow)];
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 30,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    };
    proptest!(config, |(steps in prop::collection::vec((0..SESSIONS, change, delivery), 5..30))| {
        run(steps);
    });
}
