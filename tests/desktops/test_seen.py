"""The rule for seen on sway and Plasma."""

import pytest

from support.processes import until, until_at_rest
from support.seen import read_for_a_while, stays

pytestmark = pytest.mark.gaps


class Cases:
    def __init__(self, desktop):
        self.desktop, self.user = desktop, desktop.user
        self.session = desktop.window(2, "foot", "target")
        desktop.window(1, "foot", "elsewhere")
        desktop.start_panel()

    def row(self):
        return next(row for row in self.user.rows() if row["name"] == "target")

    def check(self, becomes_seen, workspace, action, before=lambda: None):
        """A reply ends while `workspace` is in front, and then comes `action`."""
        self.session.show("busy")
        self.desktop.workspace(workspace)
        before()
        until(lambda: self.row()["state"], "busy")
        self.session.show("waiting")
        until(lambda: self.row()["attention"], "information")
        read_for_a_while()
        action()
        if becomes_seen:
            until(lambda: self.row()["seen"])
        else:
            stays(lambda: self.row()["seen"], False)

    def key(self):
        self.desktop.keys("x")


def test_a_key_elsewhere_marks_nothing_and_a_key_in_its_window_does(each):
    cases = Cases(each)
    cases.check(False, 1, cases.key)
    cases.check(True, 2, cases.key)

    [watcher] = each.watchers()
    until_at_rest(watcher, meanwhile=cases.key)


@pytest.mark.long
def test_an_empty_chair_a_switch_by_a_program_and_the_keys_that_come_and_leave(each):
    cases = Cases(each)
    cases.check(False, 2, lambda: None)
    cases.check(False, 1, lambda: each.workspace(2))
    cases.check(True, 1, lambda: each.keys("super+2"))
    cases.check(True, 2, lambda: each.keys("super+1"), cases.key)


@pytest.mark.long
def test_the_key_that_closes_a_window_does_not_count_for_the_pane_beneath(each):
    cases = Cases(each)
    cases.check(False, 2, lambda: each.keys("alt+F4"), before=lambda: each.window(2, "foot", "scratch"))
    assert each.who_gets_keys() == "target"
    until(lambda: cases.row()["seen"])


@pytest.mark.long
def test_a_video_a_launcher_and_a_lock_screen_on_sway(sway, user):
    cases = Cases(sway)
    cases.check(False, 2, lambda: user.call("swaymsg", "[all] inhibit_idle open"))
    cases.check(False, 1, lambda: sway.workspace(2), cases.key)
    user.call("swaymsg", "[all] inhibit_idle none")
    covers = []
    cases.check(False, 2, cases.key, lambda: covers.append(sway.spawn("fuzzel")))
    assert covers[0].poll() is None
    covers[0].kill()
    cases.check(False, 2, cases.key, lambda: covers.append(sway.spawn("swaylock")))
    assert covers[1].poll() is None
    cases.check(False, 1, lambda: (user.run("focus", "target", check=False), cases.key()))


@pytest.mark.long
def test_a_launcher_and_a_kill_on_plasma(plasma, user):
    cases = Cases(plasma)

    def open_launcher():
        plasma.spawn("krunner")
        until(lambda: plasma.bus.has("org.kde.krunner"), seconds=60)
        # It has the keyboard once it has drawn itself and has nothing left to do.
        until_at_rest(plasma.bus.ask("GetConnectionUnixProcessID", "s", "org.kde.krunner"), for_seconds=0.3)

    cases.check(False, 2, cases.key, open_launcher)
    until(plasma.loaded_scripts, 1)
    plasma.tray.kill()
    until(plasma.loaded_scripts, 0, seconds=30)


@pytest.mark.long
def test_nothing_is_seen_under_a_menu_of_plasmas_panel(plasma):
    cases = Cases(plasma)
    plasma.start_tray_watcher()
    plasma.spawn("plasmashell")
    cases.session.show("blocked")
    until(lambda: plasma.click(*plasma.tray_icon) or plasma.current_workspace(), 2, seconds=90)

    cases.check(False, 2, lambda: plasma.keys("Down"), before=lambda: plasma.click(*plasma.tray_icon, 3))
    plasma.keys("Escape")
    stays(lambda: cases.row()["seen"], False)
    cases.key()
    until(lambda: cases.row()["seen"])
