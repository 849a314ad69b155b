"""Permission prompts, questions and dialogs."""

import json
import re

from claude.mock_api import say, tools, use
from claude.recorder import HERE, PROJECT, hook, write
from claude.scenarios.steps import ask, bash, choose_no, finish, scenario

QUESTION = use(
    "AskUserQuestion",
    questions=[
        {
            "question": "Which colour?",
            "header": "Colour",
            "multiSelect": False,
            "options": [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}],
        }
    ],
)


@scenario
def approve(s):
    ask(s, tools(bash("./job.sh 0")), say())
    s.wait("blocked")
    s.sleep(9)
    s.key("Enter")
    finish(s)


@scenario
def approve_quick(s):
    ask(s, tools(bash("./job.sh 0")), say())
    s.wait("blocked")
    s.sleep(3)
    s.key("Enter")
    finish(s)


@scenario
def approve_long_tool(s):
    ask(s, tools(bash("./job.sh 15")), say())
    s.wait("blocked")
    s.sleep(8)
    s.key("Enter")
    finish(s)


@scenario
def approve_tool_fails(s):
    ask(s, tools(bash("./job.sh 1 1")), say(delay=6))
    s.wait("blocked")
    s.sleep(8)
    s.key("Enter")
    finish(s)


@scenario
def deny(s):
    ask(s, tools(bash("./job.sh 0")))
    s.wait("blocked")
    s.sleep(8)
    choose_no(s)
    s.sleep(70)


@scenario
def deny_with_feedback(s):
    ask(s, tools(bash("./job.sh 0")), say(delay=6))
    s.wait("blocked")
    s.sleep(8)
    for key in ("Up", "Tab"):
        s.key(key)
        s.sleep(0.5)
    s.type("try another way")
    finish(s)


@scenario
def esc_at_prompt(s):
    ask(s, tools(bash("./job.sh 0")))
    s.wait("blocked")
    s.sleep(8)
    s.key("Escape")
    s.sleep(10)


@scenario
def question_answered(s):
    ask(s, tools(QUESTION), say())
    s.wait("blocked")
    s.sleep(8)
    s.key("Enter")
    finish(s)


@scenario
def question_dismissed(s):
    ask(s, tools(QUESTION), say())
    s.wait("blocked")
    s.sleep(8)
    s.key("Escape")
    s.sleep(10)


@scenario
def plan_approval(s):
    def plan(body):
        for path in re.findall(r"/home/user/\.claude/plans/[\w-]+\.md", json.dumps(body)):
            write(path, "1. Do it\n")
        return tools(use("ExitPlanMode", plan="1. Do it"))

    ask(s, plan, say(), args="--permission-mode plan")
    s.wait("blocked")
    s.sleep(8)
    s.key("Enter")
    finish(s)


@scenario
def parallel_tools(s):
    """Read-only calls run together: one needs permission, the other ends while the prompt is up."""
    s.settings["hooks"]["PreToolUse"].append({"matcher": "Bash", **hook("sleep 8")})
    ask(s, tools(use("Read", file_path="/etc/shells"), bash("ls")), say())
    s.wait("blocked")
    s.sleep(14)
    s.key("Enter")
    finish(s)


@scenario
def two_prompts(s):
    ask(s, tools(use("Read", file_path="/etc/shells"), use("Read", file_path="/etc/profile")), say())
    s.wait("blocked")
    s.sleep(8)
    s.key("Enter")
    s.sleep(8)
    s.key("Enter")
    finish(s)


@scenario
def permission_hook_allows(s):
    allow = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
    s.settings["hooks"]["PermissionRequest"].append(hook(f"echo '{json.dumps(allow)}'"))
    ask(s, tools(bash("./job.sh 8")), say())
    finish(s)


@scenario
def mcp_elicitation(s):
    s.config["mcpServers"] = {"demo": {"command": "/usr/bin/python3", "args": [HERE + "/claude/mcp_server.py"]}}
    s.settings["permissions"]["allow"].append("mcp__demo__confirm")
    s.env["ENABLE_TOOL_SEARCH"] = "false"
    ask(s, tools(use("mcp__demo__confirm")), say())
    s.wait("blocked")
    s.sleep(8)
    s.key("Escape")
    finish(s)


@scenario
def dialog_raised_mid_turn(s):
    """Auto mode behind a gateway that drops its safety check: Claude Code stops the turn with a dialog."""
    ask(s, tools(bash("./job.sh 1")), say(), args="--permission-mode auto")
    s.wait("blocked")
    s.sleep(10)
    s.key("Escape")
    s.sleep(5)


@scenario
def edit_permission(s):
    ask(s, tools(use("Write", file_path=PROJECT + "/new.txt", content="x\n")), say())
    s.wait("blocked")
    s.sleep(8)
    s.key("Enter")
    finish(s)


@scenario
def folder_trust(s):
    s.config["projects"] = {}
    s.start(until=("blocked",))
    s.sleep(7)
    if re.search(r"❯ (\d\. )?No", s.screen):
        s.key("Down")
        s.sleep(0.3)
    s.key("Enter")
    s.wait("idle")
    s.sleep(3)
