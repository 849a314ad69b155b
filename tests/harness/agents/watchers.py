"""Samples the agents' processes and Codex's rollout files, and emits each change."""

import contextlib
import json
import os
import re
import time
from pathlib import Path

from recording import HOME


def stat(pid):
    """The fields of /proc/PID/stat after the name. None if the process is dead."""
    with contextlib.suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
        return None if fields[0] in "ZX" else fields


def open_files(folder):
    for link in (folder / "fd").iterdir():
        with contextlib.suppress(OSError):
            yield os.readlink(link)


def commands(folder):
    """Its children, apart from the host that runs a model's scripts."""
    for children in folder.glob("task/*/children"):
        with contextlib.suppress(OSError):
            for pid in children.read_text().split():
                if not Path(f"/proc/{pid}/comm").read_text().startswith("codex-code-mode"):
                    yield int(pid)


def threads_named_above(pid):
    while pid != "1" and (fields := stat(pid)):
        yield from re.findall(r"CODEX_THREAD_ID=([\w-]+)", Path(f"/proc/{pid}/environ").read_text())
        pid = fields[1]


def describe(folder):
    """None unless it is an agent's. A Codex also has the ports that it listens on and the threads that it has locked."""
    words, fields = (folder / "cmdline").read_text().split("\0")[:-1], stat(folder.name)
    if not fields or words[:1] == ["env"] or not any(re.match("/home/(dist|user/.codex)/", word) for word in words[:3]):
        return None
    argv = " ".join(map(os.path.basename, words))[:60]
    process = {"pid": int(folder.name), "group": int(fields[2]), "tty": fields[4] != "0", "argv": argv}
    if argv.split()[0] == "codex":
        held = list(open_files(folder))
        sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
        listening = [each for each in sockets if each[3] == "0A" and f"socket:[{each[9]}]" in held]
        process["ports"] = sorted(int(each[1][-4:], 16) for each in listening)
        process["commands"] = sorted(commands(folder))
        process["run_by"] = sorted(set(threads_named_above(folder.name)))
        process["locks"] = sorted(re.findall(r"thread-writer-locks/([\w-]+)\.lock", " ".join(held)))
    return process


def processes():
    for folder in sorted(Path("/proc").glob("[0-9]*"), key=lambda folder: int(folder.name)):
        with contextlib.suppress(OSError):
            if process := describe(folder):
                yield process


def watch(emit):
    known, lines_read = None, {}
    while True:
        if (now := list(processes())) != known:
            known = now
            emit("processes", now=now)
        for path in Path(HOME).glob(".codex/sessions/*/*/*/*.jsonl"):
            whole_lines = path.read_bytes().split(b"\n")[:-1]
            for line in whole_lines[lines_read.get(path, 0) :]:
                emit("file", file=path.name, record=json.loads(line))
            lines_read[path] = len(whole_lines)
        time.sleep(0.1)
