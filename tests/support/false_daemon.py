"""Holds a Codex thread's lock as its daemon does, and answers on its socket with garbage.

Run it with a copy of Python named `codex`: false_daemon.py THREAD --listen
"""

import os
import socket
import sys
from pathlib import Path

home = Path.home() / ".codex"
for folder in ("thread-writer-locks", "app-server-control"):
    (home / folder).mkdir(parents=True, exist_ok=True)
server = socket.create_server(str(home / "app-server-control/app-server-control.sock"), family=socket.AF_UNIX)
with (home / f"thread-writer-locks/{sys.argv[1]}.lock").open("w"):
    while True:
        with server.accept()[0] as client:
            client.send(os.urandom(10_000))
