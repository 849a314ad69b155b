"""What the engine costs while sessions work, and in a crowded account."""

import json
import os
import statistics
import time
import uuid

from support import processes
from support.bench import Bench
from support.user import User

SOURCE = '    let value = compute("input", 42);\n' * 40


def append(session, index):
    """A tool call or its result, in turn."""
    if index % 2 == 0:
        call = {"type": "tool_use", "id": f"t{index}", "name": "Read", "input": {"file_path": "/src/a.rs"}}
        session.write("assistant", [call])
    else:
        result = {"type": "tool_result", "tool_use_id": f"t{index - 1}", "content": SOURCE}
        session.write("user", [result], toolUseResult={"file": {"content": SOURCE}})


def at_work(seconds=20):
    bench = Bench(15)
    for session in bench.sessions:
        session.show("busy").hook("UserPromptSubmit")
        for index in range(100):
            append(session, index)
    time.sleep(2)

    def totals():
        with open(f"/proc/{bench.pid}/io") as io:
            read = int(io.readline().split()[1])
        written = sum(session.transcript.stat().st_size for session in bench.sessions)
        return bench.cpu_ms(), read, written, bench.signals.qsize()

    before, began = totals(), time.monotonic()
    for number in range(15 * seconds):
        append(bench.sessions[number % 15], 100 + number // 15)
        time.sleep(max(0, began + (number + 1) / 15 - time.monotonic()))
    cpu, read, written, signals = (after - earlier for after, earlier in zip(totals(), before, strict=True))
    bench.user.leave()
    print(f"{cpu / seconds / 10:.2f}% of a core, {read / written:.2f} bytes read for each appended, {signals} signals")


def median_ms(work):
    times = []
    for _ in range(9):
        began = time.perf_counter()
        work()
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


def crowded_account():
    user = User()
    empty = median_ms(user.rows)
    entry = user.session(state="waiting").entry
    for index in range(5000):
        (user.account / f"projects/-old-{index}").mkdir()
    for pid in range(100_000, 102_000):
        stale = {**entry, "pid": pid, "sessionId": str(uuid.uuid4())}
        (user.account / f"sessions/{pid}.json").write_text(json.dumps(stale))
    for index in range(200):
        user.session(f"p{index}").register("idle")
    time.sleep(0.5)
    assert len(user.rows()) == 201
    crowded = median_ms(user.rows)
    entries = [entry.path for entry in os.scandir(user.account / "sessions")]
    floor = median_ms(lambda: (user.call("cat", *entries), user.call("ls", "-fR", user.account / "projects")))
    print(f"status in a crowded account: {crowded:.0f} ms, {crowded / empty:.1f}× an empty one's ({empty:.1f} ms)")
    print(f"the floor, cat of each entry and ls of each project: {floor:.0f} ms; status takes {crowded / floor:.2f}×")
    user.leave()


processes.adopt_orphans()
at_work()
crowded_account()
