"""These tests use tmux as the manual sets it up."""

import pytest


@pytest.fixture
def tmux(tmux_with_our_lines):
    return tmux_with_our_lines
