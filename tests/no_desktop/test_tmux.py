"""The whole loop in tmux, with real keys."""

import os
import re
import signal

import pytest
from harness.claude import mock_api

from support import claude, processes
from support.multiplexers import Terminal, Tmux
from support.processes import freeze, repeat_until, until
from support.releases import WITH_INIT_LINES, init_lines
from support.screen import lines_of, text_of
from support.seen import read_for_a_while, seen, stays
from support.servers import Server

PREFIX, FOCUS_IN, FOCUS_OUT = "\x02", "\x1b[I", "\x1b[O"


def status(tmux):
    return tmux("show-options", "-gqv", "@claude_code_status")


def session_in(user, occupant, state):
    return user.session(occupant.name, pid=occupant.pid).show(state)


def press(terminal, key, name):
    terminal.send(PREFIX + key)
    until(terminal.who_gets_keys, name)
    # Until the jump's command has ended, its popup may open and take the next key.
    until(lambda: terminal.user.running("status (next|back|hold)"), [])


def watchers(user):
    return user.running("status watch --tmux( --set-up)?$")


def test_a_round_a_pick_and_a_snooze_over_ssh_while_a_second_client_never_moves(user):
    server = Server(user, "dev").has_our_program()
    tmux = Tmux(server)
    tmux.load_our_lines()
    start = tmux.start("new-session", "start", "-s", "mine")
    tmux("new-session", "-d", "-s", "group", "-t", "work")
    tmux.start("new-session", "neighbour", "-s", "theirs")
    split = tmux.new_window("three")
    occupants = [
        tmux.start("new-window", "one", "-t", "mine:"),
        tmux.new_window("two"),
        split,
        tmux.start("split-window", "four", "-t", split.pane),
        tmux.start("new-session", "five", "-s", "far"),
    ]
    tmux("resize-pane", "-Z", "-t", occupants[3].pane)
    for occupant in occupants:
        session_in(server, occupant, "blocked")
    mine = Terminal(user, "ssh", "-t", "dev", f"tmux -S '{tmux.command[-1]}' attach -t mine")
    mine.user = server
    until(mine.who_gets_keys, start.name)
    theirs = tmux.attach("theirs").terminal
    until(lambda: "◉ one +4" in lines_of(mine)[-1])

    for occupant in occupants:
        assert theirs.who_gets_keys() == "neighbour"
        press(mine, tmux.key_for("next"), occupant.name)
    press(mine, tmux.key_for("back"), "start")

    mine.send(PREFIX + tmux.key_for("pick"))
    until(lambda: "type to filter" in text_of(mine))
    mine.send("fou")
    until(lambda: "> ◉ four" in text_of(mine))
    mine.send("\r")
    until(lambda: server.running("status pick"), [])
    assert mine.who_gets_keys() == "four"
    mine.send(PREFIX + tmux.key_for("snooze"))
    until(lambda: "Snoozed four until" in lines_of(mine)[-1])
    until(lambda: status(tmux), "◉ one +3 ● 2")
    assert theirs.who_gets_keys() == "neighbour"


def test_the_real_claude_code_at_a_prompt(user, tmux, api):
    api["do the task"] = [mock_api.tools(mock_api.use("Bash", command="touch approved", description="Run"))]
    project = user.home / "web"
    tmux("new-window", "-d", "-c", project, *claude.command(user.home, project), "do the task")
    until(lambda: status(tmux), "◉ web", seconds=60)
    tmux.terminal.send(PREFIX + tmux.key_for("next"))
    until(lambda: "touch approved" in text_of(tmux.terminal))
    repeat_until(lambda: tmux.terminal.send("\r"), (project / "approved").exists)
    until(lambda: status(tmux), "● web", seconds=30)
    until(lambda: tmux.terminal.send("x") or status(tmux), "◌")


def test_one_watch_for_a_server_which_rests_and_ends_with_it(user, tmux):
    session_in(user, tmux.new_window("api"), "blocked")
    until(lambda: status(tmux), "◉ api")
    [first] = watchers(user)
    for _ in range(3):
        tmux("source-file", tmux.configuration)
    until(lambda: len(watchers(user)) > 1)
    until(lambda: watchers(user), [first])
    assert tmux("show-options", "-gv", "status-format[0]").count("@claude_code_segment") == 2
    processes.until_at_rest(first)
    os.kill(first, signal.SIGTERM)
    until(lambda: status(tmux), "")
    tmux("source-file", tmux.configuration)
    until(lambda: status(tmux), "◉ api")
    tmux("kill-server")
    until(lambda: watchers(user), [])


def test_the_segment_has_a_colour_the_window_an_icon_and_the_bell_rings_only_when_asked(user, tmux):
    pane = tmux.new_window("api")
    session = session_in(user, pane, "blocked")
    tmux("select-window", "-t", "work:^")

    def icons():
        return tmux("list-windows", "-a", "-F", "#{@claude_code_icon}").split()

    until(lambda: tmux("show", "-gv", "@claude_code_segment"), "#[fg=colour16,bg=colour208] ◉ api #[default]")
    until(icons, ["◉"])
    assert tmux("display", "-p", "-t", pane.pane, "#{@claude_code_icon}") == "◉"
    bells = tmux.terminal.output.count(b"\a")
    for state, shown in [("busy", []), ("waiting", ["●"]), ("busy", [])]:
        session.show(state)
        until(icons, shown)
    user.run("config", "play-sound", "on")
    assert tmux.terminal.output.count(b"\a") == bells
    session.show("blocked")
    until(lambda: tmux.terminal.output.count(b"\a"), bells + 1)


def test_a_reload_replaces_a_watch_that_is_still_ending(user, tmux):
    session_in(user, tmux.new_window("api"), "blocked")
    until(lambda: status(tmux), "◉ api")
    [first] = watchers(user)
    # Being stopped, it keeps its claim on the server until the new one has asked for that.
    freeze(first)
    os.kill(first, signal.SIGTERM)
    claim = f"/proc/{tmux('display', '-p', '#{pid}')}/fd"
    tmux("source-file", tmux.configuration)
    [second] = until(lambda: [pid for pid in watchers(user) if pid != first and processes.has_open(pid, claim)])
    os.kill(first, signal.SIGCONT)
    until(lambda: watchers(user), [second])
    until(lambda: status(tmux), "◉ api")


def test_each_of_two_presses_that_overlap_goes_one_session_further(user, tmux):
    start = tmux.new_window("start")
    panes = [tmux.new_window(name) for name in ("one", "two", "three")]
    for pane in panes:
        session_in(user, pane, "blocked")
    tty = tmux("list-clients", "-F", "#{client_tty}")
    tmux("select-window", "-t", start.pane)
    for _ in range(10):
        for command in [user.spawn(user.binary, "next", "--quiet", "--from", tty) for _ in range(2)]:
            command.wait(30)
        assert tmux("display", "-p", "-t", "work:", "#{pane_id}") == panes[1].pane
        user.run("back", "--from", tty)


def test_a_name_stays_text_however_often_it_is_expanded(user, tmux):
    tmux("set", "-g", "@again", "#{T:@claude_code_status}")
    tmux("set", "-g", "status-right", "#{E:@again} #{E:@claude_code_status}")
    tmux("set", "-g", "status-right-length", "150")
    session = user.session("api", "blocked")
    session.register(name="#(>~/r)#[bg=red]%Y\n\x1b[31m日本;", nameSource="user")
    shown = "◉ ＃(>~/r)＃[bg=red]％Y 日本；"
    until(lambda: status(tmux), shown)
    until(lambda: lines_of(tmux.terminal)[-1].count("[bg=red]"), 2)
    tmux.terminal.send(PREFIX + tmux.key_for("pick"))
    until(lambda: re.search(r"> ◉ #\(>~/r\)#\[bg", text_of(tmux.terminal)))
    assert not (user.home / "r").exists() and b"\x1b[31m" not in tmux.terminal.output
    user.run("config", "hide-details", "on")
    until(lambda: status(tmux), "◉ api")


def test_a_reply_is_seen_only_in_a_focused_terminal_after_input(user, tmux):
    start, pane = tmux.new_window("start"), tmux.new_window("api")
    session = session_in(user, pane, "busy")
    terminal = tmux.terminal

    def stays_unseen(action):
        session.show("busy")
        until(lambda: status(tmux), "○ api")
        session.show("waiting")
        until(lambda: status(tmux), "● api")
        action()
        stays(lambda: seen(user), ["start"])

    user.run("seen", "start")
    tmux("select-window", "-t", start.pane)
    stays_unseen(lambda: tmux("select-window", "-t", pane.pane))
    terminal.send(FOCUS_OUT)
    stays_unseen(lambda: terminal.send("\x1b[<35;5;5M"))
    terminal.send(FOCUS_IN)
    until(lambda: seen(user), ["api", "start"])
    if tmux("-V") >= "tmux 3.6":
        stays_unseen(lambda: terminal.send("\x1b[?997;2n"))
    tmux("set", "-s", "focus-events", "off")
    stays_unseen(lambda: terminal.send("x"))


def test_closing_the_picker_neither_marks_the_reply_beneath_nor_ends_a_mark_as_unseen(user, tmux):
    pane, terminal = tmux.new_window("api"), tmux.terminal
    session = session_in(user, pane, "busy")
    tmux("select-window", "-t", pane.pane)
    # This is the default up to tmux 3.4. The picker then closes well after its Esc.
    tmux("set", "-s", "escape-time", "500")

    def under_the_picker(action):
        terminal.send(PREFIX + tmux.key_for("pick"))
        until(lambda: "type to filter" in text_of(terminal))
        action()
        until(lambda: status(tmux), "● api")
        read_for_a_while()
        terminal.send("\x1b")
        until(lambda: user.running("status pick"), [])

    under_the_picker(lambda: session.show("waiting"))
    stays(lambda: seen(user), [])
    terminal.send("x")
    until(lambda: seen(user), ["api"])

    under_the_picker(lambda: terminal.send("\x12"))
    terminal.send("x")
    stays(lambda: seen(user), [])


def test_a_jump_marks_where_the_user_stays_and_says_when_all_is_read(user, tmux):
    tmux("set", "-s", "focus-events", "off")
    tmux.new_window("api")
    until(lambda: status(tmux), "● api")
    press(tmux.terminal, tmux.key_for("next"), "api")
    until(lambda: status(tmux), "◌")
    tmux.terminal.send(PREFIX + tmux.key_for("next"))
    until(lambda: "All caught up" in lines_of(tmux.terminal)[-1])
    assert tmux.terminal.who_gets_keys() == "api"


def test_a_session_in_another_server_moves_nothing_and_can_be_attached(user, tmux):
    other = Tmux(user, "other socket").attach()
    other("select-window", "-t", other.new_window("neighbour").pane)
    other.start("new-session", "goal", "-s", "second")
    tty = tmux("list-clients", "-F", "#{client_tty}")
    said = user.run("focus", "goal", "--from", tty, check=False).stdout
    assert other.terminal.who_gets_keys() == "neighbour"
    [command] = re.findall(r"open in another terminal.*Run: claude-code-status (.*)", said)
    assert Terminal(user, user.binary, *command.split()).who_gets_keys() == "goal"

    tmux.terminal.send(PREFIX + tmux.key_for("pick"))
    until(lambda: "type to filter" in text_of(tmux.terminal))
    tmux.terminal.send("goal\r")
    until(lambda: "Enter attaches to it here" in text_of(tmux.terminal))
    tmux.terminal.send("\r")
    until(tmux.terminal.who_gets_keys, "goal")
    assert "no terminal in use" in user.run("next", "--from", "/dev/null", check=False).stderr


def test_a_key_uses_the_link_of_the_running_watch(user, tmux):
    server = Server(user, "dev").shares_occupants_with(user).added_by(user)
    tmux("select-window", "-t", tmux.new_window("start").pane)
    user.run("seen", "start")
    far = Tmux(server)
    session_in(server, far.new_window("api"), "blocked")
    until(lambda: status(tmux), "◉ api")
    tmux.terminal.send(PREFIX + tmux.key_for("next"))
    until(lambda: "focus --attach" in lines_of(tmux.terminal)[-1])
    tmux("new-window", "-d", "ssh", "-t", "dev", f"tmux -S '{far.command[-1]}' attach")
    until(lambda: far("list-clients"))
    log_ins = server.log_ins()
    press(tmux.terminal, tmux.key_for("next"), "api")
    tmux.terminal.send(PREFIX + tmux.key_for("snooze"))
    until(lambda: [bool(row["snoozed_until"]) for row in server.rows()], [True])
    press(tmux.terminal, tmux.key_for("back"), "start")
    assert server.log_ins() == log_ins


def test_the_bar_of_the_session_that_loads_our_lines_stays_its_own(user):
    user.run("install", "--no-desktop")
    lines = user.script("tmux.conf", user.run("init", "tmux").stdout)
    tmux = Tmux(user, "socket")
    tmux("set", "-g", "status-right", "#{host} mine\\;")
    tmux("new-session", "-d", "-s", "managed")
    tmux("set", "-t", "managed", "status-right", "theirs")
    tmux("send-keys", "-t", "managed:", f"tmux source-file {lines}", "Enter")
    until(lambda: status(tmux))
    assert tmux("show", "-gv", "status-right") == "#{host} mine;"
    assert tmux("show", "-v", "-t", "managed", "status-right") == "theirs"


@pytest.mark.parametrize("archive", WITH_INIT_LINES, ids=lambda archive: archive.name)
def test_the_lines_of_an_earlier_release_still_work(user, archive):
    user.run("install", "--no-desktop")
    tmux = Tmux(user).attach()
    tmux("source-file", user.script("tmux.conf", init_lines(user, archive, "tmux")))
    tmux("select-window", "-t", tmux.new_window("start").pane)
    session_in(user, tmux.new_window("api"), "blocked")
    until(lambda: "◉ api" in lines_of(tmux.terminal)[-1])
    press(tmux.terminal, tmux.key_for("next"), "api")
    tmux.terminal.send(PREFIX + tmux.key_for("snooze"))
    until(lambda: "Snoozed api" in lines_of(tmux.terminal)[-1])
    press(tmux.terminal, tmux.key_for("back"), "start")
    tmux.terminal.send(PREFIX + tmux.key_for("pick"))
    until(lambda: "type to filter" in text_of(tmux.terminal))


def test_keys_that_are_typed_during_a_slow_jump_reach_no_pane(user, tmux):
    inner = Tmux(user, "inner")
    session_in(user, inner.new_window("api"), "blocked")
    tmux("new-window", "-d", "env", "-u", "TMUX", *inner.command, "attach")
    tmux("select-window", "-t", tmux.new_window("start").pane)
    until(lambda: inner("list-clients") and status(tmux), "◉ api ● 1")
    server = int(inner("display", "-p", "#{pid}"))
    freeze(server)
    tmux.terminal.send(PREFIX + tmux.key_for("next"))
    until(lambda: "Jumping" in text_of(tmux.terminal))
    tmux.terminal.send("too soon\r")
    until(lambda: "too" in text_of(tmux.terminal))
    os.kill(server, signal.SIGCONT)
    until(tmux.terminal.who_gets_keys, "api")
    assert "soon" not in (user.home / "typed").read_text()
