"""Packs a home folder as the binary under test leaves it, for cli/test_releases.py. docs/testing.md says when to run it."""

import json
import tarfile

from support import processes
from support.bus import Bus
from support.places import OUT
from support.processes import until
from support.releases import BINARY_IN_HOME, MANIFEST, USERS_SETTINGS, identity
from support.session import millis
from support.user import User

processes.adopt_orphans()
user = User()
user.run("install", "--no-hooks", "--config-dir", "opted-out")
user.account.mkdir()
user.settings.write_text(USERS_SETTINGS)
user.run("install", "--config-dir", "second", "--agent", "codex", "--agent", "opencode")
bus = Bus(user)
bus.helper("Configure", "a{sv}", {"stall-minutes": ("u", 7), "tmux": ("b", False)})

call = {"tool_name": "Bash", "tool_input": {"command": "cargo test"}}
agent = {"id": "a1", "type": "subagent", "status": "running"}
sessions = [user.session(name).hook("SessionStart").hook("UserPromptSubmit", prompt="go") for name in "abcdef"]
asking, failed, dismissed, delegating, aged, read = sessions
asking.hook("PreToolUse", tool_use_id="t1", **call).hook("PermissionRequest", session_title="refunds", **call)
failed.hook("StopFailure", error="rate_limit", last_assistant_message="Usage limit reached")
dismissed.hook("Stop", env={"XDG_STATE_HOME": str(user.home / "state")})
delegating.hook("Stop", background_tasks=[agent], session_crons=[{"prompt": "poll"}])
read.hook("Stop")
user.run("dismiss", dismissed.key)
user.run("seen", read.key)
until(lambda: len(bus.get("Sessions")), len(sessions))
aged.hook("UserPromptSubmit", prompt="queued")
until(lambda: list(user.home.rglob("ages.json")))
# Neither machine exists. They are stored all the same.
user.run("machine", "add", "dev.invalid", check=False)
user.run("machine", "add", "box", "--", "env", "HOME=/nowhere", check=False)

manifest = {
    "home": str(user.home),
    "time": millis(),
    "processes": [identity(session.pid) for session in sessions],
    "board": user.board(),
    "machines": {"box": ["env", "HOME=/nowhere"], "dev.invalid": []},
    "agents": ["codex", "opencode"],
}
(user.home / MANIFEST).write_text(json.dumps(manifest))
(user.home / BINARY_IN_HOME).unlink()
(user.home / BINARY_IN_HOME).write_text("#!/bin/sh\n")  # the real one is megabytes
version = user.run("--version").stdout.split()[1]
with tarfile.open(OUT / f"{version}.tar.gz", "w:gz") as archive:
    archive.add(user.home, ".")
