//! The ways in which an indicator can lie, one small case each.

mod scene;

use scene::{Scene, words};
use serde_json::{Value, json};
use status_claude::state::Life;
use status_model::{Confidence, HOUR, MINUTE, Mark, Marks, Row, SECOND, Time, Witness};

const PID: u32 = 7;
const START: Time = Time(1_800_000_000_000);

/// One session. Each step takes a second.
struct Session {
    scene: Scene,
    entry: Value,
}

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn bash(id: &str, command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": command}})
}

fn notice(kind: &str) -> Value {
    json!({"notification_type": kind})
}

impl Session {
    fn new() -> Self {
        Self {
            scene: Scene::at(START),
            entry: json!({"sessionId": "s", "startedAt": START, "entrypoint": "cli"}),
        }
    }

    fn working() -> Self {
        let mut session = Self::new();
        session.hook("SessionStart", json!({})).submit();
        session
    }

    fn hook(&mut self, event: &str, fields: Value) -> &mut Self {
        let payload = merged(json!({"session_id": "s", "hook_event_name": event}), fields);
        self.scene.pass(SECOND).hook(PID, &payload, None);
        self
    }

    fn submit(&mut self) -> &mut Self {
        self.hook("UserPromptSubmit", json!({"prompt_id": self.scene.ticks.to_string()}))
    }

    fn stop(&mut self) -> &mut Self {
        self.hook("Stop", json!({"background_tasks": []}))
    }

    fn ask(&mut self, call: Value) -> &mut Self {
        self.hook("PreToolUse", call.clone())
            .hook("PermissionRequest", merged(call, json!({"tool_use_id": null})))
    }

    fn status(&mut self, status: &str, fields: Value) -> &mut Self {
        let now = self.scene.pass(SECOND).now;
        self.entry =
            merged(merged(self.entry.take(), json!({"status": status, "statusUpdatedAt": now})), fields);
        self.scene.register(PID, &self.entry);
        self
    }

    fn write(&mut self, record: Value) -> &mut Self {
        let now = self.scene.pass(SECOND).now;
        self.scene.append("s.jsonl", &merged(json!({"timestamp": now.to_string()}), record));
        self
    }

    fn say(&mut self, role: &str, text: &str) -> &mut Self {
        self.write(json!({"type": role, "message": {"content": text}}))
    }

    fn fail(&mut self) -> &mut Self {
        self.write(json!({"type": "assistant", "isApiErrorMessage": true, "error": "server_error", "message": {"content": "500"}}))
    }

    fn wait(&mut self, millis: i64) -> &mut Self {
        self.scene.pass(millis);
        self
    }

    fn row(&mut self) -> Row {
        self.scene.rows().pop().expect("a row")
    }

    #[track_caller]
    fn is(&mut self, expected: &str) -> &mut Self {
        let rows: Vec<_> = self.scene.rows().iter().map(words).collect();
        assert_eq!(rows.join("+"), expected);
        self
    }
}

#[test]
fn esc_needs_no_further_event() {
    Session::working().say("user", "[Request interrupted by user]").is("waiting/interrupted");
    Session::working()
        .ask(bash("a", "ls"))
        .say("user", "[Request interrupted by user for tool use]")
        .is("waiting/interrupted");
    Session::working().status("busy", json!({})).status("idle", json!({})).is("waiting/interrupted");
}

#[test]
fn a_usage_limit_is_blocked_with_claude_codes_own_sentence() {
    let mut session = Session::working();
    session.hook(
        "StopFailure",
        json!({"error": "rate_limit", "last_assistant_message": "Limit hit · resets 9am"}),
    );
    assert_eq!(session.is("blocked/rate_limit").row().detail.as_deref(), Some("Limit hit · resets 9am"));
    session
        .status("idle", json!({}))
        .is("blocked/rate_limit")
        .wait(MINUTE)
        .hook("Notification", notice("idle_prompt"))
        .is("blocked/rate_limit");
}

#[test]
fn another_tools_result_leaves_a_prompt_open_with_its_age() {
    let mut session = Session::working();
    let asked = session.hook("PreToolUse", bash("b", "ls")).ask(bash("a", "ls -l")).row();
    session
        .hook("PostToolUse", merged(bash("c", "ls -l"), json!({"agent_id": "sub"})))
        .hook("PostToolUse", bash("b", "ls"));
    session.say("assistant", "more text").hook("SubagentStop", json!({"agent_id": "sub"}));
    assert_eq!(session.row(), asked);
    session.hook("PostToolUse", bash("a", "ls -l")).is("busy");
}

#[test]
fn a_question_survives_the_generic_reminder() {
    let mut session = Session::working();
    session.ask(json!({"tool_name": "AskUserQuestion", "tool_use_id": "q", "tool_input": {"questions": [{"question": "Which?"}]}}));
    let verdict = session
        .wait(6 * SECOND)
        .hook("Notification", notice("permission_prompt"))
        .is("blocked/question")
        .row();
    assert_eq!(verdict.detail.as_deref(), Some("Which?"));
}

#[test]
fn a_permission_request_blocks_without_a_notification_and_never_expires() {
    Session::working()
        .ask(bash("a", "ls"))
        .is("blocked/permission")
        .wait(400 * HOUR)
        .is("blocked/permission");
    Session::new()
        .status("waiting", json!({"waitingFor": "permission prompt"}))
        .wait(400 * HOUR)
        .is("blocked/permission");
}

#[test]
fn an_approved_long_command_is_busy_at_once() {
    Session::working()
        .ask(bash("a", "sleep 120"))
        .write(json!({"type": "call-started", "toolUseId": "a"}))
        .is("busy");
    Session::working().ask(bash("a", "sleep 120")).status("busy", json!({})).is("busy");
}

#[test]
fn background_agents_keep_it_busy_until_the_last_one_ends() {
    let agent = |id| json!({"id": id, "type": "subagent", "status": "running"});
    let mut session = Session::working();
    session.hook("Stop", json!({"background_tasks": [agent("a"), agent("b")]})).is("busy/subagents");
    session.hook("SubagentStop", json!({"agent_id": "a"})).is("busy/subagents");
    session.hook("SubagentStop", json!({"agent_id": "b"})).is("waiting/finished");
}

#[test]
fn a_dev_server_does_not_keep_a_finished_turn_busy() {
    let mut session = Session::working();
    session.hook("Stop", json!({"background_tasks": [{"id": "dev", "type": "shell", "status": "running"}]}));
    assert!(session.is("waiting/finished").row().background_shell);
    assert!(session.status("shell", json!({})).is("waiting/finished").row().background_shell);
}

#[test]
fn a_sub_agents_or_side_querys_failure_is_not_shown() {
    Session::working().hook("StopFailure", json!({"agent_id": "sub", "error": "server_error"})).is("busy");
    Session::working().hook("StopFailure", json!({})).hook("PreToolUse", bash("a", "ls")).is("busy");
    let mut session = Session::working();
    session.say("assistant", "Done.").stop().write(json!({"type": "system", "subtype": "turn_duration"}));
    session.hook("StopFailure", json!({})).is("waiting/finished");
}

#[test]
fn compaction_is_busy_throughout() {
    for (trigger, after) in [("manual", "waiting/finished"), ("auto", "busy")] {
        let mut session = Session::working();
        if trigger == "manual" {
            session.stop();
        }
        session.hook("PreCompact", json!({"trigger": trigger})).is("busy/compacting");
        session
            .hook("SubagentStop", json!({"agent_id": "x"}))
            .hook("SessionStart", json!({"source": "compact"}))
            .is("busy/compacting");
        session.hook("PostCompact", json!({"trigger": trigger})).is(after);
    }
}

#[test]
fn a_late_hook_does_not_revive_an_ended_session() {
    Session::working().hook("SessionEnd", json!({})).hook("PostToolUse", bash("a", "ls")).stop().is("");
}

#[test]
fn a_process_that_was_never_prompted_is_never_waiting() {
    let mut session = Session::new();
    session
        .hook("SessionStart", json!({}))
        .wait(MINUTE)
        .hook("Notification", notice("idle_prompt"))
        .is("idle");
    session.status("idle", json!({"spare": true})).is("");
}

#[test]
fn a_late_idle_reminder_does_not_end_the_next_turn() {
    Session::working()
        .stop()
        .wait(59 * SECOND)
        .submit()
        .hook("Notification", notice("idle_prompt"))
        .is("busy");
}

#[test]
fn an_unknown_status_word_hands_over_to_the_hooks() {
    assert_eq!(Session::working().status("pondering", json!({})).is("busy").row().source, Witness::Hook);
    assert_eq!(
        Session::new().status("pondering", json!({})).is("idle/unknown").row().confidence,
        Confidence::Inferred
    );
}

#[test]
fn a_frozen_entry_hands_over_to_the_hooks() {
    for status in ["busy", "idle", "waiting"] {
        let mut session = Session::new();
        session
            .status(status, json!({}))
            .wait(MINUTE)
            .submit()
            .say("user", "go on")
            .stop()
            .is("waiting/finished")
            .submit()
            .is("busy");
    }
}

/// Each is what a sandbox that can write the state folder could add to another session's record.
const FORGERIES: [fn(&mut Session) -> &mut Session; 5] = [
    |session| session.submit().stop().submit(),
    |session| session.hook("SessionStart", json!({"source": "resume"})),
    |session| session.hook("SessionEnd", json!({})),
    |session| {
        let other = json!({"session_id": "other"});
        session.hook("UserPromptSubmit", other.clone()).hook("Stop", other.clone());
        session.hook("UserPromptSubmit", merged(other, json!({"prompt_id": "later"})))
    },
    |session| {
        let stop = json!({"session_crons": [{"prompt": "poll"}]});
        session
            .hook("Stop", stop.clone())
            .hook("UserPromptSubmit", json!({"prompt": "poll"}))
            .hook("Stop", stop)
    },
];

#[test]
fn a_record_alone_ends_no_call_that_the_registry_makes() {
    for (index, forge) in FORGERIES.into_iter().enumerate() {
        for (status, fields) in [("waiting", json!({"waitingFor": "permission prompt"})), ("idle", json!({}))]
        {
            let mut session = Session::working();
            let sent = json!({"promptedAt": session.scene.now});
            session
                .status("busy", sent)
                .say("user", "go on")
                .say("assistant", "Done.")
                .status(status, fields);
            let before = session.row().state;
            let after = forge(session.wait(MINUTE)).row();
            assert_eq!((after.state, after.id.as_str()), (before, "s"), "forgery {index} while {status}");
        }
    }
}

#[test]
fn a_record_cannot_pass_one_command_off_as_another() {
    let call = json!({"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "rm -rf build"}});
    let mut session = Session::working();
    session.say("user", "go on").write(json!({"type": "assistant", "message": {"content": [call]}}));
    session.status("waiting", json!({"waitingFor": "permission prompt"})).ask(bash("b", "ls"));
    assert_eq!(session.row().detail.as_deref(), Some("rm -rf build"));
}

#[test]
fn a_new_turn_does_not_inherit_the_last_ones_ending() {
    let mut session = Session::working();
    session
        .fail()
        .hook("StopFailure", json!({}))
        .is("blocked/error")
        .submit()
        .is("busy")
        .stop()
        .is("waiting/finished");

    let mut session = Session::new();
    session.fail().status("idle", json!({})).is("blocked/error");
    let prompted_at = session.scene.now;
    session
        .status("busy", json!({"promptedAt": prompted_at}))
        .is("busy")
        .status("idle", json!({}))
        .is("waiting/finished");
}

#[test]
fn later_activity_revokes_an_older_waiting() {
    Session::working().stop().hook("PreToolUse", bash("a", "ls")).is("busy");
    Session::working()
        .stop()
        .write(json!({"type": "api-request", "querySource": "repl_main_thread"}))
        .is("busy");
}

#[test]
fn an_error_is_never_a_finished_turn() {
    // Versions before StopFailure send Stop.
    Session::working().fail().stop().is("blocked/error");
    Session::working()
        .fail()
        .write(json!({"type": "system", "subtype": "turn_duration"}))
        .status("idle", json!({}))
        .is("blocked/error");
}

#[test]
fn silence_stalls_and_then_expires_but_never_finishes() {
    let mut session = Session::working();
    let since = session.wait(10 * MINUTE - 1).is("busy").row().since;
    let stalled = session.wait(1).is("busy/stalled").row();
    assert_eq!((stalled.since, stalled.quiet_since, stalled.source), (since, Some(since), Witness::Silence));
    session
        .hook("PreToolUse", bash("a", "ls"))
        .is("busy")
        .wait(9 * HOUR)
        .is("busy/stalled")
        .wait(27 * HOUR)
        .is("idle/expired");
}

#[test]
fn nothing_unread_expires() {
    Session::working().stop().wait(1000 * HOUR).is("waiting/finished");
    Session::working().hook("StopFailure", json!({})).wait(1000 * HOUR).is("blocked/error");
}

#[test]
fn an_unseen_process_expires_in_any_state_and_is_forgotten_later() {
    let mut session = Session::working();
    session.scene.set_life(PID, Life::Unknown);
    session
        .ask(bash("a", "ls"))
        .wait(35 * HOUR)
        .is("blocked/permission")
        .wait(HOUR)
        .is("idle/expired")
        .wait(36 * HOUR)
        .is("");
}

#[test]
fn malformed_times_fall_back_on_the_files_own() {
    for bad in [json!("yesterday"), json!(-1), json!(1e300), json!(1_800_000_000), json!({})] {
        let mut session = Session::new();
        let since =
            session.status("busy", json!({"statusUpdatedAt": bad, "startedAt": bad})).is("busy").row().since;
        assert_eq!(since.0, session.scene.now);
        session.write(json!({"type": "assistant", "timestamp": bad, "message": {"content": "Done."}}));
        session.status("idle", json!({})).is("waiting/finished");
    }
}

#[test]
fn a_clock_set_back_loses_no_event_and_gives_no_age_below_zero() {
    for with_registry in [false, true] {
        let mut session = Session::working();
        if with_registry {
            session.status("busy", json!({"promptedAt": session.scene.now}));
        }
        session.say("user", "go").scene.now = START + -HOUR;
        session.is("busy").scene.board();
        assert!(session.wait(SECOND).scene.board().sessions[0].since.0 <= session.scene.now);
        session.fail().hook("StopFailure", json!({}));
        if with_registry {
            session.status("idle", json!({}));
        }
        session.is("blocked/error");
    }
}

#[test]
fn a_resumed_session_is_idle_whatever_its_transcript_ends_in() {
    let mut session = Session::new();
    let started_at = session.fail().wait(HOUR).scene.now;
    session.status("idle", json!({"startedAt": started_at})).is("idle");
    Session::new().fail().hook("SessionStart", json!({"source": "resume"})).is("idle");
}

#[test]
fn a_dialog_that_opens_as_a_session_starts_calls_and_a_later_menu_does_not() {
    let mut session = Session::new();
    let dialog = json!({"startedAt": session.scene.now, "waitingFor": "dialog open"});
    session.status("waiting", dialog.clone()).is("blocked/dialog");
    session.status("idle", json!({})).is("idle");
    session.status("waiting", dialog).is("idle");
}

#[test]
fn a_scheduled_turn_clears_nothing_and_is_idle_only_with_nothing_unread_and_a_wake_up_pending() {
    let again = json!({"session_crons": [{"prompt": "poll"}]});
    let mut session = Session::working();
    session.hook("Stop", again.clone()).is("waiting/finished");
    let unread = session.row().episode;
    let tick = |session: &mut Session| {
        session.hook("UserPromptSubmit", json!({"prompt": "poll"})).hook("Stop", again.clone());
    };
    for _ in 0..2 {
        tick(&mut session);
        assert_eq!(session.is("waiting/finished").row().episode, unread);
    }
    session.hook("UserPromptSubmit", json!({"prompt": "poll"})).stop().is("waiting/finished");

    let mut session = Session::new();
    session.write(
        json!({"type": "user", "isMeta": true, "turnOrigin": "scheduled", "message": {"content": "poll"}}),
    );
    session.write(json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "w", "name": "ScheduleWakeup"}]}}));
    session.say("assistant", "Later.").status("idle", json!({})).is("idle/scheduled");
}

#[test]
fn a_long_scheduled_prompt_is_known_by_its_start() {
    let prompt = "poll ".repeat(300);
    let again = json!({"session_crons": [{"prompt": format!("{}… [+500 chars]", &prompt[..1000])}]});
    let mut session = Session::working();
    let unread = session.hook("Stop", again.clone()).row().episode;
    session.hook("UserPromptSubmit", json!({"prompt": prompt})).hook("Stop", again).is("waiting/finished");
    assert_eq!(session.row().episode, unread);
}

#[test]
fn a_dismissal_outlasts_a_menu_but_not_the_next_need() {
    let mut session = Session::working();
    let row = session.say("assistant", "Done.").stop().status("idle", json!({})).row();
    let mut dismissals = Marks::default();
    dismissals.add(&row.key, Mark::new(row.episode.0, session.scene.now), |_| false);
    session.scene.set_dismissals(dismissals);
    session
        .status("waiting", json!({"waitingFor": "dialog open"}))
        .status("idle", json!({}))
        .is("idle/dismissed");
    session
        .status("busy", json!({}))
        .submit()
        .is("busy")
        .stop()
        .status("idle", json!({}))
        .is("waiting/finished");
}

#[test]
fn a_prompt_is_kept_when_another_calls_newer_event_overtakes_it() {
    let mut session = Session::working();
    session
        .hook("PreToolUse", bash("a", "rm x"))
        .hook("PreToolUse", bash("b", "ls"))
        .wait(MINUTE)
        .hook("PostToolUse", bash("b", "ls"));
    session.scene.ticks -= 10 * SECOND as u64;
    session.stop().is("busy").hook("PermissionRequest", bash("", "rm x")).is("blocked/permission");
}

#[test]
fn a_compaction_that_gives_up_leaves_the_state_as_it_was() {
    let output = |text| json!({"type": "system", "subtype": "local_command", "content": text});
    let mut session = Session::working();
    let failed = session.fail().hook("StopFailure", json!({})).row();
    session.hook("PreCompact", json!({"trigger": "manual"})).is("busy/compacting");
    assert_eq!(session.write(output("<local-command-stdout>Not enough messages")).row(), failed);
    session.hook("PreCompact", json!({"trigger": "manual"})).is("busy/compacting");
    session.write(output("<local-command-stderr>Error during compaction: 401")).is("blocked/auth");
}

#[test]
fn a_retry_is_no_progress() {
    let request = || json!({"type": "api-request", "querySource": "repl_main_thread"});
    let mut session = Session::working();
    session.say("user", "go").write(request()).is("busy").write(request()).is("busy/retrying");
    assert_eq!(session.row().detail.as_deref(), Some("attempt 2, the request failed"));
    session.wait(5 * MINUTE).write(request()).is("busy/retrying");
    assert_eq!(session.row().detail.as_deref(), Some("attempt 3, no answer"));
    session.wait(5 * MINUTE).write(request()).is("busy/stalled");
    session.say("assistant", "").write(request()).is("busy");

    let mut session = Session::working();
    session
        .say("user", "go")
        .write(json!({"type": "system", "subtype": "api_error", "error": {"status": 529}}));
    assert_eq!(session.is("busy/retrying").row().detail.as_deref(), Some("attempt 2, API error 529"));
}

#[test]
fn a_clock_set_back_hides_no_prompt() {
    let mut session = Session::working();
    session.say("user", "go").scene.now = START + -2 * HOUR;
    session.write(json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "a", "name": "Bash"}]}}));
    session.ask(bash("a", "make")).is("blocked/permission").wait(3 * HOUR).is("blocked/permission");
}

#[test]
fn a_notice_to_itself_begins_no_turn() {
    let notice =
        json!({"type": "user", "queueTranscriptOnly": true, "message": {"content": "<task-notification>"}});
    Session::new().status("idle", json!({})).write(notice.clone()).is("idle");
    Session::working()
        .say("assistant", "Done.")
        .stop()
        .status("idle", json!({}))
        .write(notice)
        .is("waiting/finished");
}

#[test]
fn a_lead_that_is_not_woken_is_waiting_after_the_hand_over() {
    let team = json!({"background_tasks": [{"id": "t", "type": "teammate", "status": "running"}]});
    let mut session = Session::working();
    session.say("assistant", "Started it.").hook("Stop", team).is("busy/subagents");
    session.hook("SubagentStop", json!({"agent_id": "helper"})).is("busy/subagents");
    session.wait(3 * SECOND).is("waiting/finished");
}
