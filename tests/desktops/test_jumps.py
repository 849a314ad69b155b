"""Jumps on sway and Plasma. A jump has landed if the keys that are typed next reach the session."""

import json
import os
import signal
import socket
import socketserver
import subprocess
import threading

import pytest

from support.commands import is_a_picker_ready
from support.doctor import faults
from support.multiplexers import Terminal, Tmux, Zellij, occupied
from support.occupants import OCCUPANT, await_occupant
from support.processes import children, freeze, until
from support.servers import Server


def test_each_terminal_across_workspaces_and_put_away(each, user):
    homes = {}
    for workspace, terminal in enumerate(["kitty", "konsole", "gnome-terminal"], 2):
        each.window(workspace, terminal, f"{terminal}-1")
        each.tab(f"{terminal}-2")
        homes |= {f"{terminal}-1": workspace, f"{terminal}-2": workspace}
    each.window(5, "gnome-terminal", "second-window")
    each.window(6, "foot", "hidden")
    each.put_away()
    each.window(1, "foot", "elsewhere")
    for name, home in (homes | {"second-window": 5, "hidden": None}).items():
        each.workspace(1)
        said = user.run("focus", name).stdout
        assert ("(" not in said, each.who_gets_keys()) == (True, name), said
        assert home in (None, each.current_workspace())

    # The way back leads to the tab too.
    for terminal in ("kitty", "konsole", "gnome-terminal"):
        user.run("focus", f"{terminal}-1")
        user.end_helper()
        user.run("focus", f"{terminal}-2")
        assert "(" not in user.run("back").stdout
        assert each.who_gets_keys() == f"{terminal}-1"


def test_a_round_through_tmux_zellij_and_ssh_then_back_and_a_pick(each, user):
    tmux = Tmux(user)
    in_tmux = tmux.new_window("in-tmux")
    tmux("select-window", "-t", tmux.new_window("tmux-front").pane)
    each.window(2, "foot", "tmux-front", [*tmux.command, "attach"])
    zellij = Zellij(user, f"tab {{ {occupied('zellij-front')} }}\ntab {{ {occupied('in-zellij')} }}")
    each.window(3, "foot", "zellij-front", zellij.command)
    server = Server(user, "dev").shares_occupants_with(user).added_by(user)
    far = Tmux(server)
    remote = far.new_window("remote")
    far("select-window", "-t", far.new_window("far-front").pane)
    each.window(4, "foot", "far-front", ["ssh", "-t", "dev", f"tmux -S '{far.command[-1]}' attach"]).registry.unlink()
    server.session("far-front", pid=await_occupant(user, "far-front").pid).show("idle")
    plain = each.window(5, "foot", "plain")
    each.window(1, "foot", "start")

    user.session("in-tmux", pid=in_tmux.pid).show("blocked")
    user.session("in-zellij", pid=await_occupant(user, "in-zellij").pid).show("blocked")
    server.session("remote", pid=remote.pid).show("blocked")
    plain.show("waiting")
    each.start_panel()
    for name in ("in-tmux", "in-zellij", "remote", "plain"):
        each.press(each.next_key, name)
    until(lambda: [row["name"] for row in user.rows() if row["seen"]], ["plain"])
    each.press(each.back_key, "start")

    # Presses that overlap end where the last one leads.
    for command in [each.spawn(user.binary, "next") for _ in range(2)]:
        command.wait(30)
    assert each.who_gets_keys() == "in-zellij"
    each.press(each.back_key, "start")

    each.keys(each.pick_key)
    until(lambda: is_a_picker_ready(user), seconds=30)
    each.xdotool("type", "in-tmux")
    each.shot(f"{each.current_desktop}-pick.png")
    each.press("Return", "in-tmux")
    each.press(each.back_key, "start")


def test_a_slow_jump_raises_no_window_after_a_later_one(sway, user):
    zellij = Zellij(user, f"tab {{ {occupied('slow')} }}")
    sway.window(2, "foot", "slow", zellij.command)
    sway.window(3, "foot", "later")
    sway.window(1, "foot", "start")
    [server] = user.running("zellij --server")
    user.start_helper()
    user.run("status")
    freeze(server)
    slow = user.spawn(user.binary, "focus", "slow", stdout=subprocess.PIPE, text=True)
    until(lambda: children(user.helpers()[0]))
    assert "Reached: window" in user.run("focus", "later").stdout
    os.kill(server, signal.SIGCONT)
    said = slow.communicate(timeout=30)[0]
    assert sway.who_gets_keys() == "later", said
    sway.press(sway.back_key, "start")


@pytest.mark.parametrize("fault", ["missing", "stale", "silent"])
@pytest.mark.parametrize("desktop", ["sway", "Hyprland"])
def test_a_compositor_that_does_not_answer_is_named_and_the_pane_is_reached(user, desktop, fault):
    path = user.home / "hypr/x/.socket.sock"
    path.parent.mkdir(parents=True)
    server = socket.create_server(str(path), family=socket.AF_UNIX)
    if fault != "silent":
        server.close()
    if fault == "missing":
        path.unlink()
    user.env.update(XDG_CURRENT_DESKTOP=desktop, XDG_RUNTIME_DIR=str(user.home))
    user.env.update(SWAYSOCK=str(path), HYPRLAND_INSTANCE_SIGNATURE="x")
    tmux = Tmux(user).attach()
    tmux.new_window("goal")
    assert "Reached: tmux pane (no desktop answers" in user.run("focus", "goal").stdout
    assert tmux.terminal.who_gets_keys() == "goal"
    assert "desktop-silent" in faults(user)


def test_a_hyprland_that_refuses_lua_gets_the_older_dispatch(user):
    """A stand-in that answers as one with `hyprland.conf` does."""
    terminal = Terminal(user, "sh", "-c", f"{OCCUPANT} goal; true")
    await_occupant(user, "goal")
    window = {"address": "0xabc", "pid": terminal.process.pid, "title": "goal"}
    path = user.home / "hypr/x/.socket.sock"
    path.parent.mkdir(parents=True)
    answers = {"j/clients": json.dumps([window]), "j/activewindow": "{}"}

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            request = self.request.recv(4096).decode()
            if request == "dispatch focuswindow address:0xabc":
                answers.update({request: "ok", "j/activewindow": json.dumps(window)})
            self.request.sendall(answers.get(request, "Invalid dispatcher").encode())

    with socketserver.UnixStreamServer(str(path), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        user.env.update(XDG_RUNTIME_DIR=str(user.home), HYPRLAND_INSTANCE_SIGNATURE="x")
        assert "Reached: window" in user.run("focus", "goal").stdout
        server.shutdown()


def test_one_picker_opens_in_front_of_a_fullscreen_window(sway, user):
    sway.window(2, "foot", "goal")
    sway.window(1, "foot", "start")
    user.call("swaymsg", "fullscreen enable")

    def focus():
        return json.loads(user.call("swaymsg", "-t", "get_seats").stdout)[0]["focus"]

    start = focus()
    for _ in range(2):
        user.call("swaymsg", f"[con_id={start}] focus")
        sway.keys(sway.pick_key)
        until(lambda: focus() != start, seconds=30)
        until(lambda: user.running("^[^ ]*status pick$"), [])
    assert len(user.running("^[^ ]*status pick --opened")) == 1
    sway.xdotool("type", "goal")
    sway.press("Return", "goal")


def test_a_frozen_kwin_is_named_and_keeps_no_script(plasma, user):
    plasma.window(1, "foot", "goal")
    freeze(plasma.process.pid)
    said = user.run("focus", "goal", check=False).stdout
    plasma.process.send_signal(signal.SIGCONT)
    assert "no desktop answers" in said
    assert "(" not in user.run("focus", "goal").stdout
    until(plasma.loaded_scripts, 0)
