"""opencode with several conversations in one process, and answers that are out of the ordinary."""

import os
from time import sleep

from recording import HOME, PROJECT

from agents.mock_api import error, say, use
from agents.scenarios import ask, expect_seen, finish, hello, only, prompt

both_versions = only("opencode", "opencode2")
STEPS = [use("glob", {"pattern": f"*.{number}"}) for number in range(40)]


def leave_for_a_second_conversation(run, first_reply):
    run.script["slow job"] = STEPS
    pane = ask(run.start(), first_reply)
    run.stop_judging_by_screen()
    pane.type("/new")
    pane.wait("idle")
    pane.type("slow job")
    return pane


@both_versions
def first_fails_behind_the_second(run):
    leave_for_a_second_conversation(run, {**error(401, {"message": "Mock says: bad key"}), "delay": 12})
    run.expect("auth", "busy", within=20, lasting=6)


@both_versions
def first_asks_behind_the_second(run):
    leave_for_a_second_conversation(run, {**run.agent.shell("./job.sh 1"), "delay": 12})
    run.expect("permission", "busy", within=20, lasting=6)


@only("opencode")
def shared_server(run):
    """Each project's row has its own name, and leads to its own terminal."""
    run.stop_judging_by_screen()
    os.makedirs(HOME + "/garden")
    run.script["slow job"] = STEPS
    run.pane().start("serve --port 4096", until=None).see("listening", 90)
    first, second = (run.pane().start(f"attach http://127.0.0.1:4096 --dir {each}") for each in (PROJECT, "../garden"))
    second.type("slow job")
    prompt(first)
    run.expect("permission", "busy")
    rows = [(row["name"], row["pid"]) for row in run.rows]
    assert not run.has_product or rows == [("project", first.pid), ("garden", second.pid)], rows


@both_versions
def rejection_with_a_message(run):
    """Only a sub-agent's prompt takes a message in opencode 1. The turn goes on, so its end is news."""
    run.script["the child's job"] = [run.agent.shell("./job.sh 1"), say("Child done.")]
    pane = ask(run.start(), *run.agent.delegation("the child's job"), say())
    pane.wait("permission")
    sleep(2)
    pane.keys(*run.agent.deny_keys)
    pane.type("try another way")
    finish(pane)
    expect_seen(pane, False)


@both_versions
def question_dismissed(run):
    pane = ask(run.start(), run.agent.question(), say())
    pane.wait("question")
    sleep(2)
    pane.keys("Escape")
    run.expect("interrupted")
    expect_seen(pane, True)


@both_versions
def shell_command(run):
    pane = hello(run.start())
    run.stop_judging_by_screen()
    pane.keys("!")
    pane.type("./job.sh 1")
    pane.see("finished")
    run.expect("finished")


@only("opencode2")
def prompt_outlives_its_terminal(run):
    pane = prompt(run.start())
    run.stop_judging_by_screen()
    pane.kill()
    run.expect(lasting=1)
    run.expect("permission", within=25, lasting=1)
    assert all(row["detached"] for row in run.rows)
