"""`report`: whose row it is, what each word does, and that it harms nothing."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from support.multiplexers import Terminal
from support.neighbour import Neighbour
from support.processes import until


class Program:
    def __init__(self, user, app="deploy"):
        self.user, self.app, self.process = user, app, user.spawn("sleep", "infinity")

    def report(self, *words):
        result = self.user.run("report", *words, "--app", self.app, "--pid", str(self.process.pid))
        assert (result.stdout, result.stderr) == ("", "")
        return self


def shown(user, *fields):
    return [tuple(row[field] for field in fields) for row in user.rows()]


def prompt(user):
    """An interactive shell, and a way to type a line at it."""
    terminal = Terminal(user, "bash", "--norc", "-i", env={"R": f"{user.binary} report"})

    def enter(line):
        terminal.send(f"{line}; touch ~/typed\r")
        until((user.home / "typed").exists)
        (user.home / "typed").unlink()

    return terminal, enter


def test_each_word_gives_its_state_and_the_row_goes_with_its_process(user):
    program, watch = Program(user), user.watch()
    for words, expected in [
        (["working"], ("busy", None, None)),
        (["blocked", "--kind", "permission", "--message", "-rf?"], ("blocked", "permission", "-rf?")),
        (["idle"], ("idle", None, None)),
        (["blocked"], ("blocked", "question", None)),
        (["blocked", "--kind", "auth"], ("blocked", "auth", None)),
        (["error", "--message", "disk full"], ("blocked", "error", "disk full")),
        (["done"], ("waiting", "finished", None)),
        (["idle"], ("waiting", "finished", None)),
    ]:
        program.report(*words)
        assert shown(user, "agent", "state", "reason", "detail") == [("deploy", *expected)]
    user.run("seen", str(program.process.pid))
    assert shown(user, "attention") == [("none",)]
    program.report("done")
    assert shown(user, "attention") == [("information",)]
    program.report("clear")
    watch.shows()
    program.report("working")
    until(lambda: watch.rows)
    program.process.kill()
    watch.shows()
    until(lambda: list(user.state.glob("reported/*")), [])


def test_at_a_prompt_or_in_a_script_the_row_is_the_shells_and_goes_once_it_is_seen(user):
    terminal, enter = prompt(user)
    script = user.script("deploy.sh", "#!/bin/sh\nsh -c '$R done --app deploy; :'\n:\n")
    for line in ("$R done --app deploy", script, f"bash -e {script}"):
        enter(line)
        assert shown(user, "pid", "state") == [(terminal.process.pid, "waiting")]
        user.run("seen", str(terminal.process.pid))
        assert user.rows() == []


def test_a_shells_row_hides_nothing_that_is_started_from_that_shell(user):
    terminal, enter = prompt(user)
    agent = user.script("agent.py", "import os, time\nos.system('$R working --app pi; touch ~/told')\ntime.sleep(600)")
    enter(f"$R done; {sys.executable} {agent} & until [ -e ~/told ]; do sleep 0.05; done")
    assert shown(user, "agent", "state") == [("script", "waiting"), ("pi", "busy")]


def test_inside_a_session_that_has_a_row_it_makes_no_second_one_and_changes_nothing(user):
    tool = "import subprocess, sys\nfor line in sys.stdin: subprocess.Popen(line.strip() + '; echo', shell=True)"
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": {"R": f"{user.binary} report"}, "text": True}
    claude, pi = (user.spawn(sys.executable, "-c", tool, **options) for _ in range(2))

    def run(agent, line):
        print(line, file=agent.stdin, flush=True)
        agent.stdout.readline()

    user.session("api", "waiting", pid=claude.pid)
    run(pi, "$R working --app pi")
    for agent in (claude, pi):
        run(agent, "$R blocked --app deploy")
        run(agent, """awk 'BEGIN { system("$R blocked; echo; sleep 600") }'""")
    assert len(list(user.state.glob("reported/*.json"))) == 4
    assert shown(user, "agent", "state") == [("claude-code", "waiting"), ("pi", "busy")]

    # A copy that the agent starts of itself, to run a hook, speaks for the agent.
    run(pi, "exec " + shlex.join([sys.executable, "-c", "import os; os.system('$R error --app pi'); print()"]))
    assert shown(user, "agent", "reason")[0] == ("pi", "error")


WRONG = {
    "finished": "possible values: idle, working",
    "done --app Claude-Code": "an agent which we follow ourselves",
    "done --app codex": "an agent which we follow ourselves",
    "done --app " + "x" * 33: "1 to 32 characters",
    "done --pid 99999999": "there is no process 99999999",
    "done --what": "unexpected argument",
    "": "<STATE>",
}


def test_a_wrong_argument_is_named_at_a_terminal_and_passes_in_silence_elsewhere(user):
    for line, message in WRONG.items():
        result = user.run("report", *shlex.split(line), check=False)
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
        terminal = Terminal(user, user.binary, "report", *shlex.split(line))
        assert terminal.process.wait() == 1
        until(lambda: message in terminal.output.decode())  # noqa: B023
    assert user.files() == {}


def test_it_reads_no_input_and_a_folder_that_cannot_be_written_is_no_failure(user):
    reader, writer = os.pipe()
    os.write(writer, b"unread")
    user.script(".local/state", "not a folder")
    assert user.run("report", "done", stdin=reader).stderr == "" and os.read(reader, 99) == b"unread"
    os.close(reader)
    os.close(writer)


def forge(user, program, **changes):
    [path] = user.state.glob(f"reported/{program.process.pid}-*.json")
    record = json.loads(path.read_text())
    record["last_other"].update(changes)
    path.write_text(json.dumps(record))


@pytest.mark.parametrize("changes", [{"app": "codex"}, {"cwd": "/" + "x" * 70_000}, {"word": "new"}, {"since": -1}])
def test_a_forged_record_gets_no_row(user, changes):
    forge(user, Program(user).report("done"), **changes)
    assert user.rows() == []


def test_a_crowd_of_rows_with_hostile_text_is_limited_and_crosses_a_link(user):
    dev = Neighbour(user)
    hostile = "\x1b]2;<b>$(x)\n" + "y" * 70_000
    urgent = Program(dev, "<b>&\x1b[31m").report("blocked", "--message", hostile)
    forge(dev, urgent, cwd="/\x1b" * 2000)
    for _ in range(70):
        Program(dev).report("working")
    dev.add()
    board = user.board()
    assert (len(board["sessions"]), board["out_of_reach"], board["wanting"]) == (64, [], 1)
    assert board["sessions"][0]["agent"] == "<b>&" and "\x1b" not in user.run("status").stdout


def test_uninstall_removes_the_records(user):
    user.run("install", "--no-desktop")
    Program(user).report("done")
    user.run("uninstall")
    assert user.files() == {}
