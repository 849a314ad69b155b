"""The hook harms nothing, whatever it is given, and keeps one whole record."""

import contextlib
import json
import os
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import processes
from support.processes import until


def begin(user, session):
    """A hook that has started, and so has its place in time, but has no event yet."""
    hook = user.spawn(user.binary, "hook", stdin=subprocess.PIPE, env={"CLAUDE_PID": str(session.pid)})
    until(lambda: "pipe_read" in Path(f"/proc/{hook.pid}/wchan").read_text())
    return hook


@pytest.mark.parametrize("arguments", [[], ["--help"], ["--nonsense", "x"], [b"\xff"]])
@pytest.mark.parametrize("given", [b"", b"garbage", b"[]", b'{"session_id": 7}', b"\xff\0", b"[" * 100_000], ids=len)
def test_it_is_silent_and_exits_0_on_any_input_and_arguments(user, arguments, given):
    result = user.run("hook", *arguments, input=given, text=False)
    assert (result.stdout, result.stderr, user.files()) == (b"", b"", {})


@pytest.mark.parametrize(
    "script", ['"$0" hook <&- >&- 2>&-', 'ulimit -f 0; "$0" hook', 'env -i "$0" hook', 'HOME=/proc "$0" hook']
)
def test_it_is_silent_and_exits_0_in_any_surroundings(user, script):
    result = user.call("bash", "-c", script, user.binary, input=json.dumps(user.session().payload("Stop")))
    assert (result.stdout, result.stderr) == ("", "")


def test_it_gives_up_on_input_that_never_ends(user):
    assert begin(user, user.session()).wait(10) == 0


@pytest.mark.parametrize("session_id", ["../../escaped", "/tmp/escaped", "a\0b", "x" * 10_000, "", "."], ids=len)
def test_a_hostile_session_id_writes_nothing(user, session_id):
    user.session().hook("Stop", session_id=session_id)
    assert user.files() == {} and not os.path.exists("/tmp/escaped.json")


def test_lone_surrogates_bad_paths_depth_and_bulk_lose_no_event(user):
    session = user.session()
    nested, bulk = b"[" * 100_000 + b"]" * 100_000, b'\\"x\\n' * 4_000_000
    given = b'{"cwd": "/tmp/caf\xe9", "tool_response": {"deep": %s, "out": "%s\\ud83d"}, ' % (nested, bulk)
    rest = session.payload("PermissionRequest", tool_name="Bash", tool_input={"command": "echo \ud83d"})
    del rest["cwd"]
    user.run("hook", input=given + json.dumps(rest).encode()[1:], text=False, env={"CLAUDE_PID": str(session.pid)})
    [row] = user.rows()
    assert (row["state"], row["name"], row["detail"]) == ("blocked", "caf\ufffd", "echo \ufffd")


def test_the_record_is_private_and_is_written_only_on_a_change(user):
    session = user.session().hook("UserPromptSubmit", prompt="go")
    before = session.record.stat(), user.state.stat()
    session.hook("UserPromptSubmit", prompt="go").hook("PostToolUse", tool_name="Bash", tool_use_id="a")
    assert [each.st_mtime_ns for each in before] == [session.record.stat().st_mtime_ns, user.state.stat().st_mtime_ns]
    assert [each.st_mode & 0o777 for each in before] == [0o600, 0o700]
    assert list(user.state.iterdir()) == [session.record]


def test_an_event_older_than_the_record_is_refused(user):
    session = user.session()
    early = begin(user, session)
    session.hook("Stop")
    early.communicate(json.dumps(session.payload("UserPromptSubmit")).encode())
    assert user.states() == [("project", "waiting", "finished")]


def test_without_claude_pid_the_session_is_the_nearest_ancestor_named_claude(user):
    session = user.session()
    (user.home / "claude").symlink_to("/bin/bash")
    script = 'sh -c "$0 hook || true" <<<"$1"; read -r'
    given = json.dumps(session.payload("Stop"))
    claude = user.spawn(
        user.home / "claude", "-c", script, user.binary, given, stdin=subprocess.PIPE, env={"CLAUDE_PID": "1"}
    )
    until(lambda: [row["pid"] for row in user.rows()], [claude.pid])


def test_a_caller_that_cannot_be_identified_is_listed_without_a_pid(user):
    user.run("hook", input=json.dumps(user.session().payload("Stop")))
    assert [(row["state"], row["pid"], row["reachable"]) for row in user.rows()] == [("waiting", None, False)]


def test_a_late_hook_does_not_revive_a_dead_session(user):
    session = user.session().hook("UserPromptSubmit")
    session.kill()
    assert user.rows() == []
    session.hook("Stop")
    assert user.rows() == [] and not session.record.exists()


def test_the_debug_file_collects_raw_events_and_stays_bounded(user):
    session, log = user.session().hook("SessionStart"), user.kept / "debug"
    user.kept.mkdir(parents=True)
    log.touch()
    session.hook("Stop", extra="kept").hook("NoSuchEvent")
    assert [json.loads(line) for line in log.read_text().splitlines()] == [
        session.payload("Stop", extra="kept"),
        session.payload("NoSuchEvent"),
    ]
    assert log.stat().st_mode & 0o777 == 0o600
    for _ in range(20):
        session.hook("PostToolUse", tool_response="x" * 2_000_000)
    assert log.stat().st_size < 18 * 2**20


def test_a_record_from_a_later_release_is_left_whole(user):
    session = user.session().hook("SessionStart")
    session.record.write_text('{"version": 2, "new": true}')
    assert session.hook("Stop").record.read_text() == '{"version": 2, "new": true}'


@pytest.mark.parametrize(
    "stray", [os.mkdir, os.mkfifo, lambda path: path.symlink_to("nowhere"), lambda path: path.write_text("x")]
)
@pytest.mark.parametrize("suffix", ["", ".lock"])
def test_a_stray_in_place_of_the_record_or_its_lock_is_replaced(user, stray, suffix):
    session = user.session()
    user.state.mkdir(parents=True)
    stray(session.record.with_name(session.record.name + suffix))
    session.hook("Stop")
    assert user.states() == [("project", "waiting", "finished")]


@pytest.mark.long
def test_64_hooks_at_once_some_killed_tear_no_record_and_the_newest_wins(user):
    session, watch, done, torn = user.session().hook("SessionStart"), user.watch(), threading.Event(), []

    def read():
        while not done.wait(0.001):
            text = session.record.read_text()
            try:
                json.loads(text)
            except ValueError:
                torn.append(text)

    def fire(number):
        chance = random.Random(number)
        event = chance.choice(["UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"])
        payload = session.payload(event, prompt_id=str(number), tool_name="Bash", tool_use_id=str(number // 4))
        hook = user.spawn(user.binary, "hook", stdin=subprocess.PIPE, env={"CLAUDE_PID": str(session.pid)})
        with contextlib.suppress(BrokenPipeError), hook.stdin:
            hook.stdin.write(json.dumps(payload).encode())
        if number % 10 == 0:
            with contextlib.suppress(subprocess.TimeoutExpired):
                hook.wait(chance.random() / 500)
            hook.kill()
        return hook.wait()

    reader = threading.Thread(target=read)
    reader.start()
    with ThreadPoolExecutor(64) as pool:
        codes = set(pool.map(fire, range(10_000)))
    done.set()
    reader.join()
    assert (torn, codes) == ([], {0, -9})
    session.hook("StopFailure", error="rate_limit")
    watch.shows(("project", "blocked", "rate_limit"))
    assert list(user.state.iterdir()) == [session.record]
    assert processes.children(*user.helpers()) == []


COPILOT = "/config/Code/User/workspaceStorage/1f/GitHub.copilot-chat/transcripts/s.jsonl"


@pytest.mark.parametrize("transcript", [COPILOT, None])
@pytest.mark.parametrize("inherited", [False, True])
def test_another_programs_event_makes_no_row(user, transcript, inherited):
    """`inherited`: the editor was opened from a session that still runs."""
    outer = user.session()
    variables = {"CLAUDE_PID": str(outer.pid), "CLAUDE_CODE_SESSION_ID": outer.id, "CLAUDE_CODE_ENTRYPOINT": "cli"}
    event = {"session_id": "s", "hook_event_name": "Stop", "cwd": "/work", "transcript_path": transcript}
    user.run("hook", input=json.dumps(event), env=variables if inherited else None)
    assert (user.rows(), user.files()) == ([], {})
