"""The rule for seen on sway and Plasma."""

import time

from support import processes
from support.processes import until

SETTLED = 4  # seconds, which is twice what a stay takes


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
        time.sleep(1)
        self.session.show("waiting")
        until(lambda: self.row()["attention"], "information")
        time.sleep(2.5)
        action()
        if becomes_seen:
            until(lambda: self.row()["seen"])
        else:
            time.sleep(SETTLED)
            assert not self.row()["seen"]

    def key(self):
        self.desktop.keys("x")


def test_the_five_cases_and_the_key_that_leaves(each):
    cases = Cases(each)
    cases.check(False, 2, lambda: None)
    cases.check(True, 2, cases.key)
    cases.check(False, 1, cases.key)
    cases.check(False, 1, lambda: each.workspace(2))
    cases.check(True, 1, lambda: each.keys("super+2"))
    cases.check(True, 2, lambda: each.keys("super+1"), cases.key)

    def wakeups_in_three_seconds():
        before = processes.wakeups(each.watchers()[0])
        each.keys("x")
        time.sleep(3)
        return processes.wakeups(each.watchers()[0]) - before

    until(wakeups_in_three_seconds, 0, seconds=40)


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


def test_a_launcher_and_a_kill_on_plasma(plasma, user):
    cases = Cases(plasma)

    def open_launcher():
        plasma.spawn("krunner")
        until(lambda: plasma.bus.has("org.kde.krunner"), seconds=60)
        time.sleep(4)  # nothing tells when it has the keyboard

    cases.check(False, 2, cases.key, open_launcher)
    until(plasma.loaded_scripts, 1)
    plasma.tray.kill()
    until(plasma.loaded_scripts, 0, seconds=30)
