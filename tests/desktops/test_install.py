"""`install` and `doctor` on a machine that has no GNOME."""

import pytest

from support.doctor import faults


@pytest.mark.parametrize("desktop", ["", "XFCE"])
def test_no_extension_is_written_and_init_is_named(user, desktop):
    user.env["XDG_CURRENT_DESKTOP"] = desktop
    assert "init tmux" in user.run("install").stdout
    assert not (user.home / ".local/share/gnome-shell").exists()
    assert "init tmux" in user.run("doctor").stdout and faults(user) == {}
