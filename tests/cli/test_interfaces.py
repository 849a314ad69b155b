"""Pins what other programs, and later releases, rely on. A snapshot may grow, and must not otherwise change.

On a difference, the new text is left in target/test-output for comparison.
"""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

from support import processes
from support.bus import INTERFACE, NAME, PATH
from support.multiplexers import Tmux
from support.places import HOME, OUT, TESTS
from support.processes import until
from support.releases import VERSION
from support.session import millis

SNAPSHOTS = TESTS / "snapshots"
SESSION_ID = "56894e5c-cc23-46c4-b607-cb2c632fb977"


def matches(name, text):
    (OUT / name).write_text(text)
    assert text == (SNAPSHOTS / name).read_text()


def particulars(session):
    """What differs from run to run, by the placeholder that stands for it."""
    return {
        "BOOT": Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
        "NAMESPACE": str(os.stat("/proc/self/ns/pid").st_ino),
        "START": processes.stat(session.pid)[19],
        "PID": str(session.pid),
    }


def generalised(text, session):
    # The snapshots have the rig's home folder, also as Claude Code spells it in a project's name.
    text = text.replace(str(HOME), "/home/tester")
    text = text.replace(re.sub(r"[^A-Za-z0-9]", "-", str(HOME)), "-home-tester")
    text = re.sub(
        r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z|\b\d{13}\b(?!\.)",
        "@TIME@",
        re.sub(r'"(nanos|machine)": \d+', r'"\1": 1', text),
    )
    for name, value in particulars(session).items():
        text = re.sub(rf"(?<=[ :\"]){value}\b(?!-)", f"@{name}@", text)
    return text


def blocked_session(user):
    session = (
        user.session("billing-api", session_id=SESSION_ID).hook("SessionStart").hook("UserPromptSubmit", prompt="go")
    )
    call = {"tool_name": "Bash", "tool_input": {"command": "cargo test"}}
    return session.hook("PreToolUse", tool_use_id="toolu_1", **call).hook("PermissionRequest", **call)


def test_the_json(user):
    user.run("install", "--no-desktop")
    session = blocked_session(user).register(
        "waiting", waitingFor="permission prompt", name="Fix it", nameSource="auto"
    )
    matches("status.json.txt", generalised(json.dumps(user.board(), indent=2), session) + "\n")


def test_the_d_bus_interface(user, bus):
    user.run("install")
    session = blocked_session(user)
    bus.shows(("billing-api", "blocked", "permission"))
    xml = bus.call(NAME, PATH, "org.freedesktop.DBus.Introspectable", "Introspect")[0]
    matches("interface.xml", re.search(rf'  <interface name="{INTERFACE}">.*?</interface>\n', xml, re.S)[0])
    [published], [printed] = bus.get("Sessions"), user.rows()
    assert published == {name: value for name, value in printed.items() if value is not None}
    assert bus.get("Sessions", raw=True)[0]["pid"] == ("u", session.pid)

    # The extension's copy of the interface has the same members.
    def members(text):
        interface = ElementTree.fromstring(re.search(rf'<interface name="{INTERFACE}">.*?</interface>', text, re.S)[0])
        return {
            each.get("name"): [(part.get("type"), part.get("direction")) for part in [each, *each.findall("arg")]]
            for each in interface
        }

    assert members(next(user.home.rglob("interface.js")).read_text()) == members(xml)


def test_the_record_format(user):
    session = blocked_session(user)
    matches(
        "record.json.txt", generalised(json.dumps(json.loads(session.record.read_text()), indent=2), session) + "\n"
    )


def test_files_in_format_1_open_whole(user):
    session, now = user.session("billing-api", session_id=SESSION_ID), millis(5)
    record = (SNAPSHOTS / "record.json.txt").read_text()
    for name, value in {**particulars(session), "TIME": str(now)}.items():
        record = record.replace(f"@{name}@", value)
    user.kept.mkdir(parents=True, exist_ok=True)
    user.state.mkdir(parents=True)
    session.record.write_text(record)
    assert [(row["state"], row["detail"]) for row in user.rows()] == [("blocked", "cargo test")]

    def keep(name, **contents):
        (user.kept / f"{name}.json").write_text(json.dumps({"version": 1, **contents}))

    keep("dismissals", sessions={session.key: {"episode": now, "at": now}})
    keep("settings", **{"stall-minutes": 2})
    keep("install", accounts={str(user.home / "work"): {}})
    slow = user.session("slow", account=user.home / "work").show("busy", 3)
    keep(
        "ages",
        sessions={slow.key: {"state": "busy", "found": slow.entry["statusUpdatedAt"], "since": 1_700_000_000_000}},
    )
    assert user.states() == [("slow", "busy", "stalled"), ("billing-api", "idle", "dismissed")]
    assert user.rows()[0]["since"] == "2023-11-14T22:13:20.000Z"


def test_the_hook_entries(user):
    user.run("install")
    matches(
        "settings.json.txt", json.dumps(json.loads(user.settings.read_text())["hooks"]["PostToolUse"], indent=2) + "\n"
    )


def test_doctors_json(user, bus):
    user.run("install")
    user.session(state="busy")
    user.settings.unlink()
    report = json.loads(user.run("doctor", "--json", check=False).stdout)
    text = json.dumps(report, indent=2, sort_keys=True).replace(str(user.home), "@HOME@")
    matches("doctor.json.txt", text.replace(VERSION, "@VERSION@") + "\n")


def test_the_reply_to_a_jump(user, bus):
    user.run("install")
    Tmux(user).attach().new_window("goal")
    [row] = until(lambda: bus.get("Sessions"))
    assert bus.helper("Focus", "s", row["key"])[0] == {
        "reached": ["tmux pane"],
        "shortfall": "no-desktop",
        "text": "Reached: tmux pane (no desktop answers that could raise its window)",
    }
    assert bus.helper("Focus", "s", "nobody")[0] == {
        "reached": [],
        "shortfall": "gone",
        "text": "Reached nothing (the session has ended)",
    }
