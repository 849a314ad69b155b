"""Packs a home folder as the binary under test leaves it, for cli/test_releases.py. docs/testing.md says when to run it."""

import json
import shutil
import tarfile

from support import agents, processes
from support.bus import Bus
from support.multiplexers import Terminal
from support.places import OUT
from support.processes import until
from support.releases import BINARY_IN_HOME, INIT_LINES, MANIFEST, USERS_SETTINGS, VERSION, identity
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
user.run("snooze", failed.key, "--for", "2d")
until(lambda: len(bus.get("Sessions")), len(sessions))
aged.hook("UserPromptSubmit", prompt="queued")

# The real opencode stops at a prompt, so that its record is the plugin's own work.
agents.serve()
before = set(user.home.rglob("*"))
Terminal(user, *agents.opencode(user.home, user.home / "g"), "--prompt", "do the task")
[opencode] = until(
    lambda: [row for row in user.rows() if (row["agent"], row["state"]) == ("opencode", "blocked") and row["title"]],
    seconds=120,
)
opencodes_own = {path for path in set(user.home.rglob("*")) - before if not path.is_relative_to(user.state)}
# Neither machine exists. They are stored all the same.
user.run("machine", "add", "dev.invalid", check=False)
user.run("machine", "add", "box", "--", "env", "HOME=/nowhere", check=False)

lines = {program: user.run("init", program).stdout for program in ("tmux", "zellij", "sway", "hyprland", "waybar")}
user.script(".config/hypr/hyprland.conf", "# The user's own.")
lines["hyprland.conf"] = user.run("init", "hyprland").stdout
shutil.rmtree(user.home / ".config/hypr")
for program, text in lines.items():
    user.script(f"{INIT_LINES}/{program}", text)

manifest = {
    "home": str(user.home),
    "time": millis(),
    "processes": [identity(pid) for pid in [*(session.pid for session in sessions), opencode["pid"]]],
    "board": user.board(),
    "machines": {"box": ["env", "HOME=/nowhere"], "dev.invalid": []},
    "agents": ["codex", "opencode"],
}
(user.home / MANIFEST).write_text(json.dumps(manifest))
(user.home / BINARY_IN_HOME).unlink()
(user.home / BINARY_IN_HOME).write_text("#!/bin/sh\n")  # the real one is megabytes
with tarfile.open(OUT / f"{VERSION}.tar.gz", "w:gz") as archive:
    archive.add(user.home, ".", filter=lambda file: None if user.home / file.name in opencodes_own else file)
