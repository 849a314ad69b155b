"""Judges a jump by typing, and seeing which occupant of a pane gets the keys."""

import itertools
import os
from types import SimpleNamespace

from support.processes import until

OCCUPANT = "/mnt/tests/support/occupant.py"
_probes = itertools.count()


def await_occupant(user, name):
    link = user.home / "occupants" / name
    until(link.is_symlink, seconds=30)
    return SimpleNamespace(name=name, pid=int(os.readlink(link)))


def who_gets_keys(user, type_line):
    probe, typed = f"probe{next(_probes)}x", user.home / "typed"
    type_line(probe)
    return until(lambda: typed.exists() and [x.split()[0] for x in typed.read_text().splitlines() if probe in x])[0]
