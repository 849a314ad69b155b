"""How long after a mishap the board is right again. A session changes state with each, so a stale board does not count."""

import itertools
import os
import shutil
import signal
import time

from support import processes
from support.bus import Bus
from support.desktop import Desktop
from support.mishaps import BAD_FILES, FOLDER_MISHAPS, limited, overflow
from support.user import User

ROUNDS = 10


def report(title, user, shows, mishaps):
    """Each mishap takes the session, and a function that changes its state. The clock starts when it returns."""
    session, waits = user.session(state="waiting"), []
    shows("waiting")
    for mishap, state in zip(mishaps, itertools.cycle(["busy", "waiting"])):
        time.sleep(2.5)  # or the extension takes the helper for one that cannot start, and backs off
        mishap(session, lambda: session.show(state))  # noqa: B023
        began = time.perf_counter()
        shows(state)
        waits.append(time.perf_counter() - began)
    print(f"{title}: worst of {len(waits)}, {max(waits) * 1000:.0f} ms", flush=True)
    session.kill()


def on_the_board(reader):
    return lambda state: reader.shows(("project", state, "finished" if state == "waiting" else None))


def in_the_panel():
    user = User()
    desktop = Desktop(user, "recovery")
    user.run("install")
    desktop.log_in()

    def kill(_session, change):
        change()
        os.kill(desktop.bus.helper_pid(), signal.SIGKILL)

    def freeze(_session, change):
        desktop.shell.send_signal(signal.SIGSTOP)
        change()
        time.sleep(1)
        desktop.shell.send_signal(signal.SIGCONT)

    for title, mishap in [("kill -9 of the helper", kill), ("a frozen Shell", freeze)]:
        report(title, user, lambda state: desktop.shows(state, "project"), [mishap] * ROUNDS)
    user.leave()


def on_the_bus():
    user = User()
    buses = [Bus(user)]
    user.run("install")

    def shows(state):
        on_the_board(buses[-1])(state)

    def lose_the_bus(_session, change):
        buses[-1].process.terminate()
        buses[-1].process.wait()
        change()
        buses.append(Bus(user))

    def flood(session, change):
        helper = buses[-1].helper_pid()
        os.kill(helper, signal.SIGSTOP)
        overflow(session.registry.parent)
        change()
        os.kill(helper, signal.SIGCONT)

    def plant(make):
        def mishap(session, change):
            make(user.state / f"{time.time_ns()}.json")
            change()

        return mishap

    report("a lost bus", user, shows, [lose_the_bus] * ROUNDS)
    report("an inotify overflow", user, shows, [flood] * ROUNDS)
    report("a bad file in place of a record", user, shows, map(plant, BAD_FILES.values()))
    user.leave()


def in_watch():
    user = User()

    def damage(folder_mishap):
        def mishap(session, change):
            folder = session.registry.parent
            if folder.is_symlink():
                shutil.rmtree(folder.resolve())
                folder.unlink()
                folder.mkdir()
            folder_mishap(folder, user.home / str(time.time_ns()))
            change()

        return mishap

    report("a watched folder lost", user, on_the_board(user.watch()), map(damage, FOLDER_MISHAPS.values()))
    polling = user.watch(*limited("max_inotify_watches", 0))
    report("no inotify watches", user, on_the_board(polling), [lambda _, change: change()] * ROUNDS)
    user.leave()


processes.adopt_orphans()
in_the_panel()
on_the_bus()
in_watch()
