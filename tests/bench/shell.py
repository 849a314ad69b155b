"""What the extension costs the Shell, how soon the panel follows a change, and how long a jump takes."""

import statistics
import time

from support import processes
from support.desktop import BUTTON, Desktop
from support.multiplexers import Zellij, occupied
from support.processes import until
from support.terminals import HELPER, Terminals
from support.user import User


def log_in():
    user = User()
    desktop = Desktop(user, "bench")
    user.run("install")
    return user, desktop.log_in()


def panel():
    user, desktop = log_in()
    sessions = [user.session(f"p{index}", "busy") for index in range(15)]
    desktop.shows("busy", "p0", "+14")
    desktop.js(f"""
        globalThis.costs = [];
        rig.wrap({HELPER}, 'emit', (emit, ...signal) => {{
            const began = GLib.get_monotonic_time();
            emit(...signal);
            costs.push((GLib.get_monotonic_time() - began) / 1000);
        }});
        rig.descendants({BUTTON}).find(actor => actor.text === 'p0').connect('notify::text', () => (globalThis.drawn = Date.now()));""")
    waits = []
    for status in ["waiting", "busy"] * 50:
        desktop.js("globalThis.drawn = null")
        sessions[5].register(status)
        began = time.time()
        time.sleep(0.3)
        waits.append(desktop.until("drawn") - began * 1000)
    print(f"change to the panel's label: median {statistics.median(waits):.0f} ms, worst of 100 {max(waits):.0f} ms")

    desktop.js("costs.length = 0")
    for index in range(100):
        sessions[0].register(name=f"name {index}", nameSource="user")
        time.sleep(0.1)
    costs = desktop.js("costs")
    print(f"the Shell's main loop per change: median {statistics.median(costs):.2f} ms, worst {max(costs):.2f} ms")
    user.leave()


def jumps():
    user, desktop = log_in()
    terminals = Terminals(desktop)
    for terminal in ("gnome-terminal", "ptyxis", "kgx", "kitty", "foot"):
        terminals.window(terminal, terminal)
    zellij = Zellij(user, f"tab {{ {occupied('one')} }}\ntab {{ {occupied('decoy')}{occupied('two')} }}")
    terminals.window("gnome-terminal", "one", zellij.command)
    until(lambda: [row["tab"] for row in user.rows() if row["name"] == "two"][:1] not in ([], [None]))

    def median(names, before=lambda: None):
        times = []
        for name in names:
            before()
            terminals.activate(terminals.elsewhere)
            times.append(terminals.lands(name)["milliseconds"])
        return f"{statistics.median(times):.0f} ms"

    for terminal in ("gnome-terminal", "ptyxis", "kgx", "kitty", "foot"):
        print(f"click to focus, {terminal}: {median([terminal] * 9)}", flush=True)
    print(f"click to focus, zellij in gnome-terminal: {median(['one', 'two', 'decoy'] * 3)}")
    terminals.lands("ptyxis")
    terminals.tab("front")
    print(f"click to focus, a back tab of ptyxis, the first time: {median(['ptyxis', 'front'])}")
    print(f"the same, after that: {median(['ptyxis', 'front'] * 4)}")


processes.adopt_orphans()
panel()
jumps()
