"""Sessions whose screen says nothing that can be labelled. With a product, they state what it must show."""

import json
import os
import subprocess
import time

from claude.mock_api import error, say, tools
from claude.recorder import PROJECT, write
from claude.scenarios.steps import ask, bash, finish, scenario


def usage_limit(s, seconds, *before, window=("five_hour", "5h")):
    """A subscriber (dummy token) whose usage window is used up until `seconds` from now."""
    s.env["CLAUDE_CODE_OAUTH_TOKEN"] = s.env.pop("ANTHROPIC_API_KEY")
    reset = int(time.time()) + seconds
    fields = {
        "status": "rejected",
        "reset": reset,
        "representative-claim": window[0],
        window[1] + "-status": "rejected",
        window[1] + "-reset": reset,
        "overage-status": "rejected",
        "overage-disabled-reason": "org_level_disabled",
    }

    def limited(body):
        if time.time() >= reset:
            return say(delay=3)
        return error(
            429,
            "rate_limit_error",
            headers={
                "retry-after": reset - int(time.time()),
                **{"anthropic-ratelimit-unified-" + k: v for k, v in fields.items()},
            },
        )

    ask(s, *before, limited)
    s.see("hit your")
    s.sleep(9)
    s.expect("blocked", "rate_limit")


@scenario
def probe_usage_limit(s):
    usage_limit(s, 70)
    finish(s, timeout=240)
    s.expect("waiting", "finished")


@scenario
def probe_usage_limit_cancelled(s):
    usage_limit(s, 7200)
    s.key("Escape")
    s.sleep(3)


@scenario
def probe_usage_limit_weekly(s):
    usage_limit(s, 3 * 86400, tools(bash("./allowed.sh 0")), window=("seven_day", "7d"))
    s.sleep(58)
    s.key("Escape")
    s.sleep(3)


@scenario
def probe_usage_limit_setting_off(s):
    s.settings["autoContinueAtUsageLimit"] = False
    usage_limit(s, 7200)
    s.key("Down")
    s.sleep(0.5)
    s.key("Enter")
    s.sleep(3)


@scenario
def probe_print_from_tool(s):
    """`claude -p` run by a session's own Bash tool."""
    s.settings["permissions"]["allow"].append("Bash(./nested.sh)")
    write(
        PROJECT + "/nested.sh",
        f"#!/bin/sh\nANTHROPIC_API_KEY={s.env['ANTHROPIC_API_KEY']} {os.environ['CLAUDE_BIN']} -p hello </dev/null\n",
        0o755,
    )
    ask(s, tools(bash("./nested.sh")), say("All over."))
    finish(s, "All over", 1)
    s.expect("waiting", "finished")


@scenario
def probe_background_session(s):
    s.script["do the task"] = [tools(bash("./job.sh 0"), delay=3), say()]
    s.start("--bg 'do the task'", until=None)
    s.sleep(16)
    s.expect("blocked", "permission")


@scenario
def probe_agents_view(s):
    """Left arrow on an empty prompt moves the session to a background process and opens the agents view."""
    s.script["and another"] = [tools(bash("./job.sh 1")), say()]
    ask(s, say(delay=6))
    s.sleep(2)
    s.key("Left")
    s.sleep(1)
    s.key("Left")
    s.sleep(20)
    s.expect("waiting", "finished")
    s.key("Escape")
    s.sleep(5)
    s.type("and another")
    s.sleep(5)
    s.expect("blocked", "permission")


def over_stream_json(s, at_the_end):
    """With the permission prompt sent to the client, as the SDK and editors do."""
    s.script["do the task"] = [tools(bash("./job.sh 3")), say()]
    s.setup()
    flags = [
        "--input-format=stream-json",
        "--output-format=stream-json",
        "--verbose",
        "--permission-mode=default",
        "--permission-prompt-tool=stdio",
    ]
    claude = subprocess.Popen(
        ["/home/bin/claude", *flags], cwd=PROJECT, env={}, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )

    def send(**message):
        print(json.dumps(message), file=claude.stdin, flush=True)

    s.sleep(3)
    send(type="user", message={"role": "user", "content": "do the task"})
    for message in map(json.loads, claude.stdout):
        if message["type"] == "control_request":
            s.expect("blocked", "permission")
            s.sleep(2)
            allow = {"behavior": "allow", "updatedInput": message["request"]["input"]}
            send(
                type="control_response",
                response={"subtype": "success", "request_id": message["request_id"], "response": allow},
            )
            s.expect("busy")
        if message["type"] == "result":
            s.expect(*at_the_end)
            s.sleep(2)
            claude.stdin.close()
    s.sleep(1)


@scenario
def probe_sdk_mode(s):
    over_stream_json(s, ["idle"])


@scenario
def probe_editor_mode(s):
    s.env["CLAUDE_CODE_ENTRYPOINT"] = "claude-vscode"
    over_stream_json(s, ["waiting", "finished"])


@scenario
def probe_compact_fails(s):
    s.script["<summary>"] = [error(429, "rate_limit_error")]
    s.env["CLAUDE_CODE_MAX_RETRIES"] = "1"
    s.start()
    s.type("/compact")
    s.sleep(2)
    s.expect("idle")
    s.type("hello")
    finish(s, tail=1)
    s.type("/compact")
    s.see("Error during compaction")
    s.sleep(1)
    s.expect("blocked", "rate_limit")


@scenario
def probe_agents_view_after_failure(s):
    ask(s, error(400, "invalid_request_error"))
    s.wait("failed")
    for _ in range(2):
        s.sleep(1)
        s.key("Left")
    s.sleep(5)
    s.expect("blocked", "error")
