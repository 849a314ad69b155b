"""Real tmux and zellij servers on private sockets, with real clients on ptys."""

import contextlib
import fcntl
import json
import os
import pty
import re
import struct
import termios
import threading

from support.occupants import OCCUPANT, await_occupant, who_gets_keys
from support.processes import until

ZELLIJ = "/mnt/bin/zellij"


class Terminal:
    """A pty with a command in it, as in a terminal window."""

    def __init__(self, user, *command, env=None, cwd=None, columns=160):
        self.user, self.output = user, b""
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, columns, 0, 0))
        options = {"stdin": slave, "stdout": slave, "stderr": slave, "cwd": cwd or user.home}
        self.process = user.spawn(
            "setsid", "--ctty", *command, env={"TERM": "xterm-256color", **(env or {})}, **options
        )
        self.name = os.ttyname(slave)
        os.close(slave)
        user.terminals.append(self)
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self.master, 65536):
                self.output = self.output[-500_000:] + data

    def close(self):
        self.reader.join()
        os.close(self.master)

    def hang_up(self):
        """As when its connection drops. The reader's end stays open until its read returns, so we give it a byte."""
        with open(os.devnull) as nothing, open(os.open(self.name, os.O_WRONLY | os.O_NOCTTY), "w") as slave:
            os.dup2(nothing.fileno(), self.master)
            slave.write(" ")

    def send(self, keys):
        os.write(self.master, keys.encode())

    def who_gets_keys(self):
        return who_gets_keys(self.user, lambda line: self.send(line + "\r"))


class Tmux:
    def __init__(self, user, socket="tmux, socket"):
        self.user = user
        self.command = ["tmux", "-u", "-f", "/dev/null", "-S", str(user.home / socket)]
        self("new-session", "-d", "-s", "work", "-x", "160", "-y", "50", "cat")

    def __call__(self, *arguments):
        return self.user.call(*self.command, *arguments).stdout.strip()

    def attach(self, session="work"):
        before = self("list-clients").count("\n") + bool(self("list-clients"))
        self.terminal = Terminal(self.user, *self.command, "attach", "-t", session)
        until(lambda: len(self("list-clients").splitlines()), before + 1)
        return self

    def load_our_lines(self):
        """Returns once the last of the keys is bound, and the headline is kept."""
        self.configuration = self.user.script("tmux.conf", self.user.run("init", "tmux").stdout)
        self("source-file", self.configuration)
        until(lambda: self("show-options", "-gqv", "@claude_code_status"), seconds=30)
        return self

    def key_for(self, command):
        """Some versions of tmux have our usual keys."""
        return re.search(rf"-T prefix +(\S+) +run-shell.*status {command}", self("list-keys"))[1]

    def start(self, verb, name, *options, folder=()):
        pane = self(verb, "-d", "-P", "-F", "#{pane_id}", *options, "env", OCCUPANT, name, *folder)
        occupant = await_occupant(self.user, name)
        occupant.pane = pane
        return occupant

    def new_window(self, name, title="window", *options):
        return self.start("new-window", name, "-t", "work:", "-n", title, *options)


def occupied(name, attributes="", folder=None):
    """A zellij layout's pane."""
    arguments = " ".join(json.dumps(str(word)) for word in [name, *([folder] if folder else [])])
    return f'pane command="{OCCUPANT}" {attributes} {{ args {arguments}; }}\n'


class Zellij:
    def __init__(self, user, tabs='tab name="start" { pane command="cat"; }', config="", name="work"):
        self.user, self.name = user, name
        user.env["ZELLIJ_SOCKET_DIR"] = str(user.home / "zellij sockets")
        folder = user.home / ".config/zellij"
        (folder / "layouts").mkdir(parents=True, exist_ok=True)
        (folder / "config.kdl").write_text(f"show_startup_tips false\nshow_release_notes false\n{config}\n")
        (folder / f"layouts/{name}.kdl").write_text(f"layout {{\n{tabs}\n}}\n")
        self.command = [ZELLIJ, "--session", name, "--new-session-with-layout", name]

    def __call__(self, *arguments, check=True):
        return self.user.call(ZELLIJ, f"--session={self.name}", "action", *arguments, check=check, timeout=10).stdout

    def attach(self, command=None):
        self.terminal = Terminal(self.user, *(command or self.command))
        # zellij 0.45 can hang if it is asked anything before its first frame, in which it sets the title.
        until(lambda: b"\x1b]0;" in self.terminal.output, seconds=30)
        return self.await_client()

    def await_client(self):
        until(lambda: "terminal_" in self("list-clients", check=False), seconds=30)
        return self

    def detach(self):
        self.terminal.process.kill()
        until(lambda: "terminal_" in self("list-clients"), False)

    def new_tab(self, name, title):
        layout = self.user.home / f"{name}.kdl"
        layout.write_text(f"layout {{\n{occupied(name)}}}\n")
        self("new-tab", f"--name={title}", "--layout", layout)
        return await_occupant(self.user, name)
