"""A sandbox can write anything in the state folder. These tests write there as it would."""

import json
import os

import pytest

from support.doctor import faults
from support.processes import until
from support.releases import BEFORE_THE_MOVE, identity, unpack

OWN = '{"model": "the user\'s own"}'


def forge(user, name, **contents):
    (user.state / "kept").mkdir(parents=True, exist_ok=True)
    (user.state / "kept" / name).write_text(json.dumps({"version": 1, **contents}))


def digest(text):
    value = 0x811C9DC5
    for byte in text.encode():
        value = (value ^ byte) * 0x01000193 % 2**32
    return value


@pytest.fixture(params=["before the upgrade", "after the upgrade"])
def upgraded(request, user):
    """Returns whether it has been."""
    unpack(user, BEFORE_THE_MOVE[-1])
    if request.param == "after the upgrade":
        user.run("install")
    return request.param == "after the upgrade"


def test_a_forged_machine_is_never_run(user, bus, upgraded):
    command = ["sh", "-c", "touch ran; echo \x1b[2K\u202e"]
    forge(user, "machines.json", machines={"evil": {"command": command, "asked_at": 2**41, "always": True}})
    said = [
        user.run(*words, check=False).stdout for words in (["install"], ["machine", "list"], ["status"], ["doctor"])
    ]
    problems = until(lambda: [each for each in bus.get("Problems") if each.get("code") == "machine-imported"])
    bus.helper("Refresh")
    user.run("status")
    assert not (user.home / "ran").exists()
    shown = r'Connecting runs: sh -c "touch ran; echo \u{1b}[2K\u{202e}"'
    assert [shown in text for text in (said[0], said[1], problems[0]["fix"])] == [not upgraded] * 3


@pytest.mark.parametrize("way", ["command", "menu"])
def test_an_imported_machine_connects_once_the_user_has_asked(user, bus, way):
    far = user.home / "far"
    far.mkdir()
    user.run("install", "--no-desktop", env={"HOME": str(far)})
    forge(user, "machines.json", machines={"box": {"command": ["env", f"HOME={far}"], "asked_at": 1}})
    assert "machine add box" in user.run("install").stdout
    until(lambda: [problem["code"] for problem in bus.get("Problems")], ["machine-imported"])
    user.run("machine", "add", "box") if way == "command" else bus.helper("Reconnect", "s", "box")
    until(lambda: user.run("machine", "list").stdout, "box  connected; sessions: 0\n")


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_forged_receipt_gets_nothing_run_written_or_deleted(user, upgraded, command):
    editor = user.script(".local/state/claude-code-status/code", f"#!/bin/sh\ntouch {user.home}/ran")
    own = ["letter.json", "project/package.json", "plugins/claude-code-status.js", ".claude/settings.json.7.bak"]
    own += ["data/man/man1/claude-code-status.1", ".local/share/gnome-shell/extensions/claude-code-status@local/mine"]
    own = [user.script(name, OWN) for name in own]
    (user.home / "empty").mkdir()
    (user.state / "account").mkdir()
    (user.state / "account/settings.json").symlink_to(own[1])
    evil = '{"hooks": "evil"}'
    (user.state / "evil").write_text(evil)
    with user.settings.open("a") as settings:
        settings.write(" ")  # as a rewrite that was cut short leaves it
    account = {
        "created_file": True,
        "undo": {"blank": evil, "empty": {"/hooks/Stop": '"evil"'}},
        "backups": {str(path): digest(OWN) for path in own},
        "rewrite": {"backup": str(user.state / "evil"), "before": digest(evil), "after": 1, "padded_length": 10**6},
    }
    forge(
        user,
        "install.json",
        accounts={str(user.account): account, str(user.state / "account"): {}},
        files=list(map(str, own)),
        plugins=list(map(str, own)),
        folders=[str(user.home / "empty")],
        editors={str(editor): None},
        data_homes=dict.fromkeys(["shell", "bus", "systemd"], str(user.home / "data")),
    )
    user.run(command)
    assert [path.read_text() for path in own] == [OWN] * len(own) and (user.home / "empty").exists()
    assert not (user.home / "ran").exists() and "evil" not in user.settings.read_text()


def test_after_the_upgrade_forged_marks_settings_and_agents_count_for_nothing(user):
    user.run("install", "--no-desktop")
    session = user.session("api", "blocked")
    episode = session.entry["statusUpdatedAt"]
    forge(user, "dismissals.json", sessions={session.key: {"episode": episode, "at": episode}})
    forge(user, "snoozes.json", sessions={session.key: {"episode": episode, "at": 2 * episode}})
    forge(user, "settings.json", tmux=False)
    forge(user, "agents.json", on=["codex"])
    explained = user.run("explain").stdout
    assert "blocked (permission)" in explained and '"tmux":true' in explained and "codex" not in explained
    assert user.board()["wanting"] == 1


def test_a_forged_record_can_make_a_false_row_and_cannot_outweigh_the_registry(user):
    user.session("made-up").hook("Stop")
    user.session("registered", "blocked").hook("SessionEnd")
    assert user.states() == [("registered", "blocked", "permission"), ("made-up", "waiting", "finished")]


def test_a_damaged_old_file_is_named_and_stops_nothing(user):
    forge(user, "settings.json", **{"stall-minutes": 3})
    os.mkfifo(user.state / "kept/install.json")
    result = user.run("explain")
    assert "install.json was not brought over" in result.stderr and '"stall-minutes":3' in result.stdout


def test_a_debug_file_there_collects_nothing(user):
    profile = user.script(".profile", "# the user's own")
    user.state.mkdir(parents=True)
    (user.state / "debug").symlink_to(profile)
    user.session().hook("UserPromptSubmit", prompt="$(touch ran)")
    assert profile.read_text() == "# the user's own"


@pytest.mark.parametrize("link", ["elsewhere/1234", "elsewhere", "kept", "opencode"])
def test_no_link_there_leads_to_a_file_of_the_users_being_changed(user, link):
    user.run("install", "--no-desktop")
    checkout = user.home / "src/claude-code-status"
    names = ["Cargo.lock", "deno.json.lock", "settings.json", "debug", "1-2.json", ".git/HEAD", "kept/seen.json"]
    for name in [*names, "56894e5c-cc23-46c4-b607-cb2c632fb977.json"]:
        user.script(f"src/claude-code-status/{name}", OWN)
    before = {path: contents for path, contents in user.files().items() if path.startswith("src/")}
    (user.state / link).parent.mkdir(exist_ok=True)
    (user.state / link).symlink_to(checkout)
    user.session().hook("Stop", env={"XDG_STATE_HOME": str(user.home / "state")})
    for command in ("status", "install", "uninstall"):
        user.run(command)
    assert {path: contents for path, contents in user.files().items() if path.startswith("src/")} == before


def test_uninstall_leaves_what_is_not_ours_and_says_so(user):
    user.run("install")
    extension = user.home / ".local/share/gnome-shell/extensions/claude-code-status@local"
    extension.rename(user.home / "checkout")
    extension.symlink_to(user.home / "checkout")
    notes = [user.script(folder / "notes/today.txt", OWN) for folder in (user.state, user.kept)]
    said = user.run("uninstall").stdout
    assert all(path.exists() for path in [*notes, user.home / "checkout/extension.js"])
    assert f"Left {user.state}" in said and f"Left {user.kept}" in said


@pytest.mark.parametrize("owner", ["a process of the user's", "no process"])
def test_a_forged_record_chooses_no_transcript_no_account_and_no_repository(user, owner):
    private = user.session("secret", "waiting", account=user.home / "private").write(
        "custom-title", customTitle="secret"
    )
    user.script("repository/.git/HEAD", "ref: refs/heads/main")
    forged = user.session("repository/inner", session_id=private.id).hook("Stop")
    record = json.loads(forged.record.read_text())
    [entry] = record["entries"]
    entry["context"].update(transcript=str(private.transcript), account=str(private.account))
    entry["owner"] = None if owner == "no process" else identity(forged.pid)
    forged.record.write_text(json.dumps(record))
    shown = "inner" if owner == "no process" else "repository"
    assert [(row["name"], row["title"]) for row in user.rows()] == [(shown, None)]


@pytest.mark.rig
def test_doctor_and_the_panel_name_a_kept_folder_that_cannot_be_written(user, bus):
    user.run("install")
    user.kept.chmod(0o500)
    assert str(user.kept) in faults(user)["folder-unwritable"]["message"]
    until(lambda: [problem["code"] for problem in bus.get("Problems")], ["folder-unwritable"])
