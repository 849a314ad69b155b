"""Runs one scenario, inside its box."""

import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import product
from recording import HOME, PROJECT, RAW, Recording, until, write

from agents import catalogue, codex_daemon, mock_api, watchers
from agents.programs import PROGRAMS

PATH = "/home/bin:/usr/bin:/bin"


class Pane:
    """A tmux window with a shell, in which the agent is started. `state` is what its screen says."""

    def __init__(self, run):
        self.run, self.screen, self.state, self.pid = run, "", "gone", None
        self.is_headless = self.was_asked = False
        shell = f"PS1='\\$ ' PATH={PATH} bash --norc"
        self.id = run.tmux(f"new-window -d -P -F '#{{pane_id}}' -c {PROJECT} \"{shell}\"").strip()

    def look(self):
        screen = self.run.tmux(f"capture-pane -p -t {self.id}").rstrip()
        pid_file = Path(RAW, f"pid{self.id}")
        pid = int(pid_file.exists() and pid_file.read_text() or 0)
        if not watchers.stat(pid):
            state = "gone"
        elif self.is_headless:
            state = "busy" if self.run.has_had_request and "Done." not in screen else "unscored"
        else:
            state = self.run.agent.read_screen(screen) or ("unscored" if self.state == "gone" else self.state)
        self.was_asked = state == "busy" or (self.was_asked and state != "idle" and pid == self.pid)
        if state == "waiting" and not self.was_asked:
            state = "resumed"
        if state != self.state and self.run.is_judged_by_screen:
            self.run.emit("truth", pane=self.id, pid=pid, state=state)
        self.screen, self.state, self.pid = screen, state, pid

    def start(self, arguments="", until=("idle", "resumed")):
        self.type(f"clear; {self.run.agent.command} {arguments}")
        if until:
            self.wait(*until, seconds=120)
            time.sleep(3)
        return self

    def type(self, text):
        self.run.tmux(f"send-keys -t {self.id} -H {text.encode().hex(' ')}")
        time.sleep(1)
        self.keys("Enter")

    def keys(self, *keys):
        for key in keys:
            self.run.tmux(f"send-keys -t {self.id} {key}")
            time.sleep(0.5)

    def kill(self):
        os.killpg(self.pid, signal.SIGKILL)

    def wait(self, *states, seconds=45):
        self.until(lambda: self.state in states, states, seconds)

    def see(self, pattern, seconds=45):
        self.until(lambda: re.search(pattern, self.screen), pattern, seconds)

    def until(self, test, what, seconds):
        until(test, seconds, lambda: f"no {what}; rows: {self.run.rows}; the screen says {self.state}:\n{self.screen}")


class Run(Recording):
    """A scenario fills in `script`, and sends keys to the panes that it opens."""

    def __init__(self, agent):
        super().__init__()
        self.agent, self.script, self.panes, self.has_had_request = agent, {}, [], False
        self.is_judged_by_screen = True
        self.has_product = os.path.exists(product.BIN)
        env = {"HOME": HOME, "PATH": PATH, "LANG": "C.UTF-8"}
        self.write_scripts({**env, "TERM": "tmux-256color", "SHELL": "/bin/bash", **agent.env})
        mock_api.serve(self.script, lambda: setattr(self, "has_had_request", True))
        agent.configure()
        self.start_tmux("cat")
        self.tmux("set -g escape-time 0")
        threading.Thread(target=self.watch_screens, daemon=True).start()
        threading.Thread(target=watchers.watch, args=[self.emit], daemon=True).start()
        if self.has_product:
            subprocess.run([product.BIN, "install", "--agent", agent.name], env=env, capture_output=True, check=True)
            product.follow(self, [product.BIN, "watch", "--json"], env)
        threading.Thread(target=codex_daemon.watch, args=[self.emit], daemon=True).start()

    def write_scripts(self, env):
        write(PROJECT + "/job.sh", '#!/bin/sh\nsleep "$1"; echo finished\n', 0o755)
        variables = shlex.join(f"{name}={value}" for name, value in env.items())
        launcher = f"""#!/bin/sh
            echo $$ >{RAW}/pid$TMUX_PANE
            exec env -i {variables} TMUX=$TMUX TMUX_PANE=$TMUX_PANE /home/dist/node_modules/{self.agent.program} "$@"
        """
        write(f"/home/bin/{self.agent.name}", launcher, 0o755)

    def watch_screens(self):
        while True:
            for pane in list(self.panes):
                pane.look()
            time.sleep(0.08)

    def pane(self):
        self.panes.append(Pane(self))
        return self.panes[-1]

    def start(self):
        return self.pane().start()

    def expect(self, *words, within=4, lasting=3):
        """The rows must come to these reasons, or states where they have none, and keep them."""

        def shown():
            return sorted(row["reason"] or row["state"] for row in self.rows) if self.has_product else sorted(words)

        end = time.time() + within
        while shown() != sorted(words) and time.time() < end:
            time.sleep(0.05)
        end = time.time() + lasting
        while time.time() < end:
            assert shown() == sorted(words), "\n".join([f"{shown()}, not {words}", *(p.screen for p in self.panes)])
            time.sleep(0.05)
        self.emit("expect", rows=sorted(words))

    def stop_judging_by_screen(self):
        """A screen shows one conversation. From here on, only `expect` says what is right."""
        self.is_judged_by_screen = False
        self.emit("unjudged")


if __name__ == "__main__":
    name = sys.argv[1]
    Run(PROGRAMS[name.split("/")[0]]()).play(catalogue.ALL[name])
