"""After each mishap the board comes right again, with no restart by hand."""

import contextlib
import itertools
import json
import os
import shutil
import signal
import statistics
from pathlib import Path

import pytest

from support import processes
from support.bus import Bus
from support.mishaps import BAD_FILES, FOLDER_MISHAPS, limited, overflow
from support.processes import freeze, until

FINISHED = ("project", "waiting", "finished")
BUSY = ("project", "busy", None)


def test_the_helper_is_activated_again_after_kill_9(user, bus):
    user.run("install")
    user.session().show("waiting", 3)
    bus.shows(FINISHED)
    before = bus.get("Sessions")
    bus.kill_helper()
    assert bus.get("Sessions") == before


def test_a_second_helper_leaves_the_first_alone(user, bus):
    user.run("install")
    first = bus.helper_pid()
    result = user.run("daemon", check=False)
    assert (result.returncode, bus.helper_pid()) == (1, first) and "already running" in result.stderr


def test_the_helper_ends_with_its_bus_and_the_next_bus_starts_another(user, bus):
    helper = user.spawn(user.binary, "daemon")
    until(bus.helper_pid)
    user.run("install", env={"DBUS_SESSION_BUS_ADDRESS": "", "XDG_RUNTIME_DIR": ""})
    bus.process.terminate()
    bus.process.wait()
    assert helper.wait(10) == 0
    user.session(state="busy")
    Bus(user).shows(BUSY)


def test_a_frozen_helper_holds_up_neither_a_hook_nor_a_command(user, bus):
    user.run("install")
    freeze(bus.helper_pid())
    user.session().hook("Stop")
    assert user.states() == [FINISHED]
    assert "Reached nothing" in user.run("focus", check=False).stdout


def test_an_inotify_overflow_loses_nothing(user):
    session = user.session(state="busy").hook("UserPromptSubmit")
    watch = user.watch()
    [helper] = user.helpers()
    freeze(helper)
    overflow(user.state)
    shutil.rmtree(session.registry.parent)
    session.show("waiting")
    os.kill(helper, signal.SIGCONT)
    watch.shows(FINISHED)
    session.register("busy")
    watch.shows(BUSY)


@pytest.mark.rig
@pytest.mark.parametrize("setting", ["max_inotify_watches", "max_inotify_instances"])
def test_without_inotify_it_polls_and_says_so(user, setting):
    watch = user.watch(*limited(setting, 0))
    user.session(state="busy")
    watch.shows(BUSY)
    until(lambda: "inotify-limit" in watch.faults)
    findings = json.loads(user.call(*limited(setting, 0), user.binary, "doctor", "--json", check=False).stdout)[
        "findings"
    ]
    assert "inotify-limit" in [finding["code"] for finding in findings]


@pytest.mark.parametrize("mishap", FOLDER_MISHAPS)
@pytest.mark.parametrize("witness", ["hooks", "registry"])
def test_a_watched_folder_may_be_missing_deleted_recreated_or_a_link(user, witness, mishap):
    watch, session = user.watch(), user.session()
    if witness == "hooks":
        folder, work, finish = user.state, lambda: session.hook("UserPromptSubmit"), lambda: session.hook("Stop")
    else:
        folder, work, finish = session.registry.parent, lambda: session.show("busy"), lambda: session.show("waiting")
    work()
    watch.shows(BUSY)
    FOLDER_MISHAPS[mishap](folder, user.home / "target")
    watch.shows()
    for step, expected in [(finish, FINISHED), (work, BUSY)]:
        step()
        watch.shows(expected)


@pytest.mark.rig
def test_on_a_read_only_disk_the_registry_carries_on(user):
    session, dead = user.session(state="busy").hook("UserPromptSubmit"), user.session("dead").hook("Stop")
    user.kept.mkdir(mode=0o500, parents=True)
    user.state.chmod(0o500)
    watch = user.watch()
    dead.kill()
    session.show("waiting").hook("Stop")
    watch.shows(FINISHED)
    result = user.run("dismiss", "project", check=False)
    assert result.returncode == 1 and "cannot write" in result.stderr


@pytest.mark.rig
def test_a_full_disk_tears_no_record_and_leaves_no_draft(user):
    session = user.session()
    user.state.mkdir(parents=True)
    script = """set -e; mount -t tmpfs -o size=16k none "$1"
        "$0" hook <<<"$2"; cat /dev/zero >"$1/filler" 2>/dev/null || true
        "$0" hook <<<"$3"; ls "$1"; "$0" status --json
        rm "$1/filler"; "$0" hook <<<"$3"; "$0" status --json"""
    events = [json.dumps(session.payload(event)) for event in ("UserPromptSubmit", "Stop")]
    command = ["unshare", "--map-root-user", "--mount", "bash", "-c", script, user.binary, user.state, *events]
    *files, full, freed = user.call(*command, env={"CLAUDE_PID": str(session.pid)}).stdout.splitlines()
    assert sorted(files) == sorted([session.record.name, "filler"])
    assert [json.loads(line)["sessions"][0]["state"] for line in (full, freed)] == ["busy", "waiting"]


@pytest.mark.parametrize("kind", BAD_FILES)
def test_one_bad_file_hides_no_session(user, kind):
    session = user.session().register("busy").hook("UserPromptSubmit")
    watch = user.watch()
    session.transcript.parent.mkdir(parents=True)
    user.kept.mkdir(parents=True, exist_ok=True)
    for path in (
        user.state / "bad.json",
        session.registry.with_name("1.json"),
        session.transcript,
        user.kept / "settings.json",
    ):
        BAD_FILES[kind](path)
    session.hook("Stop").register("idle")
    watch.shows(FINISHED)
    assert user.states() == [FINISHED]


def test_a_lock_file_without_a_record_is_cleared(user):
    user.state.mkdir(parents=True)
    (user.state / "gone.json.lock").write_text('{"version":1,"id":"go')
    user.rows()
    assert user.files() == {}


def test_sessions_that_come_and_go_leave_no_descriptor_or_file(user, bus):
    user.run("install")
    helper = bus.helper_pid()

    def held():
        watches = 0
        for info in Path(f"/proc/{helper}/fdinfo").iterdir():
            # A descriptor that has closed meanwhile holds no watch.
            with contextlib.suppress(FileNotFoundError):
                watches += info.read_text().count("inotify wd")
        return len(os.listdir(f"/proc/{helper}/fd")), watches, len(user.files())

    def churn():
        sessions = [user.session(f"p{index}", "busy").hook("UserPromptSubmit") for index in range(20)]
        until(lambda: len(bus.get("Sessions")), 20)
        for session in sessions:
            session.kill()
            session.registry.unlink()
            session.transcript.unlink()
        bus.shows()
        until(lambda: list(user.state.glob("*.json")), [])

    churn()
    before = held()
    for _ in range(3):
        churn()
    until(lambda: all(now <= then for now, then in zip(held(), before, strict=True)))
    assert processes.children(helper) == []


def test_a_transcript_in_a_folder_that_cannot_be_read_is_no_reason_to_poll(user):
    user.session().hook("UserPromptSubmit", transcript_path="/root/.claude/projects/p/s.jsonl")
    watch = user.watch()
    user.session("second", "idle")
    watch.shows(BUSY, ("second", "idle", None))
    assert "inotify-limit" not in watch.faults


def test_a_million_events_leave_memory_and_descriptors_flat(user, bus):
    user.run("install")
    helper, sessions = bus.helper_pid(), [user.session(f"p{index}", "busy") for index in range(10)]
    files = [os.open(session.registry, os.O_WRONLY) for session in sessions]
    entries = [json.dumps({**session.entry, "nameSource": "auto", "name": "%07d"}) for session in sessions]

    def held_after(numbers):
        for number in numbers:
            os.pwrite(files[number % 10], (entries[number % 10] % number).encode(), 0)
        until(lambda: f"{numbers[-1]:07d}" in [row.get("title") for row in bus.get("Sessions")])
        return processes.status_field(helper, "RssAnon"), len(os.listdir(f"/proc/{helper}/fd"))

    warm_kb, descriptors = held_after(range(200_000))
    later_kb = [held_after(range(start, start + 100_000))[0] for start in range(200_000, 1_000_000, 100_000)]
    # A leak shows in every stretch. A burst of threads on a busy machine takes memory only once.
    growths_kb = [after - before for before, after in itertools.pairwise([warm_kb, *later_kb])]
    assert statistics.median(growths_kb) < 64, growths_kb
    until(lambda: len(os.listdir(f"/proc/{helper}/fd")) <= descriptors)
