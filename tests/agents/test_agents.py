"""The real Codex and opencode, beside Claude Code."""

import json
import os
import signal
import sys
import threading
import time
from pathlib import Path

import pytest
from harness.claude import mock_api

from support import agents, claude, processes
from support.doctor import faults
from support.multiplexers import Tmux
from support.places import TESTS
from support.processes import freeze, kill, repeat_until, until
from support.session import iso, millis


@pytest.fixture
def openai():
    server = agents.serve()
    yield server
    server.shutdown()
    server.server_close()


def start(user, command):
    tmux = Tmux(user).attach()
    tmux("new-window", "-t", "work:", *command)
    return tmux


def approve(send_return, project):
    repeat_until(send_return, (project / "approved").exists, seconds=60)


@pytest.mark.parametrize(("agent", "flags"), [("codex", []), ("opencode", ["--prompt"])])
def test_a_prompt_its_approval_and_a_kill(user, openai, agent, flags):
    project = user.home / "api"
    command = getattr(agents, agent)(user.home, project)
    user.run("install", "--agent", agent)
    watch = user.watch()
    tmux = start(user, [*command, *flags, "do the task"])
    watch.shows(("api", "blocked", "permission"), seconds=120)
    until(
        lambda: (watch.rows[0]["agent"], watch.rows[0]["detail"], watch.rows[0]["host"]),
        (agent, "touch approved", "tmux"),
    )
    approve(lambda: tmux("send-keys", "-t", "work:", "Enter"), project)
    watch.shows(("api", "waiting", "finished"), seconds=30)
    assert "waiting (finished)" in user.run("wait", "api").stdout and "decided by" in user.run("explain", "api").stdout
    user.run("seen", "api")
    until(lambda: watch.rows[0]["seen"])
    kill(watch.rows[0]["pid"])
    watch.shows()


def test_a_sub_agents_request_gets_no_answer_from_us_and_reaches_the_user(user, openai):
    project = user.home / "api"
    command = agents.codex(user.home, project)
    user.run("install", "--agent", "codex")
    sent = user.home / "sent"
    watch = user.watch("strace", "-f", "-e", "trace=sendto", "-xx", "-s", "4096", "-o", sent)
    tmux = start(user, command)
    watch.shows(("api", "idle", None), seconds=120)
    tmux("send-keys", "-t", "work:", "please delegate")
    until(lambda: "please delegate" in tmux("capture-pane", "-p", "-t", "work:"))
    repeat_until(lambda: tmux("send-keys", "-t", "work:", "Enter"), lambda: openai.headers)
    watch.shows(("api", "blocked", "permission"), seconds=60)
    until(lambda: "touch approved" in tmux("capture-pane", "-p", "-t", "work:"))
    assert not (project / "approved").exists()
    approve(lambda: tmux("send-keys", "-t", "work:", "Enter"), project)
    watch.shows(("api", "waiting", "finished"), seconds=60)

    methods = {message.get("method") for message in websocket_messages(sent)}
    assert methods == {"initialize", "thread/loaded/list", "thread/read", "mcpServerStatus/list"}
    assert "claude_code_status" not in {headers["originator"] for headers in openai.headers}


def websocket_messages(trace):
    """A client's text frames, from strace's log."""
    for line in trace.read_text().splitlines():
        if "sendto(" in line and '"\\x81' in line:
            frame = bytes.fromhex(line.split('"')[1].replace("\\x", ""))
            at = 4 if frame[1] & 127 == 126 else 2
            yield json.loads(bytes(byte ^ frame[at + index % 4] for index, byte in enumerate(frame[at + 4 :])))


@pytest.mark.long
def test_a_scripted_run_that_exits_in_its_turn_leaves_no_row(user, openai):
    command = agents.opencode2(user.home, user.home / "api")
    user.run("install", "--agent", "opencode")
    watch = user.watch()
    openai.may_answer.clear()
    start(user, [*command, "run", "do the task"])
    [row] = watch.shows(("api", "busy", None), seconds=120)
    kill(row["pid"])
    watch.shows()
    time.sleep(22)  # Another terminal has 20 s to take a conversation over.
    assert user.rows() == []


@pytest.mark.long
def test_a_prompt_whose_terminal_is_gone_keeps_a_detached_row(user, openai):
    command = agents.codex(user.home, user.home / "api")
    user.run("install", "--agent", "codex")
    watch = user.watch()
    start(user, [*command, "do the task"])
    [row] = watch.shows(("api", "blocked", "permission"), seconds=120)
    kill(row["pid"])
    until(lambda: [(row["reason"], row["detached"]) for row in watch.rows], [("permission", True)], seconds=40)


def test_garbage_from_the_socket_or_the_plugin_costs_the_others_nothing(user):
    user.run("install", "--agent", "codex", "--agent", "opencode")
    session = user.session("local", "busy")
    log, watch = user.start_helper(), user.watch()
    (user.state / "opencode").mkdir()
    (user.state / "opencode/1-1.json").write_bytes(b"\xff{")
    os.mkfifo(user.state / "opencode/2-2.json")
    now = f"{millis():012x}"
    thread = f"{now[:8]}-{now[8:]}-7000-8000-000000000000"
    (user.home / "codex").symlink_to(sys.executable)
    user.spawn(user.home / "codex", TESTS / "support/false_daemon.py", thread, "--listen", start_new_session=True)
    until(lambda: len(watch.rows), 2)
    rollout = user.home / time.strftime(f".codex/sessions/%Y/%m/%d/rollout-x-{thread}.jsonl")
    rollout.parent.mkdir(parents=True)
    rollout.write_text("{\n" + json.dumps({"timestamp": iso(millis()), "payload": {"type": "task_started"}}) + "\n")
    session.show("blocked")
    until(
        lambda: [(row["agent"], row["state"], row["confidence"]) for row in watch.rows],
        [("claude-code", "blocked", "explicit"), ("codex", "busy", "inferred")],
    )
    assert sum("files decide" in line for line in log) == 1


def test_off_until_asked_for_and_gone_without_a_trace(user):
    agents.codex(user.home, user.home / "api")
    (user.home / ".config/opencode").mkdir(parents=True)
    before = set(user.home.glob(".co*/**/*"))
    assert user.run("install").stdout.count("was found") == 2
    opened = user.call("strace", "-f", "-e", "trace=%file", user.binary, "status").stderr
    assert ".codex" not in opened and "opencode" not in opened
    said = user.run("install", "--agent", "codex", "--agent", "opencode").stdout
    assert "User-Agent" in said and "npm" in said and faults(user) == {}

    (user.home / "bin").mkdir()
    (user.home / "bin/opencode").write_text("#!/bin/sh\necho opencode v3.0.1")
    (user.home / "bin/opencode").chmod(0o755)
    user.env["PATH"] += f":{user.home}/bin"
    assert list(faults(user)) == ["plugin-unsupported"]
    assert "opencode 3.0.1 cannot be followed" in user.run("install").stdout
    for words in (["--agent", "opencode"], []):
        user.run("install", "--agent", "opencode")
        user.run("uninstall", *words)
        assert set(user.home.glob(".co*/**/*")) == before


def test_a_record_as_large_as_an_image_hides_no_turn(user, openai, monkeypatch):
    monkeypatch.setattr(agents, "answer_codex", lambda _: threading.Event().wait(600))
    command = agents.codex(user.home, user.home / "api")
    user.run("install", "--agent", "codex")
    start(user, [*command, "--no-daemon", "do the task"])
    until(lambda: openai.headers, seconds=120)
    [rollout] = user.home.glob(".codex/sessions/*/*/*/*")
    with rollout.open("a") as file:
        print(json.dumps({"payload": {"type": "message", "content": "x" * 3_000_000}}), file=file)
    assert user.states() == [("api", "busy", None)]


def test_a_frozen_daemon_is_named_and_followed_again(user, openai):
    prompt = ("api", "blocked", "permission")
    command = agents.codex(user.home, user.home / "api")
    user.run("install", "--agent", "codex")
    start(user, [*command, "do the task"])
    until(lambda: [row["confidence"] for row in user.rows() if row["state"] == "blocked"], ["explicit"], seconds=120)
    [daemon] = user.running("codex app-server --listen")
    freeze(daemon)
    try:
        said = user.run("status")
        assert "permission" in said.stdout and "does not answer" in said.stderr
        watch = user.watch()
        assert watch.shows(prompt)[0]["confidence"] == "inferred"
    finally:
        os.kill(daemon, signal.SIGCONT)
    until(lambda: [(row["confidence"], row["reachable"]) for row in watch.rows], [("explicit", True)], seconds=30)


def write_record(user, pid, **contents):
    """As opencode's plugin does."""
    started = int(processes.stat(pid)[19])
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    owner = {"pid": pid, "start": started, "boot": boot, "namespace": os.stat("/proc/self/ns/pid").st_ino}
    (user.state / "opencode").mkdir(exist_ok=True)
    (user.state / f"opencode/{pid}-{started}.json").write_text(json.dumps(owner | contents))
    return f"opencode:{pid}:{started}"


def finished(session, at):
    times = {"since": at, "active_at": at}
    return {"session": session, "cwd": "/api", "title": session, "state": "waiting", "reason": "finished", **times}


def test_the_plugin_of_release_0_2_is_replaced_and_its_records_and_marks_hold(user):
    user.run("install", "--agent", "opencode")
    plugin = user.home / ".config/opencode/plugins/claude-code-status.js"
    current = plugin.read_text()
    plugin.write_text("// Claude Code Status: an earlier one")
    process = user.spawn("sleep", "infinity")
    ended_at = millis(-1)
    key = write_record(user, process.pid, version=1, **finished("ses_1", ended_at))
    marks = {"version": 1, "sessions": {key: {"episode": ended_at, "at": ended_at}}}
    (user.kept / "seen.json").write_text(json.dumps(marks))
    user.run("install")
    assert plugin.read_text() == current
    assert [(row["id"], row["seen"]) for row in user.rows()] == [("ses_1", True)]


def test_a_jump_says_that_another_conversation_is_in_front_and_marks_nothing(user):
    user.run("install", "--agent", "opencode")
    tmux = Tmux(user).attach()
    pid = int(tmux("new-window", "-d", "-t", "work:", "-P", "-F", "#{pane_pid}", "sleep", "infinity"))
    now = millis(-1)
    views = [{"session": "behind", "at": now - 2}, {"session": "front", "at": now - 1}]
    both = [finished("behind", now), finished("front", now)]
    record = {"cwd": "/api", "since": now, "views": views, "conversations": both, "tells_each_view": True}
    write_record(user, pid, version=2, **record)
    assert "cannot be brought to the front" in user.run("focus", "behind").stdout
    assert int(tmux("display", "-p", "-t", "work:", "#{pane_pid}")) == pid
    assert [row["seen"] for row in user.rows()] == [False, False]
    user.run("seen", "behind")
    assert [row["id"] for row in user.rows()] == ["front"]


def test_three_agents_in_the_panel_each_reached_by_a_click(terminals, panel, user, openai, api):
    api["do the task"] = [mock_api.tools(mock_api.use("Bash", command="touch approved", description="Run"))]
    commands = {
        "one": ["env", "-C", str(user.home / "one"), *claude.command(user.home, user.home / "one")],
        "two": agents.codex(user.home, user.home / "two"),
        "three": [*agents.opencode(user.home, user.home / "three"), "--prompt"],
    }
    user.run("install", "--agent", "codex", "--agent", "opencode")
    for name, command in commands.items():
        (user.home / "occupants" / name).symlink_to("0")
        terminals.window("gnome-terminal", name, [*command, "do the task"])
        until(lambda name=name: (name, "blocked", "permission") in user.states(), seconds=120)
    panel.open_menu()
    until(lambda: [row[-1].split(" · ")[1] for row in panel.rows()], ["Claude Code", "Codex", "opencode"])
    panel.shot("three-agents.png")
    panel.keys("Escape")
    for name in commands:
        terminals.activate(terminals.elsewhere)
        assert "shortfall" not in terminals.click(name)
        approve(lambda: panel.keys("Return"), user.home / name)
    until(lambda: [row["state"] for row in user.rows()], ["waiting"] * 3, seconds=60)

    helper = panel.bus.helper_pid()
    terminals.activate(terminals.elsewhere)
    processes.until_at_rest(helper, for_seconds=3)
