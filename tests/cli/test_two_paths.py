"""One home folder has two paths, as with /home and /var/home. Every command goes by the file."""

import json

import pytest

from support.doctor import faults


@pytest.fixture
def other_path(user):
    """Moves the user into a folder, and returns the environment that reaches it by a link."""
    link = user.home / "link"
    user.move_to(user.home / "real")
    link.symlink_to(user.home)
    return {"HOME": str(link)}


@pytest.mark.parametrize("desktop", ["GNOME", "KDE"])
def test_a_second_install_deletes_nothing_and_uninstall_leaves_nothing(user, other_path, desktop):
    user.run("install", env={"XDG_CURRENT_DESKTOP": desktop})
    installed = user.files().keys()
    user.run("install", env=other_path)
    assert user.files().keys() >= installed
    user.run("uninstall", env=other_path)
    assert user.files() == {}


def test_an_account_keeps_its_choice(user, other_path):
    user.account.mkdir()
    user.run("install", "--no-hooks")
    user.run("install", env=other_path)
    user.env.update(other_path)
    assert not user.settings.exists() and faults(user) == {}


def test_an_uninstall_that_cannot_finish_keeps_the_program(user, other_path):
    user.run("install")
    user.settings.write_text(user.settings.read_text() + ",")
    assert user.run("uninstall", env=other_path, check=False).returncode == 1
    assert (user.home / ".local/bin/claude-code-status").exists()


def test_a_home_folder_in_git_does_not_name_every_project(user, other_path):
    (user.home / ".git").mkdir()
    user.session("api", "waiting")
    assert [row["name"] for row in user.rows(env=other_path)] == ["api"]


def test_a_record_in_a_state_folder_with_two_paths_is_one_row(user, other_path):
    user.session("api").hook("Stop", env={"XDG_STATE_HOME": other_path["HOME"] + "/.local/state"})
    assert len(json.loads(user.run("status", "--json").stdout)["sessions"]) == 1
