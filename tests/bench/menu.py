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


def changing(session):
    desktop.js(f"{BUTTON}.menu.open()")
    time.sleep(1)
    costs = []
    for index in range(40):
        before = cpu_ms()
        session.register(name=f"title {index}", nameSource="auto")
        time.sleep(0.15)
        costs.append(cpu_ms() - before)
    desktop.js(f"{BUTTON}.menu.close()")
    return statistics.median(costs)


processes.adopt_orphans()
user = User()
desktop = Desktop(user, "bench")
user.run("install")
desktop.log_in()
sessions, changes = [], []
for count in (15, 150):
    sessions += [user.session(f"p{index}", "waiting") for index in range(len(sessions), count)]
    desktop.shows("waiting", "p0", f"+{count - 1}")
    (first, ours), (_, calendar) = opening(f"{BUTTON}.menu"), opening("Main.panel.statusArea.dateMenu.menu")
    print(
        f"opening, {count} sessions: {ours / calendar:.2f}× the calendar's {calendar:.0f} ms; the first time {first:.0f} ms"
    )
    changes.append(changing(sessions[3]))
print(f"one row changes, 150 sessions against 15: {changes[1] / changes[0]:.2f}× ({changes[0]:.1f} ms)")
