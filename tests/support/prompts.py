"""The real Claude Code at a permission prompt, which a stray Down and Enter would approve for good."""

import shlex

from harness.claude import mock_api

from support import claude
from support.processes import until

AT_THE_PROMPT = ("api", "blocked", "permission")


def command(user, api):
    """Returns the command that starts it."""
    api["migrate"] = [mock_api.tools(mock_api.use("Bash", command="psql --file=a.sql"))]
    start = shlex.join([*claude.command(user.home, user.home / "api"), "migrate"])
    return ["sh", "-c", f"cd {user.home}/api; exec {start}"]


def await_prompt(user):
    until(lambda: AT_THE_PROMPT in user.states(), seconds=90)


def check_still_open(user):
    assert AT_THE_PROMPT in user.states() and not list(user.home.glob("api/.claude/settings*.json"))
