#!/usr/bin/env python3
"""Runs a real Claude Code against a mock API, to record traces or to judge the product.

Each scenario has its own network, pid and mount namespaces, a scratch /home, an empty environment and a
dummy key. It reaches nothing but the mock, and never sees your own ~/.claude. Needs tmux and iproute2, and
root or unprivileged user namespaces. Build nothing meanwhile: busy cores distort the timing.
"""

import argparse
import fnmatch
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
import box  # noqa: E402
import judge  # noqa: E402
import scenarios  # noqa: E402
import traces  # noqa: E402

STARTING = threading.Lock()


def record(name, options, scratch):
    with STARTING:
        time.sleep(1.5)  # start-ups side by side distort the timing
    claude = options.claude.resolve()
    env = {"CLAUDE_BIN": f"/home/dist/{claude.name}", "WITHOUT": options.without, "HOOK_EVENTS": options.events}
    result = box.run(scratch / name, claude.parent, "dist", options.product, env, "recorder", name)
    trace = options.out / f"{name}.jsonl"
    if (scratch / name / "raw/events.jsonl").exists():
        traces.build(scratch / name / "raw", trace)
    faults = judge.faults(trace) if options.product or result.returncode else []
    print(f"{name:36}{', '.join(faults) or 'ok'}\n{result.stderr if faults else ''}", end="", flush=True)
    return not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=["*"], metavar="GLOB", help="scenarios (default: all)")
    parser.add_argument("--claude", type=Path, required=True, help="the Claude Code executable")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the traces")
    parser.add_argument("--product", help="a claude-code-status binary to install, follow and judge")
    parser.add_argument("--without", choices=["hooks", "registry"], default="", help="a witness to take from it")
    parser.add_argument("--events", default="", help="the hook events to log, for a version that knows fewer")
    parser.add_argument("-j", type=int, default=4, help="scenarios at a time")
    options = parser.parse_args()
    names = [name for name in scenarios.ALL if any(fnmatch.fnmatch(name, glob) for glob in options.names)]
    if not names:
        parser.error("no scenario matches")
    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.j) as pool:
        right = sum(pool.map(lambda name: record(name, options, Path(scratch)), names))
    print(f"scenarios: {right} passed, {len(names) - right} failed")
    return right == len(names)


if __name__ == "__main__":
    sys.exit(not main())
