"""A kept file survives a power cut. One that is damaged shows as a fault, and fails on the safe side."""

import re

import pytest

from support.doctor import faults
from support.processes import until


@pytest.mark.rig
def test_a_mark_is_on_the_disk_before_it_takes_the_old_files_place(user):
    user.session("api", "waiting")
    trace = user.call("strace", "-f", "-e", "fsync,/rename", user.binary, "seen", "api").stderr
    assert re.findall(r"\b(fsync|rename)\w*\(", trace) == ["fsync", "rename", "fsync"]


@pytest.mark.parametrize("name", ["machines.json", "agents.json", "install.json"])
def test_nothing_looks_calm(user, name):
    user.run("install", "--no-desktop")
    bar = user.watch(flag="--waybar")
    (user.kept / name).write_bytes(b"")
    until(lambda: (bar.boards[-1]["class"], name in bar.boards[-1]["tooltip"]), ("broken", True))
    result = user.run("next", check=False)
    assert result.returncode == 1 and name in result.stdout and name in user.run("status").stdout


@pytest.mark.parametrize("damage", ["", '{"version": 1, "stall-minutes": "ten"}'])
def test_details_stay_hidden_until_the_user_says_otherwise(user, damage):
    user.session("docs", "busy").register(name="secret", nameSource="user")
    user.script(user.kept / "settings.json", damage)
    assert user.watch(flag="--waybar").boards[-1]["text"].startswith("○ docs")
    user.run("config", "stall-minutes", "3")
    assert user.run("config", "hide-details").stdout == "true\n"
    user.run("config", "hide-details", "off")
    assert user.run("config", "hide-details").stdout == "false\n"


def test_a_damaged_file_is_set_aside_and_marks_work_again(user):
    user.run("install", "--no-desktop")
    user.session("api", "waiting")
    for damage in ("first", "second"):
        (user.kept / "seen.json").write_text(damage)
        user.run("seen", "api")
        assert user.rows()[0]["seen"]
    copies = sorted(user.kept.glob("seen.json.*"))
    assert [copy.read_text() for copy in copies] == ["first", "second"]
    assert list(faults(user)) == ["file-unreadable"]
    user.run("uninstall")
    assert not user.kept.exists()
