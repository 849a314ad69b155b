"""The far end tells the same truth as this one, however busy or new it is."""

import json
import subprocess

import pytest

from support.multiplexers import Tmux
from support.neighbour import Neighbour
from support.places import TESTS
from support.processes import until
from support.servers import Server, codes, serving


def test_an_account_that_only_interactive_shells_name_is_found(user):
    dev = Server(user, "dev")
    account = dev.home / ".config/claude"
    (dev.home / "claude").symlink_to("/usr/bin/sleep")
    process = dev.spawn(dev.home / "claude", "infinity", env={"CLAUDE_CONFIG_DIR": str(account)})
    dev.session("api", "blocked", account=account, pid=process.pid)
    dev.added_by(user)
    assert [row["state"] for row in user.rows()] == ["blocked"]


def test_our_settings_hold_from_its_first_board(user):
    dev = Server(user, "dev").added_by(user)
    (user.kept / "settings.json").write_text(json.dumps({"version": 1, "expiry-hours": 4, "track-seen": False}))
    dev.session("there").show("waiting", minutes_ago=600)
    assert [row["state"] for row in user.rows()] == ["idle"]


@pytest.mark.parametrize("is_on", [False, True])
def test_its_tmux_is_run_only_if_our_setting_says_so(user, bus, is_on):
    user.run("install")
    bus.helper("Configure", "a{sv}", {"tmux": ("b", is_on)})
    dev = Server(user, "dev").has_our_program()
    tmux = Tmux(dev).attach()
    tmux.new_window("goal")

    def commands():
        return sum("command:" in line and "show-messages" not in line for line in tmux("show-messages").splitlines())

    before = commands()
    user.run("machine", "add", "dev")
    until(lambda: bus.get("Sessions"))
    user.run("focus", "dev:goal", check=False)
    assert (commands() > before) == is_on


@pytest.mark.parametrize("field", ["reason", "source", "confidence", "attention"])
def test_a_word_from_a_later_release_costs_only_its_field(user, field):
    far = Neighbour(user)
    far.session("api", "blocked")
    rewrite = f""""$@" | sed -u 's/"{field}":"[a-z_]*"/"{field}":"new"/'"""
    user.run("machine", "add", "dev", "--", "env", f"HOME={far.home}", "sh", "-c", rewrite, "-")
    assert [(row["name"], row["state"]) for row in user.rows()] == [("api", "blocked")]


def test_many_sessions_that_end_one_after_the_other_keep_the_link(user, bus):
    user.run("install")
    dev = Server(user, "dev").has_our_program()
    runs = [dev.session("repository", "busy") for _ in range(60)]
    bus.shows()
    user.run("machine", "add", "dev")
    link = serving(user)
    while runs:
        runs.pop().kill()
        until(lambda: len(bus.get("Sessions")), len(runs))
    assert (codes(bus), serving(user)) == ([], link)


def test_past_256_sessions_those_that_want_attention_come_first_and_the_user_is_told(user):
    dev = Server(user, "dev").has_our_program()
    for number in range(256):
        dev.session(f"p{number}", "waiting")
    late = dev.session("late", "blocked")
    assert "more sessions than are listed" in user.run("machine", "add", "dev").stderr
    until(lambda: serving(user), [])
    waiter = user.spawn(user.binary, "wait", "dev:late", "--for", "failed", stderr=subprocess.DEVNULL)
    until(lambda: len(serving(user)), 1)
    watch = user.watch()
    until(lambda: [row["name"] for row in watch.rows[:1]], ["late"], seconds=20)
    late.show("busy")
    until(lambda: "late" not in [row["name"] for row in watch.rows], seconds=20)
    assert "machine-crowded" in user.run("doctor", "--json", check=False).stdout
    assert waiter.poll() is None


def test_wait_keeps_its_timeout_while_a_machine_does_not_answer(user):
    user.session("api", "busy")
    away = Neighbour(user).add()
    away.way.write_text("#!/bin/sh\nsleep 3\ntouch late\n")
    assert user.run("wait", "api", "--timeout", "1s", check=False).returncode == 124
    assert not (user.home / "late").exists()


def test_watch_serve_and_status_work_under_gvisor(user):
    script = f"""
        mkdir -p ~/.claude/sessions; sleep 600 &
        python3 -c 'from support.user import User; User().session("api", "blocked", pid='$!')'
        {user.binary} status --json
        {user.binary} watch --json | head -n 1 &
        (echo '{{"type": "settings"}}'; sleep 600) | {user.binary} serve --stdio | grep -m 1 '"type":"session"' &
        until [ "$(wc -l <~/said)" = 3 ]; do sleep 0.1; done"""
    sandbox = ["runsc", "--rootless", "--network=none", "--ignore-cgroups", "do", "--force-overlay=false"]
    user.call(*sandbox, "sh", "-c", f"exec >~/said; {script}", env={"PYTHONPATH": str(TESTS)})
    lines = (user.home / "said").read_text().splitlines()
    assert ['"state":"blocked"' in line for line in lines] == [True] * 3
