"""After an upgrade, the Shell runs the old extension against the new helper until the next login."""

import pytest

from support.processes import until
from support.releases import ARCHIVES
from support.terminals import Terminals

EXTENSION = "./.local/share/gnome-shell/extensions/claude-code-status@local"


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_it_shows_jumps_dismisses_and_configures(desktop, user, archive):
    user.run("install")
    user.call("rm", "-r", EXTENSION)
    user.call("tar", "--extract", "--file", archive, EXTENSION)
    terminals = Terminals(desktop.log_in())
    terminals.window("gnome-terminal", "back")
    terminals.tab("front")
    terminals.window("xterm", "alone")
    for name in ("back", "alone"):
        terminals.activate(terminals.elsewhere)
        terminals.lands(name)

    user.session("asking").show("blocked", 3)
    desktop.shows("blocked", "asking")
    desktop.open_menu()
    assert desktop.rows()[0] == ["asking", "3 min", "Wants to run: cargo test"]
    desktop.click("Dismiss asking")
    until(lambda: ("asking", "idle", "dismissed") in user.states())
    user.session("slow").show("busy", 3)
    desktop.setting("stall-minutes", "2")
    until(lambda: ("slow", "busy", "stalled") in user.states())
