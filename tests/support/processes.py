"""Waiting for conditions, and keeping track of the processes that a test starts."""

import contextlib
import ctypes
import glob
import os
import select
import signal
import socket
import struct
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
IN_CLOSE_NOWRITE, IN_OPEN = 0x10, 0x20
INOTIFY_EVENT = struct.Struct("iIII")


def until(probe, expected=True, seconds=15):
    """Polls until `probe` gives `expected` (for True: anything truthy), and returns what it gave."""
    deadline = time.monotonic() + seconds
    while True:
        value = probe()
        if value == expected or (expected is True and value):
            return value
        assert time.monotonic() < deadline, f"after {seconds} s: {value!r}, and not {expected!r}"
        time.sleep(0.02)


def repeat_until(action, probe, expected=True, seconds=30):
    """For keys that a program may ignore, as an agent does for a moment after its prompt appears."""

    def act_and_look():
        action()
        with contextlib.suppress(AssertionError):
            return until(probe, expected, seconds=1)
        return probe()

    return until(act_and_look, expected, seconds)


def is_listening(family, address):
    """Tries to connect, since a Unix socket's file is there a moment before it takes connections."""
    with socket.socket(family) as probe:
        return probe.connect_ex(address) == 0


def stat(pid):
    """The fields of /proc/PID/stat from the state on, so that field N is at N - 3."""
    return Path(f"/proc/{pid}/stat").read_bytes().rsplit(b") ", 1)[1].decode().split()


def parent_of(pid):
    """None once it has gone."""
    with contextlib.suppress(OSError, IndexError):
        return int(stat(pid)[1])
    return None


def is_running(pid):
    """Says whether any of its threads has neither stopped nor ended."""
    states = set()
    for thread in glob.glob("*", root_dir=f"/proc/{pid}/task"):
        with contextlib.suppress(OSError, IndexError):
            states.add(stat(f"{pid}/task/{thread}")[0])
    return not states <= {"T", "Z", "X"}


def freeze(pid):
    """Waits until it has stopped. A process obeys a signal only when it next gets a core."""
    os.kill(pid, signal.SIGSTOP)
    until(lambda: is_running(pid), False)


def kill(pid):
    """Waits until it has ended, for the same reason as `freeze`."""
    os.kill(pid, signal.SIGKILL)
    until(lambda: is_running(pid), False)


def children(parent):
    return [int(name) for name in filter(str.isdigit, os.listdir("/proc")) if parent_of(name) == parent]


def descendants():
    """Those of this process. One that has ended counts only if it is ours to reap."""
    parents = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError, IndexError):
            state, parent = stat(pid)[:2]
            parents[pid] = int(parent) if state != "Z" or int(parent) == os.getpid() else None
    found = [os.getpid()]
    for parent in found:
        found += [pid for pid in parents if parents[pid] == parent]
    return found[1:]


def has_open(pid, path):
    return path in open_files(pid)


def open_files(pid):
    """A descriptor that closes meanwhile is left out, and a process that has gone has none."""
    files = []
    with contextlib.suppress(OSError):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                files.append(os.readlink(link))
    return files


def abstract_sockets(pid):
    """The names of those that the process has, each with its leading NUL."""
    files, rows = open_files(pid), [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
    named = [row for row in rows if len(row) == 8 and row[7].startswith("@")]
    return {"\0" + row[7][1:] for row in named if f"socket:[{row[6]}]" in files}


@contextlib.contextmanager
def awaiting_run_of(program):
    """Leaves the block only once somebody has run the program, however briefly.

    The kernel opens its file before the process has its command line, so this also waits for the file to close.
    """
    libc = ctypes.CDLL(None)
    with os.fdopen(libc.inotify_init(), "rb", buffering=0) as events:

        def next_event():
            assert select.select([events], [], [], 30)[0], f"nothing has run {program} to its end"
            _, kind, _, _ = INOTIFY_EVENT.unpack(events.read(INOTIFY_EVENT.size))
            return kind

        assert libc.inotify_add_watch(events.fileno(), os.fsencode(program), IN_OPEN | IN_CLOSE_NOWRITE) > 0
        yield
        until(next_event, IN_OPEN)
        until(next_event, IN_CLOSE_NOWRITE)


def adopt_orphans():
    """Daemons that our children start then become our children, and can be ended by id."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_descendants():
    while pids := children(os.getpid()):
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        for pid in pids:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, 0)


def status_field(pid, name):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name + ":"))


def until_at_rest(pid, for_seconds=2, meanwhile=lambda: None):
    """Fails unless a time of this length comes in which the process never wakes."""

    def wakeups_meanwhile():
        # A thread may end while it is counted.
        with contextlib.suppress(OSError):
            before = wakeups(pid)
            meanwhile()
            time.sleep(for_seconds)
            return wakeups(pid) - before
        return None

    until(wakeups_meanwhile, 0, seconds=60)


def wakeups(pid):
    """How often any of its threads has gone to sleep or been preempted."""
    threads = [f"{pid}/task/{thread}" for thread in os.listdir(f"/proc/{pid}/task")]
    kinds = ("voluntary_ctxt_switches", "nonvoluntary_ctxt_switches")
    return sum(status_field(thread, kind) for thread in threads for kind in kinds)
