"""A helper with some sessions, and ways to measure it."""

import os
import queue
import time
from pathlib import Path

from support import processes
from support.bus import Bus
from support.processes import until
from support.user import User


def cpu_ms(pid):
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6


class Bench:
    def __init__(self, count):
        self.user, self.signals = User(), queue.Queue()
        self.bus = Bus(self.user)
        self.user.run("install")
        self.sessions = [self.user.session(f"p{index}", "waiting").hook("Stop") for index in range(count)]
        until(lambda: len(self.bus.get("Sessions")), count)
        self.pid = self.bus.helper_pid()
        self.bus.on_message(lambda _body: self.signals.put(time.perf_counter()))
        time.sleep(2)

    def millis_to_signal(self, change):
        while not self.signals.empty():
            self.signals.get()
        change()
        began = time.perf_counter()
        return (self.signals.get(timeout=5) - began) * 1000

    def cpu_ms(self):
        return cpu_ms(self.pid)

    def held(self):
        return f"{processes.status_field(self.pid, 'VmRSS')} kB resident, {len(os.listdir(f'/proc/{self.pid}/fd'))} descriptors"

    def cpu_per_change(self, change, count=100):
        before = self.cpu_ms()
        for index in range(count):
            change(index)
            time.sleep(0.05)
        return (self.cpu_ms() - before) / count
