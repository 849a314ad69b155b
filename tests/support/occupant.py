#!/usr/bin/python3
"""Sits in a pane or tab as a waiting session named NAME, and notes in ~/typed each line that reaches it.

Usage: occupant.py NAME [FOLDER]    (FOLDER: change to it first, as Claude Code can)
"""

import json
import os
import sys
import tty
import uuid
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent))
from support.session import millis, registry_entry  # noqa: E402

name, home = sys.argv[1], Path.home()
if sys.argv[2:]:
    os.chdir(sys.argv[2])
# Like Claude Code, it sets a title, asks for reports of the focus and the pointer, and reads each key as it comes.
print(f"\033]0;Claude Code\007\033[?1004h\033[?1003h\033[?1006h{name}", flush=True)
if sys.stdin.isatty():
    tty.setcbreak(sys.stdin)
entry = registry_entry(os.getpid(), os.environ.get("SESSION_ID", str(uuid.uuid4())), Path.cwd())
entry.update(name=name, nameSource="user", status="idle", statusUpdatedAt=millis(), promptedAt=millis())
for folder in (".claude/sessions", "occupants"):
    (home / folder).mkdir(parents=True, exist_ok=True)
(home / f".claude/sessions/{os.getpid()}.json").write_text(json.dumps(entry))
(home / "occupants" / name).symlink_to(str(os.getpid()))
for line in sys.stdin:
    with (home / "typed").open("a") as typed:
        typed.write(f"{name} {line}")
