"""The one stanza for tmux, among the user's own themes, keys and plugins, on the oldest tmux and on the rig's."""

import re

import pytest

from support.doctor import faults
from support.multiplexers import Terminal
from support.occupants import OCCUPANT, await_occupant
from support.processes import kill, until
from support.screen import lines_of, text_of

PREFIX = "\x02"


class Home:
    """A user with dotfiles and a session at a prompt, who starts tmux as people do."""

    def __init__(self, user):
        self.user = user
        user.run("install", "--no-desktop")
        self.stanza = user.run("init", "tmux").stdout

    def start(self, before="", after="", stanza=None):
        self.file = self.user.script(
            ".config/tmux/tmux.conf", before + (self.stanza if stanza is None else stanza) + after
        )
        self.terminal = Terminal(
            self.user, "tmux", "-u", "new-session", "cat", ";", "new-window", "-d", OCCUPANT, "api"
        )
        self.session = self.user.session("api", pid=await_occupant(self.user, "api").pid).show("blocked")
        return self

    def tmux(self, *arguments):
        return self.user.call("tmux", "-u", *arguments).stdout.strip()

    def status_line(self):
        return lines_of(self.terminal)[-1]

    def shows(self, text):
        until(lambda: text if text in self.status_line() else self.status_line(), text)

    def keys(self):
        """Ours, by the command that each runs."""
        found = re.findall(r"-T (\w+) +(\S+) +run-shell.*status (\w+)", self.tmux("list-keys"))
        return {command: key if table == "prefix" else f"{table} {key}" for table, key, command in found}

    def press(self, command):
        self.terminal.send(PREFIX + until(lambda: self.keys().get(command)))

    def mend(self, code, breakage=lambda: None):
        """`doctor` must name just this fault, and the command in its fix must mend it.

        A new `watch` looks at tmux once more after the plugins have loaded, and may undo a breakage by itself. So the
        breakage is made before each look of `doctor`.
        """
        found = {}

        def codes():
            nonlocal found
            breakage()
            found = faults(self.user)
            return list(found)

        until(codes, [code])
        finding = found[code]
        self.user.call("sh", "-c", finding["command"] or finding["fix"].split("`")[1])
        until(lambda: faults(self.user), {})


@pytest.fixture(params=["/usr/bin", "/mnt/old-tmux/bin"], ids=["own", "oldest"])
def home(user, request):
    user.env.update(PATH=f"{request.param}:{user.env['PATH']}", TMUX_TMPDIR=str(user.home))
    return Home(user)


def test_it_takes_no_key_of_tmuxs_or_the_users_and_each_of_its_own_answers(home, user):
    stock = set(user.call("tmux", "-f/dev/null", "-Lstock", "start", ";", "list-keys").stdout.split("\n"))
    home.start(before="bind b display mine\n", after="run 'sleep 0.5'\nbind G display 'also mine'\n")
    until(
        lambda: sorted(home.keys()) == ["back", "next", "pick", "seen", "snooze"] and "also" in home.tmux("list-keys")
    )
    until(lambda: home.keys().get("pick"), "A")
    now = [" ".join(line.split()) for line in home.tmux("list-keys").split("\n")]
    assert {" ".join(line.split()) for line in stock if line} <= set(now)
    assert sum("mine" in line for line in now) == 2 and home.keys()["back"] == "B"
    assert home.tmux("list-keys", "-N").count("Claude Code Status") == 5

    home.shows("◉ api")
    for command, answer in [("next", "api, 1 of 1"), ("snooze", "Snoozed api"), ("snooze", "Ended the snooze of api")]:
        home.press(command)
        home.shows(answer)
    home.session.show("waiting")
    until(user.states, [("api", "waiting", "finished")])
    user.run("seen", "api")
    for answer in ("Marked api as unseen", "Marked api as seen"):
        home.press("seen")
        home.shows(answer)
    assert home.tmux("display", "-p", "#{pane_mode}") == ""
    home.press("pick")
    until(lambda: "type to filter" in text_of(home.terminal))


def test_the_headline_outlasts_a_theme_that_loads_late_and_a_reload(home, user):
    theme = "until [ -e ~/go ]; do sleep 0.1; done; tmux set -g status-right THEME \\; set -g window-status-format OWN"
    user.script("theme", f"#!/bin/sh\n{theme}")
    home.start(before="run -b ~/theme\n").shows("◉ api")
    (user.home / "go").touch()
    home.shows("◉ api THEME")
    home.tmux("source-file", home.file)
    until(lambda: len(user.running("status watch --tmux --set-up$")), 2)
    until(lambda: len(user.running("status watch --tmux --set-up$")), 1)
    assert home.status_line().count("◉") == 1 and "OWN" in home.status_line()

    home.session.show("busy")
    home.shows("○ api")
    home.tmux("set", "-gu", "status-format")
    home.session.show("waiting")
    home.shows("● api THEME")


def test_options_choose_the_keys_and_the_place_and_a_window_has_its_icon(home):
    options = {"next_key": "-n M-j", "back_key": "l", "seen_key": "none", "position": "left"}
    home.start("".join(f"set -g @claude_code_{name} '{value}'\n" for name, value in options.items()))
    until(home.keys, {"next": "root M-j", "back": "l", "pick": "G", "snooze": "Z"})
    until(lambda: re.match(r"\[0\] +◉ api .* 1:\S+◉", home.status_line()))
    assert faults(home.user) == {}
    home.tmux("set", "-g", "status-right", "<#{@claude_code_status}>")
    home.shows("<◉ api>")
    assert home.status_line().count("◉ api") == 1


def test_the_stanza_has_no_home_path_and_is_silent_without_the_program(home, user):
    assert str(user.home) not in home.stanza
    said = user.run("uninstall").stdout
    home.start(after="run 'sleep 1; tmux set -g status-right LOADED'\n").shows("LOADED")
    assert "tmux.conf" not in said and home.tmux("display", "-p", "#{pane_mode}") == "" and home.keys() == {}
    assert f"Remove our lines from {home.file} yourself. These name us: 4" in user.run("uninstall").stdout


def test_doctor_names_each_way_in_which_it_is_broken_and_each_fix_mends_it(home, user):
    home.start(before="set -g status-right mine\n", stanza="")
    home.mend("lines-missing")
    home.shows("◉ api")

    [watch] = user.running("status watch --tmux --set-up$")
    kill(watch)
    home.mend("watch-missing")
    assert home.tmux("display", "-p", "#{pane_mode}") == ""
    home.mend("key-taken", lambda: home.tmux("bind", home.keys().get("next", "g"), "display", "mine"))
    home.mend("headline-hidden", lambda: home.tmux("set", "-g", "status", "off"))
    home.mend("headline-hidden", lambda: home.tmux("set", "-gu", "status-format"))
    home.mend("focus-unreported", lambda: home.tmux("set", "-s", "focus-events", "off"))
