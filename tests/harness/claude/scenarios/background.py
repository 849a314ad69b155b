"""Sub-agents, background shells and schedules."""

from claude.mock_api import say, tools, use
from claude.scenarios.steps import ask, bash, choose_no, finish, scenario


def agent(prompt="side job", **extra):
    return use("Agent", description="Side job", prompt=prompt, subagent_type="general-purpose", **extra)


def with_agent(s, *replies, foreground=False):
    s.script["side job"] = list(replies)
    s.script["task-notification"] = [say("Done.")]
    if foreground:
        s.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    ask(s, tools(agent()), say("Done." if foreground else "Started it."))


@scenario
def subagent_foreground(s):
    with_agent(s, tools(bash("./allowed.sh 3")), say("Side result"), foreground=True)
    finish(s)


@scenario
def subagent_foreground_permission(s):
    with_agent(s, tools(bash("./job.sh 4")), say("Side result"), foreground=True)
    s.wait("blocked")
    s.sleep(8)
    s.key("Enter")
    finish(s)


@scenario
def subagent_background(s):
    with_agent(s, tools(bash("./allowed.sh 10")), say("Side result"))
    s.sleep(7)
    finish(s)


@scenario
def subagent_background_permission(s):
    with_agent(s, tools(bash("./job.sh 4"), delay=4), say("Side result"))
    s.wait("blocked")
    s.sleep(8)
    s.key("Enter")
    finish(s)


@scenario
def subagent_works_during_prompt(s):
    s.script["side job"] = [tools(bash("./allowed.sh 1"))] * 7 + [say("Side result")]
    s.script["task-notification"] = [say("All over.")]
    ask(s, tools(agent()), tools(bash("./job.sh 0")), say())
    s.wait("blocked")
    s.sleep(13)
    s.key("Enter")
    finish(s, "All over")


@scenario
def subagent_background_denied(s):
    with_agent(s, tools(bash("./job.sh 4"), delay=4), say("Side result", delay=4))
    s.wait("blocked")
    s.sleep(8)
    choose_no(s)
    s.sleep(12)


@scenario
def background_bash(s):
    s.script["task-notification"] = [say("Done.", delay=3)]
    ask(s, tools(bash("./allowed.sh 12", run_in_background=True)), say("Started it."))
    s.sleep(7)
    finish(s)


@scenario
def background_bash_then_prompt(s):
    """A dev server keeps running while the next turn asks for permission."""
    s.script["and another"] = [tools(bash("./job.sh 1")), say()]
    ask(s, tools(bash("./allowed.sh 300", run_in_background=True)), say("Started it."))
    finish(s, "Started it")
    s.type("and another")
    s.wait("blocked")
    s.sleep(3)
    s.key("Enter")
    finish(s)


@scenario
def scheduled_wakeup(s):
    s.script["wake again"] = [say("Woke up.", delay=3)]
    ask(s, tools(use("ScheduleWakeup", delaySeconds=60, reason="poll", prompt="wake again", noop=False)), say())
    finish(s)
    finish(s, "Woke up", timeout=130)
