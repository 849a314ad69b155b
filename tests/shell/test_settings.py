"""Each setting, changed with real keys in the real dialog, takes effect at once."""

import json
import re
import shutil

import pytest

from support.desktop import BUTTON, UUID
from support.multiplexers import Tmux, Zellij
from support.processes import until

DIALOG = "global.display.focus_window?.title"
READ_THE_PAGE = """
import GLib from 'gi://GLib';
Adw.init();
const group = setupGroup();
new Gtk.Window({child: group}).present();
const loop = new GLib.MainLoop(null, false);
const texts = widget => (widget instanceof Gtk.Label && widget.label ? [widget.label] : [...widget].flatMap(texts));
group.connect('notify::title', () => {
    print(JSON.stringify(texts(group)));
    loop.quit();
});
await loop.runAsync();
"""


@pytest.fixture
def dialog(panel):
    """The panel, with the dialog opened from its menu."""
    panel.open_menu()
    panel.click("Settings")
    panel.await_settings_dialog()
    return panel


def menu_rows(dialog):
    dialog.open_menu()
    rows = dialog.rows()
    dialog.keys("Escape")
    return rows


def choose(dialog, *arrows):
    """Chooses from the next row's list. That list is a window, which takes a moment to come and to go."""
    windows = "global.display.list_all_windows().filter(window => window.get_compositor_private()?.mapped).length"
    dialog.keys("Tab", "space")
    dialog.until(windows, 2)
    dialog.keys(*arrows, "Return")
    dialog.until(windows, 1)


def test_the_panel_page(dialog, user):
    session = user.session().register(name="Secret plan", nameSource="auto").show("blocked", 5)
    dialog.shows("blocked", "project")
    dialog.keys("alt+p", "Tab", "space")
    dialog.shows("blocked")
    dialog.keys("Tab", "space")
    dialog.shows("blocked", "5 min")
    choose(dialog, "Down")
    until(lambda: dialog.setting("hide-when-empty"), "true")
    choose(dialog, "Up", "Up")
    dialog.until(f"Main.panel._leftBox.contains({BUTTON})")
    dialog.keys("Tab", "Tab", "space", "Tab", "space")
    until(lambda: [dialog.setting("play-sound"), dialog.setting("show-over-fullscreen")], ["true", "true"])
    session.kill()
    dialog.shows()


def test_the_sessions_page(dialog, user):
    session = user.session().register(name="Secret plan", nameSource="auto").show("blocked", 5)
    dialog.keys("alt+e", "Tab", "space", "Tab", "space", "Tab", "space")
    until(lambda: menu_rows(dialog), [["project", "5 min", "Needs permission"]])
    assert [dialog.setting("track-seen"), dialog.setting("show-last-line")] == ["false", "true"]
    session.kill()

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

    until(lambda: sorted(reachable()), ["in-tmux", "in-zellij"])
    dialog.keys("alt+j", *["Tab"] * 5, "space")
    until(reachable, ["in-tmux"])
    dialog.keys("Tab", "space")
    until(reachable, [])
    dialog.keys("Tab", "space")
    until(lambda: '"ptyxis-tabs":false' in (user.kept / "settings.json").read_text())


def test_the_shortcut_dialog(dialog, user):
    dialog.keys("alt+j", "Tab", "Return")
    # The Shell asks whether the dialog may hold the keyboard.
    dialog.click("Allow")
    dialog.until(f"Main.modalCount === 0 && {DIALOG}", "Set Shortcut")
    # A letter, the terminal's key, our other shortcut and one of the Shell's are all refused.
    dialog.keys("k", "ctrl+c", "super+shift+j", "super+a")
    dialog.shot("shortcut-clash.png")
    assert dialog.js(f"[{DIALOG}, {BUTTON}.menu.isOpen, Main.overview.visible]") == ["Set Shortcut", False, False]
    dialog.keys("super+k")
    until(lambda: dialog.setting("jump-shortcut"), "['<Super>k']")
    dialog.until(DIALOG, "Claude Code Status")
    until(lambda: dialog.keys("super+k") or dialog.toast(), "All caught up. No session needs you")
    dialog.keys("Tab", "space")
    until(lambda: dialog.setting("jump-shortcut"), "['<Super>j']")


def test_settings_raises_its_open_window(dialog):
    focused = "global.display.list_all_windows().map(window => window.has_focus())"
    dialog.js("global.display.focus_window.change_workspace_by_index(1, true)")
    dialog.until(focused, [False])
    dialog.open_menu()
    dialog.click("Settings")
    dialog.until(focused, [True])


def test_the_set_up_page_shows_what_doctor_finds(panel, user):
    """It builds the page's own widgets outside the dialog, where their texts can be read."""
    user.settings.write_text("{")
    [module] = user.home.rglob("setupGroup.js")
    (user.home / "gettext.js").write_text("export const gettext = text => text;")
    source = re.sub(r"resource:///[^']+", "./gettext.js", module.read_text())
    shutil.copy(module.with_name("program.js"), user.home)
    (user.home / "page.js").write_text(source + READ_THE_PAGE)
    texts = json.loads(user.call("gjs", "-m", "page.js").stdout)
    assert texts[0] == "The Set-Up Needs Mending"
    assert texts[texts.index("Hooks") + 1].startswith(str(user.settings)) and texts.index("Hooks") < texts.index(
        "Program"
    )


def test_config_and_the_dialog_never_disagree(desktop, user):
    user.run("install")
    desktop.setting("hide-details", "true")
    user.run("config", "stall-minutes", "7")
    panel = desktop.log_in()
    until(lambda: (user.run("config", "hide-details").stdout, panel.setting("stall-minutes")), ("true\n", "uint32 7"))
    user.run("config", "hide-details", "false")
    until(lambda: panel.setting("hide-details"), "false")
    panel.setting("expiry-hours", "5")
    until(lambda: user.run("config", "expiry-hours").stdout, "5\n")

    # The Shell turns extensions off while the screen is locked.
    user.call("gnome-extensions", "disable", UUID)
    panel.until(f"!{BUTTON}")
    user.run("config", "expiry-hours", "9")
    user.call("gnome-extensions", "enable", UUID)
    until(lambda: panel.setting("expiry-hours"), "uint32 9")
    assert user.run("config", "expiry-hours").stdout == "9\n"
