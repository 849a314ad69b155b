"""What hangs, fails or grows costs only its own session."""

import fcntl
import os
import resource
import signal
import subprocess
import sys

import pytest
from jeepney import DBusAddress, new_method_call

from support.bus import INTERFACE, NAME, PATH
from support.places import TESTS
from support.processes import has_open, until


@pytest.fixture
def beside_a_hung_mount(user):
    """The start of a command that sees ~/nas hang."""
    (user.home / "nas").mkdir()
    own_mounts = ["unshare", "--map-current-user", "--keep-caps", "--mount"]
    nas = user.spawn(*own_mounts, sys.executable, TESTS / "support/nas.py", user.home / "nas", stdout=subprocess.PIPE)
    assert nas.stdout.readline() == b"mounted\n"
    return ["nsenter", f"--target={nas.pid}", "--user", "--mount", "--preserve-credentials", user.binary]


@pytest.mark.rig
@pytest.mark.parametrize("what", ["folder", "transcript"])
def test_a_session_on_a_hung_mount_keeps_its_row_and_holds_up_no_other(user, bus, beside_a_hung_mount, what):
    local, far = user.session("local", "busy"), user.session("far")
    helper = user.spawn(*beside_a_hung_mount, "daemon")
    until(bus.helper_pid)
    if what == "folder":
        far.register(cwd=str(user.home / "nas/far"))
    else:
        far.hook("SessionStart", transcript_path=str(user.home / "nas/far.jsonl"))
    far.show("idle")
    bus.shows(("local", "busy", None), ("far", "idle", None))
    bus.helper("Refresh")
    local.show("blocked")
    far.register("busy")
    bus.shows(("local", "blocked", "permission"), ("far", "busy", None))
    # The kernel lets no process end while it queues behind another for the same name.
    helper.kill()
    helper.wait()
    table = user.call(*beside_a_hung_mount, "status").stdout
    assert "blocked (permission)" in table and "far" in table


def test_a_held_lock_holds_up_only_the_call_that_needs_it(user, bus):
    user.run("install")
    done, other = user.session("done", "waiting"), user.session("other", "busy")
    bus.shows(("done", "waiting", "finished"), ("other", "busy", None))
    with (user.kept / "dismissals.json.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        caller = bus.connect()
        caller.send(new_method_call(DBusAddress(PATH, NAME, INTERFACE), "Dismiss", "asb", ([done.key], False)))
        until(lambda: has_open(bus.helper_pid(), lock.name))
        assert bus.get("Sessions")
        # The write is still waiting, so the answer above did not wait for it.
        assert has_open(bus.helper_pid(), lock.name)
        other.show("blocked")
        until(lambda: "cannot write" in str(caller.receive(timeout=30).body))
        bus.shows(("other", "blocked", "permission"), ("done", "waiting", "finished"))


def test_a_read_that_failed_is_tried_again(user, bus):
    session = user.session("api", "busy").hook("UserPromptSubmit")
    log = user.home / "log"
    helper = user.spawn(user.binary, "daemon", stderr=log.open("w"))
    until(bus.helper_pid)
    bus.shows(("api", "busy", None))
    limit = resource.prlimit(helper.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(helper.pid, resource.RLIMIT_NOFILE, (3, limit[1]))
    session.show("blocked")
    bus.helper("Refresh")
    until(lambda: "Too many open files" in log.read_text())
    assert bus.get("Sessions")[0]["state"] == "busy"
    resource.prlimit(helper.pid, resource.RLIMIT_NOFILE, limit)
    bus.shows(("api", "blocked", "permission"), seconds=15)


def test_more_sessions_than_descriptors(user):
    sessions = [user.session(f"p{index}", "waiting") for index in range(300)]
    watch = user.watch("sh", "-c", 'ulimit -n 128 && exec "$@"', "-")
    assert len(watch.rows) == 300
    sessions[-1].show("blocked")
    until(lambda: (watch.rows[0]["name"], watch.rows[0]["state"]), ("p299", "blocked"))
    for session in sessions[:-1]:
        os.kill(session.pid, signal.SIGKILL)
    until(lambda: len(watch.rows), 1, seconds=45)


def test_a_growing_transcript_sends_no_signal(user, bus):
    user.run("install")
    session = user.session("api", "busy")
    bus.shows(("api", "busy", None))
    signals = []
    bus.on_message(signals.append)
    for index in range(50):
        session.write("assistant", [{"type": "tool_use", "id": f"t{index}", "name": "Read", "input": {}}])
        session.write("user", [{"type": "tool_result", "tool_use_id": f"t{index}"}])
    session.write("ai-title", aiTitle="The end")
    until(lambda: signals)
    assert signals[0][1]["Sessions"][0]["title"] == "The end"
