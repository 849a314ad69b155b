"""The scenarios of one conversation at a time. The pauses let each state stand for longer than the judge's grace."""

from pathlib import Path
from time import sleep

from recording import HOME

from agents.mock_api import error, say
from agents.programs import PROGRAMS

ALL = {}
LONG = "".join(f"Line {number} of the answer.\n\n" for number in range(10))
PLAN = "<proposed_plan>\n# Plan\n1. Do it\n</proposed_plan>"
FAILED = ("rate_limit", "auth", "error")


def only(*agents):
    def add(function):
        ALL.update({f"{agent}/{function.__name__}": function for agent in agents})

    return add


for_all, for_both = only(*PROGRAMS), only("codex", "opencode", "opencode2")


def ask(pane, *replies):
    pane.run.script["do the task"] = list(replies)
    pane.type("do the task")
    pane.wait("busy")
    return pane


def expect_seen(pane, is_seen):
    """Only a turn that the user ended is seen from the start."""
    if pane.run.has_product:
        pane.until(lambda: pane.run.rows[0]["seen"] == is_seen, f"row whose `seen` is {is_seen}", 3)


def finish(pane, text=r"Done\."):
    pane.see(text)
    pane.wait("waiting")
    sleep(3)


def end_turn(pane, keys):
    pane.keys(*keys)
    sleep(6)
    expect_seen(pane, True)


def prompt(pane, job_seconds=0):
    ask(pane, pane.run.agent.shell(f"./job.sh {job_seconds}"), say()).wait("permission")
    sleep(4)
    return pane


def approve(pane):
    pane.keys("Enter")
    finish(pane)
    expect_seen(pane, False)


def hello(pane):
    pane.run.script["say hello"] = [say("Hello.")]
    pane.type("say hello")
    finish(pane, "Hello")
    return pane


def leave(pane):
    pane.type(pane.run.agent.quit)
    pane.wait("gone")
    sleep(3)


def new_conversation(pane):
    pane.type("/new")
    pane.wait("idle")
    sleep(4)
    return pane


def in_plan_mode(run):
    """Codex's blocking question exists only there."""
    pane = run.start()
    if run.agent.name == "codex":
        pane.keys("BTab")
        sleep(1)
    return pane


@for_all
def never_asked(run):
    leave(run.start())


@for_all
def plain(run):
    pane = ask(run.start(), say(LONG + "Done.", stream=3))
    finish(pane)
    leave(pane)


@for_all
def approve_long_tool(run):
    approve(prompt(run.start(), 8))


@for_all
def deny(run):
    end_turn(prompt(run.start()), run.agent.deny_keys)


@for_both
def esc_at_prompt(run):
    end_turn(prompt(run.start()), ["Escape"])


@for_all
def esc_streaming(run):
    pane = ask(run.start(), say(LONG, stream=20))
    pane.see("Line 1 ")
    end_turn(pane, run.agent.interrupt_keys)


@for_both
def esc_during_tool(run):
    pane = prompt(run.start(), 30)
    pane.keys("Enter")
    sleep(4)
    end_turn(pane, run.agent.interrupt_keys)


@for_all
def question(run):
    pane = ask(in_plan_mode(run), run.agent.question(), say())
    pane.wait("question")
    sleep(4)
    approve(pane)


@only("codex")
def plan_approval(run):
    run.script["Implement the plan"] = [say()]
    pane = ask(in_plan_mode(run), say(PLAN))
    pane.wait("plan")
    sleep(4)
    approve(pane)


@only("codex")
def plan_declined(run):
    pane = ask(in_plan_mode(run), say(PLAN))
    pane.wait("plan")
    sleep(3)
    pane.keys("Escape")
    sleep(5)


@for_both
def subagent_permission(run):
    run.script["the child's job"] = [run.agent.shell("./job.sh 3"), say("Child done.")]
    pane = ask(run.start(), *run.agent.delegation("the child's job"), say())
    pane.wait("permission")
    sleep(4)
    approve(pane)


@for_all
def usage_limit(run):
    ask(run.start(), run.agent.usage_limit()).wait(*FAILED)
    sleep(6)


@for_both
def api_429_then_ok(run):
    ask(run.start(), error(429, {"code": 429, "message": "Mock says: rate limit"}, then=say())).wait("waiting", *FAILED)
    sleep(4)


@for_all
def api_401(run):
    ask(run.start(), error(401, {"code": 401, "message": "Mock says: bad key"})).wait(*FAILED)
    sleep(4)


@for_all
def new_session(run):
    approve(prompt(new_conversation(hello(run.start()))))


@for_all
def resume(run):
    pane = hello(run.start())
    leave(pane)
    approve(prompt(pane.start(run.agent.resume)))


@for_all
def two_sessions(run):
    first, second = run.start(), run.start()
    prompt(second)
    leave(hello(first))
    approve(second)


@only("codex")
def sigkill_at_rest(run):
    hello(run.start()).kill()
    sleep(4)


@only("codex")
def sigkill_then_resume(run):
    """The daemon keeps the prompt open, and a new terminal takes it over."""
    prompt(run.start()).kill()
    sleep(3)
    approve(run.pane().start(run.agent.resume, until=["permission"]))


@only("codex")
def back_to_old_thread(run):
    pane = hello(run.start())
    old = next(Path(HOME, ".codex/thread-writer-locks").glob("[0-9a-f]*.lock")).stem
    ask(new_conversation(pane), run.agent.usage_limit()).wait(*FAILED)
    sleep(2)
    pane.type(f"/resume {old}")
    pane.see("Hello")
    sleep(5)


@only("codex-no-daemon", "opencode", "opencode2")
def sigkill(run):
    prompt(run.start()).kill()
    sleep(4)


@for_both
def headless(run):
    run.script["do the task"] = [say(delay=5)]
    pane = run.pane()
    pane.is_headless = True
    pane.start(f"{run.agent.headless} 'do the task'", until=None).see(r"Done\.", 90)
    pane.wait("gone")
    sleep(3)
