"""Runs one scenario of Claude Code, inside its box."""

import json
import os
import re
import shlex
import sys
import threading
import time
from pathlib import Path

import product
from recording import HERE, HOME, PROJECT, RAW, Recording, until, write

from claude import mock_api, watchers

KEY = "sk-ant-dummy-00000000000000000000"
REGISTRATION = Path(__file__).with_name("events.json")
EVENTS = os.environ.get("HOOK_EVENTS", "").split() or [
    event["name"] for event in json.loads(REGISTRATION.read_text())["events"]
]
LOG = HERE + "/claude/log-hook.sh"


def hook(command=LOG, **extra):
    return {"hooks": [{"type": "command", "command": command, **extra}]}


class Session(Recording):
    """Scenarios edit .script, .settings, .config and .env, then call start() and send keys."""

    def __init__(self):
        super().__init__()
        self.script, self.screen, self.state, self.pid, self.alive = {}, "", None, None, True
        self.config_dir = HOME + "/.claude"
        self.settings = {"hooks": {e: [hook()] for e in EVENTS}, "permissions": {"allow": ["Bash(./allowed.sh:*)"]}}
        self.config = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {PROJECT: {"hasTrustDialogAccepted": True, "hasCompletedProjectOnboarding": True}},
        }
        self.env = {
            "HOME": HOME,
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TERM": "tmux-256color",
            "SHELL": "/bin/bash",
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{mock_api.PORT}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
        }

    def setup(self):
        write(self.config_dir + "/settings.json", self.settings)
        write(self.env.get("CLAUDE_CONFIG_DIR", HOME) + "/.claude.json", self.config)
        for name in ("allowed.sh", "job.sh"):
            write(f"{PROJECT}/{name}", '#!/bin/sh\nsleep "$1"; echo finished; exit ${2:-0}\n', 0o755)
        write(PROJECT + "/notes.txt", "hello\n")
        env = " ".join(shlex.quote(f"{k}={v}") for k, v in self.env.items())
        env += " ${TMUX:+TMUX=$TMUX TMUX_PANE=$TMUX_PANE}"
        write(
            "/home/bin/claude",
            f'#!/bin/sh\n[ -n "$SIDE" ] || echo $$ > {RAW}/pid\nexec env -i {env} {os.environ["CLAUDE_BIN"]} "$@"\n',
            0o755,
        )
        mock_api.serve(self.script, lambda label, status, _body: self.emit("api", request=label, status=status))
        if os.path.exists(product.BIN):
            product.start(self, os.environ["WITHOUT"])
        self.start_tmux("PS1='$ ' PATH=/home/bin:$PATH bash --norc")
        for target in (watchers.watch_screen, watchers.watch_files):
            threading.Thread(target=target, args=[self], daemon=True).start()

    # What scenarios call
    def start(self, args="", until=("idle", "waiting")):
        if not self.ctl:
            self.setup()
        self.state = None
        if "--permission-mode" not in args:
            args = "--permission-mode default " + args
        self.type("clear; claude " + args)
        if until:
            time.sleep(1)
            self.wait(*until, timeout=25)
            time.sleep(2)

    def type(self, text, enter=True):
        self.tmux("send-keys -H " + " ".join(f"{b:x}" for b in text.encode()))
        if enter:
            time.sleep(0.6)
            self.tmux("send-keys Enter")
        self.emit("user", text=text, **({"keys": "Enter"} if enter else {}))

    def key(self, keys):
        self.emit("user", keys=keys)
        self.tmux("send-keys " + keys)

    def until(self, test, what, timeout):
        until(test, timeout, lambda: f"no {what}; rows: {self.rows}; screen:\n{self.screen.rstrip()}")

    def wait(self, *states, timeout=30):
        self.until(lambda: self.state in states, states, timeout)

    def see(self, pattern, timeout=30):
        self.until(lambda: re.search(pattern, self.screen), pattern, timeout)

    def expect(self, state, reason=None, timeout=3):
        """With a product: its one row must soon be in this state, or the scenario fails."""
        if os.path.exists(product.BIN):
            self.until(
                lambda: [(row["state"], row["reason"]) for row in self.rows] == [(state, reason)],
                f"{state} row",
                timeout,
            )

    def holds(self, *expected, seconds=2, timeout=4):
        """With a product: its rows must soon be these, as `state` or `state/reason`, and stay so."""

        def matches():
            shown = [f"{row['state']}/{row['reason']}" for row in self.rows]
            is_same = len(shown) == len(expected) and all(map(str.startswith, shown, expected))
            return is_same or not os.path.exists(product.BIN)

        self.until(matches, expected, timeout)
        end = time.time() + seconds
        while time.time() < end:
            assert matches(), (expected, self.rows)
            time.sleep(0.02)

    def gone(self, timeout=60):
        self.until(lambda: not self.alive, "exit", timeout)

    def sleep(self, seconds):
        time.sleep(seconds)

    def signal(self, sig):
        self.emit("user", signal=sig.name)
        os.kill(self.pid, sig)


if __name__ == "__main__":
    from claude import scenarios

    Session().play(scenarios.ALL[sys.argv[1]])
