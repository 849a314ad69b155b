"""Each setting, changed with real keys in the real dialog, takes effect at once."""

import pytest

from support.desktop import BUTTON
from support.multiplexers import Tmux, Zellij
from support.processes import until

DIALOG = "global.display.focus_window?.title"


@pytest.fixture
def dialog(panel):
    """The panel, with the dialog opened from its menu."""
    panel.open_menu()
    panel.click("Settings")
    panel.until(DIALOG, "Claude Code Status", seconds=60)
    panel.js("rig.sleep(500)")  # its first frame
    return panel


def menu_rows(dialog):
    dialog.open_menu()
    rows = dialog.rows()
    dialog.keys("Escape")
    return rows


def test_the_panel_page(dialog, user):
    session = user.session().register(name="Secret plan", nameSource="auto").show("blocked", 5)
    dialog.shows("blocked", "project")
    dialog.keys("alt+p", "Tab", "space")
    dialog.shows("blocked")
    dialog.keys("Tab", "space")
    dialog.shows("blocked", "5 min")
    dialog.keys("Tab", "space")
    until(lambda: dialog.setting("hide-when-empty"), "true")
    dialog.keys("Tab", "space", "Up", "Up", "Return")
    dialog.until(f"Main.panel._leftBox.contains({BUTTON})")
    dialog.keys("Tab", "space")
    until(lambda: menu_rows(dialog), [["project", "5 min", "Needs permission"]])
    session.kill()
    dialog.shows()

    user.session("slow").show("busy", 3)
    user.session("old").show("waiting", 90)
    dialog.keys("Tab", "ctrl+a", "2", "Return")
    dialog.bus.shows(("old", "waiting", "finished"), ("slow", "busy", "stalled"))
    dialog.keys("Tab", "ctrl+a", "1", "Return")
    dialog.bus.shows(("slow", "busy", "stalled"), ("old", "idle", "expired"))
    assert user.states() == [("slow", "busy", "stalled"), ("old", "idle", "expired")]


def test_the_jumping_page(dialog, user):
    tmux = Tmux(user).attach()
    tmux.new_window("in-tmux")
    Zellij(user).attach().new_tab("in-zellij", "tab")

    def reachable():
        return [row["name"] for row in dialog.bus.get("Sessions") if row["reachable"]]

    until(reachable, ["in-tmux", "in-zellij"])
    dialog.keys("alt+j", "Tab", "Return")
    dialog.until(DIALOG, "Set Shortcut")
    dialog.keys("k", "super+k")  # a bare letter is refused
    until(lambda: dialog.setting("jump-shortcut"), "['<Super>k']")
    dialog.until(DIALOG, "Claude Code Status")
    dialog.keys("Tab", "Return")
    dialog.until(DIALOG, "Set Shortcut")
    dialog.keys("super+shift+k")
    until(lambda: dialog.setting("menu-shortcut"), "['<Shift><Super>k']")
    dialog.until(DIALOG, "Claude Code Status")
    dialog.keys("super+shift+k")
    dialog.until(f"{BUTTON}.menu.isOpen")
    dialog.keys("Escape", "super+k")
    until(dialog.toast, "Switched to the pane, but its window was not found")
    assert tmux.terminal.who_gets_keys() == "in-tmux"

    dialog.keys("Tab", "space", "Tab", "space")
    until(reachable, ["in-tmux"])
    dialog.keys("Tab", "space")
    until(reachable, [])
    dialog.keys("Tab", "space")
    kept = user.state / "kept/settings.json"
    until(lambda: '"dismiss-on-jump":true' in kept.read_text() and '"ptyxis-tabs":false' in kept.read_text())


def test_the_set_up_page_runs_doctor(dialog, user):
    (user.state / "debug").touch()
    dialog.keys("alt+s")
    until(lambda: "doctor-" in (user.state / "debug").read_text())
