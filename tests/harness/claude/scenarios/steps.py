"""The list of scenarios, and the steps that most of them take. `s` is the recorder's session."""

import re

from claude.mock_api import use

ALL = {}


def scenario(function):
    ALL[f"claude/{function.__name__}"] = function
    return function


def bash(command, **extra):
    return use("Bash", command=command, description="Run the job", **extra)


def ask(s, *replies, args=""):
    s.script["do the task"] = list(replies)
    s.start(args)
    s.type("do the task")


def finish(s, text=r"Done\.", tail=3, timeout=40):
    s.see(text, timeout)
    s.wait("waiting")
    s.sleep(tail)


def choose_no(s):
    s.key(re.search(r"(\d)\. No", s.screen)[1])
