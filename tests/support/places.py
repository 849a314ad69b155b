"""Where things are: in the rig, or in a scratch folder for the tests that can do without it."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

IN_RIG = os.path.exists("/etc/rig-suite")
TESTS = Path(__file__).resolve().parent.parent

if IN_RIG:
    BINARY = "/mnt/bin/claude-code-status"
    HOME, RUNTIME, OUT = Path("/home/tester"), Path("/run/user/1000"), Path("/mnt/out")
    PATH = f"{TESTS}/rig/bin:/usr/bin"
else:
    BINARY = os.environ["BINARY"]
    _scratch = Path(tempfile.mkdtemp(prefix="status-")).resolve()
    atexit.register(shutil.rmtree, _scratch)
    HOME, RUNTIME, OUT = _scratch / "home", _scratch / "run", Path(os.environ["OUT"])
    for _folder in (HOME, RUNTIME, OUT, _scratch / "bin"):
        _folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # This hides a real Claude Code, which `install` would ask for its version.
    (_scratch / "bin/claude").symlink_to(shutil.which("false"))
    # These tests are of a machine with GNOME, whatever this one has.
    (_scratch / "bin/gnome-shell").symlink_to(shutil.which("false"))
    PATH = f"{_scratch}/bin:/usr/bin:/bin"
