"""What the one helper costs: CPU for `next` as the sessions grow, and memory beside an earlier release.

For the memory, set EARLIER to a folder with that release's static binary.
"""

import os
import resource
import time
from pathlib import Path

from support import processes
from support.bench import cpu_ms
from support.multiplexers import Tmux
from support.places import BINARY
from support.user import User

PRESSES = 60


def cpu_for_next(count):
    """The helper's, and that of the command and of all that either has started."""
    user = User()
    user.run("install", "--no-desktop")
    tmux = Tmux(user).attach()
    for index in range(count):
        user.session(f"p{index}", pid=tmux.new_window(f"p{index}").pid).show("blocked")
    go = "next", "--from", tmux("list-clients", "-F", "#{client_tty}")
    user.run(*go)
    time.sleep(3)
    [helper] = user.helpers()

    def spent():
        commands = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) * 1000
        started_by_the_helper = sum(map(int, processes.stat(helper)[13:15])) * 1000 / os.sysconf("SC_CLK_TCK")
        return commands + started_by_the_helper + cpu_ms(helper)

    before = spent()
    for _ in range(PRESSES):
        user.run(*go)
    each = (spent() - before) / PRESSES
    user.leave()
    return each


def memory_of_three_bars(binary):
    user = User()
    user.binary = binary
    for index in range(15):
        user.session(f"p{index}", "waiting")
    pids = [user.watch(flag="--waybar").process.pid for _ in range(3)] + user.helpers()
    time.sleep(15)
    rollups = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids]
    total = sum(int(rollup.split("Pss:")[1].split()[0]) for rollup in rollups)
    user.leave()
    return total


processes.adopt_orphans()
few, many = cpu_for_next(15), cpu_for_next(150)
print(f"CPU for next, 150 sessions against 15: {many / few:.2f}× ({few:.1f} ms)")
ours, earlier = memory_of_three_bars(BINARY), Path("/mnt/with/claude-code-status")
print(f"PSS of the helper and three bars: {ours} kB")
if earlier.exists():
    print(f"against three bars of the earlier release: {ours / memory_of_three_bars(earlier):.2f}×")
