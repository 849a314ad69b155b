"""Commands that run beside a test."""

import itertools
import os
import subprocess
import termios

from support.processes import abstract_sockets, awaiting_run_of, until

JUMPS = "status.* (next|back|focus|pick)"
_waits = itertools.count()


def waiting_for(user, *arguments):
    """A `wait` that has had its first look, in its own process or from the helper."""
    log = user.home / f"wait-{next(_waits)}.log"
    with log.open("w") as errors:
        options = {"env": {"CLAUDE_CODE_STATUS_LOG": "debug"}, "stdout": subprocess.PIPE, "stderr": errors}
        process = user.spawn(user.binary, "wait", *arguments, text=True, **options)
    until(lambda: "waiting for a change" in log.read_text())
    return process


def is_a_picker_ready(user):
    """The command that opens it holds the keyboard until its window has that. The picker then reads single keys."""
    pickers = user.running("^[^ ]*status pick --opened-from")
    if not pickers or user.running("^[^ ]*status pick$"):
        return False
    with open(f"/proc/{pickers[0]}/fd/0", "rb", opener=lambda path, flags: os.open(path, flags | os.O_NOCTTY)) as tty:
        return not termios.tcgetattr(tty)[3] & termios.ICANON


def jump_by_key(user, press):
    """Waits for the jump's end, since keys that were typed sooner would disturb it."""
    if user.running("status.* pick"):
        press()
    else:
        installed = user.home / ".local/bin/claude-code-status"
        with awaiting_run_of(installed if installed.exists() else user.binary):
            press()
    until(lambda: user.running(JUMPS), [])


def jump_in_zellij(helpers_log, press):
    """There the helper ends a key's command before it jumps, so only its log tells of the jump's end."""

    def count():
        return sum("a jump has ended" in line for line in helpers_log)

    before = count()
    press()
    until(count, before + 1, seconds=30)


def traced(user, calls, *arguments):
    """Returns a command's result, and strace's log of those calls in the helper that has served it."""
    log = user.home / "strace.log"
    tracer = user.spawn("strace", "-f", "-s", "200", "-o", log, "-e", f"trace={calls}", user.binary, "helper")
    until(lambda: any(map(abstract_sockets, user.helpers())))
    result = user.run(*arguments, check=False)
    user.end_helper()
    tracer.wait()
    return result, log.read_text()
