"""Fixtures for the end-to-end tests. tests/run starts them."""

import signal

import pytest

pytest.register_assert_rewrite("support")
pytest_plugins = ["support.lanes"]

from harness.claude import mock_api  # noqa: E402

from support import processes  # noqa: E402
from support.bus import SYSTEMD_BUS, Bus  # noqa: E402
from support.desktop import Desktop  # noqa: E402
from support.multiplexers import Tmux  # noqa: E402
from support.shared_shell import SharedShell  # noqa: E402
from support.terminals import Terminals  # noqa: E402
from support.user import User  # noqa: E402

processes.adopt_orphans()

# This is the Shell that the last test has left for the next, if it has left one.
SHARED = pytest.StashKey[SharedShell]()
HAS_PASSED = pytest.StashKey[bool]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hangs"))
    signal.alarm(900 if item.get_closest_marker("long") else 180)
    try:
        result = yield
    finally:
        signal.alarm(0)
    item.stash[HAS_PASSED] = True
    return result


def shares_a_shell(request):
    return "panel" in request.fixturenames and not request.node.get_closest_marker("own_shell") and not SYSTEMD_BUS


@pytest.fixture
def user(request):
    """An empty home folder, with no session bus. For a test of the panel, it may be that of a running Shell."""
    stash = request.config.stash
    if stash.get(SHARED, None) and not shares_a_shell(request):
        stash[SHARED] = None
        User().leave()
    shared = stash.get(SHARED, None)
    user = shared.next_user() if shared else User()
    yield user
    shared, stash[SHARED] = stash.get(SHARED, None), None
    try:
        if shared and request.node.stash.get(HAS_PASSED, False) and shared.can_be_restored():
            stash[SHARED] = shared if shared.restore() else None
    finally:
        if not stash[SHARED]:
            user.leave()


@pytest.fixture
def bus(user):
    """A session bus of the user's own, with no GNOME on it."""
    return Bus(user)


@pytest.fixture
def desktop(user, request):
    """A user who can log in. Any JavaScript error or warning of the Shell fails the test."""
    shared, name = request.config.stash.get(SHARED, None), request.node.name
    desktop = shared.desktop.hand_to(user, name) if shared else Desktop(user, name)
    yield desktop
    if desktop.shell and desktop.shell.poll() is None and not request.node.stash.get(HAS_PASSED, False):
        desktop.shot(f"{desktop.name}.png")
    desktop.check_log()


@pytest.fixture
def panel(desktop, request):
    """Installed, and logged in."""
    if not desktop.shell:
        desktop.user.run("install")
        desktop.log_in()
        request.config.stash[SHARED] = SharedShell(desktop) if shares_a_shell(request) else None
    return desktop


@pytest.fixture
def terminals(panel):
    """With one window, `elsewhere`, that holds no session."""
    return Terminals(panel)


@pytest.fixture
def api():
    """The mock API's script, for a test to fill in."""
    script = {}
    server = mock_api.serve(script, lambda *_: None)
    yield script
    server.shutdown()
    server.server_close()


@pytest.fixture
def tmux_with_our_lines(user):
    """The user is on a server, with no bus, in a tmux that has only the lines of `init tmux`."""
    user.run("install", "--no-desktop")
    return Tmux(user).attach().load_our_lines()
