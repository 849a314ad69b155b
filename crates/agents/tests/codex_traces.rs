//! Replays recordings of the real Codex, and holds the rows against what its screen showed.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use status_agents::codex::rollout::Rollout;
use status_agents::codex::thread::{Holder, Live, Role, Whereabouts};
use status_agents::codex::threads::Threads;
use status_model::{Composer, News, ProcessId, Row, SessionId, Starter, State, Time, Update};
use status_source::conversations::Terminal;

/// The rows may disagree with the screen for this long, and for longer at a start.
const GRACE_MS: i64 = 1000;
const GRACE_AT_START_MS: i64 = 3000;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn id(text: &str) -> SessionId {
    text.to_owned().try_into().unwrap()
}

fn thread_of(file_name: &str) -> SessionId {
    id(&file_name["rollout-2026-01-01T00-00-00-".len()..][..36])
}

#[derive(Default)]
struct Replay {
    threads: Threads,
    /// Each process as it was last listed, and when it first was.
    processes: BTreeMap<u32, (Value, Time)>,
    /// When each command was first listed.
    commands: BTreeMap<u64, Time>,
    /// The port of each thread's terminal. The recording may list the process that has it only later.
    ports: BTreeMap<SessionId, Value>,
    /// By file name.
    rollouts: BTreeMap<String, Rollout>,
    /// By the process group of each pane's agent.
    screens: BTreeMap<u64, String>,
    is_unjudged: bool,
}

impl Replay {
    fn terminal(&self, pid: u32) -> Terminal {
        Terminal { process: ProcessId { pid, start: 0 }, started_at: self.processes[&pid].1 }
    }

    fn terminals(&self, is_wanted: impl Fn(&Value) -> bool) -> Vec<Terminal> {
        self.processes
            .iter()
            .filter(|(_, (process, _))| is_wanted(process))
            .map(|(pid, _)| self.terminal(*pid))
            .collect()
    }

    fn list_processes(&mut self, processes: &[Value], now: Time) {
        let mut before = std::mem::take(&mut self.processes);
        let mut locks = BTreeMap::new();
        for process in processes {
            let pid = process["pid"].as_u64().unwrap() as u32;
            let started_at = before.remove(&pid).map_or(now, |(_, at)| at);
            for command in list(&process["commands"]) {
                self.commands.entry(command.as_u64().unwrap()).or_insert(now);
            }
            self.processes.insert(pid, (process.clone(), started_at));
            let role = match process["argv"].as_str().unwrap() {
                "codex app-server" => Role::Server,
                words if words.contains("--listen") => Role::Daemon,
                _ => Role::Terminal,
            };
            let sessions =
                list(&process["run_by"]).iter().map(|thread| id(thread.as_str().unwrap())).collect();
            let starter = Some(Starter { ancestors: Vec::new(), sessions });
            let holder = Holder { terminal: self.terminal(pid), role, cwd: String::new(), starter };
            locks.extend(
                list(&process["locks"]).iter().map(|lock| (id(lock.as_str().unwrap()), holder.clone())),
            );
        }
        before.into_keys().for_each(|pid| self.threads.lose_process(ProcessId { pid, start: 0 }, now));
        self.threads.set_locks(locks);
        for (name, rollout) in &self.rollouts {
            self.threads.set_rollout(thread_of(name), rollout.clone());
        }
    }

    fn find_terminals(&mut self, now: Time) {
        for (id, port) in &self.ports {
            let terminal = self.terminals(|process| list(&process["ports"]).contains(port)).pop();
            let takers = self.terminals(|process| {
                let words = process["argv"].as_str().unwrap();
                words.starts_with("codex resume") || words.starts_with("codex agents")
            });
            self.threads.set_whereabouts(id, Whereabouts { terminal, takers }, now);
        }
    }

    fn feed(&mut self, event: &Value, now: Time) {
        match event["kind"].as_str().unwrap() {
            "truth" => drop(
                self.screens
                    .insert(event["pid"].as_u64().unwrap(), event["state"].as_str().unwrap().to_owned()),
            ),
            "processes" => self.list_processes(list(&event["now"]), now),
            "unjudged" => self.is_unjudged = true,
            "file" => {
                let name = event["file"].as_str().unwrap();
                let rollout = self.rollouts.entry(name.to_owned()).or_default();
                rollout.read(&event["record"], now);
                self.threads.set_rollout(thread_of(name), rollout.clone());
            }
            "daemon" if event["id"].is_null() => self.threads.lose_daemon(),
            "daemon" => {
                let (id, thread) = (id(event["id"].as_str().unwrap()), &event["thread"]);
                if event["why"] == "thread/started" || event["why"] == "thread/goal/cleared" {
                    self.threads.set_opened(id.clone(), now);
                }
                self.threads.set_live(id.clone(), Live::of(thread), now);
                self.ports.insert(id, thread["port"].clone());
            }
            _ => {}
        }
        self.find_terminals(now);
        self.threads.look_for_commands(|process| {
            let running = list(&self.processes.get(&process.pid)?.0["commands"]);
            running.iter().map(|command| self.commands[&command.as_u64().unwrap()]).max()
        });
    }

    fn rows(&self, now: Time) -> Vec<Row> {
        let mut composer = Composer::default();
        for session in self.threads.sessions(false, now).0 {
            composer.apply(Update {
                slot: session.report.key.clone(),
                news: News::Report(Box::new(session.report)),
            });
        }
        composer.compose(now, 0, true);
        composer.board().sessions.iter().map(|session| session.row.clone()).collect()
    }

    fn shows(&self, expected: &Value, now: Time) -> bool {
        let word = |row: &Row| row.reason.map_or(row.state.to_string(), |reason| reason.to_string());
        let mut words: Vec<_> = self.rows(now).iter().map(word).collect();
        words.sort();
        // Only the engine knows that a process is stopped.
        *expected == Value::from(words) || expected[0] == "suspended"
    }

    fn agrees_with_screens(&self, now: Time) -> bool {
        let mut shown = BTreeMap::new();
        for row in self.rows(now) {
            let word = match row.reason {
                Some(reason) if row.state == State::Blocked => reason.to_string(),
                _ => row.state.to_string(),
            };
            let group = row.pid.and_then(|pid| self.processes[&pid].0["group"].as_u64());
            if shown.insert(group.unwrap_or_default(), word).is_some() {
                return false;
            }
        }
        let matches =
            |(group, screen): (&u64, &String)| match (screen.as_str(), shown.remove(group).as_deref()) {
                ("unscored", _) | ("gone", None) | ("resumed", Some("idle" | "waiting")) => true,
                (screen, word) => word == Some(screen),
            };
        self.screens.iter().all(matches) && shown.is_empty()
    }
}

fn is_right(trace: &Path) -> bool {
    let text = std::fs::read_to_string(trace).unwrap();
    let events: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let start = Time(events[0]["epoch_ms"].as_i64().unwrap());
    let mut replay = Replay::default();
    let mut must_agree_by = None;
    for event in &events {
        let now = start + event["t"].as_i64().unwrap();
        let overdue = must_agree_by.take_if(|deadline| now > *deadline);
        let is_late = overdue.is_some_and(|deadline| !replay.agrees_with_screens(deadline));
        if is_late || event["kind"] == "expect" && !replay.shows(&event["rows"], now) {
            let rows: Vec<_> = replay.rows(now).iter().map(|row| (row.state, row.reason, row.pid)).collect();
            println!("{} at {} ms: {:?}, and the rows {rows:?}", trace.display(), event["t"], replay.screens);
            return false;
        }
        let is_starting = replay.screens.values().any(|screen| screen == "unscored");
        replay.feed(event, now);
        let deadline = must_agree_by.unwrap_or(now + if is_starting { GRACE_AT_START_MS } else { GRACE_MS });
        must_agree_by = (!replay.is_unjudged && !replay.agrees_with_screens(now)).then_some(deadline);
    }
    true
}

fn misses(folder: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/traces").join(folder);
    let mut traces: Vec<_> = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    traces.sort();
    traces
        .iter()
        .filter(|trace| !is_right(trace))
        .map(|trace| trace.file_stem().unwrap().to_string_lossy().into())
        .collect()
}

#[test]
fn with_the_daemon_only_a_declined_plan_is_missed() {
    assert_eq!(misses("codex"), ["plan_declined"]);
}

#[test]
fn without_it_nothing_is_missed() {
    assert_eq!(misses("codex-no-daemon"), [""; 0]);
}
