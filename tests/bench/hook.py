"""What the registered hook command costs, as ratios to commands launched the same way in the same run."""

import json
import os
import statistics
import subprocess
import time

from support.user import User

user = User()
user.run("install")
session = user.session()
ours = json.loads(user.settings.read_text())["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
BASELINE = "/mnt/tests/bench/baseline-hook"
ENV = {**user.env, "CLAUDE_PID": str(os.getpid())}


def like_ours(program):
    return ours.replace("claude-code-status hook", program)


def payload(event, size):
    line = '    let name = format!("{}: {}", row.name, summary(&row.verdict));\n'
    output = line * (size // len(json.dumps(line)))
    call = {"tool_name": "Bash", "tool_use_id": "toolu_1", "tool_input": {"command": "cat main.rs"}}
    return json.dumps(session.payload(event, **call, tool_response={"stdout": output})).encode()


def launch(command, given):
    began = time.perf_counter()
    subprocess.run(["/bin/sh", "-c", command], input=given, env=ENV, check=True)
    return time.perf_counter() - began


def compare(title, reference, payloads, rounds):
    commands = {
        reference: like_ours(reference),
        "ours": ours,
        "bash and jq": like_ours(BASELINE),
    }
    times = {name: [] for name in commands}
    for index in range(rounds):
        for name, command in commands.items():
            times[name].append(launch(command, payloads[index % len(payloads)]))
    base = statistics.median(times[reference])
    ratios = ", ".join(f"{name} {statistics.median(times[name]) / base:.2f}×" for name in list(commands)[1:])
    print(f"{title}: {reference} {base * 1000:.2f} ms; {ratios}", flush=True)


def peak_kb(command, given):
    result = user.call("/usr/bin/time", "-f", "%M", *command, input=given, text=False, env=ENV)
    return int(result.stderr)


compare("2 kB, nothing changes", "/bin/true", [payload("PostToolUse", 2000)], 500)
compare("2 kB, each event writes", "/bin/true", [payload("PreToolUse", 2000), payload("PostToolUse", 2000)], 500)
report = like_ours("claude-code-status report working --app bench")
events = [payload(event, 2000) for event in ("PreToolUse", "PostToolUse")]
pairs = [(launch(report, b""), launch(ours, event)) for event in events * 250]
reports, hooks = map(statistics.median, zip(*pairs, strict=True))
print(f"report against a hook that writes: {reports / hooks:.2f}×", flush=True)
for megabytes in (1, 10):
    compare(f"{megabytes} MB", "cat >/dev/null", [payload("PostToolUse", megabytes * 10**6)], 40)
for size in (2000, 10**6, 10**7):
    given = payload("PostToolUse", size)
    print(
        f"peak memory at {size} bytes: ours {peak_kb([user.binary, 'hook'], given)} kB, bash and jq {peak_kb([BASELINE], given)} kB"
    )
