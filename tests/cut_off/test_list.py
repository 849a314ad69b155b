"""The list of cut-off sessions, with stand-ins for the agent."""

import os
import re
import shutil
import signal

import pytest

from support.multiplexers import Terminal, Zellij
from support.processes import until
from support.screen import text_of
from support.seen import read_for_a_while, seen, stays
from support.session import millis

AGENT = '#!/bin/sh\nprintf "%s\\0" "$PWD" "${CLAUDE_CONFIG_DIR-unset}" "$@" >~/started\n'


def cut_off(user, project="api", **variables):
    terminal = Terminal(user, "sleep", "infinity", env=variables)
    session = user.session(project, pid=terminal.process.pid).write("user", "go on").hook("UserPromptSubmit")
    session.show("busy")
    user.watch()
    until(lambda: (user.kept / "roster.json").exists() and session.id in (user.kept / "roster.json").read_text())
    os.kill(terminal.process.pid, signal.SIGKILL)
    until(lambda: session.id in str(user.board()["cut_off"]))
    return session


@pytest.mark.parametrize("folder", ['it\'s "here" $(x)', "two\nlines\x1b[31m", "-rf"])
def test_a_folder_stays_text_in_what_is_printed(user, folder):
    session = cut_off(user, folder)
    user.script("bin/claude", AGENT)
    printed = user.run("reopen", "--print").stdout
    assert len(printed.splitlines()) == 1 and "\x1b" not in printed
    user.call("/bin/bash", "-c", printed, env={"PATH": f"{user.home}/bin"})
    assert (user.home / "started").read_text().split("\0") == [str(session.cwd), "unset", "--resume", session.id, ""]


def test_it_says_why_when_the_agent_the_transcript_or_the_folder_is_gone_and_keeps_the_entry(user, tmux):
    session = cut_off(user)
    said = user.home / "said"

    def refusal():
        said.unlink(missing_ok=True)
        tmux("new-window", "-d", f"{user.binary} reopen api 2>~/draft; mv ~/draft {said}")
        until(said.exists, seconds=40)
        return said.read_text()

    user.script(".bashrc", "PATH=/usr/bin\n")
    assert "`claude` is not on your PATH" in refusal()
    session.transcript.unlink()
    assert "its transcript is gone" in refusal()
    shutil.rmtree(session.cwd)
    assert "its folder is gone" in refusal()
    assert user.run("dismiss", "api").stdout == "Dismissed api, which was cut off\n"
    assert user.board()["cut_off"] == []


def test_the_picker_lists_it_and_opens_it_in_a_tab_of_zellij(user):
    user.run("install", "--no-desktop")
    session = cut_off(user)
    user.script("bin/claude", AGENT)
    user.script(".bashrc", "PATH=~/bin:$PATH\n")
    bar = user.watch(flag="--waybar")
    assert (bar.boards[-1]["text"], bar.boards[-1]["class"]) == ("↻ api", "cut-off")
    terminal = Zellij(user, config=user.run("init", "zellij").stdout).attach().terminal
    terminal.send("\x1ba")
    until(lambda: "Was at work" in text_of(terminal))
    until(lambda: bar.boards[-1]["class"], "idle")
    terminal.send("\r")
    until(lambda: (user.home / "started").exists() and session.id in (user.home / "started").read_text())


def test_hide_details_covers_it_a_damaged_list_shows_and_uninstall_removes_it(user):
    user.run("install", "--no-desktop")
    terminal = Terminal(user, "sleep", "infinity")
    session = user.session("api", pid=terminal.process.pid).register(name="secret", nameSource="user")
    session.hook("UserPromptSubmit").show("blocked", detail="cargo publish")
    bar = user.watch(flag="--waybar")
    until((user.kept / "roster.json").exists)
    terminal.process.kill()
    until(lambda: bar.boards[-1]["text"], "↻ secret")
    assert "cargo" not in (user.kept / "roster.json").read_text()
    user.run("config", "hide-details", "on")
    until(lambda: "secret" not in str(bar.boards[-1]))
    user.end_helper()
    until(user.helpers)
    (user.kept / "roster.json").write_text("{")
    until(lambda: "roster.json" in bar.boards[-1]["tooltip"])
    user.run("uninstall")
    assert not user.kept.exists()


def test_entries_of_one_project_are_told_apart_by_titles_that_are_never_stored(user):
    titles = ["Fix the race", "Add dark mode", None, None]
    sessions = []
    for title in titles:
        session = user.session("shop", pid=Terminal(user, "sleep", "infinity").process.pid)
        sessions.append(session.write("ai-title", aiTitle=title).show("busy"))
    watch = user.watch()
    until(lambda: (user.kept / "roster.json").exists() and sessions[-1].id in (user.kept / "roster.json").read_text())
    for pid in [watch.process.pid, *user.helpers(), *(session.pid for session in sessions)]:
        os.kill(pid, signal.SIGKILL)
    names = [f"shop ({title or session.id[:8]})" for title, session in zip(titles, sessions, strict=True)]
    until(lambda: sorted(entry["name"] for entry in user.board()["cut_off"]), sorted(names))
    assert len({entry["ended_at"] for entry in user.board()["cut_off"]}) == 1
    assert "ended after" in user.run("reopen").stdout and "race" not in (user.kept / "roster.json").read_text()
    assert sessions[1].id in user.run("reopen", "Add dark mode", "--print").stdout


def cut_off_together(user, count):
    terminals = [Terminal(user, "sleep", "infinity") for _ in range(count)]
    for number, terminal in enumerate(terminals):
        last = user.session(f"p{number}", "busy", pid=terminal.process.pid)
    until(lambda: (user.kept / "roster.json").exists() and last.id in (user.kept / "roster.json").read_text())
    for terminal in terminals:
        terminal.process.kill()
    until(lambda: len(calling(user)), count)


def calling(user):
    return {entry["name"] for entry in user.board()["cut_off"] if entry["attention"] != "none"}


def test_the_menu_reaches_every_entry_of_a_long_list_and_each_calls_until_it_is_shown(panel, user):
    def page_above(label):
        texts = until(lambda: label in panel.menu() and panel.menu())
        return {text for text in texts if re.match(r"p\d", text)}

    cut_off_together(user, 7)
    until(lambda: panel.indicator()[::2], ["cut-off", "+6"])
    panel.open_menu()
    first = page_above("Show 2 Others")
    second = {f"p{number}" for number in range(7)} - first
    until(lambda: calling(user), second)
    panel.keys("Escape")
    until(lambda: panel.indicator()[::2], ["cut-off", "+1"])
    panel.open_menu()
    assert page_above("Show 5 Others") == second
    until(lambda: calling(user), set())
    panel.click("Show 5 Others")
    assert page_above("Show 2 Others") == first


def test_an_entry_calls_until_the_picker_has_shown_it(user):
    user.watch()
    cut_off_together(user, 7)
    picker = Terminal(user, "sh", "-c", 'stty rows 6 && exec "$0" pick', user.binary)
    shown = until(lambda: "Enter reopen" in text_of(picker) and re.findall(r"↻ (p\d)", text_of(picker)))
    assert len(shown) < 7
    until(lambda: calling(user), {f"p{number}" for number in range(7)} - set(shown))
    picker.send("\x1b[B" * 6)
    until(lambda: calling(user), set())


def test_a_reply_that_reopening_puts_in_front_calls_until_the_user_comes_back_to_it(user, tmux_with_our_lines):
    tmux = tmux_with_our_lines
    earlier = cut_off(user)
    pane = tmux.new_window("api")
    tmux.terminal.send("\x02n")
    until(tmux.terminal.who_gets_keys, "api")
    user.session("api", pid=pane.pid, session_id=earlier.id).register("idle", startedAt=millis())
    until(user.states, [("api", "waiting", "interrupted")])
    read_for_a_while()
    tmux.terminal.send("\x02l")
    stays(lambda: seen(user), [])
    tmux.terminal.send("\x02l")
    until(lambda: seen(user), ["api"])
