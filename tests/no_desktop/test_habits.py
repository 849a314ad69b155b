"""Awkward habits in tmux and zellij, with real keys. The rules themselves are tested in crates/helper/tests."""

import time

from support.commands import jump_in_zellij
from support.multiplexers import Zellij, occupied
from support.occupants import OCCUPANT, await_occupant
from support.processes import freeze, until
from support.screen import lines_of, text_of
from support.seen import read_for_a_while, seen, stays
from support.servers import Server, serving

PREFIX = "\x02"


def status(tmux):
    return tmux("show-options", "-gqv", "@claude_code_status")


def session_in_front(user, tmux, state):
    pane = tmux.new_window("api")
    session = user.session("api", pid=pane.pid).show(state)
    tmux("select-window", "-t", pane.pane)
    return session, pane


def test_nothing_is_seen_under_the_picker_or_by_another_terminal_and_detaching_counts(user, tmux):
    session, _ = session_in_front(user, tmux, "busy")
    desk = tmux.terminal
    tmux("new-session", "-d", "-s", "mail", "cat")
    laptop = tmux.attach("mail").terminal
    desk.send(PREFIX + "G")
    until(lambda: "type to filter" in text_of(desk))
    session.show("waiting")
    stays(lambda: desk.send("\x1b[B") or seen(user), [])

    session.show("busy")
    desk.send("\x03")
    until(lambda: user.running("status pick") == [] and "○ api" in status(tmux))
    session.show("waiting")
    read_for_a_while()
    laptop.send("abc")
    stays(lambda: seen(user), [])

    session.show("busy")
    desk.send("go on\r")
    until(lambda: "○ api" in status(tmux))
    session.show("waiting")
    read_for_a_while()
    assert seen(user) == []
    desk.send(PREFIX + "d")
    until(lambda: seen(user), ["api"])


def test_a_dropped_connection_is_no_input(user, tmux):
    session, _ = session_in_front(user, tmux, "busy")
    tmux.terminal.send("go on\r")
    until(lambda: "○ api" in status(tmux))
    session.show("waiting")
    read_for_a_while()
    tmux.terminal.hang_up()
    until(lambda: tmux("list-clients"), "")
    stays(lambda: seen(user), [])


def test_visits_of_two_seconds_by_tmuxs_own_keys_count_also_in_copy_mode(user, tmux):
    names = ["one", "scrolled", "two"]
    for name in names:
        user.session(name, pid=tmux.new_window(name).pid).show("waiting")
    until(lambda: "+2" in status(tmux))
    for name in names:
        tmux.terminal.send(PREFIX)
        time.sleep(0.35)
        tmux.terminal.send("n" + (PREFIX + "[" if name == "scrolled" and tmux("-V") >= "tmux 3.4" else ""))
        time.sleep(2.2)
    tmux.terminal.send(PREFIX + "n")
    until(lambda: seen(user), names)


def test_each_key_answers_and_back_restores_the_zoom(user, tmux):
    _, pane = session_in_front(user, tmux, "blocked")
    editor = tmux("split-window", "-P", "-F", "#{pane_id}", "-t", pane.pane, "cat")
    tmux("resize-pane", "-Z", "-t", editor)
    for key, answer, place in [
        ("b", "Nowhere to go back to", f"{editor} 1"),
        ("g", "api, 1 of 1", f"{pane.pane} 0"),
        ("b", "Back", f"{editor} 1"),
    ]:
        tmux.terminal.send(PREFIX + key)
        until(lambda: lines_of(tmux.terminal)[-1].strip(), answer)
        assert tmux("display", "-p", "-t", "work:", "#{pane_id} #{window_zoomed_flag}") == place


def test_nothing_is_all_caught_up_behind_a_frozen_link_or_beside_a_snooze(user, tmux):
    Server(user, "dev").added_by(user)
    user.session("api", "waiting")
    user.run("snooze", "api")
    assert user.run("next").stdout == "All caught up, apart from 1 snoozed session\n"
    [far_end] = until(lambda: len(serving(user)) == 1 and serving(user))
    freeze(far_end)
    result = user.run("next", check=False)
    assert (result.returncode, result.stdout) == (1, "dev does not answer\n")


def test_zellijs_floating_panes_are_left_as_they_were(user):
    user.run("install", "--no-desktop")
    log = user.start_helper("debug")
    tabs = f"tab {{ {occupied('start')} }}\ntab {{ {occupied('api')} }}"
    zellij = Zellij(user, tabs, user.run("init", "zellij").stdout).attach()
    terminal = zellij.terminal
    user.session("api", pid=await_occupant(user, "api").pid).show("blocked")
    zellij("new-pane", "--floating", "--", OCCUPANT, "scratch")
    await_occupant(user, "scratch")
    until(terminal.who_gets_keys, "scratch")
    for keys, name in [("\x1bg", "api"), ("\x1bu", "scratch")]:
        jump_in_zellij(log, lambda: terminal.send(keys))  # noqa: B023
        until(terminal.who_gets_keys, name)
    terminal.send("\x1bf")
    until(terminal.who_gets_keys, "start")
    terminal.send("\x1ba")
    until(lambda: "type to filter" in text_of(terminal))
    terminal.send("\x1b")
    until(lambda: user.running("status pick"), [])
    until(terminal.who_gets_keys, "start")
