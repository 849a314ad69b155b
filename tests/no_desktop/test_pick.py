"""The picker, and the table of `watch`, on a screen."""

import os
import signal
import termios

import pytest

from support.commands import jump_in_zellij
from support.multiplexers import Terminal, Tmux, Zellij, occupied
from support.occupants import await_occupant
from support.processes import until
from support.screen import lines_of, text_of

DOWN = "\x1b[B"


def selected(terminal):
    return next((line.split()[2] for line in lines_of(terminal) if line.startswith("> ")), None)


def test_the_selection_stays_on_its_session_and_each_mark_can_be_undone(user):
    user.run("install", "--no-desktop")
    user.session("api", "waiting")
    user.session("日本語", "waiting")
    picker = Terminal(user, user.binary, "pick", env={"NO_COLOR": "1"})
    until(lambda: selected(picker), "api")
    picker.send(DOWN)
    until(lambda: selected(picker), "日本語")
    user.session("urgent", "blocked")
    until(lambda: "urgent" in lines_of(picker)[3])
    assert selected(picker) == "日本語"
    for key, is_marked in [
        ("\x12", lambda row: row["seen"]),
        ("\x1a", lambda row: bool(row["snoozed_until"])),
        ("\x18", lambda row: row["reason"] == "dismissed"),
    ]:
        for expected in (["日本語"], []):
            picker.send(key)
            until(lambda: [row["name"] for row in user.rows() if is_marked(row)], expected)  # noqa: B023
    picker.send("nothing like it")
    until(lambda: "No session matches" in text_of(picker))
    assert b"m" not in {code[-1:] for code in picker.output.split(b"\x1b[")[1:] if code[:-1].isdigit()}


def test_it_opens_on_the_headline_and_takes_loose_letters_a_paste_and_the_mouse(user):
    user.run("install", "--no-desktop")
    for name, state in [("snoozed", "blocked"), ("billing-api", "waiting"), ("web", "busy")]:
        user.session(name, state)
    user.run("snooze", "snoozed")
    picker = Terminal(user, user.binary, "pick")
    until(lambda: selected(picker), "billing-api")
    picker.send("\x1b[<65;5;2M")
    until(lambda: selected(picker), "web")
    picker.send("\x1b[<0;5;2M\x1b[<0;5;2m")
    until(lambda: "Reached nothing" in text_of(picker))
    picker.send("blapi")
    until(lambda: (selected(picker), lines_of(picker)[0].split()), ("billing-api", ["/", "blapi", "1/3"]))
    picker.send("\x15\x1b[200~" + "q\r" * 1500 + "\x1b[201~")
    until(lambda: "No session matches" in text_of(picker))


@pytest.mark.parametrize("ending", ["\x1b", "\x03", signal.SIGTERM, signal.SIGINT])
def test_the_terminal_is_given_back(user, ending):
    picker = Terminal(user, "sh", "-c", '"$0" pick; echo over; exec sleep infinity', user.binary)
    until(lambda: "No session is running" in text_of(picker))
    if isinstance(ending, str):
        picker.send(ending)
    else:
        [pid] = user.running(f"^{user.binary} pick$")
        os.kill(pid, ending)
    until(lambda: picker.output.endswith(b"\x1b[?25h\x1b[?1049lover\r\n"))
    assert termios.tcgetattr(picker.master)[3] & termios.ICANON


def test_the_peek_follows_a_resize_and_is_left_out_under_hide_details(user):
    user.run("install", "--no-desktop")
    tmux = Tmux(user)
    pane = tmux("new-window", "-d", "-P", "-F", "#{pane_pid}", "echo a secret on the screen; exec sleep infinity")
    user.session("api", pid=int(pane)).show("blocked", detail="cargo publish")
    tmux("new-session", "-d", "-s", "view", "-x", "80", "-y", "24", user.binary, "pick")

    def screen():
        return tmux("capture-pane", "-p", "-t", "view:")

    until(lambda: "a secret on the screen" in screen() and "cargo publish" in screen())
    tmux("resize-window", "-t", "view:", "-x", "30", "-y", "4")
    until(lambda: [line[:8] for line in screen().splitlines()], ["/ type t", "> ◉ api ", "", "Enter go"])
    user.run("config", "hide-details", "true")
    tmux("resize-window", "-t", "view:", "-x", "80", "-y", "24")
    until(lambda: len(screen().splitlines()) == 24 and "secret" not in screen() and "cargo" not in screen())


def test_watch_in_a_short_pane_keeps_its_top(user):
    user.session("urgent", "blocked")
    for number in range(11):
        user.session(f"project-{number}", "waiting")
    tmux = Tmux(user)
    tmux("new-session", "-d", "-s", "view", "-x", "80", "-y", "6", user.binary, "watch")
    until(lambda: "urgent" in tmux("capture-pane", "-p", "-t", "view:").partition("\n")[0])


def test_a_round_back_and_a_pick_in_zellij(user):
    user.run("install", "--no-desktop")
    log = user.start_helper("debug")
    names = ["start", "one", "two", "three", "four", "five"]
    tabs = f"""
        tab {{ {occupied("start")} }}
        tab {{ {occupied("one")} {occupied("two")} }}
        tab {{ {occupied("three")} }}
        tab {{ {occupied("four")} {occupied("five")} }}
    """
    terminal = Zellij(user, tabs, user.run("init", "zellij").stdout).attach().terminal
    for name in names:
        user.session(name, pid=await_occupant(user, name).pid).show("idle" if name == "start" else "blocked")

    def lands(keys, name):
        jump_in_zellij(log, lambda: terminal.send(keys))
        until(terminal.who_gets_keys, name)

    for name in names[1:]:
        lands("\x1bg", name)
    lands("\x1bu", "start")
    terminal.send("\x1ba")
    until(lambda: "type to filter" in text_of(terminal))
    terminal.send("thr\x1a")
    until(lambda: [row["name"] for row in user.rows() if row["snoozed_until"]], ["three"])
    lands("\r", "three")
    lands("\x1bu", "start")
