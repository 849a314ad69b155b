//! Replays recordings of the real Codex, and holds the rows against what its screen showed.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use status_codex::rollout::Rollout;
use status_codex::threads::{Activity, Holder, Live, Terminal, Threads};
use status_model::{ProcessId, SessionId, State, Time};

/// The rows may disagree with the screen for this long, and for longer at a start.
const GRACE_MS: i64 = 1000;
const GRACE_AT_START_MS: i64 = 3000;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn id(text: &str) -> SessionId {
    text.to_owned().try_into().unwrap()
}

#[derive(Default)]
struct Replay {
    threads: Threads,
    /// Each process as it was last listed, and when it first was.
    processes: BTreeMap<u32, (Value, Time)>,
    rollouts: BTreeMap<SessionId, Rollout>,
    /// By the process group of each pane's agent.
    screens: BTreeMap<u64, String>,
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
            self.processes.insert(pid, (process.clone(), started_at));
            let holder = Holder {
                process: self.terminal(pid).process,
                started_at,
                is_daemon: process["tty"] == false,
                cwd: String::new(),
            };
            locks.extend(
                list(&process["locks"]).iter().map(|lock| (id(lock.as_str().unwrap()), holder.clone())),
            );
        }
        before.into_keys().for_each(|pid| self.threads.lose_process(ProcessId { pid, start: 0 }, now));
        self.threads.set_locks(locks);
        self.rollouts.clone().into_iter().for_each(|(id, rollout)| self.threads.set_rollout(id, rollout));
    }

    fn feed(&mut self, event: &Value, now: Time) {
        match event["kind"].as_str().unwrap() {
            "truth" => drop(
                self.screens
                    .insert(event["pid"].as_u64().unwrap(), event["state"].as_str().unwrap().to_owned()),
            ),
            "processes" => self.list_processes(list(&event["now"]), now),
            "file" => {
                let name = event["file"].as_str().unwrap().trim_end_matches(".jsonl");
                let thread = id(&name[name.len() - 36..]);
                let rollout = self.rollouts.entry(thread.clone()).or_default();
                rollout.read(&event["record"], now);
                self.threads.set_rollout(thread, rollout.clone());
            }
            "daemon" if event["id"].is_null() => self.threads.lose_daemon(),
            "daemon" => {
                let thread = &event["thread"];
                let live = Activity::of(&thread["status"]).map(|activity| Live {
                    activity,
                    name: None,
                    cwd: None,
                    parent: thread["parentThreadId"].as_str().map(id),
                    terminal: self
                        .terminals(|process| list(&process["ports"]).contains(&thread["port"]))
                        .pop(),
                    resumers: self
                        .terminals(|process| process["argv"].as_str().unwrap().starts_with("codex resume")),
                    opened_at: ["thread/started", "thread/goal/cleared"]
                        .contains(&event["why"].as_str().unwrap())
                        .then_some(now),
                });
                self.threads.set_live(id(event["id"].as_str().unwrap()), live, now);
            }
            _ => {}
        }
    }

    fn agrees(&self, now: Time) -> bool {
        let mut shown = BTreeMap::new();
        for found in self.threads.sessions(false, now).0 {
            let verdict = found.report.verdict;
            let word = if verdict.state == State::Blocked {
                verdict.reason.unwrap().to_string()
            } else {
                verdict.state.to_string()
            };
            let pid = found.report.target.unwrap().process.pid;
            shown.insert(self.processes[&pid].0["group"].as_u64().unwrap(), word);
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
        if must_agree_by.is_some_and(|deadline| now > deadline) {
            return false;
        }
        let is_starting = replay.screens.values().any(|screen| screen == "unscored");
        replay.feed(event, now);
        let deadline = must_agree_by.unwrap_or(now + if is_starting { GRACE_AT_START_MS } else { GRACE_MS });
        must_agree_by = (!replay.agrees(now)).then_some(deadline);
    }
    true
}

fn misses(folder: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/agents/traces").join(folder);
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
fn without_it_only_permission_prompts_are_missed() {
    assert_eq!(
        misses("codex-no-daemon"),
        ["approve_long_tool", "deny", "new_session", "resume", "sigkill", "two_sessions"]
    );
}
