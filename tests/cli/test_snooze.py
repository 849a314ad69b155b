"""Not now, ask me again."""

import pytest

from support.processes import until


def quiet(row):
    return row["attention"] == "none" and row.get("snoozed_until") is not None


@pytest.mark.parametrize("state", ["blocked", "failed", "waiting"])
def test_it_keeps_its_state_and_calls_again_unseen(user, state):
    user.session("api", state)
    [before] = user.rows()
    user.run("seen", "api")
    watch = user.watch()
    assert user.run("snooze", "api", "--for", "2s").stdout.startswith("Snoozed api until ")
    until(lambda: quiet(watch.rows[0]))
    assert (watch.rows[0]["state"], watch.boards[-1]["wanting"]) == (before["state"], 0)
    until(lambda: watch.rows, [before])
    assert watch.boards[-1]["wanting"] == 1


def test_only_its_time_an_undo_or_a_new_episode_ends_it(user):
    session = user.session("api", "waiting")
    user.run("snooze", "api")
    assert "snoozed until" in user.run("status").stdout
    assert "is snoozed" in user.run("seen", "api").stdout
    assert user.run("wait", "--unseen", "--timeout", "0.1", check=False).returncode == 124
    assert quiet(user.rows()[0]) and user.run("wait").returncode == 0
    user.run("snooze", "api", "--undo")
    assert "is not snoozed" in user.run("snooze", "api", "--undo", check=False).stderr
    user.run("snooze", "api", "--for", "2d")
    session.show("blocked")
    assert "blocked" in user.run("wait", "--unseen").stdout


def test_it_comes_back_on_time_after_a_restart_of_the_helper(user, bus):
    user.run("install")
    session = user.session("api", "blocked")
    bus.shows(("api", "blocked", "permission"))
    episodes = [(session.key, bus.get("Sessions")[0]["episode"])]
    for seconds, wanting in [(900, 0), (0, 1), (4, 0)]:
        bus.helper("Snooze", "a(ss)u", episodes, seconds)
        until(lambda: bus.get("Wanting"), wanting)
    bus.kill_helper()
    until(lambda: bus.get("Sessions")[0]["attention"], "action", seconds=15)


def test_with_no_name_it_is_the_session_that_ran_the_command(user):
    user.session("other", "blocked")
    assert "Name one" in user.run("snooze", check=False).stderr
    agent = user.spawn("sh", "-c", 'until [ -e go ]; do sleep 0.05; done; "$0" snooze; sleep infinity', user.binary)
    user.session("mine", "waiting", pid=agent.pid)
    (user.home / "go").touch()
    until(lambda: [row["name"] for row in user.rows() if quiet(row)], ["mine"])


@pytest.mark.parametrize(
    ("state", "time", "cause"),
    [("busy", "5m", "only a blocked or waiting"), ("waiting", "0", "from 1 s"), ("waiting", "31d", "to 30 days")],
)
def test_a_refusal_names_its_cause(user, state, time, cause):
    user.session("api", state)
    assert cause in user.run("snooze", "api", "--for", time, check=False).stderr
    assert not quiet(user.rows()[0])
