"""Situations that Codex and opencode share."""

from time import sleep

from recording import PROJECT, write

from agents.mock_api import say
from agents.scenarios import approve, ask, finish, for_both, hello


@for_both
def run_by_a_tool(run):
    run.script["inner job"] = [say("Inner.", delay=8)]
    inner = f"/home/bin/{run.agent.name} {run.agent.headless} 'inner job'"
    write(PROJECT + "/delegate.sh", f"#!/bin/sh\nenv -u TMUX_PANE -u TMUX {inner} </dev/null\n", 0o755)
    run.start()  # A daemon descends from the first terminal, which must not be taken for the run's.
    pane = ask(run.start(), run.agent.shell("./delegate.sh"), say())
    pane.wait("permission")
    sleep(2)
    pane.keys("Enter")
    pane.see(r"Done\.", 90)
    finish(pane)


@for_both
def ctrl_z(run):
    """A daemon finishes the turn meanwhile, and the row stays suspended until `fg`."""
    pane = ask(run.start(), say(delay=6))
    run.stop_judging_by_screen()
    pane.keys("C-z")
    pane.see("Stopped")
    run.expect("suspended", within=25, lasting=1)


@for_both
def message_during_a_turn(run):
    run.script["one more thing"] = [say("Also done.", delay=4)]
    pane = ask(run.start(), say(delay=6))
    pane.type("one more thing")
    finish(pane, "Also done")


@for_both
def compact(run):
    pane = hello(run.start())
    run.stop_judging_by_screen()
    before = [row["episode"] for row in run.rows]
    pane.type("/compact")
    pane.until(lambda: not before or [row["episode"] for row in run.rows] != before, "new turn", 15)
    run.expect("finished", within=15)


@for_both
def two_prompts_in_a_turn(run):
    pane = ask(run.start(), run.agent.shell("./job.sh 1"), run.agent.shell("./job.sh 2"), say())
    pane.wait("permission")
    sleep(2)
    pane.keys("Enter")
    pane.wait("busy")
    pane.wait("permission")
    sleep(2)
    approve(pane)
