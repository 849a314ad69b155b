"""Awkward habits on sway and Plasma, with real keys. The rules themselves are tested in crates/helper/tests."""

import json
import os
import shutil
import signal

import pytest
from jeepney import HeaderFields, message_bus, new_method_return

from support.places import RUNTIME
from support.processes import repeat_until, until
from support.seen import read_for_a_while, seen, stays

PICKERS = r"^\S*status pick"


def windows(user):
    nodes = [json.loads(user.call("swaymsg", "-t", "get_tree").stdout)]
    for node in nodes:
        nodes += node["nodes"] + node["floating_nodes"]
    return [node for node in nodes if node.get("pid")]


def types_until_seen(desktop, name):
    repeat_until(lambda: desktop.keys("x"), lambda: seen(desktop.user), [name])


def test_a_reply_is_seen_in_konsole_and_a_key_answers_on_plasmas_display(plasma, user):
    plasma.window(2, "foot", "asks").show("blocked")
    session = plasma.window(1, "konsole", "reply")
    plasma.start_panel()
    session.show("waiting")
    types_until_seen(plasma, "reply")

    # This stands for plasmashell, which takes long to start.
    display = plasma.bus.connect()
    display.send_and_get_reply(message_bus.RequestName("org.kde.plasmashell"))
    plasma.keys(plasma.next_key)
    while (call := display.receive(timeout=30)).header.fields.get(HeaderFields.member) != "showText":
        pass
    display.send(new_method_return(call))
    assert call.body[1] == "asks, 1 of 1"


@pytest.mark.gaps
def test_locking_marks_nothing_and_an_idle_inhibitor_does_not_stop_reading(sway, user):
    user.call("swaymsg", "bindsym Mod4+Escape exec swaylock")
    sway.window(1, "foot", "elsewhere")
    session = sway.window(2, "foot", "reply")
    sway.start_panel()
    session.show("waiting")
    read_for_a_while()
    sway.keys("super+Escape")
    [locker] = until(lambda: user.running("^swaylock"))
    read_for_a_while()
    sway.keys("x")
    os.kill(locker, signal.SIGUSR1)  # This is swaylock's own way to unlock without a password.
    until(lambda: user.running("^swaylock"), [])
    sway.keys("super+1")
    stays(lambda: seen(user), [])

    user.call("swaymsg", "[all] inhibit_idle open; workspace number 2")
    types_until_seen(sway, "reply")


def test_back_restores_an_empty_workspace_and_the_scratchpad_and_the_bar_answers(sway, user):
    sway.window(2, "foot", "hidden").show("blocked")
    sway.put_away()
    sway.workspace(3)
    bar = user.watch(flag="--waybar")
    sway.press(sway.next_key, "hidden")
    until(lambda: [board["text"] for board in bar.boards[-2:]], ["hidden, 1 of 1", "◉ hidden"])
    user.run("back")
    assert [window["visible"] for window in windows(user)] == [False]

    sway.window(1, "foot", "shown")
    sway.workspace(3)
    user.run("focus", "shown")
    assert (user.run("back").stdout, sway.current_workspace()) == ("Reached: workspace\n", 3)


def test_there_is_one_picker_which_floats_and_leaves_no_trace(sway, user):
    sway.window(1, "foot", "editor")
    for workspace, command in [(2, "nop"), (1, "fullscreen enable")]:
        user.call("swaymsg", f"workspace number {workspace}; {command}")
        for _ in range(2):
            sway.keys(sway.pick_key)
            until(lambda: [window["app_id"] for window in windows(user) if window["focused"]], ["claude-code-status"])
            until(lambda: len(user.running(PICKERS)), 1)
        assert [window["type"] for window in windows(user)].count("floating_con") == 1
        until(lambda: sway.keys("Escape") or user.running(PICKERS), [])
    until(lambda: [(window["fullscreen_mode"], window["focused"]) for window in windows(user)], [(1, True)])


def test_one_of_two_windows_of_ghostty_is_raised(sway, user):
    """Ghostty keeps all its windows in one process, as this copy of foot's server does."""
    sway.spawn(shutil.copy("/usr/bin/foot", user.home / "ghostty"), "--server")
    until(lambda: list(RUNTIME.glob("foot*.sock")), seconds=30)
    sway.window(2, "footclient", "target")
    sway.window(1, "footclient", "elsewhere")
    titles = sorted(window["name"] for window in windows(user))
    user.run("focus", "target")
    assert sway.who_gets_keys() == "target"
    until(lambda: sorted(window["name"] for window in windows(user)), titles)
