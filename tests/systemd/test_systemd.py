"""The helper as a unit of a real `systemd --user`. Run with SYSTEMD_BUS set: see rig/enter."""

import os
import signal
from pathlib import Path

import pytest

from support.bus import SYSTEMD_BUS, Bus
from support.doctor import faults
from support.processes import kill, until

assert SYSTEMD_BUS, "these tests need SYSTEMD_BUS"


def unit(user, name):
    return user.call("systemctl", "--user", "show", "--value", "-p", name, "claude-code-status").stdout.strip()


@pytest.mark.parametrize("kills", [2, pytest.param(10, marks=pytest.mark.long)])
def test_it_comes_back_from_kills_and_an_upgrade_and_ends_at_logout(panel, user, kills):
    user.session(state="waiting")
    pid = None
    for _ in range(kills):
        pid = until(lambda old=pid: (now := panel.bus.helper_pid()) != old and now, seconds=30)
        assert Path(f"/proc/{pid}/cgroup").read_text().endswith("/claude-code-status.service\n")
        kill(pid)
    until(lambda: panel.bus.helper_pid() not in (None, pid), seconds=30)
    (user.home / ".local/share/man/man1/claude-code-status.1").write_text("an older release's")
    assert "Restarted the helper" in user.run("install").stdout
    panel.shows("waiting", "project")

    panel.shell.terminate()
    until(lambda: unit(user, "ActiveState"), "inactive")
    panel.log_in().shows("waiting", "project")

    user.run("uninstall")
    until(lambda: (unit(user, "LoadState"), unit(user, "ActiveState")), ("not-found", "inactive"))


@pytest.mark.parametrize("name", ["it's", "back\\slash", "a $home %h"])
def test_it_starts_whatever_the_home_folder_is_called(user, name):
    user.move_to(user.home / name)
    user.env["XDG_DATA_HOME"] = str(user.home / ".local/share")
    bus = Bus(user)
    user.run("install")
    assert os.readlink(f"/proc/{bus.helper_pid()}/exe") == f"{user.home}/.local/bin/claude-code-status"


def test_a_helper_that_aborts_is_not_started_again_unasked(user, bus):
    user.run("install")
    os.kill(bus.helper_pid(), signal.SIGABRT)
    until(lambda: unit(user, "ActiveState"), "failed")
    assert unit(user, "NRestarts") == "0"


def test_a_masked_unit_is_named_with_its_fix(user, bus):
    user.call("systemctl", "--user", "mask", "claude-code-status")
    result = user.run("install", check=False)
    assert result.returncode == 1 and "masked" in result.stderr
    user.call("sh", "-c", faults(user)["helper-masked"]["command"])
    assert faults(user) == {}


def test_a_data_folder_that_the_shell_has_and_systemd_has_not(desktop, user):
    """As from `export XDG_DATA_HOME=…` in ~/.profile."""
    (user.home / "data").mkdir()
    (user.home / ".local/share/gnome-shell").rename(user.home / "data/gnome-shell")
    user.env["XDG_DATA_HOME"] = str(user.home / "data")
    desktop.log_in()
    user.run("install")
    desktop.log_out()
    user.session(state="waiting")
    desktop.log_in().shows("waiting", "project")
    assert faults(user) == {}
