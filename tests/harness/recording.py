"""What every recorder needs inside its box: a log of events, a tmux to type in, and an orderly end."""

import json
import os
import re
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

HOME, RAW, HERE = "/home/user", "/home/raw", "/home/harness"
PROJECT = HOME + "/project"


def write(path, data, mode=0o644):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path + ".new", "w") as f:
        f.write(data if isinstance(data, str) else json.dumps(data, indent=1))
    os.chmod(path + ".new", mode)
    os.rename(path + ".new", path)


def until(test, seconds, describe_failure):
    end = time.time() + seconds
    while not test():
        if time.time() > end:
            raise TimeoutError(describe_failure())
        time.sleep(0.02)


class Recording:
    def __init__(self):
        self.out = Path(RAW, "events.jsonl").open("w", buffering=1)  # noqa: SIM115
        self.lock, self.tmux_lock = threading.Lock(), threading.Lock()
        self.ctl, self.rows = None, []

    def emit(self, kind, **data):
        with self.lock:
            self.out.write(json.dumps({"at": time.time(), "kind": kind, **data}) + "\n")

    def start_tmux(self, command):
        base = ["tmux", "-u", "-S", "/home/tmux.sock", "-f", "/dev/null"]
        subprocess.run([*base, "new", "-d", "-x", "120", "-y", "50", "-c", PROJECT, command], check=True)
        self.ctl = subprocess.Popen(
            [*base, "-C", "attach", "-f", "no-output,ignore-size"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            errors="replace",
        )

    def tmux(self, command):
        with self.tmux_lock:
            self.ctl.stdin.write(command + "\n")
            self.ctl.stdin.flush()
            lines = None
            for line in self.ctl.stdout:
                if re.match(r"%begin \d+ \d+ 1", line):
                    lines = []
                elif lines is not None and re.match(r"%(end|error) \d+ \d+ 1", line):
                    return "".join(lines)
                elif lines is not None:
                    lines.append(line)
            return ""

    def play(self, scenario):
        """Never returns. Leaving the pid namespace ends everything that the scenario started."""
        code = 0
        try:
            scenario(self)
        except Exception:
            traceback.print_exc()
            code = 1
        self.emit("end", ok=not code)
        sys.stderr.flush()
        os._exit(code)
