"""What noticing the user costs: at rest, with nobody there, and for each key."""

import time

from support import processes
from support.desktop import Desktop
from support.occupants import OCCUPANT
from support.servers import Server, serving
from support.terminals import Terminals
from support.user import User

SECONDS, KEYS_A_SECOND = 20, 8


def measure(title, is_typing):
    time.sleep(4)
    pids = [desktop.bus.helper_pid(), *serving(user)]
    before = [processes.wakeups(pid) for pid in pids]
    for _ in range(SECONDS * KEYS_A_SECOND):
        if is_typing:
            desktop.keys("a")
        time.sleep(1 / KEYS_A_SECOND)
    counts = [processes.wakeups(pid) - earlier for pid, earlier in zip(pids, before, strict=True)]
    print(f"{title}: wake-ups in {SECONDS} s, here and on any other machine: {counts}", flush=True)


processes.adopt_orphans()
user = User()
desktop = Desktop(user, "bench")
user.run("install")
terminals = Terminals(desktop.log_in())
terminals.window("gnome-terminal", "behind")
terminals.tab("here")
behind = terminals.session("behind").show("idle")
terminals.session("here").show("idle")
# The threads that the start has used end after a few seconds.
processes.until_at_rest(desktop.bus.helper_pid(), for_seconds=6)
measure("typing, with nothing unseen", True)
behind.show("waiting")
measure("one unseen, and nobody at the keyboard", False)
terminals.session("here").show("busy")
measure("one unseen, typing in a busy session's pane", True)
terminals.activate(terminals.elsewhere)
measure("one unseen, typing elsewhere", True)

behind.show("busy")
dev = Server(user, "dev").shares_occupants_with(user).added_by(user)
terminals.window("gnome-terminal", "far", ["ssh", "-t", "dev", f"{OCCUPANT} far"])
terminals.activate(terminals.elsewhere)
terminals.session("far", dev).show("waiting")
measure("one unseen there, and nobody at the keyboard", False)
measure("one unseen there, typing elsewhere", True)
