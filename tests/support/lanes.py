"""Lets several rigs work through one list of tests side by side. Each test runs in the first rig that is free."""

import hashlib
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

# tests/rig/enter mounts one folder here in all the rigs that share a list.
CLAIMS = Path("/mnt/claims")
DESKTOP_FIXTURES = {"desktop", "each", "sway", "plasma"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if DESKTOP_FIXTURES & set(item.fixturenames):
            item.add_marker("desktop")
    # Those that can share a Shell follow each other.
    items.sort(key=lambda item: "panel" not in item.fixturenames or bool(item.get_closest_marker("own_shell")))


def pytest_runtest_protocol(item):
    if not CLAIMS.exists():
        return None
    try:
        (CLAIMS / hashlib.sha256(item.nodeid.encode()).hexdigest()).mkdir()
    except FileExistsError:
        return True
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    runtestprotocol(item)
    return True
