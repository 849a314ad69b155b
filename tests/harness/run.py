#!/usr/bin/env python3
"""Runs the real agents against a mock API, to record traces or to judge the product. Source tests/versions.sh first.

A scenario is named AGENT/SCENARIO, such as claude/plain or codex/deny. Each has its own network, pid and mount
namespaces, a scratch /home, an empty environment and a dummy key. It reaches nothing but the mock, and never sees
your own ~/.claude. This needs tmux and iproute2, and root or unprivileged user namespaces. Build nothing meanwhile,
because busy cores distort the timing.
"""

import argparse
import fnmatch
import json
import os
import re
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
import agents.catalogue  # noqa: E402
import agents.readings  # noqa: E402
import agents.traces  # noqa: E402
import box  # noqa: E402
import claude.readings  # noqa: E402
import claude.scenarios  # noqa: E402
import claude.traces  # noqa: E402
import judge  # noqa: E402

SCENARIOS = [*claude.scenarios.ALL, *agents.catalogue.ALL]
STARTING = threading.Lock()


def play(name, options, folder):
    """Returns the package that knows the scenario's agent, and the result of the run."""
    if not name.startswith("claude/"):
        modules = Path(os.environ["AGENTS"], "node_modules")
        return agents, box.run(folder, modules, "dist/node_modules", options.product, {}, "agents.recorder", name)
    program = Path(os.environ["CLAUDE_BIN"]).resolve()
    env = {"CLAUDE_BIN": f"/home/dist/{program.name}", "WITHOUT": options.without, "HOOK_EVENTS": options.events}
    return claude, box.run(folder, program.parent, "dist", options.product, env, "claude.recorder", name)


def write_trace(events, trace):
    """Returns the events, with times in milliseconds from the first."""
    start = events[0]["at"]
    events[0]["epoch_ms"] = round(start * 1000)
    events = [{"t": round((event.pop("at") - start) * 1000), **event} for event in events]
    text = "".join(json.dumps(event, ensure_ascii=False, separators=(",", ":")) + "\n" for event in events)
    trace.parent.mkdir(parents=True, exist_ok=True)
    # A registry entry has the machine's id.
    trace.write_text(re.sub(r"linux:[0-9a-f]{32}:", f"linux:{'0' * 32}:", text))
    return events


def record(name, options):
    with STARTING:
        time.sleep(1.5)  # Start-ups side by side distort the timing.
    with tempfile.TemporaryDirectory() as folder:
        package, result = play(name, options, Path(folder))
        events = package.traces.events_of(Path(folder, "raw"))
    events = events and write_trace(events, options.out / f"{name}.jsonl")
    fault = "did not finish" if result.returncode else None
    # A probe has no screen to go by, and states its own expectations.
    if options.product and not fault and "/probe_" not in name:
        fault = judge.first_fault(package.readings.of(events))
    print(f"{name:48}{fault or 'ok'}\n{result.stderr if fault else ''}", end="", flush=True)
    return not fault


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=["*"], metavar="GLOB", help="scenarios (default: all)")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the traces")
    parser.add_argument("--product", help="a claude-code-status binary to install, follow and judge")
    parser.add_argument("--without", choices=["hooks", "registry"], default="", help="what Claude Code goes without")
    parser.add_argument("--events", default="", help="the hook events to log, for a Claude Code that knows fewer")
    parser.add_argument("-j", type=int, default=2, help="scenarios at a time")
    options = parser.parse_args()
    for glob in options.names:
        if not fnmatch.filter(SCENARIOS, glob):
            parser.error(f"no scenario matches {glob}")
    names = [name for name in SCENARIOS if any(fnmatch.fnmatch(name, glob) for glob in options.names)]
    # These start two agents each, which is all that two cores can time.
    heavy = fnmatch.filter(names, "*/two_sessions")
    with ThreadPoolExecutor(options.j) as pool:
        right = sum(pool.map(lambda name: name not in heavy and record(name, options), names))
    right += sum(record(name, options) for name in heavy)
    print(f"scenarios: {right} passed, {len(names) - right} failed")
    return right == len(names)


if __name__ == "__main__":
    sys.exit(not main())
