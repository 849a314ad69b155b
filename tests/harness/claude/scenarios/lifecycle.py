"""The user's own commands, and how a session starts and ends."""

import signal

from claude.mock_api import say, tools
from claude.scenarios.steps import ask, bash, finish, scenario


@scenario
def clear(s):
    ask(s, say())
    finish(s, tail=1)
    s.type("/clear")
    s.sleep(6)


@scenario
def resume(s):
    ask(s, say())
    finish(s, tail=1)
    s.type("/exit")
    s.gone()
    s.sleep(1)
    s.start("--continue")
    s.sleep(2)
    s.type("/exit")
    s.gone()
    s.sleep(1)
    s.start("--resume", until=None)
    s.sleep(5)
    s.key("Enter")
    s.sleep(5)


@scenario
def resume_in_session(s):
    ask(s, say())
    finish(s, tail=1)
    s.type("/clear")
    s.sleep(2)
    s.type("/resume")
    s.sleep(3)
    s.key("Enter")
    s.sleep(5)


@scenario
def rename(s):
    ask(s, say())
    finish(s, tail=1)
    s.type("/rename my-name")
    s.sleep(2)
    s.type("once more")
    s.sleep(5)


@scenario
def shell_command(s):
    ask(s, say())
    finish(s, tail=1)
    s.type("!", enter=False)
    s.sleep(0.5)
    s.type("./job.sh 6")
    s.sleep(12)


@scenario
def slash_dialog(s):
    ask(s, say())
    finish(s, tail=1)
    for command in ("/model", "/config"):
        s.type(command)
        s.sleep(8)
        while s.state == "dialog":
            s.key("Escape")
            s.sleep(1.5)
        s.sleep(1)


@scenario
def slash_dialog_while_busy(s):
    ask(s, say(delay=14))
    s.sleep(1)
    s.type("/model")
    s.sleep(5)
    s.key("Escape")
    finish(s)


@scenario
def dialog_open_when_turn_ends(s):
    ask(s, say(delay=5))
    s.sleep(1)
    s.type("/model")
    s.sleep(9)
    s.key("Escape")
    s.sleep(3)


@scenario
def sigkill(s):
    ask(s, say(delay=30))
    s.sleep(2)
    s.signal(signal.SIGKILL)
    s.sleep(5)
    s.type("reset")
    s.sleep(2)
    s.start()
    s.sleep(3)


@scenario
def terminal_closed(s):
    ask(s, tools(bash("./job.sh 0")))
    s.wait("blocked")
    s.sleep(2)
    s.emit("user", signal="SIGHUP (pane closed)")
    s.tmux("respawn-pane -k 'sleep 99'")
    s.sleep(6)


@scenario
def sigterm(s):
    ask(s, say(delay=30))
    s.sleep(2)
    s.signal(signal.SIGTERM)
    s.sleep(5)


@scenario
def ctrl_z(s):
    ask(s, say(delay=6))
    s.sleep(2)
    s.key("C-z")
    s.sleep(10)
    s.type("fg")
    finish(s)
