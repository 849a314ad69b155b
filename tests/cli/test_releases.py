"""What earlier releases wrote opens whole, and can be upgraded and removed."""

import json

import pytest

from support.releases import ARCHIVES, USERS_SETTINGS, check_opens_whole, unpack

pytestmark = pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)


def test_records_marks_ages_machines_and_agents_are_what_they_were(user, archive):
    check_opens_whole(user, unpack(user, archive))


def test_our_settings_still_apply(user, archive):
    unpack(user, archive)
    user.session("slow").show("busy", 8)
    assert ("slow", "busy", "stalled") in user.states()


def test_an_upgrade_keeps_the_choices_and_the_hook_entries(user, archive):
    unpack(user, archive)
    registered = user.settings.read_bytes()
    user.run("install")
    assert not (user.state / "kept").exists()
    assert user.settings.read_bytes() == registered and not (user.home / "opted-out/settings.json").exists()
    session, command = user.session("new"), json.loads(registered)["hooks"]["Stop"][0]["hooks"][0]["command"]
    user.call("sh", "-c", command, input=json.dumps(session.payload("Stop")), env={"CLAUDE_PID": str(session.pid)})
    assert ("new", "waiting", "finished") in user.states()


@pytest.mark.parametrize("commands", [["uninstall"], ["install", "uninstall"]], ids=" ".join)
def test_uninstall_leaves_no_trace_of_either_release(user, archive, commands):
    unpack(user, archive)
    for command in commands:
        user.run(command)
    assert user.files() == {".claude/settings.json": USERS_SETTINGS.encode()}
    assert not (user.home / ".local").exists()


def test_a_dry_run_changes_nothing_and_names_all_that_would_go(user, archive):
    unpack(user, archive)
    before = user.files()
    user.run("install", "--dry-run")
    said = user.run("uninstall", "--dry-run").stdout.splitlines()
    assert user.files() == before
    user.run("uninstall")
    assert {f"Would remove {user.home / path}" for path in before.keys() - user.files().keys()} <= set(said)
