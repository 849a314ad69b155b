"""Keys that follow the picker's key at once are the picker's, and never reach an agent."""

import shlex
import time

import pytest

from support import prompts
from support.multiplexers import Tmux, Zellij, occupied
from support.occupants import await_occupant
from support.processes import until
from support.screen import text_of


def in_tmux(user, command):
    tmux = Tmux(user).attach()
    tmux.load_our_lines()
    tmux.new_window("other")
    tmux("new-window", *command)
    return tmux.terminal, "\x02G"


def in_zellij(user, command):
    start = user.script("start", f"#!/bin/sh\nexec {shlex.join(command)}")
    tabs = f'tab focus=true {{ pane command="{start}"; }}\ntab {{ {occupied("other")} }}'
    return Zellij(user, tabs, user.run("init", "zellij").stdout).attach().terminal, "\x1ba"


@pytest.mark.parametrize("start", [in_tmux, in_zellij])
def test_keys_for_the_picker_leave_a_real_prompt_open(user, api, start):
    user.run("install", "--no-desktop")
    terminal, key = start(user, prompts.command(user, api))
    await_occupant(user, "other")
    prompts.await_prompt(user)
    until(lambda: "psql" in text_of(terminal))
    terminal.send(key)
    time.sleep(0.25)  # as soon as a quick user would type
    terminal.send("\x1b[B\r")
    until(lambda: "psql" not in text_of(terminal) and "other" in text_of(terminal))
    prompts.check_still_open(user)
