"""`next` on sway, and what each desktop's panel costs at rest, with 15 sessions."""

import statistics
import time

from support import processes
from support.other_desktops import Plasma, Sway
from support.user import User


def millis(*command):
    began = time.perf_counter()
    user.call(*command)
    return (time.perf_counter() - began) * 1000


processes.adopt_orphans()
for kind in (Sway, Plasma):
    user = User()
    desktop = kind(user, "bench")
    for index in range(15):
        desktop.window(index % 5 + 1, "foot", f"p{index}").show("blocked")
    desktop.start_panel()
    time.sleep(2)
    if kind is Sway:
        window = user.call("swaymsg", "-t", "get_seats").stdout.split('"focus": ')[1].split(",")[0]
        pairs = [(millis(user.binary, "next"), millis("swaymsg", f"[con_id={window}] focus")) for _ in range(60)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"next against swaymsg: {ours / theirs:.2f}× ({theirs:.1f} ms)")
    for moment in ("with prompts open", "with a reply unread too"):
        time.sleep(12)
        pids = desktop.watchers() + user.helpers()
        before = sum(map(processes.wakeups, pids))
        time.sleep(15)
        print(f"{kind.__name__}: wake-ups in 15 s {moment}: {sum(map(processes.wakeups, pids)) - before}")
        user.session("unread", "waiting")
    user.leave()
