"""The picker and `next` in tmux, with 15 sessions."""

import statistics
import time

from support import processes
from support.multiplexers import Terminal, Tmux
from support.user import User


def millis(*command):
    began = time.perf_counter()
    user.call(*command)
    return (time.perf_counter() - began) * 1000


def millis_to_screen(command):
    began = time.perf_counter()
    terminal = Terminal(user, user.binary, command)
    while b"p14" not in terminal.output:
        time.sleep(0.0005)
    took = (time.perf_counter() - began) * 1000
    terminal.process.kill()
    return took


def compare(what, pairs):
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"{what}: {ours / theirs:.2f}× ({theirs:.1f} ms)")


processes.adopt_orphans()
user = User()
user.run("install", "--no-desktop")
tmux = Tmux(user).attach()
panes = [tmux.new_window(f"p{index}") for index in range(15)]
for pane in panes:
    user.session(pane.name, pid=pane.pid).show("blocked")
tmux("source-file", user.script("tmux.conf", user.run("init", "tmux").stdout + "set -g status-interval 0"))
time.sleep(1)
compare(
    "pick's first screen against status", [(millis_to_screen("pick"), millis_to_screen("status")) for _ in range(40)]
)
go = user.binary, "next", "--from", tmux("list-clients", "-F", "#{client_tty}")
pairs = [(millis(*go), millis(*tmux.command, "select-window", "-t", panes[0].pane)) for _ in range(60)]
compare("next against tmux select-window", pairs)

pids = {
    "watch --tmux": user.running("status watch --tmux( --set-up)?$")[0],
    "the helper": user.helpers()[0],
    "tmux": int(tmux("display", "-p", "#{pid}")),
    "an open pick": Terminal(user, user.binary, "pick").process.pid,
}
time.sleep(3)
before = {name: processes.wakeups(pid) for name, pid in pids.items()}
time.sleep(10)
print("wake-ups in 10 s:", {name: processes.wakeups(pid) - before[name] for name, pid in pids.items()})
user.leave()
