"""`install` and `uninstall` leave no trace, and `settings.json` stays the user's."""

import json
import os
import random
import threading
from pathlib import Path

import pytest

from support.bus import Bus
from support.desktop import SCHEMA
from support.processes import until

FOREIGN = {"matcher": "Bash", "hooks": [{"type": "command", "command": "beep"}]}
SETTINGS = (
    json.dumps({"model": "opus", "hooks": {"Stop": [FOREIGN], "WorktreeCreate": []}, "env": {"A": "é"}}, indent=2)
    + "\n"
)
ORDINARY = {
    "usual": SETTINGS,
    "bom and crlf": "\ufeff" + SETTINGS.replace("\n", "\r\n"),
    "tabs": SETTINGS.replace("  ", "\t").strip(),
    "one line": json.dumps(json.loads(SETTINGS)),
    "empty object": "{}",
    "empty": "",
    "missing": None,
}


def write(user, text=SETTINGS):
    user.account.mkdir(exist_ok=True)
    user.settings.write_bytes(text.encode())


def read(path):
    return json.loads(path.read_text(encoding="utf-8-sig"))


def our_events(path):
    return {event for event, groups in read(path).get("hooks", {}).items() if "claude-code-status" in str(groups)}


def fake_claude(user, version):
    script = user.home / "bin/claude"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!/bin/sh\necho '{version} (Claude Code)'\n")
    script.chmod(0o755)
    return {"PATH": f"{script.parent}:/usr/bin"}


@pytest.mark.parametrize("kind", ORDINARY)
def test_install_twice_changes_nothing_and_uninstall_gives_back_the_home_folder(user, kind):
    if ORDINARY[kind] is not None:
        write(user, ORDINARY[kind])
    before = user.files(), sorted(user.home.rglob("*"))
    assert "no session bus" in user.run("install").stdout
    assert len(our_events(user.settings)) == 15
    assert user.files().get(".claude/settings.json.bak") == before[0].get(".claude/settings.json")
    times = {path: path.stat().st_mtime_ns for path in user.home.rglob("*")}
    user.run("install")
    assert {path: path.stat().st_mtime_ns for path in user.home.rglob("*")} == times
    user.run("uninstall")
    assert (user.files(), sorted(user.home.rglob("*"))) == before


def test_foreign_settings_and_later_edits_survive(user):
    write(user)
    user.run("install")
    settings = read(user.settings)
    assert list(settings) == ["model", "hooks", "env"] and settings["hooks"]["Stop"][0] == FOREIGN
    write(user, json.dumps({**settings, "theme": "dark"}, indent=4))
    user.run("uninstall")
    assert user.settings.read_text() == json.dumps({**json.loads(SETTINGS), "theme": "dark"}, indent=4)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_and_the_mode_survive(user, link):
    target = user.home / "dotfiles.json"
    target.write_text(SETTINGS)
    target.chmod(0o640)
    user.account.mkdir()
    link(target, user.settings)
    user.run("install")
    assert user.settings.samefile(target) and our_events(target) and target.stat().st_mode & 0o777 == 0o640
    user.run("uninstall")
    assert user.settings.samefile(target) and target.read_text() == SETTINGS


@pytest.mark.parametrize(
    ("text", "mode", "cause"),
    [
        ('{\n  "a": 1,\n}', 0o600, "line 3: not valid JSON"),
        ('{"hooks": []}', 0o600, 'line 1: "hooks" must be an object'),
        ("{}", 0o400, "the file is read-only"),
    ],
)
def test_a_file_that_cannot_be_edited_is_untouched_and_the_rest_goes_on(user, text, mode, cause):
    write(user, text)
    user.settings.chmod(mode)
    result = user.run("install", "--config-dir", "second", check=False)
    assert result.returncode == 1 and f"{user.settings}: {cause}" in result.stderr
    assert os.listdir(user.account) == ["settings.json"] and user.settings.read_text() == text
    assert our_events(user.home / "second/settings.json") and (user.home / ".local/bin/claude-code-status").exists()
    user.run("uninstall")
    assert list(user.files()) == [".claude/settings.json"]


def test_no_backup_is_overwritten_and_an_only_good_copy_outlives_uninstall(user):
    write(user)
    own = user.account / "settings.json.bak"
    own.write_text("the user's own")
    user.run("install")
    write(user, "")
    user.run("install")
    assert our_events(user.settings)
    assert "Kept" in user.run("uninstall").stdout
    assert (own.read_text(), (user.account / "settings.json.1.bak").read_text()) == ("the user's own", SETTINGS)


@pytest.mark.rig  # On a real disk, no save fits between two of these writes, and `install` gives up.
def test_a_write_by_claude_code_at_the_same_moment_is_not_lost(user):
    write(user)
    done, lost, pauses = threading.Event(), [], random.Random(1)

    def count():
        for number in range(1_000_000):
            settings = read(user.settings)
            lost.extend([number] * (settings.get("count", -1) != number - 1))
            user.settings.with_suffix(".tmp").write_text(json.dumps({**settings, "count": number}))
            user.settings.with_suffix(".tmp").rename(user.settings)
            if done.wait(pauses.uniform(0.001, 0.02)):
                return

    writer = threading.Thread(target=count)
    writer.start()
    try:
        said = [user.run(command).stdout for command in ["install", "uninstall"] * 15]
    finally:
        done.set()
        writer.join()
    assert lost == [] and read(user.settings)["count"] > 30
    assert sum("the hooks" in text for text in said) >= 15


def test_a_dry_run_shows_the_difference_and_changes_nothing(user):
    write(user)
    for command, sign in [("install", "+"), ("uninstall", "-")]:
        before = user.files()
        assert f'\n{sign}    "StopFailure": [' in user.run(command, "--dry-run").stdout
        assert user.files() == before
        user.run(command)


def test_the_command_works_in_any_home_and_is_silent_without_the_binary(user):
    user.move_to(user.home / "it's a $home")
    user.run("install")
    session, command = user.session(), read(user.settings)["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert "/home" not in command

    def fire():
        result = user.call(
            "sh", "-c", command, input=json.dumps(session.payload("Stop")), env={"CLAUDE_PID": str(session.pid)}
        )
        return result.stdout + result.stderr

    assert fire() == "" and user.states() == [("project", "waiting", "finished")]
    (user.home / ".local/bin/claude-code-status").unlink()
    assert fire() == ""


def test_the_helper_is_activated_from_a_home_with_spaces(user):
    user.move_to(user.home / "it's a $home")
    user.env["XDG_DATA_HOME"] = str(user.home / ".local/share")
    bus = Bus(user)
    user.run("install")
    assert os.readlink(f"/proc/{bus.helper_pid()}/exe") == f"{user.home}/.local/bin/claude-code-status"


def test_an_old_claude_code_gets_only_the_events_that_it_knows(user):
    assert "2.1.59 would skip" in user.run("install", env=fake_claude(user, "2.1.59")).stdout
    old = our_events(user.settings)
    assert "async" not in user.settings.read_text()
    user.run("install", env=fake_claude(user, "2.1.133"))
    assert our_events(user.settings) - old == {"Elicitation", "ElicitationResult", "PostCompact", "StopFailure"}


def test_an_upgrade_does_not_bring_back_what_the_user_turned_off(user):
    user.run("install", "--no-hooks")
    user.run("install")
    assert not user.settings.exists()
    user.run("install", "--hooks")
    settings = read(user.settings)
    del settings["hooks"]["PreToolUse"]
    for text, count in [(json.dumps(settings), 14), ('{"model": "opus"}', 0)]:
        write(user, text)
        user.run("install")
        assert len(our_events(user.settings)) == count


def test_an_upgrade_replaces_the_binary_and_restarts_the_helper(user, bus):
    user.run("install")
    first = bus.helper_pid()
    user.run("install")
    assert bus.helper_pid() == first
    newer = user.home / "newer"
    newer.write_bytes(Path(user.binary).read_bytes() + b"\0")
    newer.chmod(0o755)
    assert "Restarted the helper" in user.call(newer, "install").stdout
    assert Path(f"/proc/{bus.helper_pid()}/exe").read_bytes() == newer.read_bytes()


def test_uninstall_stops_the_helper_and_clears_every_account_and_state_folder(user, bus):
    user.run("install", "--config-dir", "work", env={"CLAUDE_CONFIG_DIR": str(user.home / "personal")})
    user.run("install")
    assert all(our_events(user.home / name / "settings.json") for name in ("work", ".claude"))
    user.session().hook("Stop", env={"XDG_STATE_HOME": str(user.home / "state")})
    user.call(user.home / ".local/bin/claude-code-status", "uninstall")
    until(bus.helper_pid, None)
    assert [path for path in user.files() if "dconf" not in path] == []


def test_uninstall_can_be_finished_after_an_invalid_file_is_mended(user):
    write(user)
    user.run("install")
    installed = user.settings.read_text()
    write(user, installed + ",")
    assert "still registered" in user.run("uninstall", check=False).stderr
    write(user, installed)
    user.call(user.home / ".local/bin/claude-code-status", "uninstall")
    assert user.files() == {".claude/settings.json": SETTINGS.encode()}


@pytest.mark.rig
def test_the_user_unit_is_valid(user, bus):
    user.run("install")
    unit = user.home / ".local/share/systemd/user/claude-code-status.service"
    result = user.call("systemd-analyze", "--user", "--recursive-errors=no", "verify", unit)
    assert result.stdout + result.stderr == ""


def test_a_backup_that_the_user_has_since_replaced_is_not_ours_to_delete(user):
    write(user)
    user.run("install")
    user.call("sed", "-i.bak", "s/opus/sonnet/", user.settings)
    user.run("uninstall")
    assert "opus" in (user.account / "settings.json.bak").read_text()


def test_a_tilde_means_home_and_a_broken_link_is_named(user):
    (user.home / "work").mkdir()
    (user.home / "work/settings.json").symlink_to("../gone/settings.json")
    assert (
        f"{user.home}/work/settings.json: it links to" in user.run("install", "--config-dir=~/work", check=False).stderr
    )


def test_a_users_own_way_to_run_the_hook_is_not_ours(user):
    own = {"hooks": [{"type": "command", "command": "flatpak-spawn --host claude-code-status hook"}]}
    text = json.dumps({"hooks": {"Stop": [own]}}, indent=2)
    write(user, text)
    user.run("install")
    assert read(user.settings)["hooks"]["Stop"][0] == own and len(read(user.settings)["hooks"]["Stop"]) == 2
    user.run("uninstall")
    assert user.settings.read_text() == text


def test_the_compiled_schema_is_installed_without_a_compiler_and_matches_its_source(user):
    user.run("install", env={"PATH": "/nowhere", "XDG_CURRENT_DESKTOP": "ubuntu:GNOME"})
    [installed] = user.home.glob(".local/share/gnome-shell/extensions/*/schemas")
    user.call("glib-compile-schemas", "--strict", "--targetdir", user.home, installed)

    def described(folder):
        def ask(*words):
            return user.call("gsettings", "--schemadir", folder, *words, env={"GSETTINGS_BACKEND": "memory"}).stdout

        keys = sorted(ask("list-recursively", SCHEMA).splitlines())
        return [(key, ask("range", SCHEMA, key.split()[1])) for key in keys]

    assert described(installed) == described(user.home) != [], "run: glib-compile-schemas --strict schemas"


@pytest.mark.parametrize("folder", [".local/bin", ".claude/local", ".nvm/versions/node/v20.1.0/bin"])
def test_an_old_claude_code_is_found_where_a_remote_commands_path_does_not_lead(user, folder):
    user.script(f"{folder}/claude", '#!/bin/sh\necho "2.1.59 (Claude Code)"')
    user.run("install", "--no-desktop", env={"PATH": "/nowhere"})
    assert len(our_events(user.settings)) == 11


def test_the_hooks_never_take_the_file_past_the_limit_and_come_out_of_one_that_is_past_it(user):
    def padded(text, size):
        return text.replace("opus", "x" * (size - len(text) + 4))

    full = padded(SETTINGS, 4 * 2**20 - 100)
    write(user, full)
    result = user.run("install", "--no-desktop", check=False)
    assert result.returncode == 1 and "larger than 4096 kB" in result.stderr and user.settings.read_text() == full

    write(user)
    user.run("install", "--no-desktop")
    write(user, padded(user.settings.read_text(), 4 * 2**20 + 2000))
    user.run("uninstall")
    assert "claude-code-status" not in user.settings.read_text()


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("text", ["", "{", '{"version": 99}'])
def test_a_receipt_that_cannot_be_read_stops_the_run(user, command, text):
    user.run("install", "--no-hooks")
    receipt = user.kept / "install.json"
    receipt.write_text(text)
    before = user.files()
    result = user.run(command, check=False)
    assert (result.returncode, user.files()) == (1, before) and f"cannot read {receipt}" in result.stderr


def test_the_files_go_where_the_desktop_looks_and_not_where_a_terminal_says(user, bus):
    terminal = {"XDG_DATA_HOME": str(user.home / "snap/code/share")}
    user.run("install", env=terminal)
    assert bus.helper_pid() and not (user.home / "snap").exists()
    user.run("doctor", env=terminal)
    user.run("install", env={**terminal, "DBUS_SESSION_BUS_ADDRESS": "", "XDG_RUNTIME_DIR": ""})
    assert not (user.home / "snap").exists()
