"""Commands that run beside a test."""

import subprocess

from support.processes import until


def waiting_for(user, *arguments):
    """A `wait` that has had its first look."""
    process = user.spawn(user.binary, "wait", *arguments, stdout=subprocess.PIPE, text=True)
    until(lambda: "pidfd" in user.call("ls", "-l", f"/proc/{process.pid}/fd", check=False).stdout)
    return process
