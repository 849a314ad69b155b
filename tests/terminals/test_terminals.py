"""More terminals, and programs inside them. A real click on a row, then real keys: who gets them?"""

import shutil
import sys

import pytest

from support.occupants import OCCUPANT, await_occupant
from support.places import TESTS
from support.processes import until
from support.terminals import Terminals

WEZTERM_CLI = """#!/usr/bin/python3
import os, socket, sys
client = socket.socket(socket.AF_UNIX)
client.connect(os.environ["WEZTERM_UNIX_SOCKET"])
client.sendall(" ".join(sys.argv[1:]).encode())
print(client.makefile().read())
"""
# A full-screen program that runs two others on terminals of its own, and shows the second.
UNKNOWN_PROGRAM = f"""
import os, pty
if pty.fork()[0] == 0:
    os.execv("{OCCUPANT}", ["occupant", "hidden"])
pty.spawn(["{OCCUPANT}", "shown"])"""


@pytest.mark.parametrize(("terminal", "split"), [("tilix", "ctrl+alt+r"), ("konsole", "ctrl+parenleft")])
def test_window_tab_and_split(terminals, user, terminal, split):
    user.call("gsettings", "set", "com.gexperts.Tilix.Settings", "warn-vte-config-issue", "false")
    windows = []
    for name in "ab":
        windows.append(terminals.window(terminal, f"{name}-back"))
        terminals.tab(f"{name}-split", keys=split)
        terminals.tab(f"{name}-front")
    for name in ("a-back", "b-split", "a-front", "b-back"):
        terminals.put_away(*windows)
        terminals.lands(name)


@pytest.mark.parametrize("command", [["ghostty"], ["wezterm-gui"]], ids=" ".join)
def test_a_stand_in(desktop, user, command):
    program = user.home / command[0]
    shutil.copy(sys.executable, program)
    (user.home / "wezterm").write_text(WEZTERM_CLI)
    (user.home / "wezterm").chmod(0o755)
    (user.home / ".local/share/applications").mkdir()
    entry = "[Desktop Entry]\nType=Application\nName=Terminal\nExec=true\nStartupNotify=true\n"
    (user.home / ".local/share/applications/test.rig.Terminal.desktop").write_text(entry)
    user.run("install")
    terminals = Terminals(desktop.log_in())
    user.spawn(program, TESTS / "support/stand_in_terminal.py", *command[1:], stderr=desktop.output)
    windows = "global.display.list_all_windows().filter(window => window.get_gtk_application_id())"
    desktop.until(f"{windows}.filter(window => window.get_compositor_private()?.visible).length", 2, seconds=60)
    desktop.js(f"globalThis.windows = {windows}; return 1")
    for name in ("a-back", "b-front", "b-back", "a-front"):
        terminals.put_away("windows[0]", "windows[1]")
        terminals.lands(name)
    until((user.home / "titles").read_text, "Claude Code")


def test_terminator_reaches_a_window_and_says_that_the_tab_is_in_doubt(terminals):
    windows = []
    for name in "ab":
        windows.append(terminals.window("terminator", f"{name}-back"))
        terminals.tab(f"{name}-front")
    for name in ("a-back", "b-back"):
        terminals.put_away(*windows)
        assert terminals.click(name)["shortfall"] in ("no-tab", "no-window")
        assert terminals.who_gets_keys() in (name.replace("back", "front"), "elsewhere")


def screen(user, name):
    (user.home / name).write_text(
        f"startup_message off\nscreen {OCCUPANT} {name}-hidden\nscreen {OCCUPANT} {name}-shown\n"
    )
    (user.home / "screens").mkdir(mode=0o700, exist_ok=True)
    return ["env", f"SCREENDIR={user.home}/screens", "screen", "-c", str(user.home / name)]


def neovim(_user, name):
    hidden, shown = (f"+terminal {OCCUPANT} {name}-{word}" for word in ("hidden", "shown"))
    return ["nvim", "--clean", hidden, "+enew", shown, "+startinsert"]


@pytest.mark.parametrize(
    ("terminal", "layer"), [("gnome-terminal", screen), ("ptyxis", screen), ("gnome-terminal", neovim)]
)
def test_a_hidden_window_or_buffer_in_a_back_tab(terminals, user, terminal, layer):
    windows = []
    for name in "ab":
        windows.append(terminals.window(terminal, f"{name}-shown", layer(user, name)))
        terminals.tab(f"{name}-front")
    for name in ("a-hidden", "b-hidden", "a-shown"):
        terminals.put_away(*windows)
        terminals.lands(name)


@pytest.mark.parametrize("terminal", ["gnome-terminal", "foot"])
def test_a_program_that_we_have_never_heard_of_is_a_shortfall(terminals, user, terminal):
    terminals.window(terminal, "shown", ["python3", "-c", UNKNOWN_PROGRAM])
    await_occupant(user, "hidden")
    terminals.activate(terminals.elsewhere)
    assert terminals.click("hidden")["shortfall"] == "unknown-layer"
    assert terminals.who_gets_keys() == "shown" and "cannot be steered" in terminals.desktop.toast()
    assert "cannot be steered" in user.run("doctor", check=False).stdout


def test_a_program_with_a_wiped_environment_is_known_by_its_window(terminals, user):
    program = f"""
import gi, os, subprocess
os.environ.update({user.env!r})
gi.require_version("Gtk", "4.0")
from gi.repository import GLib, Gtk
window = Gtk.Window(title="chat", visible=True)
chat = subprocess.Popen(["{OCCUPANT}", "chat"], env={{"HOME": "{user.home}"}}, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
GLib.MainLoop().run()"""
    user.spawn("env", "-i", "python3", "-c", program)
    terminals.desktop.until("global.display.focus_window?.title", "chat", seconds=60)
    terminals.activate(terminals.elsewhere)
    until(
        lambda: (
            terminals.desktop.bus.helper("Refresh")
            or [row["reachable"] for row in terminals.desktop.bus.get("Sessions")]
        ),
        [True],
    )
    assert terminals.click("chat")["reached"] == ["window"]
    assert terminals.desktop.js("global.display.focus_window.title") == "chat"
