"""A user on a server: no bus, and a tmux that has only the lines of `init tmux`."""

import pytest

from support.multiplexers import Tmux


@pytest.fixture
def tmux(user):
    user.run("install", "--no-desktop")
    tmux = Tmux(user).attach()
    tmux.configuration = user.script("tmux.conf", user.run("init", "tmux").stdout)
    tmux("source-file", tmux.configuration)
    return tmux
