"""A jump lands on the exact zellij pane. The judge is which process gets the keys."""

import json
import os
import signal

import pytest

from support import processes
from support.commands import traced
from support.hostile import NAMES
from support.multiplexers import Tmux, Zellij, occupied
from support.occupants import OCCUPANT, await_occupant
from support.processes import freeze, until

START = f'tab name="start" focus=true {{ {occupied("start")} }}\n'
GOAL = occupied("goal")
DECOY = occupied("decoy", "focus=true")


def tab(*panes, name="work", attributes=""):
    return f"tab name={json.dumps(name)} {attributes} {{\n{''.join(panes)}}}\n"


def floating(*names):
    panes = [
        occupied(name, f"x={10 + 30 * index} y={5 + 8 * index} width=40 height=12") for index, name in enumerate(names)
    ]
    return f"floating_panes {{\n{''.join(panes)}}}\n"


def fullscreen(zellij):
    for action in (["go-to-tab", "2"], ["toggle-fullscreen"], ["go-to-tab", "1"]):
        zellij(*action)


def rename(zellij, name="new name"):
    zellij("rename-session", "--", name)
    zellij.name = name
    zellij.await_client()


CASES = {
    "alone in its tab": (tab(GOAL), None),
    "second of two in one tab": (tab(DECOY, GOAL), None),
    "same folder as an earlier tab": (tab(DECOY, name="first") + tab(GOAL), None),
    "beside a focused pane in another folder": (tab(occupied("decoy", 'focus=true cwd="/usr"'), GOAL), None),
    "shell ran cd first": (tab(f'pane command="sh" {{ args "-c" "cd /usr; {OCCUPANT} goal; :"; }}\n'), None),
    "changed folder itself": (tab(occupied("goal", folder="/usr")), None),
    "second of two tabs with one name": (tab(DECOY, name="dup") + tab(GOAL, name="dup"), None),
    "collapsed in a stack": (
        tab(f"pane stacked=true {{\n{GOAL}{occupied('middle')}{occupied('decoy', 'expanded=true focus=true')}}}\n"),
        None,
    ),
    "behind a fullscreen pane": (tab(DECOY, GOAL), fullscreen),
    "hidden floating": (tab(DECOY, floating("goal"), attributes="hide_floating_panes=true"), None),
    "one of three floating": (tab(DECOY, floating("first", "goal", "third")), None),
    "tiled under a floating pane": (tab(GOAL, floating("decoy")), None),
    "session renamed": (tab(DECOY, GOAL), rename),
}


def open_zellij(user, tabs, config="", template=""):
    zellij = Zellij(user, template + START + tabs, config).attach()
    for name in ("start", "goal"):
        await_occupant(user, name)
    if "disable_session_metadata" not in config:
        until(lambda: all(row["tab"] for row in user.rows()))
    return zellij


@pytest.mark.parametrize("case", CASES)
def test_it_lands(user, case):
    tabs, prepare = CASES[case]
    zellij = open_zellij(user, tabs)
    if prepare:
        prepare(zellij)
    # From 0.44 on, zellij acts differently until a key has been pressed.
    if not os.environ.get("NO_KEY_FIRST"):
        assert zellij.terminal.who_gets_keys() == "start"
    result = user.run("focus", "goal", env={"CLAUDE_CODE_STATUS_LOG": "trace"}, check=False)
    with open(f"/mnt/out/zellij {case}.log", "w") as log:
        log.write(result.stderr)
    assert "Reached: zellij pane" in result.stdout
    assert zellij.terminal.who_gets_keys() == "goal"


def test_it_lands_just_after_an_earlier_tab_has_closed(user):
    zellij = open_zellij(user, tab(GOAL) + tab(DECOY, name="last"))
    zellij("close-tab")
    user.run("focus", "goal")
    assert zellij.terminal.who_gets_keys() == "goal"


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text(user, name):
    zellij = open_zellij(user, tab(DECOY, GOAL, name=name))
    rename(zellij, name)
    shown = name.replace("\n", " ")
    until(lambda: [row["place"] for row in user.rows() if row["name"] == "goal"], [f"zellij tab “{shown}”"])
    user.run("focus", "goal")
    assert zellij.terminal.who_gets_keys() == "goal" and not list(user.home.rglob("pwned"))


def test_without_metadata_nothing_is_moved_and_the_jump_says_so(user):
    zellij = open_zellij(user, tab(DECOY, GOAL), "disable_session_metadata true")
    await_occupant(user, "goal")
    lists_panes = any(user.home.glob("zellij sockets/contract_version*"))  # and so needs no metadata
    outcome = user.run("focus", "goal", check=False).returncode, zellij.terminal.who_gets_keys()
    assert outcome == ((0, "goal") if lists_panes else (1, "start"))


def test_a_detached_session_says_so_and_a_stopped_one_times_out(user):
    zellij = open_zellij(user, tab(GOAL))
    server = int(processes.stat(await_occupant(user, "goal").pid)[1])
    freeze(server)
    assert "does not answer" in user.run("focus", "goal", check=False).stdout
    os.kill(server, signal.SIGCONT)
    zellij.detach()
    assert [row["place"] for row in user.rows() if row["name"] == "goal"] == ["zellij tab “work”, no terminal attached"]
    assert user.run("focus", "goal", check=False).returncode == 1


def test_zellij_inside_tmux(user):
    zellij, tmux = Zellij(user, START + tab(DECOY, GOAL)), Tmux(user).attach()
    tmux("new-window", "-d", *zellij.command)
    await_occupant(user, "goal")
    zellij.await_client()
    until(lambda: [row["tab"] for row in user.rows() if row["name"] == "goal"], ["work"])
    assert "Reached: zellij pane, tmux pane" in user.run("focus", "goal").stdout
    assert tmux.terminal.who_gets_keys() == "goal"


def test_tmux_inside_zellij(user):
    tmux = Tmux(user)
    tmux.new_window("goal")
    words = " ".join(json.dumps(word) for word in [*tmux.command[1:], "attach"])
    zellij = Zellij(user, START + tab(DECOY, f'pane command="tmux" {{ args {words}; }}\n')).attach()
    until(lambda: tmux("list-clients") and [row["tab"] for row in user.rows() if row["name"] == "decoy"] == ["work"])
    assert "Reached: tmux pane, zellij pane" in user.run("focus", "goal").stdout
    assert zellij.terminal.who_gets_keys() == "goal"


def test_switched_off_neither_multiplexer_is_run_or_read(user):
    zellij = open_zellij(user, tab(GOAL))
    Tmux(user).attach().new_window("other")
    user.kept.mkdir(parents=True, exist_ok=True)
    (user.kept / "settings.json").write_text('{"version": 1, "zellij": false, "tmux": false}')
    assert {(row["place"], row["reachable"]) for row in user.rows()} == {("zellij", False), ("tmux", False)}
    for name in ("goal", "other"):
        result, calls = traced(user, "%file", "focus", name)
        assert result.returncode == 1 and "switched off" in result.stdout
        assert calls.count("execve(") == 1 and ".cache/zellij" not in calls
    assert zellij.terminal.who_gets_keys() == "start"
