"""A stand-in for a Claude Code session: a real process, with the files and hook events of the real thing."""

import json
import os
import re
import time
import uuid
from datetime import UTC, datetime

from support import processes


def millis(minutes_ago=0):
    """Later than the last call's, so that sessions are ordered as they were made."""
    time.sleep(0.002)
    return int((time.time() - 60 * minutes_ago) * 1000)


def iso(epoch_ms):
    return datetime.fromtimestamp(epoch_ms / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def registry_entry(pid, session_id, cwd):
    return {
        "pid": pid,
        "sessionId": session_id,
        "cwd": str(cwd),
        "startedAt": millis(100 * 60),
        "procStart": processes.stat(pid)[19],
        "version": "2.1.358",
        "kind": "interactive",
        "entrypoint": "cli",
        "pidDomain": f"linux:{'0' * 32}:{os.readlink('/proc/self/ns/pid')}",
    }


class Session:
    def __init__(self, user, project, account=None, session_id=None, pid=None, env=None):
        self.user, self.account = user, account or user.account
        self.id = session_id or str(uuid.uuid4())
        self.cwd = user.home / project
        self.cwd.mkdir(parents=True, exist_ok=True)
        self.process = None if pid else user.spawn("sleep", "infinity", env=env)
        self.pid = pid or self.process.pid
        self.entry = registry_entry(self.pid, self.id, self.cwd)
        self.registry = self.account / f"sessions/{self.pid}.json"

    @property
    def key(self):
        return f"{self.id}:{self.pid}"

    @property
    def transcript(self):
        return self.account / "projects" / re.sub("[^A-Za-z0-9]", "-", str(self.cwd)) / f"{self.id}.jsonl"

    @property
    def record(self):
        return self.user.state / f"{self.id}.json"

    def register(self, status=None, minutes_ago=0, **fields):
        """Rewrites the registry entry in place, as Claude Code does."""
        if status:
            self.entry.pop("waitingFor", None)
            self.entry.update(status=status, statusUpdatedAt=millis(minutes_ago))
        self.entry.update(fields, sessionId=self.id)
        self.registry.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(self.registry, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            file.write(json.dumps(self.entry))
            file.truncate()
        return self

    def write(self, kind, content=None, minutes_ago=0, **fields):
        record = {"type": kind, "timestamp": iso(millis(minutes_ago)), **fields}
        if content is not None:
            record["message"] = {"role": kind, "content": content}
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a") as file:
            file.write(json.dumps(record) + "\n")
        return self

    def payload(self, event, **fields):
        base = {"session_id": self.id, "transcript_path": str(self.transcript), "cwd": str(self.cwd)}
        return {**base, "hook_event_name": event, **fields}

    def hook(self, event, env=None, **fields):
        env = {"CLAUDE_PID": str(self.pid), **(env or {})}
        result = self.user.run("hook", input=json.dumps(self.payload(event, **fields)), env=env)
        assert (result.stdout, result.stderr) == ("", "")
        return self

    def show(self, state, minutes_ago=0, detail="cargo test", tool="Bash"):
        """Puts it in a state by way of the registry and the transcript."""
        if state == "idle":
            return self.register("idle", minutes_ago, startedAt=millis(minutes_ago))
        self.entry["promptedAt"] = millis(minutes_ago) - 1
        self.write("user", "go on", minutes_ago)
        if state == "busy":
            return self.register("busy", minutes_ago)
        if state == "blocked":
            given = {"Bash": {"command": detail}, "AskUserQuestion": {"questions": [{"question": detail}]}}
            call = {
                "type": "tool_use",
                "id": str(uuid.uuid4()),
                "name": tool,
                "input": given.get(tool, {"file_path": detail}),
            }
            return self.write("assistant", [call], minutes_ago).register(
                "waiting", minutes_ago, waitingFor="permission prompt"
            )
        failure = {"isApiErrorMessage": True, "error": "rate_limit"} if state == "failed" else {}
        text = "Usage limit reached" if failure else "Done."
        return self.write("assistant", [{"type": "text", "text": text}], minutes_ago, **failure).register(
            "idle", minutes_ago
        )

    def kill(self):
        self.process.kill()
        self.process.wait()
