"""Judges a jump by typing, and seeing which occupant of a pane gets the keys."""

import contextlib
import itertools
import os
from types import SimpleNamespace

from support.places import TESTS
from support.processes import until

OCCUPANT = str(TESTS / "support/occupant.py")
_probes = itertools.count()


def await_occupant(user, name):
    link = user.home / "occupants" / name
    until(link.is_symlink, seconds=30)
    return SimpleNamespace(name=name, pid=int(os.readlink(link)))


def who_gets_keys(user, type_line):
    probe, typed = f"probe{next(_probes)}x", user.home / "typed"
    for _ in range(5):  # a terminal that is still starting drops keys
        type_line(probe)
        with contextlib.suppress(AssertionError):
            lines = until(
                lambda: typed.exists() and [x for x in typed.read_text().splitlines() if probe in x], seconds=3
            )
            return lines[0].split()[0]
    raise AssertionError("the keys reached nobody")
