"""The commands of the manual, as they are printed. agents/test_recipes.py has its recipes."""

import json
import re

from support.doctor import faults
from support.manual import block, follow
from support.multiplexers import Terminal
from support.occupants import OCCUPANT, await_occupant
from support.processes import until
from support.screen import lines_of
from support.servers import Server


def test_tmux_is_set_up_and_a_script_waits_for_a_turn(user):
    user.run("install", "--no-desktop")
    user.script(".tmux.conf", block("setup", "tmux", "tmux"))
    user.call("tmux", "new-session", "-d", "-n", "docs", OCCUPANT, "docs")
    session = user.session("docs", pid=await_occupant(user, "docs").pid).show("waiting")
    follow(user, "setup", "tmux")
    terminal = Terminal(user, "tmux", "-u", "attach")
    until(lambda: re.search("● docs .*0:docs", lines_of(terminal)[-1]))
    assert re.search(r"-T root +M-j .* next", user.call("tmux", "list-keys").stdout)
    assert faults(user) == {}

    path = f"{user.home}/.local/bin:{user.env['PATH']}"
    script = user.spawn("sh", "-c", f"({block('scripting', 'Wait for a turn')}) >reason", env={"PATH": path})
    until(lambda: user.running("^claude-code-status wait"))
    session.show("busy").show("blocked")
    assert (script.wait(30), (user.home / "reason").read_text()) == (0, "permission\n")


def test_a_machine_is_added_listed_and_removed(user):
    user.run("install", "--no-desktop")
    server = Server(user, "dev")
    assert "dev" in follow(user, "machines", "Add a machine")
    assert server.settings.exists()
    assert json.loads(user.run("machine", "list", "--json").stdout)["machines"] == []


def test_the_lines_for_other_programs_are_printed(user):
    user.run("install", "--no-desktop")
    assert "keybinds" in follow(user, "setup", "zellij")
    assert json.loads(follow(user, "setup", "Your `settings.json`")) == json.loads(user.settings.read_text())
    config = user.script(".config/sway/config", "set $mod Mod4\n")
    assert "custom/claude" in follow(user, "setup", "sway and Hyprland")
    assert re.match(r"set \$mod Mod4\n.*bindsym .* next", config.read_text(), re.S)
