"""After an upgrade, the Shell runs the old extension against the new helper until the next login."""

import pytest

from support.processes import until
from support.releases import ARCHIVES, VERSION

EXTENSION = "./.local/share/gnome-shell/extensions/claude-code-status@local"
# The archive of this very version is nothing to upgrade from.
EARLIER = [archive for archive in ARCHIVES if archive.name != f"{VERSION}.tar.gz"]


@pytest.mark.parametrize("archive", EARLIER, ids=lambda archive: archive.name)
def test_it_loads_and_logs_no_error_and_the_user_is_told_to_log_in_again(desktop, user, archive):
    user.run("install")
    user.call("rm", "-r", EXTENSION)
    user.call("tar", "--extract", "--file", archive, EXTENSION)
    desktop.log_in()
    user.session("asking").show("blocked", 3)
    user.session("done").show("waiting")
    desktop.shows("blocked", "asking")
    desktop.keys("super+j")
    desktop.open_menu()
    assert desktop.rows()[0] == ["asking", "3 min", "Wants to run: cargo test"]
    desktop.click("Dismiss asking")
    until(lambda: ("asking", "idle", "dismissed") in user.states())
    assert "log out" in user.run("install").stdout.lower()
    assert '"needs-login"' in user.run("doctor", "--json", check=False).stdout
