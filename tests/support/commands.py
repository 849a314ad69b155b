"""Commands that run beside a test."""

import contextlib
import subprocess
import time

from support.processes import abstract_sockets, awaiting_start_of, open_files, until, wakeups

JUMPS = "status.* (next|back|focus|pick)"


def is_at_rest(pid):
    # A thread may end while it is counted.
    with contextlib.suppress(OSError):
        before = wakeups(pid)
        time.sleep(0.3)
        return wakeups(pid) == before
    return False


def waiting_for(user, *arguments):
    """A `wait` that has had its first look, in its own process or from the helper."""
    process = user.spawn(user.binary, "wait", *arguments, stdout=subprocess.PIPE, text=True)

    def has_looked():
        files = open_files(process.pid)
        # One that follows the helper watches the sessions' files only once it has a view.
        return any("pidfd" in file for file in files) or (user.helpers() and any("inotify" in file for file in files))

    until(has_looked)
    until(lambda: is_at_rest(process.pid))
    return process


def jump_by_key(user, press):
    """Waits for the jump's end, since keys that were typed sooner would disturb it."""
    if user.running("status.* pick"):
        press()
    else:
        installed = user.home / ".local/bin/claude-code-status"
        with awaiting_start_of(installed if installed.exists() else user.binary):
            press()
    until(lambda: user.running(JUMPS), [])
    # In zellij, the helper ends a key's command before it jumps.
    until(lambda: all(map(is_at_rest, user.helpers())) and not user.running("zellij.* action"))


def traced(user, calls, *arguments):
    """Returns a command's result, and strace's log of those calls in the helper that has served it."""
    log = user.home / "strace.log"
    tracer = user.spawn("strace", "-f", "-s", "200", "-o", log, "-e", f"trace={calls}", user.binary, "helper")
    until(lambda: any(map(abstract_sockets, user.helpers())))
    result = user.run(*arguments, check=False)
    user.end_helper()
    tracer.wait()
    return result, log.read_text()
