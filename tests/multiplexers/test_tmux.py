"""A jump lands on the exact tmux pane. The judge is which process gets the keys."""

import pytest

from support.hostile import NAMES
from support.multiplexers import Terminal, Tmux
from support.occupants import OCCUPANT, await_occupant
from support.processes import children, freeze, until


def second_of_two_in_one_window(tmux):
    tmux.start("split-window", "goal", "-t", tmux.new_window("decoy").pane)


def same_folder_as_an_earlier_window(tmux):
    tmux.new_window("decoy", "first")
    tmux.new_window("goal", "second")


def second_of_two_windows_with_one_name(tmux):
    for name in ("decoy", "goal"):
        tmux.new_window(name, "dup")


def behind_a_zoomed_pane(tmux):
    decoy = tmux.start("split-window", "decoy", "-t", tmux.new_window("goal").pane)
    tmux("resize-pane", "-Z", "-t", decoy.pane)


def session_renamed(tmux):
    tmux.new_window("goal")
    tmux("rename-session", "-t", "work", "new name")


def window_moved_to_another_session(tmux):
    tmux("new-session", "-d", "-s", "other", "cat")
    tmux("move-window", "-d", "-s", tmux.new_window("goal").pane, "-t", "other:")


def under_a_wrapper_with_its_own_pty_and_no_variables(tmux):
    tmux("new-window", "-d", "env", "-u", "TMUX", "-u", "TMUX_PANE", "script", "-qc", f"{OCCUPANT} goal", "/dev/null")
    await_occupant(tmux.user, "goal")


CASES = {
    "alone in its window": lambda tmux: tmux.new_window("goal"),
    "second of two in one window": second_of_two_in_one_window,
    "same folder as an earlier window": same_folder_as_an_earlier_window,
    "changed folder itself": lambda tmux: tmux.start("new-window", "goal", folder=["/usr"]),
    "second of two windows with one name": second_of_two_windows_with_one_name,
    "behind a zoomed pane": behind_a_zoomed_pane,
    "session renamed": session_renamed,
    "in another session": lambda tmux: tmux.start("new-session", "goal", "-s", "other"),
    "window moved to another session": window_moved_to_another_session,
    "odd window name": lambda tmux: tmux.new_window("goal", 'é ✳ a:b.c "q" ;z'),
    "under a wrapper": under_a_wrapper_with_its_own_pty_and_no_variables,
}


@pytest.fixture
def tmux(user):
    return Tmux(user).attach()


@pytest.mark.parametrize("case", CASES)
def test_it_lands(user, tmux, case):
    tmux("select-window", "-t", tmux.new_window("start").pane)
    CASES[case](tmux)
    assert tmux.terminal.who_gets_keys() == "start"
    assert "Reached: tmux pane" in user.run("focus", "goal").stdout
    assert tmux.terminal.who_gets_keys() == "goal"


def test_a_client_of_a_grouped_session_stays_in_its_own(user):
    tmux = Tmux(user)
    tmux.new_window("goal")
    tmux("new-session", "-d", "-s", "a-twin", "-t", "work")
    tmux.attach("work")
    user.run("focus", "goal")
    assert (tmux.terminal.who_gets_keys(), tmux("list-clients", "-F", "#{session_name}")) == ("goal", "work")


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text(user, tmux, name):
    pane = tmux.start("new-session", "goal", "-s", "other", "-n", "plain").pane
    tmux("rename-window", "-t", pane, "--", name)
    tmux("rename-session", "-t", pane, "--", name)
    shown = tmux("display", "-p", "-t", pane, "#{window_name}").replace("\n", " ")
    assert user.rows()[0]["place"] == f"tmux window “{shown}”" and shown[:2] == name[:2]
    user.run("focus")
    assert tmux.terminal.who_gets_keys() == "goal" and not list(user.home.rglob("pwned"))


def test_two_sessions_of_one_project_are_told_apart_by_their_windows(user, tmux):
    for title in ("review", "fix"):
        user.session("api", "busy", pid=tmux.new_window(title, title).pid).register(nameSource="derived")
    assert [row["name"] for row in user.rows()] == ["api (review)", "api (fix)"]


def test_a_detached_server_says_so_and_nothing_is_reached_without_a_desktop(user):
    Tmux(user).new_window("goal", "api")
    assert [(row["place"], row["reachable"]) for row in user.rows()] == [
        ("tmux window “api”, no terminal attached", True)
    ]
    result = user.run("focus", check=False)
    assert result.returncode == 1 and "no terminal is attached" in result.stdout


def test_a_hung_server_delays_neither_the_board_nor_another_jump(user, tmux):
    hung = Tmux(user, "hung").attach()
    hung.new_window("stuck")
    tmux.new_window("goal", "api")
    freeze(int(hung("display", "-p", "#{pid}")))
    assert [(row["name"], row["tab"]) for row in user.rows()] == [("stuck", None), ("goal", "api")]
    assert "does not answer" in user.run("focus", "stuck", check=False).stdout
    first = Terminal(user, user.binary, "focus", "stuck")
    until(lambda: children(*user.helpers()))
    user.run("focus", "goal")
    assert tmux.terminal.who_gets_keys() == "goal" and first.process.wait(10) == 1


def test_a_renamed_window_shows_when_the_menu_opens(user, bus, tmux):
    pane = tmux.new_window("goal", "before").pane
    user.run("install")
    until(lambda: bus.get("Sessions")[0].get("tab"), "before")
    tmux("rename-window", "-t", pane, "after")
    bus.helper("Refresh")
    until(lambda: bus.get("Sessions")[0].get("tab"), "after")


def test_tmux_does_not_claim_a_pane_that_is_covered(user, tmux):
    """From version 3.8 on, a modal pane keeps the keys. Before that, only a popup does."""
    goal = tmux.new_window("goal")
    if tmux("-V") >= "tmux 3.8":
        tmux.start("new-pane", "cover", "-O", "-t", goal.pane)
    else:
        user.spawn(
            *tmux.command, "display-popup", "-c", tmux("list-clients", "-F", "#{client_name}"), OCCUPANT, "cover"
        )
        until(tmux.terminal.who_gets_keys, "cover")
    said = user.run("focus", "goal", check=False).stdout
    assert "gets the keys" in said and tmux.terminal.who_gets_keys() == "cover"
