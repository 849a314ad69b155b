"""Fixtures for the end-to-end tests. tests/run starts them."""

import pytest

pytest.register_assert_rewrite("support")

from harness import mock_api  # noqa: E402

from support import processes  # noqa: E402
from support.bus import Bus  # noqa: E402
from support.desktop import Desktop  # noqa: E402
from support.multiplexers import Tmux  # noqa: E402
from support.terminals import Terminals  # noqa: E402
from support.user import User  # noqa: E402

processes.adopt_orphans()


@pytest.fixture
def user():
    """An empty home folder, with no session bus."""
    user = User()
    yield user
    user.leave()


@pytest.fixture
def bus(user):
    """A session bus of the user's own, with no GNOME on it."""
    return Bus(user)


@pytest.fixture
def desktop(user, request):
    """A user who can log in. Any JavaScript error or warning of the Shell fails the test."""
    desktop = Desktop(user, request.node.name)
    yield desktop
    desktop.check_log()


@pytest.fixture
def panel(desktop):
    """Installed, and logged in."""
    desktop.user.run("install")
    return desktop.log_in()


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
    tmux = Tmux(user).attach()
    tmux.configuration = user.script("tmux.conf", user.run("init", "tmux").stdout)
    tmux("source-file", tmux.configuration)
    return tmux
