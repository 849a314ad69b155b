"""What links cost: the delay of a change, the wake-ups at rest, and one change among many machines."""

import statistics
import time

from support import processes
from support.bench import Bench
from support.processes import until
from support.servers import Server


def add(first, last, sessions_each):
    sessions = []
    for index in range(first, last):
        server = Server(bench.user, f"m{index}").has_our_program()
        sessions += [server.session(f"m{index}p{number}", "waiting") for number in range(sessions_each)]
        bench.user.run("machine", "add", server.name)
    until(lambda: len(bench.bus.get("Revisions")), 1 + last * sessions_each, seconds=60)
    time.sleep(2)
    return sessions


def delay(session):
    waits = [bench.millis_to_signal(lambda status=status: session.register(status)) for status in ["busy", "idle"] * 20]
    return statistics.median(waits)


def rename(index):
    far.register(name=f"title {index}", nameSource="auto")


def wakeups():
    return sum(map(processes.wakeups, [bench.pid, *processes.children(bench.pid)]))


processes.adopt_orphans()
bench = Bench(1)
alone = processes.status_field(bench.pid, "VmRSS")
far = add(0, 1, 15)[0]
print(f"a remote change to the signal, beyond a local one: {delay(far) - delay(bench.sessions[0]):.1f} ms")
one = bench.cpu_per_change(rename, 40)
add(1, 10, 15)
before = wakeups()
time.sleep(70)
more = processes.status_field(bench.pid, "VmRSS") - alone
print(
    f"10 machines of 15 at rest: {(wakeups() - before) * 60 / 70:.0f} wake-ups a minute, {more} kB more in the helper",
    flush=True,
)
bench.stop_listening()
add(10, 50, 15)
print(f"one change, 50 machines against one: {bench.cpu_per_change(rename, 40) / one:.1f}× ({one:.2f} ms)")
