//! Replays jumps recorded against zellij 0.45.1, which CI does not have.
//!
//! Each landed, as judged by typing. docs/testing.md says how to record them again.

use std::collections::VecDeque;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Mutex;

use serde::Deserialize;

use super::*;

#[derive(Clone, Deserialize)]
struct Call {
    action: String,
    exit: i32,
    stdout: String,
}

#[derive(Deserialize)]
struct Recording {
    case: String,
    calls: Vec<Call>,
}

struct Replay(Mutex<VecDeque<Call>>);

impl Remote for Replay {
    fn lists_panes(&self) -> bool {
        true
    }

    async fn act(&self, arguments: &[&str]) -> Result<Output> {
        let call = self.0.lock().unwrap().pop_front().context("the recording is over")?;
        assert_eq!(arguments.join(" "), call.action);
        Ok(Output {
            status: ExitStatus::from_raw(call.exit << 8),
            stdout: call.stdout.into(),
            stderr: Vec::new(),
        })
    }

    async fn metadata(&self) -> Option<Layout> {
        None
    }
}

/// After its recording, it takes every action and stays where it is.
struct Stuck(Replay);

impl Remote for Stuck {
    fn lists_panes(&self) -> bool {
        true
    }

    async fn act(&self, arguments: &[&str]) -> Result<Output> {
        if !self.0.0.lock().unwrap().is_empty() {
            return self.0.act(arguments).await;
        }
        let stdout = if arguments[0] == "list-panes" { "[]" } else { "1 terminal_99 sh\n" };
        Ok(Output { status: ExitStatus::from_raw(0), stdout: stdout.into(), stderr: Vec::new() })
    }

    async fn metadata(&self) -> Option<Layout> {
        None
    }
}

fn recordings() -> Vec<Recording> {
    include_str!("zellij-0.45.1.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Says whether it landed, and how many calls were left over.
async fn replay(calls: Vec<Call>) -> (bool, usize) {
    let pane = PaneId::parse(calls[0].action.strip_prefix("focus-pane-id ").unwrap()).unwrap();
    let replay = Replay(Mutex::new(calls.into()));
    let landed = steer(&replay, pane).await.unwrap_or(false);
    (landed, replay.0.into_inner().unwrap().len())
}

#[tokio::test]
async fn every_case_lands_with_and_without_a_key_pressed() {
    assert_eq!(recordings().len(), 26);
    for Recording { case, calls } in recordings() {
        assert_eq!(replay(calls).await, (true, 0), "{case}");
    }
}

#[tokio::test]
async fn a_listing_that_prints_nothing_is_asked_again() {
    for Recording { case, calls } in recordings() {
        let stutter = |call: Call| {
            let silent = call.action.starts_with("list-") && !call.stdout.is_empty();
            silent.then(|| Call { stdout: String::new(), ..call.clone() }).into_iter().chain([call])
        };
        assert_eq!(replay(calls.into_iter().flat_map(stutter).collect()).await, (true, 0), "{case}");
    }
}

#[tokio::test]
async fn an_action_that_exits_0_proves_nothing() {
    for Recording { case, mut calls } in recordings() {
        // Every action succeeds, and the client ends in another pane.
        let last = calls.last_mut().unwrap();
        assert_eq!(last.action, "list-clients");
        last.stdout = "CLIENT_ID ZELLIJ_PANE_ID RUNNING_COMMAND\n1 terminal_99 sh\n".to_owned();
        let pane = PaneId::parse(calls[0].action.strip_prefix("focus-pane-id ").unwrap()).unwrap();
        let stuck = Stuck(Replay(Mutex::new(calls.into())));
        assert!(!steer(&stuck, pane).await.unwrap(), "{case}");
    }
}
