"""How the real agents end, and opening them again."""

import json
import os
import re
import shlex
import shutil
import signal
import time

import pytest
from harness.claude import mock_api

from support import agents, claude
from support.multiplexers import Tmux
from support.processes import kill, repeat_until, until
from support.screen import lines_of

ASK = [mock_api.tools(mock_api.use("Bash", command="touch approved", description="Run"))]


def listed(user):
    return sorted((each["name"], each["state"], each["attention"]) for each in user.board()["cut_off"])


def roster(user):
    file = user.kept / "roster.json"
    machines = json.loads(file.read_text())["machines"] if file.exists() else {}
    return {entry["name"]: entry for entries in machines.values() for entry in entries.values()}


def await_judgement(user, name, conversation=None):
    """Waits until the entry has ended or gone. With `conversation`, it may also have moved on from that one."""

    def is_judged():
        entry = roster(user).get(name)
        return entry is None or entry["has_ended"] or conversation not in (None, entry["id"])

    until(is_judged, seconds=40)


class Claudes:
    """Sessions of the real Claude Code, each in a window of tmux with a shell around it."""

    def __init__(self, user, names, tmux=None):
        self.user, self.tmux, self.panes = user, tmux or Tmux(user), {}
        self.folders = {name: user.home / name for name in names}
        self.command = claude.command(user.home, *self.folders.values())
        exports = [word for word in self.command if word.startswith(("ANTHROPIC", "CLAUDE"))]
        user.script(".bashrc", f"export PATH=/mnt/bin:$PATH {shlex.join(exports)}\n")

    def start(self, name, *arguments, wrapper=(), variables=()):
        command = [*wrapper, *self.command[:2], *variables, *self.command[2:], *arguments]
        window = "new-window", "-d", "-P", "-F", "#{pane_id}", "-c", self.folders[name]
        self.panes[name] = self.tmux(*window, "sh", "-c", '"$@"; exec sh', "-", *command)

    def row(self, name, state):
        def find():
            return next((row for row in self.user.rows() if row["cwd"] == str(self.folders[name])), {})

        until(lambda: find().get("state"), state, seconds=90)
        until(lambda: roster(self.user).get(find()["name"], {}).get("had", {}).get("state"), state)
        return find()

    def type(self, name, *keys):
        for key in keys:
            self.tmux("send-keys", "-t", self.panes[name], key)
            time.sleep(0.4)  # Claude Code takes quicker keys for a paste.


def test_each_ending_of_claude_code_gives_the_right_list(user, api):
    api["ask"] = ASK
    api["work"] = [mock_api.hang()]
    states = {"ask": "blocked", "work": "busy", "reply": "waiting"}
    endings = {
        "exit": ("reply", ["/exit", "Enter"]),
        "ctrl-d": ("reply", ["C-d", "C-d"]),
        "clear": ("reply", ["/clear", "Enter"]),
        "ctrl-c": ("work", ["C-c", "C-c", "C-c", "C-c"]),
        "closed": ("ask", "kill-pane"),
        "read": ("reply", "kill-pane"),
        "term": ("reply", signal.SIGTERM),
        "kill": ("work", signal.SIGKILL),
    }
    sessions = Claudes(user, [*endings, "scripted"])
    user.run("install", "--no-desktop")
    user.start_helper()
    sessions.start("scripted", "-p", "work")
    for name, (message, _) in endings.items():
        sessions.start(name, message)
    rows = {name: sessions.row(name, states[message]) for name, (message, _) in endings.items()}
    user.run("seen", "read")
    sessions.tmux("kill-pane", "-t", sessions.panes["scripted"])
    for name, (_, ending) in endings.items():
        if isinstance(ending, list):
            sessions.type(name, *ending)
        elif ending == "kill-pane":
            sessions.tmux(ending, "-t", sessions.panes[name])
        else:
            os.kill(rows[name]["pid"], ending)
        await_judgement(user, name, rows[name]["id"])
    assert listed(user) == [
        ("closed", "blocked", "recovery"),
        ("kill", "busy", "recovery"),
        ("term", "waiting", "recovery"),
    ]
    result = user.run("next", check=False)
    assert result.returncode == 1 and result.stdout.startswith("The list can reopen what was cut off: ")
    assert "Was waiting for your answer" in user.run("reopen").stdout
    assert {attention for *_, attention in listed(user)} == {"none"}


@pytest.mark.long
def test_a_move_to_the_background_a_switch_and_a_failed_resume_cut_nothing_off(user, api):
    sessions = Claudes(user, ["moved", "switched", "killed"])
    user.run("install", "--no-desktop")
    user.start_helper()
    for name in sessions.folders:
        sessions.start(name, "reply")
    moved, switched, killed = (sessions.row(name, "waiting") for name in sessions.folders)

    def ids():
        return {entry["id"] for entry in roster(user).values()}

    sessions.type("moved", "/bg", "Enter")
    until(lambda: moved["id"] not in ids(), seconds=60)
    sessions.type("switched", "/clear", "Enter")
    until(lambda: switched["id"] not in ids(), seconds=30)
    sessions.type("switched", f"/resume {switched['id']}", "Enter")
    until(lambda: switched["id"] in ids(), seconds=30)

    kill(killed["pid"])
    await_judgement(user, "killed")
    next(user.account.glob(f"projects/*/{killed['id']}.jsonl")).unlink()
    sessions.start("killed", "--resume", killed["id"])
    until(lambda: "No conversation" in sessions.tmux("capture-pane", "-p", "-t", sessions.panes["killed"]), seconds=60)
    time.sleep(6)  # An end is judged up to five seconds later.
    assert listed(user) == [("killed", "waiting", "recovery")]


def test_a_shutdown_in_which_the_helper_dies_first_twice_in_a_row(user, api):
    sessions = Claudes(user, ["unread", "read", "later"])
    user.run("install", "--no-desktop")

    def reboot(*names):
        user.start_helper()
        for name in names:
            sessions.start(name, "reply")
        pids = [sessions.row(name, "waiting")["pid"] for name in names]
        if "read" in names:
            user.run("seen", "read")
            until(lambda: roster(user)["read"]["had"]["is_open"], False)
        user.end_helper()
        for pid in pids:
            os.kill(pid, signal.SIGTERM)
        until(user.rows, [])
        file = user.kept / "roster.json"
        file.write_text(file.read_text().replace(roster(user)[names[0]]["boot"], "an earlier boot"))

    reboot("unread", "read")
    assert listed(user) == [("read", "waiting", "none"), ("unread", "waiting", "recovery")]
    reboot("later")
    assert [name for name, *_ in listed(user)] == ["later", "read", "unread"]


def eight_sessions(user):
    """They are in two accounts and a worktree, and tmux is killed with all of them. Returns each one's folder by id."""
    names = ["repository", "repository-fix", *(f"project{number}" for number in range(6))]
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@b", "-C", "repository"]
    user.call("git", "init", "repository")
    user.call(*git, "commit", "--allow-empty", "-m", "first")
    user.call(*git, "worktree", "add", "../repository-fix")
    sessions, work = Claudes(user, names, Tmux(user, "first socket")), user.home / "work account"
    work.mkdir()
    shutil.copy(user.home / ".claude.json", work)
    user.run("install", "--config-dir", work, "--config-dir", user.account)
    for name in names:
        message = "ask" if name == "project2" else "reply"
        sessions.start(name, message, variables=[f"CLAUDE_CONFIG_DIR={work}"] * (name >= "project4"))
    states = ["blocked", *["waiting"] * 7]
    until(lambda: sorted(entry["had"]["state"] for entry in roster(user).values()), states, seconds=120)
    folders = {row["id"]: row["cwd"] for row in user.rows()}
    user.run("seen", "project0")
    until(lambda: roster(user)["project0"]["had"]["is_open"], False)
    time.sleep(1)  # A session is judged by what it had a second before its end.
    sessions.tmux("kill-server")
    until(lambda: len(listed(user)), 8, seconds=30)
    return folders


def are_all_back(user, folders):
    until(lambda: (listed(user), {row["id"]: row["cwd"] for row in user.rows()}), ([], folders), seconds=120)
    until(lambda: [row["name"] for row in user.rows() if row["attention"] == "none"], ["project0"])
    assert ("project2", "waiting", "interrupted") in user.states()


@pytest.fixture
def requests():
    labels = []
    server = mock_api.serve({"ask": ASK}, lambda label, *_: labels.append(label))
    yield labels
    server.shutdown()
    server.server_close()


def test_eight_sessions_are_brought_back_in_tmux(user, tmux, requests):
    user.run("config", "track-seen", "off")
    folders = eight_sessions(user)
    requests.clear()
    until(lambda: "↻" in lines_of(tmux.terminal)[-1])
    tmux("new-window", "-d", user.binary, "reopen", "--all")
    are_all_back(user, folders)
    assert requests == []

    assert "project1" in tmux("list-windows", "-a", "-F", "#{window_name}").split()

    # The window keeps a shell in the session's folder.
    [row] = [row for row in user.rows() if row["name"] == "project1"]
    os.kill(row["pid"], signal.SIGTERM)
    until(
        lambda: f"bash {row['cwd']}" in tmux("list-panes", "-a", "-F", "#{pane_current_command} #{pane_current_path}")
    )


@pytest.mark.long
def test_eight_sessions_are_brought_back_on_gnome(user, panel, requests):
    user.run("config", "track-seen", "off")
    user.call("gsettings", "set", "org.gnome.desktop.default-applications.terminal", "exec", "foot")
    folders = eight_sessions(user)
    requests.clear()
    until(lambda: panel.indicator()[::2], ["cut-off", "+6"])
    panel.open_menu()
    until(lambda: "Reopen All" in panel.menu())
    panel.shot("cut-off.png")
    panel.click("Reopen All")
    are_all_back(user, folders)
    assert requests == []


def test_what_would_have_more_rights_than_it_had_is_never_started(user, tmux, api):
    sessions = Claudes(user, ["limited", "sandboxed"], Tmux(user, "first socket"))
    sessions.start("limited", "reply", "--disallowedTools=Write")
    sessions.start("sandboxed", "reply", wrapper=["bwrap", "--dev-bind", "/", "/"])
    forged = sessions.tmux("new-window", "-d", "-P", "-F", "#{pane_pid}", "exec sleep infinity")
    user.session("forged", pid=int(forged)).hook("UserPromptSubmit").hook("Stop")
    until(lambda: [entry["had"]["state"] for entry in roster(user).values()], ["waiting"] * 3, seconds=90)
    sessions.tmux("kill-server")
    until(lambda: len(listed(user)), 3, seconds=30)

    windows = tmux("list-windows")
    seat = "--from", tmux("list-clients", "-F", "#{client_tty}")
    for name, why in [("limited", "--disallowedTools"), ("sandboxed", "sandbox"), ("forged", "only from a record")]:
        assert why in user.run("reopen", name, *seat, check=False).stderr
    assert user.run("reopen", "--all", *seat).stdout.count("Left ") == 3
    assert all(line.startswith("#") for line in user.run("reopen", "--print").stdout.splitlines())
    assert "Write" not in (user.kept / "roster.json").read_text()
    assert (tmux("list-windows"), user.rows()) == (windows, [])


@pytest.mark.long
@pytest.mark.parametrize("agent", ["codex", "opencode", "opencode2"])
def test_the_other_agents_are_listed_unless_the_user_quits_them(user, agent):
    server = agents.serve()
    tmux = Tmux(user)

    def start(name):
        command = getattr(agents, agent)(user.home, user.home / name)
        user.run("install", "--no-desktop", "--agent", agent.rstrip("2"))
        pane = tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "sh", "-c", '"$@"; exec sh', "-", *command)

        def answer_the_screen():
            screen = tmux("capture-pane", "-p", "-t", pane)
            # opencode 2 can open this dialog at any moment after its first start.
            if "What's new" in screen:
                tmux("send-keys", "-t", pane, "Escape")
            # The first Enter sends the task, and a later one approves its command.
            elif "do the task" in screen:
                tmux("send-keys", "-t", pane, "Enter")
            # Both agents say this once their input box takes keys.
            elif re.search("Ask (anything|Codex)", screen):
                tmux("send-keys", "-t", pane, "do the task")

        repeat_until(answer_the_screen, (user.home / name / "approved").exists, seconds=120)
        until(lambda: roster(user).get(name, {}).get("had", {}).get("state"), "waiting", seconds=60)
        return pane, roster(user)[name]["process"]["pid"]

    user.watch()
    try:
        pane, _ = start("quit")
        repeat_until(lambda: tmux("send-keys", "-t", pane, "C-d"), lambda: "quit" not in str(user.states()))
        await_judgement(user, "quit")
        for name in ("closed", "killed"):
            pane, pid = start(name)
            time.sleep(10)  # A key just before the end would be taken for quitting.
            tmux("kill-pane", "-t", pane) if name == "closed" else kill(pid)
            await_judgement(user, name)
        assert listed(user) == [("closed", "waiting", "recovery"), ("killed", "waiting", "recovery")]
    finally:
        server.shutdown()
        server.server_close()
