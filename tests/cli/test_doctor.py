"""Each fault that `doctor` can name without a Shell, staged. It names that one, and its fix works."""

import json
import shutil
import sys

import pytest

from support.bus import NAME
from support.doctor import faults
from support.processes import until

OLD_HELPER = f"""
from jeepney import MessageType, message_bus, new_method_return
from jeepney.io.blocking import open_dbus_connection
bus = open_dbus_connection()
bus.send(message_bus.RequestName("{NAME}"))
while True:
    call = bus.receive()
    if call.header.message_type == MessageType.method_call:
        bus.send(new_method_return(call, "v", (("s", "0.0.1"),)))
"""


def edit_settings(user, edit):
    settings = json.loads(user.settings.read_text())
    edit(settings)
    user.settings.write_text(json.dumps(settings))


def second_account(user, _bus):
    (user.home / "other account").mkdir()
    (user.home / "claude").symlink_to("/bin/sleep")
    user.spawn(user.home / "claude", "infinity", env={"CLAUDE_CONFIG_DIR": str(user.home / "other account")})


def old_claude(user, _bus):
    (user.home / "claude").write_text("#!/bin/sh\necho '2.1.59 (Claude Code)'")
    (user.home / "claude").chmod(0o755)
    user.env["PATH"] = f"{user.home}:{user.env['PATH']}"


def no_activation(user, bus):
    (user.home / f".local/share/dbus-1/services/{NAME}.service").unlink()
    bus.kill_helper()


def old_helper(user, bus):
    bus.kill_helper()
    user.spawn(sys.executable, "-c", OLD_HELPER)
    until(bus.helper_pid)


def stale_path(settings):
    settings["hooks"]["Stop"][0]["hooks"][0]["command"] = "/old/claude-code-status hook"


STAGED = [
    ("binary-missing", lambda user, _: (user.home / ".local/bin/claude-code-status").unlink()),
    ("hooks-missing", lambda user, _: user.settings.write_text("{}")),
    ("file-unreadable", lambda user, _: (user.kept / "install.json").write_text("{")),
    ("hooks-missing", second_account),
    ("hooks-stale", lambda user, _: edit_settings(user, stale_path)),
    ("hooks-disabled", lambda user, _: edit_settings(user, lambda settings: settings.update(disableAllHooks=True))),
    ("event-too-new", old_claude),
    ("event-too-new", lambda user, _: edit_settings(user, lambda s: s["hooks"].update(Interrupt=s["hooks"]["Stop"]))),
    ("settings-invalid", lambda user, _: user.settings.write_text("{,}")),
    ("settings-unwritable", lambda user, _: (user.settings.write_text("{}"), user.settings.chmod(0o400))),
    ("hooks-missing", lambda user, _: shutil.rmtree(user.account)),
    ("round-trip", lambda user, _: user.state.chmod(0o500)),
    ("registry-changed", lambda user, _: user.session().register("pondering")),
    ("registry-unreadable", lambda user, _: (user.account / "sessions").mkdir(0)),
    ("helper-missing", no_activation),
    ("helper-version", old_helper),
    ("extension-missing", lambda user, _: next(user.home.rglob("metadata.json")).unlink()),
]
NO_FAULT_FOR_ROOT = ("round-trip", "registry-unreadable")
CASES = [
    pytest.param(code, stage, id=code, marks=[pytest.mark.rig] if code in NO_FAULT_FOR_ROOT else [])
    for code, stage in STAGED
]


@pytest.mark.parametrize(("code", "stage"), CASES)
def test_a_staged_fault_is_named_with_its_fix(user, bus, code, stage):
    user.run("install")
    assert faults(user) == {}
    stage(user, bus)
    found = faults(user)
    assert list(found) == [code]
    assert found[code]["fix"] in user.run("doctor", check=False).stdout
    if found[code]["command"] and code != "helper-version":  # a stranger that holds the name is not ours to stop
        user.call("sh", "-c", found[code]["command"])
        assert faults(user) == {}


def test_the_helper_tells_the_panel_of_a_broken_set_up(user, bus):
    user.run("install")
    assert bus.get("Problems") == []
    (user.home / ".local/bin/claude-code-status").unlink()
    user.settings.write_text("{}")
    until(lambda: [problem["code"] for problem in bus.get("Problems")], ["binary-missing", "hooks-missing"])
    user.run("install", "--hooks")
    until(lambda: bus.get("Problems"), [])


def test_it_says_how_far_each_session_can_be_jumped_to_and_leaves_no_file(user):
    user.run("install")
    user.session("nowhere", "busy")
    user.session("job", "busy").register(kind="bg", jobId="job1")
    before = user.files()
    text = user.run("doctor").stdout
    assert "nowhere: cannot be jumped to" in text and "reaches a terminal that attaches to it" in text
    assert user.files() == before


@pytest.mark.parametrize("removed", [["Stop"], None], ids=["one", "all"])
def test_a_hook_that_the_user_removed_is_no_fault(user, removed):
    user.run("install")

    def remove(settings):
        settings["model"] = "opus"
        for event in removed or list(settings["hooks"]):
            del settings["hooks"][event]

    edit_settings(user, remove)
    assert faults(user) == {} and "were removed" in user.run("doctor").stdout


@pytest.mark.parametrize(("broken", "opted_out"), [("work", ".claude"), (".claude", "work")])
def test_the_fix_for_one_account_leaves_alone_another_that_opted_out(user, broken, opted_out):
    (user.home / opted_out).mkdir()
    user.run("install", "--no-hooks", "--config-dir", opted_out)
    user.run("install", "--config-dir", broken)
    (user.home / broken / "settings.json").unlink()
    user.call("sh", "-c", faults(user)["hooks-missing"]["command"])
    assert faults(user) == {} and not (user.home / opted_out / "settings.json").exists()
