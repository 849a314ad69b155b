"""Marks hold on both ends of a link, and a machine that is lost never looks calm."""

import json

import pytest

from support.neighbour import Neighbour
from support.processes import until


@pytest.fixture
def dev(user):
    return Neighbour(user)


def marks(home):
    [row] = home.rows()
    return "dismissed" if row["reason"] == "dismissed" else "snoozed" if row["snoozed_until"] else row["seen"]


def start_helper(user, bus, dev):
    user.run("install")
    dev.add()
    until(lambda: bus.get("Sessions"))


def lose(bus, dev):
    dev.go_down(has_link=True)
    until(lambda: bus.get("OutOfReach"), ["dev"])


def regain(bus, dev):
    dev.come_back()
    until(lambda: bus.helper("Refresh") or bus.get("OutOfReach"), [], seconds=30)


@pytest.mark.parametrize(("command", "mark"), [("seen", True), ("dismiss", "dismissed"), ("snooze", "snoozed")])
def test_a_mark_made_on_one_end_holds_and_can_be_undone_on_the_other(user, dev, command, mark):
    dev.session("api", "waiting")
    dev.add()
    for maker, other in [(user, dev), (dev, user)]:
        maker.run(command, "api")
        assert (marks(maker), marks(other)) == (mark, mark)
        other.run(command, "api", "--undo")
        assert (marks(maker), marks(other)) == (False, False)


def test_a_mark_made_while_the_link_is_down_arrives_later_unless_the_other_end_calls_sooner(user, bus, dev):
    dev.session("api", "waiting")
    start_helper(user, bus, dev)
    lose(bus, dev)
    user.run("seen", "api")
    assert marks(dev) is False
    regain(bus, dev)
    until(lambda: marks(dev), True)

    until(lambda: json.loads((user.kept / "outbox.json").read_text())["sessions"], {})
    lose(bus, dev)
    user.run("dismiss", "api")
    dev.run("seen", "--undo", "api")
    regain(bus, dev)
    until(lambda: json.loads((user.kept / "outbox.json").read_text())["sessions"], {})
    assert (marks(user), marks(dev)) == (False, False)


def test_a_turn_that_the_user_ended_there_does_not_call_here(user, dev):
    dev.session("api", "busy").write("user", "[Request interrupted by user]").register("idle")
    dev.add()
    assert (marks(user), user.board()["wanting"]) == (True, 0)
    user.run("seen", "--undo", "api")
    assert (marks(user), marks(dev)) == (False, False)


def test_every_command_names_a_lost_machine_until_it_is_dismissed(user, dev):
    dev.session("api", "blocked"), dev.session("web", "busy"), dev.session("unused", "idle")
    dev.add().go_down()
    said = "dev is out of reach, and had 1 waiting for you and 1 at work"
    assert said in user.run("status").stdout
    bar = user.watch(flag="--waybar")
    assert said in bar.boards[-1]["tooltip"]
    bar.process.kill()
    assert user.board()["out_of_reach"] == ["dev"]
    result = user.run("next", check=False)
    assert (result.returncode, result.stdout) == (1, said + "\n")
    result = user.run("wait", "api", "--timeout", "0.2", check=False)
    assert result.returncode == 124 and "dev is out of reach" in result.stderr

    user.run("dismiss", "dev")
    assert user.run("next").stdout.startswith("All caught up")
    user.run("dismiss", "dev", "--undo")
    assert said in user.run("status").stdout
    user.run("dismiss", "dev")
    dev.come_back()
    until(lambda: len(user.rows()), 3)
    dev.go_down(has_link=True)
    until(lambda: said in user.run("status").stdout)


def test_a_machine_that_had_nothing_going_on_stays_quiet(user, dev):
    dev.session("read", "waiting")
    dev.run("seen", "read")
    dev.add().go_down()
    assert user.run("next").stdout.startswith("All caught up")
    assert user.board()["out_of_reach"] == ["dev"]


def test_a_restart_does_not_bring_the_calm_back_and_a_fresh_loss_does_not_call(user, bus, dev):
    dev.session("api", "busy")
    start_helper(user, bus, dev)
    lose(bus, dev)
    bus.kill_helper()
    [problem] = [problem for problem in bus.get("Problems") if "machine" in problem]
    assert (problem["busy"], problem["calls"]) == (1, False)
    bus.helper("Dismiss", "asb", ["dev"], False)
    until(lambda: [problem["busy"] for problem in bus.get("Problems") if "machine" in problem], [0])


def test_wait_outlasts_an_outage(user, dev):
    dev.session("api", "blocked")
    dev.add().go_down()
    log = user.home / "log"
    waiting = user.spawn(user.binary, "wait", "dev:api", stderr=log.open("w"))
    until(lambda: "out of reach" in log.read_text())
    dev.come_back()
    assert waiting.wait(60) == 0
