"""What `focus` costs beside tmux's own command, with 15 sessions."""

import statistics
import time

from support import processes
from support.multiplexers import Tmux
from support.user import User


def millis(*command):
    began = time.perf_counter()
    user.call(*command)
    return (time.perf_counter() - began) * 1000


processes.adopt_orphans()
user = User()
tmux = Tmux(user).attach()
panes = [tmux.new_window(f"p{index}") for index in range(15)]
time.sleep(1)
ours, theirs = [], []
for pane in panes * 6:
    ours.append(millis(user.binary, "focus", pane.name))
    theirs.append(millis(*tmux.command, "select-window", "-t", panes[0].pane))
base = statistics.median(theirs)
print(f"focus against tmux select-window: {statistics.median(ours) / base:.2f}× ({base:.1f} ms)")
user.leave()
