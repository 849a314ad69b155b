"""Teams, forks, start-up dialogs and sandboxes. The screen does not tell their state, so each says what it expects."""

import json
import os
import subprocess
from pathlib import Path

from claude.mock_api import say, tools, use
from claude.recorder import HERE, HOME, KEY, PROJECT, hook, write
from claude.scenarios.background import agent
from claude.scenarios.steps import ask, bash, finish, scenario

CLAUDE = os.environ.get("CLAUDE_BIN")


def team(s, mode):
    s.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    passed_on = {name: value for name, value in s.env.items() if "ANTHROPIC" in name or "DISABLE" in name}
    s.settings.update(teammateMode=mode, env=passed_on)
    s.script["side job"] = [tools(bash("./allowed.sh 4")), tools(bash("./job.sh 2")), say("Side result")]
    s.script["idle_notification"] = [say("All over.", delay=3)]
    ask(s, tools(agent(name="helper")), say("Started it."))
    s.see("Started it")
    s.holds("busy", seconds=3)
    s.wait("blocked")
    s.holds("blocked/permission")
    s.key("Enter")
    s.holds("busy", seconds=3)
    s.see("All over")
    s.holds("waiting/finished", seconds=4)


@scenario
def probe_report_teammate_in_process(s):
    team(s, "in-process")


@scenario
def probe_report_teammate_in_a_pane(s):
    team(s, "tmux")


@scenario
def probe_report_fork(s):
    ask(s, say())
    finish(s, tail=1)
    s.type("/fork")
    s.see("waiting for a prompt")
    s.holds("waiting/finished", "idle", timeout=10)


@scenario
def probe_report_branch(s):
    ask(s, say())
    finish(s, tail=1)
    s.type("/branch")
    s.see("Branched session")
    s.sleep(3)
    stored = "".join(path.read_text() for path in Path(HOME).glob(".local/state/*/*.json"))
    assert "do the task" not in stored + json.dumps(s.rows)


@scenario
def probe_report_monitor(s):
    s.env["ENABLE_TOOL_SEARCH"] = "false"
    s.settings["permissions"]["allow"].append("Monitor")
    s.script["task-notification"] = [say("Noted.")]
    ask(
        s,
        tools(use("Monitor", description="Watch", timeout_ms=300_000, command="./allowed.sh 6; ./allowed.sh 200")),
        say(),
    )
    s.holds("waiting/finished", seconds=1, timeout=10)
    s.see("Noted")
    s.holds("waiting/finished")


def workflow(s, *replies):
    s.env["ENABLE_TOOL_SEARCH"] = "false"
    s.script["side job"] = [*replies, say("Side result")]
    s.script["task-notification"] = [say("All over.")]
    script = "export const meta = {name: 'one', description: 'One agent', phases: []}\nreturn await agent('side job')"
    ask(s, tools(use("Workflow", script=script)), say("Started it."))
    s.see("Run a dynamic workflow")
    s.holds("blocked/permission", seconds=1)
    s.key("Enter")
    s.see("Started it")


@scenario
def probe_report_workflow(s):
    workflow(s, tools(bash("./allowed.sh 6")))
    s.holds("busy/subagents", seconds=4)
    s.see("All over")
    s.holds("waiting/finished")


@scenario
def probe_report_long_workflow(s):
    write(HOME + "/.local/share/claude-code-status/settings.json", {"version": 1, "stall-minutes": 1})
    workflow(s, *(tools(bash(f"./allowed.sh 5.{step}")) for step in range(11)))
    s.holds("busy/subagents", seconds=68)


@scenario
def probe_report_run_by_a_hook(s):
    s.script["inner job"] = [say("Inner.", delay=4)]
    run = f"env -u CLAUDECODE INNER=1 ANTHROPIC_API_KEY={KEY} {CLAUDE} -p 'inner job'"
    s.settings["hooks"]["Stop"].append(hook(f'[ -n "$INNER" ] || setsid -f {run} </dev/null >/dev/null 2>&1'))
    ask(s, say())
    finish(s, tail=0)
    s.holds("waiting/finished", seconds=8)


@scenario
def probe_report_start_up_dialog(s):
    write(
        PROJECT + "/.mcp.json",
        {"mcpServers": {"demo": {"command": "python3", "args": [HERE + "/claude/mcp_server.py"]}}},
    )
    s.start(until=None)
    s.see("New MCP server")
    s.holds("blocked/dialog")
    s.key("Enter")
    s.holds("idle", timeout=10)


@scenario
def probe_report_no_session(s):
    s.setup()
    s.type("claude mcp serve")
    s.holds(seconds=6)


@scenario
def probe_report_refusal(s):
    s.settings["switchModelsOnFlag"] = False
    details = {"type": "refusal", "category": "cyber", "explanation": None}
    refusal = {**say("Partly"), "stop": "refusal", "delta": {"stop_details": details}}
    ask(s, refusal, refusal, args="--model fable")
    s.see("Session paused")
    s.holds("blocked/dialog", seconds=8)
    s.key("Escape")
    s.holds("blocked/error")


@scenario
def probe_report_sandboxes(s):
    """Both sessions are pid 2, and so share one registry entry."""
    s.script["first job"] = [tools(bash("./job.sh 20")), say()]
    s.script["second job"] = [say()]
    s.setup()
    sandbox = "SIDE=1 exec bwrap --dev-bind / / --unshare-pid --proc /proc --die-with-parent /home/bin/claude"
    for job, rows in [("first", ["blocked"]), ("second", ["blocked", "waiting"])]:
        s.tmux(f"new-window -d -c {PROJECT} -n {job} \"{sandbox} --permission-mode default '{job} job'\"")
        s.holds(*rows, timeout=30)
    s.tmux("send-keys -t first Enter")
    s.holds("waiting", "busy")
    s.tmux("kill-window -t first")
    s.holds("waiting")


@scenario
def probe_report_left_over_variables(s):
    """An editor that was opened from a session that is long gone."""
    gone = {"CLAUDECODE": "1", "CLAUDE_PID": "99999", "CLAUDE_CODE_SESSION_ID": "0" * 32}
    s.env.update(gone, CLAUDE_CODE_ENTRYPOINT="claude-vscode")
    s.script["do the task"] = [tools(bash("./job.sh 1"))]
    s.setup()
    flags = "--input-format=stream-json --output-format=stream-json --verbose --permission-mode=default --permission-prompt-tool=stdio"
    editor = subprocess.Popen(
        ["/home/bin/claude", *flags.split()], cwd=PROJECT, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    )
    print(
        json.dumps({"type": "user", "message": {"role": "user", "content": "do the task"}}),
        file=editor.stdin,
        flush=True,
    )
    s.holds("blocked/permission", timeout=30)
