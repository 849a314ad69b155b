#!/usr/bin/env python3
"""Usage, as root: under_sudo.py BINARY

Under `sudo -E claude` the hook runs as root in the user's home folder. The user must be able to read its record.
The rig has one user alone, so this runs outside it, in a scratch home folder.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

NOBODY = 65534

with tempfile.TemporaryDirectory() as home:
    state = Path(home, ".local/state/claude-code-status")
    state.mkdir(parents=True)
    os.chown(state, NOBODY, NOBODY)
    event = {"session_id": "s", "hook_event_name": "StopFailure", "error": "rate_limit", "cwd": home}
    env = {"HOME": home, "CLAUDE_PID": str(os.getpid())}
    subprocess.run([sys.argv[1], "hook"], input=json.dumps(event), text=True, env=env, check=True)
    owner = (state / "s.json").stat().st_uid
    assert owner == NOBODY, f"the record belongs to user {owner}"
