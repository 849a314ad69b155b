"""Stands in for Ghostty or WezTerm, by what their source says: two windows of two tabs, with an occupant in each.

Run it with a copy of Python named `ghostty` or `wezterm-gui`.
Neither has a stack of titles. Each tab's title is kept in ~/titles.
"""

import json
import os
import pty
import re
import socket
from pathlib import Path

import gi

gi.require_version("Gtk", "4.0")
from gi.repository import Gdk, Gio, GLib, Gtk  # noqa: E402

SOCKET = str(Path.home() / "wezterm.sock")
application = Gtk.Application(application_id="test.rig.Terminal")
tabs = {}


class Tab:
    def __init__(self, window, name):
        self.window, self.id, self.title = window, 0x7F00_0000_1000 + len(tabs), ""
        tabs[self.id] = self
        env = {**os.environ, "WEZTERM_UNIX_SOCKET": SOCKET, "WEZTERM_PANE": str(self.id)}
        env["GHOSTTY_SURFACE_ID"] = f"{self.id:#018x}"
        self.master, slave = pty.openpty()
        self.tty = os.ttyname(slave)
        streams = [(os.POSIX_SPAWN_DUP2, slave, number) for number in range(3)]
        occupant = str(Path(__file__).with_name("occupant.py"))
        os.posix_spawnp("setsid", ["setsid", "--ctty", occupant, name], env, file_actions=streams)
        GLib.io_add_watch(self.master, 0, GLib.IO_IN, self.read)
        self.select()

    def select(self):
        self.window.front = self
        self.window.set_title(self.title)

    def read(self, *_):
        for text in re.findall(r"\x1b\]\d;([^\x07\x1b]*)", os.read(self.master, 4096).decode()):
            self.title = text
        self.window.front.select()
        Path.home().joinpath("titles").write_text(" | ".join(sorted({tab.title for tab in tabs.values()})))
        return True


def type_key(controller, keyval, *_):
    os.write(controller.get_widget().front.master, chr(Gdk.keyval_to_unicode(keyval)).encode())
    return True


def present_surface(_action, target):
    if tab := tabs.get(target.get_uint64()):
        tab.select()
        tab.window.present()


def answer_cli(*_):
    with server.accept()[0] as client:
        match client.recv(4096).decode().split():
            case ["cli", "--no-auto-start", "list", "--format", "json"]:
                panes = [{"pane_id": tab.id, "tty_name": tab.tty, "title": tab.title} for tab in tabs.values()]
                client.sendall(json.dumps(panes).encode())
            case ["cli", "--no-auto-start", "activate-pane", "--pane-id", pane]:
                tabs[int(pane)].select()
    return True


def start(_application):
    for name in "ab":
        window = Gtk.ApplicationWindow(application=application, visible=True)
        keys = Gtk.EventControllerKey()
        keys.connect("key-pressed", type_key)
        window.add_controller(keys)
        Tab(window, f"{name}-back")
        Tab(window, f"{name}-front")


server = socket.create_server(SOCKET, family=socket.AF_UNIX)
GLib.io_add_watch(server, 0, GLib.IO_IN, answer_cli)
action = Gio.SimpleAction.new("present-surface", GLib.VariantType("t"))
action.connect("activate", present_surface)
application.add_action(action)
application.connect("activate", start)
application.run([])
