"""Samples the screen, the registry, the transcripts and the process, and emits each change."""

import contextlib
import json
import time
from pathlib import Path

from claude import screen

PID_FILE = Path("/home/raw/pid")


def watch_screen(session):
    while True:
        text = session.tmux("capture-pane -p")
        if text != session.screen:
            session.screen, session.state = text, screen.classify(text)
            session.emit("screen", text=text.rstrip())
        time.sleep(0.04)


def watch_files(session):
    entries, offsets, processes, keys = {}, {}, {}, set()
    while True:
        keys = sample_keys(session, keys)
        entries = sample_registry(session, entries)
        for path in Path(session.config_dir).glob("projects/**/*.jsonl"):
            with contextlib.suppress(OSError):
                offsets[path] = sample_transcript(session, path, offsets.get(path, 0))
        with contextlib.suppress(OSError, ValueError):
            session.pid = int(PID_FILE.read_text())
        if session.pid:
            processes[session.pid] = sample_process(session, processes.get(session.pid))
        time.sleep(0.015)


def sample_keys(session, before):
    """Only the pid in each name is noted."""
    keys = {int(path.name.split(".")[0]) for path in Path(session.config_dir).glob("sessions/*.key")}
    for pid in keys ^ before:
        session.emit("key", pid=pid, exists=pid in keys)
    return keys


def sample_registry(session, before):
    entries = {}
    for path in Path(session.config_dir).glob("sessions/*.json"):
        with contextlib.suppress(OSError):
            entries[path.name] = path.read_text()
    for name in sorted({*entries, *before}):
        if entries.get(name) != before.get(name):
            with contextlib.suppress(ValueError):  # read in the middle of a write
                session.emit("registry", file=name, data=json.loads(entries.get(name, "null")))
    return entries


def sample_transcript(session, path, offset):
    if path.stat().st_size == offset:
        return offset
    with path.open("rb") as file:
        file.seek(offset)
        for line in filter(lambda line: line.endswith(b"\n"), file):
            offset += len(line)
            with contextlib.suppress(ValueError):
                session.emit("transcript", file=path.name, record=json.loads(line))
    return offset


def sample_process(session, before):
    try:
        letter = Path(f"/proc/{session.pid}/stat").read_text().rsplit(") ", 1)[1][0]
    except (OSError, IndexError):
        letter = "Z"
    state = {"Z": "exit", "X": "exit", "T": "stop"}.get(letter, "continue")
    if state != before:
        session.emit("process", event="start" if (before, state) == (None, "continue") else state, pid=session.pid)
    session.alive = state != "exit"
    return state
