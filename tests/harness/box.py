"""Runs one scenario in private network, pid and mount namespaces, where /home is a scratch folder."""

import os
import shutil
import subprocess
from pathlib import Path

ENTER = """set -e; ip link set lo up
mount -o bind,ro "$2" "$1/$3"; mount --rbind "$1" /home; cd /home/harness; shift 3
for folder in /tmp /run /root; do mount -n -t tmpfs none $folder; done
/usr/bin/python3 -B -m "$@"; exit $?"""


def run(box, program_folder, mount_point, product, env, *module_and_arguments):
    """`program_folder` holds the agent, and appears at /home/`mount_point`. The recording is left in `box`/raw."""
    for folder in ("raw", mount_point, "user", "product"):
        (box / folder).mkdir(parents=True)
    shutil.copytree(Path(__file__).parent, box / "harness")
    if product:
        shutil.copy(product, box / "product/claude-code-status")
    env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8", "HOME": "/home/user", **env}
    isolate = ["unshare", *(["-r"] if os.geteuid() else []), "-n", "-p", "-m", "-f", "--mount-proc", "--kill-child"]
    command = [*isolate, "bash", "-c", ENTER, "-", box, program_folder, mount_point, *module_and_arguments]
    return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
