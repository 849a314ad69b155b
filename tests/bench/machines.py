"""What links cost: the delay of a change, and the wake-ups and memory at rest."""

import statistics
import time

from support import processes
from support.bench import Bench
from support.processes import until
from support.servers import Server


def grow(machine_count, sessions_each):
    for index in range(len(machines), machine_count):
        server = Server(bench.user, f"m{index}").has_our_program()
        bench.user.run("machine", "add", server.name)
        machines[server] = []
    for server, sessions in machines.items():
        for number in range(len(sessions), sessions_each):
            sessions.append(server.session(f"{server.name}p{number}", "waiting"))
    until(lambda: len(bench.bus.get("Revisions")), 1 + sum(map(len, machines.values())), seconds=60)
    time.sleep(2)


def more_memory():
    return processes.status_field(bench.pid, "VmRSS") - alone


def delay(session):
    waits = [bench.millis_to_signal(lambda status=status: session.register(status)) for status in ["busy", "idle"] * 20]
    return statistics.median(waits)


def wakeups():
    return sum(map(processes.wakeups, [bench.pid, *processes.children(bench.pid)]))


processes.adopt_orphans()
bench = Bench(1)
alone = processes.status_field(bench.pid, "VmRSS")
machines = {}
grow(1, 15)
far = next(iter(machines.values()))[0]
print(f"a remote change to the signal, beyond a local one: {delay(far) - delay(bench.sessions[0]):.1f} ms")
grow(10, 1)
before = wakeups()
time.sleep(70)
print(
    f"10 machines with 24 sessions in all, at rest: {(wakeups() - before) * 60 / 70:.0f} wake-ups a minute, {more_memory()} kB more"
)
