"""What the helper costs at rest, how soon it reports a change, and how that scales."""

import statistics
import time

from support import processes
from support.bench import Bench
from support.processes import until

SETTLE_MS = 200


def spread(values):
    return f"median {statistics.median(values):.1f} ms, p99 {statistics.quantiles(values, n=100, method='inclusive')[98]:.1f} ms"


def at_rest_and_latency(bench):
    before = processes.wakeups(bench.pid)
    time.sleep(60)
    print(
        f"15 at rest for 60 s: {processes.wakeups(bench.pid) - before} wake-ups, {len(processes.children(bench.pid))} children, {bench.held()}"
    )

    session, waits = bench.sessions[0], []
    for status in ["busy", "idle"] * 100:
        waits.append(bench.millis_to_signal(lambda: session.register(status)) - SETTLE_MS)  # noqa: B023
        time.sleep(0.02)
    print(f"change to signal, beyond the {SETTLE_MS} ms of settling: {spread(waits)}")

    waits = []
    for _ in range(100):
        victim = bench.user.session("victim", "waiting")
        until(lambda: len(bench.bus.get("Sessions")), 16)
        time.sleep(0.02)
        waits.append(bench.millis_to_signal(victim.process.kill))
        victim.registry.unlink()
    print(f"kill -9 to signal: {spread(waits)}", flush=True)


def transcript_size(bench):
    session, costs = bench.sessions[1], []
    turn = session.transcript.read_text().replace("Done.", "x" * 2000)
    for size in (50_000, 500_000_000):
        with session.transcript.open("w") as file:
            for _ in range(size // len(turn)):
                file.write(turn)
        costs.append(bench.cpu_per_change(lambda _: session.write("user", "go").write("assistant", "Done.")))
    session.transcript.unlink()
    print(f"a transcript of 500 MB against 50 kB: {costs[1] / costs[0]:.2f}× ({costs[0]:.2f} ms of CPU per change)")


def a_million_events(bench):
    for number in range(1_000_001):
        session = bench.sessions[number % 15]
        session.entry.update(status=["busy", "idle"][number // 60_000 % 2], name=f"title {number}", nameSource="auto")
        session.register()
        if number in (100_000, 1_000_000):
            time.sleep(1)
            print(f"after {number} changes: {bench.held()}", flush=True)


processes.adopt_orphans()
bench = Bench(15)
at_rest_and_latency(bench)
transcript_size(bench)
a_million_events(bench)
bench.user.leave()
bench = Bench(15)
bench.user.run("install", "--agent", "codex", "--agent", "opencode")
time.sleep(2)
before = processes.wakeups(bench.pid)
time.sleep(30)
print(f"with Codex and opencode on, for 30 s: {processes.wakeups(bench.pid) - before} wake-ups, {bench.held()}")
