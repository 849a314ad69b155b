"""Every front end at once, on one helper. None of them shows an old board as if it were current."""

import contextlib
import os
import shutil
import signal
import subprocess

import pytest
from jeepney import DBusErrorResponse

from support.multiplexers import Terminal, Tmux
from support.processes import freeze, kill, until
from support.screen import text_of
from support.servers import Server, serving

TRAY = "org.gnome.Shell.Extensions.ClaudeCodeStatus.Tray"
BROKEN = "⚠"


class FrontEnds:
    def __init__(self, user, panel):
        self.user, self.panel = user, panel
        self.program = user.binary = user.home / ".local/bin/claude-code-status"
        self.tmux = Tmux(user).attach()
        self.configuration = user.script("tmux.conf", user.run("init", "tmux").stdout)
        self.starts = {
            "tmux": lambda: self.tmux("source-file", self.configuration),
            "waybar": lambda: setattr(self, "bar", user.watch(flag="--waybar")),
            "tray": lambda: user.spawn(self.program, "watch", "--tray", stderr=subprocess.DEVNULL),
        }
        for start in self.starts.values():
            start()
        self.picker = Terminal(user, self.program, "pick")

    def pid(self, name):
        [pid] = until(lambda: self.user.running(f"status watch --{name}( --set-up)?$"))
        return pid

    def tray_title(self):
        with contextlib.suppress(DBusErrorResponse):
            get = "org.freedesktop.DBus.Properties", "Get", "ss", "org.kde.StatusNotifierItem", "ToolTip"
            return self.panel.bus.call(TRAY, "/StatusNotifierItem", *get, raw=True)[0][1][2]
        return None

    def headlines(self):
        tmux = self.tmux("show-options", "-gqv", "@claude_code_status")
        return {"tmux": tmux, "waybar": self.bar.boards[-1]["text"], "tray": self.tray_title()}

    def show(self, session, state):
        """Changes the session's state, and waits until each front end has it."""
        session.show(state)
        glyph = {"blocked": "◉", "waiting": "●", "busy": "○"}[state]
        until(self.headlines, dict.fromkeys(self.starts, f"{glyph} api"), seconds=30)
        until(lambda: f"{glyph} api" in text_of(self.picker), seconds=30)
        self.panel.shows(state, "api")


def outdated(user):
    programs = {}
    for pid in user.running("claude-code-status "):
        with contextlib.suppress(OSError):
            programs[pid] = os.readlink(f"/proc/{pid}/exe")
    return [pid for pid, program in programs.items() if program.endswith("(deleted)")]


@pytest.mark.long
@pytest.mark.own_shell
def test_each_process_is_killed_stopped_and_upgraded_and_no_front_end_is_left_with_an_old_board(user, panel):
    Server(user, "dev").added_by(user)
    session = user.session("api")
    ends = FrontEnds(user, panel)

    def follow_again():
        ends.show(session, "blocked")
        ends.show(session, "busy")
        until(lambda: (len(user.helpers()), len(serving(user))), (1, 1), seconds=30)

    follow_again()
    kill(*user.helpers())
    follow_again()

    [helper] = user.helpers()
    freeze(helper)
    until(ends.headlines, dict.fromkeys(ends.starts, BROKEN), seconds=45)
    panel.shows("broken", seconds=30)
    session.show("blocked")
    until(lambda: "◉ api" in text_of(ends.picker), seconds=30)
    assert user.states() == [("api", "blocked", "permission")]
    assert "helper-silent" in user.run("doctor", "--json", check=False).stdout
    os.kill(helper, signal.SIGCONT)
    ends.picker.send("\x1b")
    ends.picker = Terminal(user, ends.program, "pick")
    follow_again()

    for name, start in ends.starts.items():
        freeze(ends.pid(name))
        session.show("waiting")
        panel.shows("waiting", "api")
        if name == "tmux":
            until(ends.headlines, {"tmux": BROKEN, "waybar": "● api", "tray": "● api"})
        os.kill(ends.pid(name), signal.SIGCONT)
        follow_again()

        kill(ends.pid(name))
        if name == "tmux":
            until(lambda: ends.headlines()["tmux"], BROKEN)
        until(lambda: ends.user.running(f"status watch --{name}( --set-up)?$"), [])  # noqa: B023
        start()
        follow_again()

    ends.picker.send("\x1b")
    until(lambda: user.running("status pick$"), [])
    newer = user.script("download/claude-code-status", "")
    shutil.copy(ends.program, newer)
    with newer.open("ab") as file:
        file.write(b"a later build")
    before = {name: ends.pid(name) for name in ends.starts}
    user.call(newer, "install")
    assert (outdated(user), {name: ends.pid(name) for name in ends.starts}) == ([], before)
    ends.picker = Terminal(user, ends.program, "pick")
    follow_again()

    ends.picker.send("\x1b")
    until(lambda: user.running("status pick$"), [])
    user.run("uninstall")
    assert user.running("status (watch|helper|daemon)") == []
    assert ends.headlines()["tmux"] == ""


def test_an_upgrade_starts_again_a_watch_that_does_not_do_so_itself(user):
    """That is how version 0.3.0's behave. A stopped one of today's stands for them."""
    user.run("install", "--no-desktop")
    user.session("api", "blocked")
    tmux = Tmux(user).attach()
    tmux.load_our_lines()
    until(lambda: tmux("show-options", "-gqv", "@claude_code_status"), "◉ api")
    [old] = user.running("status watch --tmux( --set-up)?$")
    freeze(old)
    newer = user.script("download/claude-code-status", "")
    shutil.copy(user.binary, newer)
    with newer.open("ab") as file:
        file.write(b"a later build")
    user.call(newer, "install", "--no-desktop")
    assert outdated(user) == []
    user.session("web", "blocked")
    until(lambda: tmux("show-options", "-gqv", "@claude_code_status"), "◉ api +1")


def test_a_bar_shows_that_the_hooks_are_gone(user):
    user.run("install", "--no-desktop")
    bar = user.watch(flag="--waybar")
    assert bar.boards[-1]["class"] == "idle"
    user.settings.write_text("{}")
    until(lambda: (bar.boards[-1]["text"], bar.boards[-1]["class"]), (BROKEN, "broken"))
    assert "hooks" in bar.boards[-1]["tooltip"]
