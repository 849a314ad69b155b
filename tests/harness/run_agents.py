#!/usr/bin/env python3
"""Runs the real Codex and opencode against a mock API, to record traces or to judge the product.

Each scenario is isolated as in run.py. Names are AGENT/SCENARIO, such as codex/deny.
"""

import argparse
import fnmatch
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
import box  # noqa: E402
from agents import catalogue, judge, traces  # noqa: E402


def record(name, options, scratch):
    result = box.run(
        scratch / name, options.modules.resolve(), "dist/node_modules", options.product, {}, "agents.recorder", name
    )
    events = traces.build(scratch / name / "raw", options.out / f"{name}.jsonl")
    shutil.rmtree(scratch / name)  # Codex's daemon keeps a copy of itself there, of 400 MB
    faults = ["did not finish"] if result.returncode else judge.faults(events) if options.product else []
    print(f"{name:48}{', '.join(faults) or 'ok'}\n{result.stderr if faults else ''}", end="", flush=True)
    return not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=["*"], metavar="GLOB", help="scenarios (default: all)")
    parser.add_argument("--modules", type=Path, required=True, help="the node_modules that hold both agents")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the traces")
    parser.add_argument("--product", help="a claude-code-status binary to install, follow and judge")
    parser.add_argument("-j", type=int, default=2, help="scenarios at a time")
    options = parser.parse_args()
    names = [name for name in catalogue.ALL if any(fnmatch.fnmatch(name, glob) for glob in options.names)]
    if not names:
        parser.error("no scenario matches")
    # These start two agents each, which is all that two cores can time.
    heavy = [name for name in names if name.endswith("/two_sessions")]
    with tempfile.TemporaryDirectory() as scratch:
        with ThreadPoolExecutor(options.j) as pool:
            right = sum(pool.map(lambda name: name not in heavy and record(name, options, Path(scratch)), names))
        right += sum(record(name, options, Path(scratch)) for name in heavy)
    print(f"scenarios: {right} passed, {len(names) - right} failed")
    return right == len(names)


if __name__ == "__main__":
    sys.exit(not main())
