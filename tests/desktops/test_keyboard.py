"""Between a key of ours and its result, nothing that is typed reaches an agent."""

import os
import shlex
import signal

import pytest

from support import prompts
from support.commands import is_a_picker_ready
from support.multiplexers import Tmux
from support.processes import freeze, until

pytestmark = pytest.mark.gaps


def test_keys_for_the_picker_leave_a_real_prompt_open(each, user, api):
    each.window(2, "foot", "other").show("waiting")
    user.script("next", shlex.join(prompts.command(user, api)))
    each.workspace(1)
    each.spawn("konsole")
    prompts.await_prompt(user)
    # This terminal opens only once the keys have been typed, however fast the machine is.
    user.script(".local/share/applications/slow.desktop", SLOW_TERMINAL)
    user.script(".config/xdg-terminals.list", "slow.desktop\n")
    user.script("slow", SLOW_SCRIPT)
    each.keys(each.pick_key)
    until((user.home / "is-opening").exists)
    each.xdotool("sleep", 0.25, "key", "--delay", 100, "Down", "Return")
    (user.home / "typing-is-over").touch()
    until(lambda: is_a_picker_ready(user), seconds=30)
    each.xdotool("type", "oth")
    each.press("Return", "other")
    prompts.check_still_open(user)


SLOW_SCRIPT = """#!/bin/sh
touch ~/is-opening
until [ -e ~/typing-is-over ]; do sleep 0.05; done
exec foot "$@"
"""
SLOW_TERMINAL = """[Desktop Entry]
Type=Application
Name=Slow
Exec=/home/tester/slow
Categories=TerminalEmulator;
X-ExecArg=-e
X-TerminalArgExec=-e
"""


def test_keys_that_are_typed_during_a_slow_jump_reach_no_window(each, user):
    tmux = Tmux(user)
    goal = tmux.new_window("goal")
    tmux("select-window", "-t", goal.pane)
    each.window(2, "foot", "goal", [*tmux.command, "attach"]).show("blocked")
    each.window(1, "foot", "start")
    each.start_panel()
    server = int(tmux("display", "-p", "#{pid}"))
    freeze(server)
    each.xdotool("key", each.next_key, "sleep", 0.9, "type", "soon\n")
    os.kill(server, signal.SIGCONT)
    until(each.current_workspace, 2)
    assert each.who_gets_keys() == "goal" and "soon" not in (user.home / "typed").read_text()
