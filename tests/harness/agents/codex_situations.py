"""Codex with several threads in one process, and with a daemon or a binary that is out of the ordinary."""

import json
import os
import signal
import subprocess
from pathlib import Path
from time import sleep

from recording import PROJECT, write

from agents import watchers
from agents.mock_api import say
from agents.scenarios import approve, ask, hello, only, prompt

codex, also_without_daemon = only("codex"), only("codex", "codex-no-daemon")


@codex
def side_conversation(run):
    run.script["by the way"] = [say("Aside.")]
    pane = ask(run.start(), say(delay=20))
    run.stop_judging_by_screen()
    pane.type("/side by the way")
    pane.see(r"Aside\.")
    run.expect("busy")
    run.expect("finished", within=25)


def leave_for_a_second_task(run, first_reply):
    """Through the Command Center, while the first task works."""
    run.script["say hello"] = [say("Hello.")]
    pane = ask(run.start(), first_reply)
    run.stop_judging_by_screen()
    pane.keys("Left")
    pane.see("Command Center")
    sleep(1)
    pane.keys("n")
    pane.see("Untitled task")
    sleep(2)
    pane.type("say hello")
    pane.see("Hello")


@codex
def first_task_asks(run):
    leave_for_a_second_task(run, {**run.agent.shell("./job.sh 1"), "delay": 12})
    run.expect("permission", "finished", within=15)


@codex
def first_task_ends_and_is_unloaded(run):
    leave_for_a_second_task(run, say(delay=12))
    run.expect("finished", "finished", within=15, lasting=70)


@codex
def grandchild_asks(run):
    run.script["the child's job"] = [*run.agent.delegation("the leaf's job"), say("Child done.")]
    run.script["the leaf's job"] = [run.agent.shell("./job.sh 1"), say("Leaf done.")]
    pane = ask(run.start(), *run.agent.delegation("the child's job"), say())
    pane.wait("permission")
    sleep(3)
    approve(pane)


@also_without_daemon
def child_outlives_the_turn(run):
    run.script["the child's job"] = [say("Child done.", delay=12)]
    spawn, _ = run.agent.delegation("the child's job")
    pane = ask(run.start(), spawn, say("Started it."))
    run.stop_judging_by_screen()
    pane.see("Started it")
    run.expect("busy", lasting=5)
    run.expect("finished", within=15)


class Editor:
    """Speaks to `codex app-server` over pipes, as an editor's extension does."""

    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.server = subprocess.Popen(["/home/bin/codex", "app-server"], cwd=PROJECT, env={}, text=True, **pipes)
        self.call("initialize", clientInfo={"name": "editor", "version": "0"})

    def call(self, method, **params):
        print(json.dumps({"id": method, "method": method, "params": params}), file=self.server.stdin, flush=True)
        return next(each for each in map(json.loads, self.server.stdout) if each.get("id") == method)["result"]

    def chat(self, text):
        thread = self.call("thread/start", cwd=PROJECT, approvalPolicy="on-request")["thread"]["id"]
        self.call("turn/start", threadId=thread, input=[{"type": "text", "text": text}])


@codex
def editor_with_several_chats(run):
    run.stop_judging_by_screen()
    run.script.update(first=[run.agent.usage_limit()], second=[run.agent.shell("./job.sh 1")], third=[say(delay=30)])
    editor = Editor()
    editor.chat("first")
    run.expect("rate_limit", within=20, lasting=1)
    editor.chat("second")
    editor.chat("third")
    run.expect("rate_limit", "permission", "busy", within=15)


@also_without_daemon
def wrapped_binary(run):
    """As in Nix: the file has a hidden name, and the first argument keeps the usual one."""
    [binary] = Path("/home/dist/node_modules/@openai").glob("codex-linux-*/vendor/*/bin/codex")
    Path("/home/bin/.codex-wrapped").symlink_to(binary)
    write("/home/bin/wrapper", '#!/bin/bash\nexec -a /home/dist/codex /home/bin/.codex-wrapped "$@"\n', 0o755)
    launcher = Path("/home/bin/codex").read_text()
    write("/home/bin/codex", launcher.replace("/home/dist/node_modules/.bin/codex", "/home/bin/wrapper"), 0o755)
    hello(run.start())


@codex
def slow_mcp_server(run):
    """The daemon names no terminal while a server starts, and the turn's start must not look like an interrupt."""
    run.agent.configure('mcp_servers.slow = { command = "sleep", args = ["60"], startup_timeout_sec = 20 }')
    run.stop_judging_by_screen()
    run.script["do the task"] = [say(delay=6)]
    run.start().type("do the task")
    run.expect("busy", within=30)
    run.expect("finished", within=40)


@codex
def taken_up_by_codex_agents(run):
    first = prompt(run.start())
    run.stop_judging_by_screen()
    os.killpg(first.pid, signal.SIGHUP)
    first.wait("gone")
    second = run.pane().start("agents", until=None)
    second.see("Needs you 1", 60)
    sleep(2)
    second.keys("Enter")
    second.wait("permission")
    run.expect("permission")
    second.keys("Enter")
    run.expect("finished", within=15)


@also_without_daemon
def edited_message(run):
    pane = hello(run.start())
    run.stop_judging_by_screen()
    for key in ("Escape", "Escape", "Enter"):
        pane.keys(key)
        sleep(1)
    sleep(2)
    run.script["say hello"] = [run.agent.usage_limit()]
    pane.type(" again")
    run.expect("rate_limit", within=10)


@codex
def fork(run):
    pane = hello(run.start())
    run.stop_judging_by_screen()
    pane.type("/fork")
    sleep(4)
    ask(pane, run.agent.shell("./job.sh 1"))
    run.expect("permission", within=10)


@codex
def review(run):
    run.script["the wording"] = [say(delay=6)]
    pane = run.start()
    run.stop_judging_by_screen()
    pane.type("/review the wording")
    run.expect("busy")
    run.expect("finished", within=15)


@codex
def daemon_killed_in_a_turn(run):
    ask(run.start(), say(delay=60))
    sleep(2)
    run.stop_judging_by_screen()
    [daemon] = [each for each in watchers.processes() if each.get("locks")]
    os.kill(daemon["pid"], signal.SIGKILL)
    run.expect("error", within=20, lasting=8)
