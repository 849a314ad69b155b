//! What ssh has really said at each kind of failure, and the cause that the user must be given.

use std::future::pending;
use std::path::Path;

use FailureKind::*;
use tokio::time::Instant;

use super::*;

const AT_THE_GATE: &str = "debug1: Remote protocol version 2.0\ndebug1: Authenticating to gate:22 as 'me'\n";
const TRIES_KEYS: &str = "debug1: Authentications that can continue: publickey\n";
const LETS_US_IN: &str = "Authenticated to gate ([10.0.0.1]:22) using \"publickey\".\n";
const TARGET_IS_DOWN: &str = "channel 0: open failed: connect failed: Connection refused\n\
    stdio forwarding failed\nConnection closed by UNKNOWN port 65535\n";
const VISIT: &str = "To go on, visit https://login.example/a/1f\n";

/// Each row has a recording's name, whether an ssh agent was known, and the cause with the start of its text.
#[rustfmt::skip]
const RECORDED: [(&str, bool, FailureKind, &str); 12] = [
    ("down", true, Network, "ssh: connect to host 127.0.0.1 port"),
    ("key-refused", true, Key, "127.0.0.1:22003 accepted no key that works without a prompt"),
    ("key-refused", false, Agent, "127.0.0.1:22003 accepted no key, and no ssh agent is known here"),
    ("host-key-unknown", true, HostKey, "the host key of 127.0.0.1:22005 is unknown or has changed"),
    ("host-key-changed", true, HostKey, "the host key of 127.0.0.1:22007 is unknown or has changed"),
    ("program-missing-there", true, Binary, "claude-code-status is not installed there"),
    ("proxy-missing", true, Program, "a program is missing here: /bin/bash: line 1: exec: no-such-tunnel"),
    ("proxy-fails", true, Network, "its jump host or proxy failed: token expired"),
    ("gate-down", true, Network, "its jump host or proxy failed: ssh: connect to host"),
    ("gate-refuses-key", true, Key, "its jump host 127.0.0.1:22018 accepted no key"),
    ("behind-gate-down", true, Network, "its jump host cannot reach it"),
    ("behind-gate-key-refused", true, Key, "127.0.0.1:22021 accepted no key"),
];

#[test]
fn each_recorded_failure_has_its_cause() {
    for (name, had_agent, kind, start) in RECORDED {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../tests/traces/ssh/{name}.txt"));
        let recording = std::fs::read_to_string(path).unwrap();
        let (status, said) = recording.strip_prefix("exit ").unwrap().split_once('\n').unwrap();
        let cause = Cause::of_exit(status.parse().ok(), &Said(said.to_owned()), false, had_agent);
        assert!(cause.kind == kind && cause.text.starts_with(start), "{name}: {cause:?}");
    }
}

#[test]
fn a_banner_does_not_turn_an_outage_into_a_refusal() {
    for banner in
        [VISIT, "If you see Permission denied (publickey), call us\n", "Host key verification failed?\n"]
    {
        let said = Said([AT_THE_GATE, banner, TRIES_KEYS, LETS_US_IN, TARGET_IS_DOWN].concat());
        assert_eq!(Cause::of_exit(Some(255), &said, false, false).kind, Network, "{banner}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_log_in_that_stalls_is_given_up_by_how_far_it_has_come() {
    for (lines, kind, seconds) in [
        (&[VISIT][..], Visit, 5),
        (&[AT_THE_GATE, VISIT], Visit, 5),
        (&[AT_THE_GATE, VISIT, TRIES_KEYS], LogIn, 25),
        (&[VISIT, AT_THE_GATE], LogIn, 25),
        (&[AT_THE_GATE, VISIT, TRIES_KEYS, LETS_US_IN, "debug1: Sending command: exec sh\n"], Network, 25),
        (&[AT_THE_GATE, VISIT, TRIES_KEYS, LETS_US_IN], Network, 90),
        (&["debug1: Executing proxy command: exec tunnel\n"], Network, 90),
        (&[], Network, 25),
    ] {
        let began = Instant::now();
        let cause = Cause::unless_stuck(pending::<()>(), || Said(lines.concat())).await.unwrap_err();
        assert_eq!((cause.kind, began.elapsed().as_secs()), (kind, seconds), "{lines:?}");
    }
}
