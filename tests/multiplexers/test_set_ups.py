"""Multiplexers as people have them. A jump lands, or says what fell short."""

import json
import os
import re
import shlex
import shutil
import signal
import sys
from pathlib import Path

import pytest

from support.multiplexers import Terminal, Tmux, Zellij, occupied
from support.occupants import OCCUPANT, await_occupant
from support.processes import kill, until


@pytest.fixture
def tmux(user):
    tmux = Tmux(user).attach()
    tmux.goal = tmux.new_window("goal", "api")
    tmux("select-window", "-t", tmux.new_window("start").pane)
    return tmux


def focus(user, name="goal"):
    """Without a desktop, the pane is as far as a jump gets."""
    said = user.run("focus", name, check=False).stdout
    return "landed" if "pane (no desktop answers that could raise its window)" in said else said


def test_tmux_with_a_dead_pane(user, tmux):
    tmux("set", "-g", "remain-on-exit", "on")
    tmux("new-window", "-d", "true")
    until(lambda: "1" in tmux("list-panes", "-a", "-F", "#{pane_dead}"))
    assert [row["tab"] for row in user.rows() if row["name"] == "goal"] == ["api"]
    assert (focus(user), tmux.terminal.who_gets_keys()) == ("landed", "goal")


@pytest.mark.parametrize("inside", ["a session of this server", "another server", "an agent"])
def test_tmux_with_a_popup(user, tmux, inside):
    command = [OCCUPANT, "popped"]
    if inside != "an agent":
        server = tmux if inside == "a session of this server" else Tmux(user, "other socket")
        server.start("new-session", "popped", "-s", "scratch")
        command = ["env", "-u", "TMUX", *server.command, "attach", "-t", "scratch"]
    client = tmux("list-clients", "-F", "#{client_name}")
    user.spawn(*tmux.command, "display-popup", "-c", client, "-E", shlex.join(command))
    await_occupant(user, "popped")
    until(tmux.terminal.who_gets_keys, "popped")
    assert "a tmux popup is open over it" in focus(user)
    assert tmux.terminal.who_gets_keys() == "popped"
    assert (focus(user, "popped"), tmux.terminal.who_gets_keys()) == ("landed", "popped")


def test_tmux_in_copy_mode_keeps_its_place_and_says_so(user, tmux):
    tmux("copy-mode", "-t", tmux.goal.pane)
    assert "copy mode" in focus(user)
    assert tmux("display", "-p", "-t", "work:", "#{pane_id} #{pane_in_mode}") == f"{tmux.goal.pane} 1"


def test_tmux_moves_the_client_that_can_type_and_not_a_viewer(user, tmux):
    tmux.start("new-session", "far", "-s", "other")
    Terminal(user, *tmux.command, "attach", "-r", "-t", "other")
    until(lambda: len(tmux("list-clients").splitlines()), 2)
    assert (focus(user, "far"), tmux.terminal.who_gets_keys()) == ("landed", "far")


@pytest.mark.parametrize("is_path_taken", [False, True])
def test_tmux_whose_socket_was_removed_names_the_cure_and_believes_no_other_server(user, tmux, is_path_taken):
    server = int(tmux("display", "-p", "#{pid}"))
    os.unlink(tmux.command[-1])
    if is_path_taken:
        Tmux(user).attach()
    assert "socket file was removed" in focus(user)
    assert f"kill -USR1 {server}" in user.run("doctor", check=False).stdout
    os.kill(server, signal.SIGUSR1)
    until(lambda: focus(user), "landed")
    assert tmux.terminal.who_gets_keys() == "goal"


def test_zellij_whose_socket_was_removed_names_the_cause(user):
    Zellij(user, f"tab {{ {occupied('goal')} }}").attach()
    await_occupant(user, "goal")
    [socket] = (user.home / "zellij sockets").glob("*/work")
    socket.unlink()
    assert "socket file was removed" in focus(user)


def test_a_tmux_that_needs_a_library_path(user):
    """A copy that asks for one of its libraries by a name that only the user's own folder has."""
    original = Path(shutil.which("tmux"))
    library = Path(re.search(r"=> (\S*libevent\S*)", user.call("ldd", original).stdout)[1])
    other = library.name.replace("event", "other")
    program = user.script("opt/tmux", "")
    program.write_bytes(original.read_bytes().replace(library.name.encode(), other.encode()))
    shutil.copy(library, program.with_name(other))
    assert user.call(program, "-V", check=False).returncode != 0
    user.env.update(LD_LIBRARY_PATH=str(program.parent), PATH=f"{program.parent}:{user.env['PATH']}")
    tmux = Tmux(user).attach()
    tmux.new_window("goal")
    del user.env["LD_LIBRARY_PATH"]
    assert (focus(user), tmux.terminal.who_gets_keys()) == ("landed", "goal")


@pytest.mark.parametrize("name", ["pipe", "action"])
def test_a_zellij_session_named_like_a_command(user, name):
    zellij = Zellij(user, f"tab {{ {occupied('goal')}{occupied('decoy', 'focus=true')} }}", name=name).attach()
    await_occupant(user, "goal")
    assert (focus(user), zellij.terminal.who_gets_keys()) == ("landed", "goal")


def test_back_to_a_pane_that_was_closed_says_so_and_moves_nothing(user, tmux):
    focus(user)
    kill(await_occupant(user, "start").pid)
    until(lambda: [row["name"] for row in user.rows()], ["goal"])
    result = user.run("back", check=False)
    assert result.returncode == 1 and "has been closed" in result.stdout
    assert tmux.terminal.who_gets_keys() == "goal"


def test_a_log_in_whose_first_process_is_not_ours_to_look_into_has_its_height_told(user):
    """As under Tailscale SSH, where `login` stays on the terminal as root."""
    hide = "import ctypes, subprocess, sys; ctypes.CDLL(None).prctl(4, 0); subprocess.run(sys.argv[1:])"
    Terminal(user, sys.executable, "-c", hide, OCCUPANT, "goal")
    await_occupant(user, "goal")
    question = {"type": "ask", "serial": 1, "question": {"focus": {"key": user.rows()[0]["key"]}}}
    answer = json.loads(user.run("serve", "--stdio", input=json.dumps(question) + "\n").stdout.splitlines()[-1])
    assert answer["answer"]["heights"] == [0]
