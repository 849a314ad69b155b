"""What the menu costs the Shell's main thread, up to the next frame."""

import statistics
import time
from pathlib import Path

from support import processes
from support.desktop import BUTTON, Desktop
from support.user import User

FRAME = """await new Promise(resolve => {
    const id = global.stage.connect('after-paint', () => resolve(global.stage.disconnect(id)));
    global.stage.queue_redraw();
});"""


def cpu_ms():
    return int(Path(f"/proc/{desktop.shell.pid}/schedstat").read_text().split()[0]) / 1e6


def opening(menu):
    costs = []
    for _ in range(9):
        before = cpu_ms()
        desktop.js(f"{menu}.open(); {FRAME}")
        costs.append(cpu_ms() - before)
        desktop.js(f"{menu}.close()")
        time.sleep(0.4)
    return costs[0], statistics.median(costs)


processes.adopt_orphans()
user = User()
desktop = Desktop(user, "bench")
user.run("install")
desktop.log_in()
for index in range(15):
    user.session(f"p{index}", "waiting")
desktop.shows("waiting", "p0", "+14")
(first, ours), (_, calendar) = opening(f"{BUTTON}.menu"), opening("Main.panel.statusArea.dateMenu.menu")
print(f"opening: {ours / calendar:.2f}× the calendar's {calendar:.0f} ms; the first time {first:.0f} ms")
