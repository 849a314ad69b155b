"""The manual's code blocks, so that tests run them as they are printed."""

import re
from pathlib import Path


def section(page, heading):
    """Returns the page from that heading on."""
    return Path(f"/mnt/docs/{page}.md").read_text().split(f"# {heading}\n")[1]


def block(page, heading, language="sh"):
    return re.search(rf"```{language}\n(.*?)```", section(page, heading), re.S)[1]


def follow(user, page, heading, **options):
    """Runs the first commands under a heading, with the installed program."""
    path = f"{user.home}/.local/bin:{user.env['PATH']}"
    return user.call("bash", "-ec", block(page, heading), env={"PATH": path}, **options).stdout
