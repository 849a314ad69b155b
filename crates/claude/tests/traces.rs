//! Replays recordings of the real Claude Code, and holds the board against what its screen showed.

mod scene;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use scene::{Scene, words};
use serde_json::{Value, json};
use status_claude::state::Life;
use status_model::{Board, Time};

const TEAMMATE: u32 = 9999;
const STEP_MS: i64 = 10;
/// The board may disagree with the screen for this long.
const GRACE_MS: i64 = 500;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Without {
    Nothing,
    Hooks,
    Registry,
}

/// What the screen showed and what the board showed, at one moment.
struct Frame {
    screen: String,
    board: Board,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/traces/claude")
}

fn replay(name: &str, without: Without) -> Vec<Frame> {
    let text = fs::read_to_string(folder().join(format!("{name}.jsonl"))).unwrap();
    let events: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let events = with_quoted_records(events);
    let start = Time(events[0]["epoch_ms"].as_i64().unwrap());
    // A payload does not name its process, but the registry's entry for that session does.
    let entries = || events.iter().map(|event| &event["data"]).filter(|entry| entry.is_object());
    let (mut scene, mut frames) = (Scene::at(start), Vec::new());
    let (mut pid, mut screen, mut stopped, mut resumed) = (0, "gone", false, false);
    let (mut board, mut moved_at) = (scene.board(), 0);

    for event in &events {
        let at = start + event["t"].as_i64().unwrap();
        while scene.now + STEP_MS <= at {
            // With nothing to settle, the board stays as it is.
            if scene.pass(STEP_MS).ticks < moved_at + 6000 {
                board = scene.board();
            }
            let screen = if stopped {
                "stopped"
            } else if resumed && screen == "waiting" {
                "resumed"
            } else {
                screen
            };
            frames.push(Frame { screen: screen.to_owned(), board: board.clone() });
        }
        scene.pass(at - scene.now);
        moved_at = scene.ticks;
        match event["kind"].as_str().unwrap() {
            "truth" => screen = event["state"].as_str().unwrap(),
            "process" => {
                pid = event["pid"].as_u64().unwrap() as u32;
                stopped = event["event"] == "stop";
                scene.set_life(pid, if event["event"] == "exit" { Life::Dead } else { Life::Running });
                scene.set_stopped(stopped.then_some(pid));
            }
            "hook" if event["label"].is_null() => {
                let payload = &event["payload"];
                if payload["hook_event_name"] == "SessionStart"
                    || payload["hook_event_name"] == "UserPromptSubmit"
                {
                    resumed = payload["source"] == "resume";
                }
                let own = entries().filter(|entry| entry["sessionId"] == payload["session_id"]);
                let entry = own.max_by_key(|entry| entry["pid"] == pid);
                // A teammate in a pane of its own has no entry.
                let is_teammate =
                    entry.is_none() && payload["agent_type"].is_string() && payload["agent_id"].is_null();
                if is_teammate {
                    let lead =
                        entries().find(|entry| entry["pid"] == pid).unwrap()["sessionId"].as_str().unwrap();
                    scene.tracker.system().origins.entry(TEAMMATE).or_default().lead =
                        lead.to_owned().try_into().ok();
                }
                let caller = entry.map_or(if is_teammate { TEAMMATE } else { pid }, |entry| {
                    entry["pid"].as_u64().unwrap() as u32
                });
                if without != Without::Hooks {
                    scene.hook(caller, payload, entry.and_then(|entry| entry["entrypoint"].as_str()));
                }
                if caller != pid {
                    scene.set_parent(caller, pid);
                }
            }
            "registry" if without != Without::Registry && event.get("data").is_some() => {
                let owner = status_claude::registry::pid_of(event["file"].as_str().unwrap()).unwrap();
                scene.register(owner, &event["data"]);
                if owner != pid {
                    scene.set_parent(owner, pid);
                }
            }
            "key" if without != Without::Registry => {
                let owner = event["pid"].as_u64().unwrap() as u32;
                let key = (event["exists"] == true).then_some((owner, scene.now));
                scene.tracker.set_key(Path::new(&owner.to_string()), key);
            }
            "transcript" => scene.append(event["file"].as_str().unwrap(), &event["record"]),
            _ => {}
        }
        board = scene.board();
    }
    frames
}

/// A probe leaves the transcript out, but those of usage limits quote its error record in a note.
fn with_quoted_records(mut events: Vec<Value>) -> Vec<Value> {
    let quoted = events.iter().filter_map(|event| event["value"]["out"].as_str()).flat_map(str::lines);
    let records: Vec<Value> = quoted.filter_map(|line| serde_json::from_str(line).ok()).collect();
    for record in records.into_iter().filter(|record| record["isApiErrorMessage"] == true) {
        let written = Time::parse(record["timestamp"].as_str().unwrap()).unwrap().0 + 100;
        let (t, file) = (
            written - events[0]["epoch_ms"].as_i64().unwrap(),
            format!("{}.jsonl", record["sessionId"].as_str().unwrap()),
        );
        events.push(json!({"t": t, "kind": "transcript", "file": file, "record": record}));
    }
    events.sort_by_key(|event| event["t"].as_i64());
    events
}

fn agrees(Frame { screen, board }: &Frame) -> bool {
    let shown = match &board.sessions[..] {
        [] => "gone",
        [row] if row.is_failure() => "failed",
        [row] => &row.state.to_string(),
        _ => return false,
    };
    match screen.as_str() {
        "stopped" => true,
        "dialog" => !matches!(shown, "blocked" | "gone"),
        "resumed" => matches!(shown, "idle" | "waiting"),
        screen => screen == shown,
    }
}

/// The scenarios in `subfolder` in which the board was wrong for longer than the grace.
fn misses(subfolder: &str, without: Without) -> Vec<String> {
    let files = fs::read_dir(folder().join(subfolder))
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = files.filter_map(|file| Some(file.strip_suffix(".jsonl")?.to_owned())).collect();
    names.retain(|name| !name.starts_with("probe_"));
    assert!(!names.is_empty());
    names.sort();
    let is_wrong = |frames: &[Frame]| frames.split(agrees).any(|run| run.len() as i64 * STEP_MS > GRACE_MS);
    names.retain(|name| is_wrong(&replay(&format!("{subfolder}/{name}"), without)));
    names
}

/// Each different thing that the board showed.
fn story(name: &str, without: Without) -> String {
    let shown =
        |frame: &Frame| frame.board.sessions.iter().map(|row| words(row)).collect::<Vec<_>>().join("+");
    let mut story: Vec<_> = replay(name, without)
        .iter()
        .map(shown)
        .map(|text| if text.is_empty() { "-".into() } else { text })
        .collect();
    story.dedup();
    story[1..].join(" ")
}

#[test]
fn with_the_registry_only_the_folder_trust_dialog_is_missed() {
    assert_eq!(misses(".", Without::Nothing), ["folder_trust"]);
    assert_eq!(misses(".", Without::Hooks), ["folder_trust"]);
}

#[test]
fn without_the_registry_only_what_no_hook_reports_is_missed() {
    let unsignalled = [
        "dialog_raised_mid_turn",
        "esc_before_first_token",
        "folder_trust",
        "resume",
        "shell_command",
        "subagent_background_permission",
        "subagent_foreground_permission",
    ];
    assert_eq!(misses(".", Without::Registry), unsignalled);
}

#[test]
fn older_versions_with_a_registry_are_right() {
    for version in ["v2.1.133", "v2.1.229"] {
        assert_eq!(misses(version, Without::Nothing), [""; 0], "{version}");
    }
}

#[test]
fn each_scenario_gives_its_reasons_and_no_flicker() {
    let both = [
        ("approve", "idle busy blocked/permission busy waiting/finished"),
        ("deny", "idle busy blocked/permission waiting/interrupted"),
        ("esc_before_first_token", "idle busy waiting/finished busy waiting/interrupted"),
        ("question_answered", "idle busy blocked/question busy waiting/finished"),
        ("plan_approval", "idle busy blocked/plan busy waiting/finished"),
        ("mcp_elicitation", "idle busy blocked/question busy waiting/finished"),
        ("dialog_raised_mid_turn", "idle busy blocked/dialog waiting/interrupted"),
        ("api_401", "idle busy busy/retrying blocked/auth"),
        ("api_429", "idle busy busy/retrying blocked/rate_limit"),
        ("api_500", "idle busy busy/retrying blocked/error"),
        ("api_500_recovers", "idle busy busy/retrying waiting/finished"),
        ("queued_message", "idle busy waiting/finished"),
        ("stop_hook_blocks", "idle busy waiting/finished"),
        ("permission_hook_allows", "idle busy waiting/finished"),
        ("subagent_background", "idle busy busy/subagents busy waiting/finished"),
        ("slash_dialog", "idle busy waiting/finished"),
        ("clear", "idle busy waiting/finished idle"),
        ("ctrl_z", "idle busy waiting/suspended waiting/finished"),
    ];
    let with_hooks = [
        ("compact", "idle busy waiting/finished busy/compacting waiting/finished"),
        ("auto_compact", "idle busy busy/compacting busy waiting/finished"),
        ("probe_compact_fails", "idle busy waiting/finished busy/compacting blocked/rate_limit"),
        ("resume_in_session", "idle busy waiting/finished idle"),
        ("v2.0.71/esc_at_prompt", "idle busy blocked/permission waiting/interrupted"),
        ("v2.1.59/esc_at_prompt", "idle busy blocked/permission waiting/interrupted"),
        ("v2.1.133/background_bash", "idle busy waiting/finished busy waiting/finished"),
        ("probe_editor_mode", "idle busy blocked/permission busy waiting/finished -"),
        ("probe_sdk_mode", "idle busy blocked/permission busy idle -"),
        ("probe_print_from_tool", "idle busy waiting/finished"),
        ("probe_agents_view", "idle busy waiting/finished busy blocked/permission"),
        ("probe_background_session", "busy blocked/permission"),
        ("probe_usage_limit", "idle busy blocked/rate_limit busy waiting/finished"),
        ("probe_usage_limit_cancelled", "idle busy blocked/rate_limit"),
        ("probe_usage_limit_weekly", "idle busy blocked/rate_limit"),
        ("probe_usage_limit_setting_off", "idle busy blocked/rate_limit"),
    ];
    let cases = both
        .iter()
        .chain(&with_hooks)
        .map(|case| (case, Without::Nothing))
        .chain(both.iter().map(|case| (case, Without::Hooks)));
    let wrong: Vec<_> = cases
        .map(|((name, expected), without)| (name, without, expected, story(name, without)))
        .filter(|case| *case.2 != case.3)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn teams_forks_and_dialogs_give_their_states_with_each_witness() {
    let mut told = String::new();
    for name in [
        "teammate_in_process",
        "teammate_in_a_pane",
        "fork",
        "branch",
        "monitor",
        "workflow",
        "run_by_a_hook",
        "start_up_dialog",
        "refusal",
    ] {
        for without in [Without::Nothing, Without::Hooks, Without::Registry] {
            // Without hooks this takes the team's own file, which a trace does not hold.
            if name == "teammate_in_a_pane" && without == Without::Hooks {
                continue;
            }
            told += &format!(
                "{name}, without {without:?}: {}\n",
                story(&format!("probe_report_{name}"), without)
            );
        }
    }
    assert_eq!(told, fs::read_to_string(folder().join("stories.txt")).unwrap());
}

#[test]
fn an_age_holds_for_as_long_as_its_state_does() {
    for name in [
        "rename",
        "slash_dialog",
        "idle_60s",
        "queued_message",
        "two_prompts",
        "subagent_background",
        "probe_usage_limit_weekly",
    ] {
        for without in [Without::Nothing, Without::Hooks] {
            let frames = replay(name, without);
            let verdicts: Vec<_> = frames.iter().filter_map(|frame| frame.board.sessions.first()).collect();
            assert!(verdicts.len() > 100, "{name} without {without:?} has hardly a row");
            let reset = verdicts
                .windows(2)
                .find(|pair| pair[0].state == pair[1].state && pair[0].since != pair[1].since);
            assert_eq!(reset, None, "{name} without {without:?}");
        }
    }
}

#[test]
fn a_prompt_and_a_usage_limit_come_with_their_details() {
    let expected = BTreeMap::from([
        ("approve", "./job.sh 0"),
        ("edit_permission", "/home/user/project/new.txt"),
        ("question_answered", "Which colour?"),
        ("probe_usage_limit_weekly", "You've hit your weekly limit · resets Dec 28, 9:12am (UTC)"),
    ]);
    for (name, detail) in expected {
        for without in [Without::Nothing, Without::Hooks, Without::Registry] {
            let frames = replay(name, without);
            let row = frames
                .iter()
                .rev()
                .flat_map(|frame| &frame.board.sessions)
                .find(|row| row.detail.is_some())
                .unwrap();
            assert_eq!(row.detail.as_deref(), Some(detail), "{name} without {without:?}");
            assert_eq!(
                row.resets_at.map(|at| at.0),
                name.contains("limit").then_some(Time(1_798_449_154_000))
            );
        }
    }
}
