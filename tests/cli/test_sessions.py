"""Which sessions are listed, under which names, with which ages."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from support import processes
from support.multiplexers import Terminal
from support.processes import freeze, until
from support.session import iso, millis


def test_the_order_is_by_urgency_then_age_and_others_counts_the_same_state(user):
    for name, state, minutes in [("i", "idle", 90), ("b", "busy", 5), ("w2", "waiting", 1), ("w1", "waiting", 9)]:
        user.session(name).show(state, minutes)
    board = user.board()
    assert ([row["name"] for row in board["sessions"]], board["others"]) == (["w1", "w2", "b", "i"], 1)
    user.session("x", "blocked")
    board = user.board()
    assert (board["sessions"][0]["name"], board["others"], len(board["sessions"])) == ("x", 0, 5)


def test_a_session_from_before_the_install_has_its_true_state_and_age(user, bus):
    session = user.session().show("blocked", 47)
    user.run("install")
    [row] = bus.get("Sessions")
    assert (row["state"], row["detail"], row["since"]) == (
        "blocked",
        "cargo test",
        iso(session.entry["statusUpdatedAt"]),
    )


def test_a_killed_session_goes_with_our_record_but_not_claude_codes(user):
    session, watch = user.session(state="busy").hook("UserPromptSubmit"), user.watch()
    watch.shows(("project", "busy", None))
    session.process.kill()  # left a zombie
    watch.shows()
    until(session.record.exists, False)
    assert session.registry.exists()


def test_files_of_an_earlier_boot_name_nobody(user):
    user.session("reused", "busy").register(procStart="1")
    session = user.session("rebooted").hook("Stop")
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    session.record.write_text(session.record.read_text().replace(boot, str(uuid.uuid4())))
    contained = user.session("contained", "busy").register(pidDomain="linux:0:pid:[1]")
    os.utime(contained.registry, (1, 1))
    assert user.rows() == []


def test_ctrl_z_shows_as_suspended_with_no_file_changing(user):
    session, watch = user.session(state="busy"), user.watch()
    freeze(session.process.pid)
    watch.shows(("project", "waiting", "suspended"), seconds=25)
    session.process.send_signal(signal.SIGCONT)
    until(user.states, [("project", "busy", None)])


def test_a_stall_and_an_expiry_come_by_themselves(user):
    user.session("slow").show("busy", 10 - 0.04)
    user.session("old").show("waiting", 36 * 60 - 0.04)
    user.run("seen", "old")
    user.watch().shows(("slow", "busy", "stalled"), ("old", "idle", "expired"), seconds=10)


def test_a_sub_agents_own_transcript_is_progress(user):
    session = user.session().show("busy", 30)
    assert user.states() == [("project", "busy", "stalled")]
    folder = session.transcript.with_suffix("") / "subagents"
    folder.mkdir(parents=True)
    (folder / "agent-a.jsonl").touch()
    assert user.states() == [("project", "busy", None)]


def test_a_blip_is_not_shown_and_its_age_outlives_the_helper(user, bus):
    user.run("install")
    session = user.session().show("busy", 5)
    bus.shows(("project", "busy", None))
    watch = user.watch()
    since = watch.rows[0]["since"]
    session.register("idle")
    time.sleep(0.05)  # the blip's length
    session.register("busy")
    until((user.kept / "ages.json").exists)
    bus.kill_helper()
    assert [bus.get("Sessions")[0]["since"], user.rows()[0]["since"]] == [since, since]
    assert watch.history("project") == [("busy", None, since)]


def test_accounts_are_found_from_install_from_the_environment_and_from_hooks(user):
    accounts = {name: user.home / name for name in ("installed", "variable", "hooked")}
    sessions = {
        name: user.session(f"in-{name}", "waiting", account=folder, env={"CLAUDE_CONFIG_DIR": str(folder)})
        for name, folder in accounts.items()
    }
    user.run("install", "--config-dir", accounts["installed"])
    sessions["hooked"].hook("Stop")
    rows = user.rows(env={"CLAUDE_CONFIG_DIR": str(accounts["variable"])})
    assert {row["name"]: row["source"] for row in rows} == {f"in-{name}": "registry" for name in accounts}


@pytest.mark.parametrize("who", ["hook", "reader"])
def test_the_hook_and_a_reader_agree_when_only_one_has_xdg_state_home(user, who):
    env = {"XDG_STATE_HOME": str(user.home / "state")}
    watch = user.watch("env", *([f"XDG_STATE_HOME={user.home}/state"] if who == "reader" else []))
    session = user.session().hook("Stop", env=env if who == "hook" else None)
    watch.shows(("project", "waiting", "finished"))
    assert (user.home / f"state/claude-code-status/{session.id}.json").exists() == (who == "hook")


def test_clear_keeps_one_row_and_never_none(user):
    session = user.session().hook("Stop")
    watch = user.watch()
    session.hook("SessionEnd", reason="clear")
    session.id = str(uuid.uuid4())
    session.hook("SessionStart", source="clear")
    assert watch.shows(("project", "idle", None))[0]["id"] == session.id
    assert {len(board["sessions"]) for board in watch.boards} == {1}


def test_one_id_in_two_processes_is_two_rows_with_their_own_states(user):
    first = user.session().show("waiting", 5)
    second = user.session(session_id=first.id).show("failed")
    assert {row["key"]: row["reason"] for row in user.rows()} == {first.key: "finished", second.key: "rate_limit"}


def test_scripted_runs_end_idle_and_nested_ones_have_no_row(user):
    user.session("print", "waiting").register(entrypoint="sdk-cli")
    left_over = {"CLAUDECODE": "1", "CLAUDE_PID": "4000000", "CLAUDE_CODE_SESSION_ID": str(uuid.uuid4())}
    editor = user.session("editor", "waiting", env=left_over).register(entrypoint="claude-vscode")
    inherited = {"CLAUDE_PID": str(editor.pid), "CLAUDE_CODE_SESSION_ID": editor.id}
    user.session("nested", "busy", env=inherited).register(entrypoint="claude-vscode")
    user.session("inherited", "busy", env=inherited)
    parent = user.spawn("sh", "-c", "sleep infinity & wait")
    user.session("parent", "busy", pid=parent.pid)
    user.session("child", "busy", pid=until(lambda: processes.children(parent.pid))[0]).register(entrypoint="sdk-cli")
    assert [row[:2] for row in user.states()] == [
        ("editor", "waiting"),
        ("inherited", "busy"),
        ("parent", "busy"),
        ("print", "idle"),
    ]


@pytest.mark.rig
def test_a_session_in_a_container_is_neither_swept_nor_taken_for_a_host_process(user):
    session = user.session()
    script = 'CLAUDE_PID=$$ "$0" hook <<<"$1"; readlink /proc/self/ns/pid; read -r'
    contain = ["unshare", "--map-current-user", "--pid", "--fork", "--mount-proc"]
    given = json.dumps(session.payload("Stop"))
    container = user.spawn(
        *contain, "bash", "-c", script, user.binary, given, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    namespace = container.stdout.readline().decode().strip()
    twin = user.session("twin", "busy").register(pidDomain=f"linux:0:{namespace}")
    inside = ("waiting", processes.children(container.pid)[0], "container")
    assert [(row["state"], row["pid"], row["place"]) for row in user.rows()] == [inside, ("busy", None, "container")]
    twin.kill()
    assert session.record.exists()
    watch = user.watch()
    container.stdin.close()
    until(lambda: [row for row in watch.rows if row["name"] == "project"], [])


@pytest.mark.parametrize("change", [{"status": "pondering"}, {"status": {"now": "busy"}}, "[1, 2]", '{"pid": 1, "sess'])
def test_a_registry_that_changes_shape_hands_over_to_the_hooks_with_one_log_line(user, change):
    sessions = [user.session(name, "busy").hook("UserPromptSubmit") for name in "ab"]
    log, watch = user.start_helper(), user.watch()
    for session in sessions:
        session.registry.write_text(change if isinstance(change, str) else json.dumps({**session.entry, **change}))
        session.hook("Stop")
    watch.shows(("a", "waiting", "finished"), ("b", "waiting", "finished"))
    assert len(log) == 1 and "the hooks decide" in log[0]


def test_an_entry_is_read_despite_a_stale_tail_or_a_missing_start_time(user):
    session = user.session(state="busy").register(procStart=None, startedAt=millis())
    session.registry.write_text(session.registry.read_text() + 'For":"permission prompt"}')
    os.mkfifo(session.registry.with_suffix(".abc.key"))
    assert user.states() == [("project", "busy", None)]


def test_a_transcript_is_found_after_its_session_has_moved(user):
    user.session(state="failed").register(cwd=str(user.home / "elsewhere"))
    assert user.states() == [("elsewhere", "blocked", "rate_limit")]


def test_names_are_the_repository_and_what_tells_two_apart(user):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@localhost"]
    for repository in ("", "api", "work/web", "oss/web"):
        user.call(*git, "init", "-b", "main", user.home / repository)
    user.call(*git, "-C", "api", "commit", "--allow-empty", "-m", "first")
    user.call(*git, "-C", "api", "worktree", "add", "../hotfix")
    for project in ("api/src/deep", "hotfix", "work/web", "oss/web", "plain"):
        user.session(project, "busy")
    user.session("api", "busy").register(name="refunds", nameSource="user")
    twins = [user.session("twin", "busy") for _ in range(2)]
    expected = ["api (main)", "api (hotfix)", "web (work)", "web (oss)", "plain", "refunds"]
    assert [row["name"] for row in user.rows()] == expected + [f"twin ({twin.id[:4]})" for twin in twins]


def test_no_prompt_reply_or_variable_is_stored_logged_or_published(user, bus):
    marker, signals = "zq7marker", []
    bus.on_message(lambda body: signals.append(str(body)))
    user.run("install")
    watch = user.watch("env", "CLAUDE_CODE_STATUS_LOG=trace")
    session = user.session(env={"SECRET": marker}).register("busy", name=marker, kind="bg", jobId="job")
    session.write("user", marker).write("assistant", [{"type": "text", "text": marker}])
    task = {"id": "t", "type": "shell", "description": marker, "command": marker}
    for event, fields in [
        ("UserPromptSubmit", {"prompt": marker}),
        ("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": marker}}),
        ("PostToolUse", {"tool_name": "Bash", "tool_response": marker}),
        ("PermissionRequest", {"tool_name": "ExitPlanMode", "tool_input": {"plan": marker}}),
        ("PermissionRequest", {"tool_name": "Agent", "tool_input": {"prompt": marker}}),
        ("PostCompact", {"compact_summary": marker}),
        ("Stop", {"last_assistant_message": marker, "background_tasks": [task], "session_crons": [{"prompt": marker}]}),
    ]:
        assert marker not in session.hook(event, env={"SECRET": marker}, **fields).record.read_text()
    session.register("idle")
    bus.shows(("project", "waiting", "finished"))
    ours = [text for path, text in user.files().items() if path.startswith(".local/state")]
    assert signals and marker not in str([ours, signals, watch.boards, watch.log, user.run("explain").stdout])


@pytest.mark.parametrize(
    ("code", "arguments", "is_a_dialog"),
    [
        ("tty.setraw(0); input()", [], True),
        ("tty.setraw(0)\nwhile True: pass", [], False),
        ("input()", [], False),
        ("tty.setraw(0); input()", ["mcp", "serve"], False),
    ],
    ids=["a dialog", "a slow start", "not yet at the keyboard", "no session"],
)
def test_a_key_without_an_entry_is_a_dialog_only_in_a_session_that_waits_for_the_keyboard(
    user, code, arguments, is_a_dialog
):
    (user.home / "claude").symlink_to(sys.executable)
    (user.account / "sessions").mkdir(parents=True)
    (user.home / "api").mkdir()
    watch = user.watch()
    terminal = Terminal(
        user, user.home / "claude", "-c", f"import tty; print('up'); {code}", *arguments, cwd=user.home / "api"
    )
    until(lambda: terminal.output)
    key = user.account / f"sessions/{terminal.process.pid}.abc.key"
    os.mkfifo(key, 0)
    if is_a_dialog:
        assert watch.shows(("api", "blocked", "dialog"))[0]["pid"] == terminal.process.pid
    os.utime(key, (1, 1))
    until(user.states, [("api", "blocked", "dialog")] * is_a_dialog)
    terminal.process.kill()
    watch.shows()
