"""The tarball's binary needs no C library."""

import json
from pathlib import Path

SCRIPT = """
/claude-code-status install >&2 || exit
echo '{"session_id": "s", "hook_event_name": "Stop", "cwd": "/api"}' | CLAUDE_PID=$$ ~/.local/bin/claude-code-status hook
/claude-code-status status --json; :"""


def test_it_installs_and_shows_a_session_in_a_root_with_nothing_but_busybox(user):
    [binary] = Path("/mnt/with").glob("*/claude-code-status")
    root = ["--ro-bind", binary, "/claude-code-status", "--ro-bind", "/usr/bin/busybox", "/sh", "--dir", user.home]
    result = user.call("bwrap", *root, "--proc", "/proc", "--dev", "/dev", "/sh", "-c", SCRIPT)
    assert [(row["name"], row["state"]) for row in json.loads(result.stdout)["sessions"]] == [("api", "waiting")]
