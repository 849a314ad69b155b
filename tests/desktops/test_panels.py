"""Waybar and the tray."""

import contextlib

from jeepney import DBusErrorResponse

from support.doctor import faults
from support.processes import until
from support.servers import Server, serving

WATCHER = "org.kde.StatusNotifierWatcher"
TRAY = "org.gnome.Shell.Extensions.ClaudeCodeStatus.Tray"


def three_sessions(desktop):
    desktop.window(2, "foot", "billing_api").show("blocked", detail="cargo test -- <b>&")
    desktop.window(3, "foot", "markup").register(name="<b>&", nameSource="user").show("waiting")
    desktop.window(1, "foot", "docs").show("busy")


def test_waybar_goes_to_the_headline_and_two_bars_share_a_link(sway, user):
    assert "init sway" in sway.installed and not (user.home / ".local/share/gnome-shell").exists()
    three_sessions(sway)
    server = Server(user, "dev").added_by(user)
    until(lambda: serving(user), [])
    log_ins = server.log_ins()
    panel = sway.start_panel("background: #f6f5f4; color: #222222;", bars=2)
    until(lambda: len(serving(user)), 1)
    until(lambda: sway.click(30, 15) or sway.current_workspace(), 2)
    assert (sway.who_gets_keys(), server.log_ins(), faults(user)) == ("billing_api", log_ins + 1, {})
    panel.terminate()
    until(sway.watchers, [])
    sway.start_panel()
    until(lambda: sway.click(30, 15, 3) or user.running("status pick --opened"))


def test_the_tray_waits_for_its_host_comes_back_and_leads_to_each_session(plasma, user):
    three_sessions(plasma)
    plasma.start_panel()

    def is_registered():
        with contextlib.suppress(DBusErrorResponse):
            get = "org.freedesktop.DBus.Properties", "Get", "ss", WATCHER, "RegisteredStatusNotifierItems"
            return plasma.bus.ask("GetNameOwner", "s", TRAY) in str(
                plasma.bus.call(WATCHER, "/StatusNotifierWatcher", *get)
            )

    kded = plasma.start_tray_watcher()
    until(is_registered)
    kded.kill()
    until(lambda: plasma.bus.has(WATCHER), False)
    plasma.start_tray_watcher()
    until(is_registered)

    def menu(*call):
        return plasma.bus.call(TRAY, "/MenuBar", "com.canonical.dbusmenu", *call)

    labels = {each.get("label", ""): number for number, each in menu("GetGroupProperties", "aias", [], [])[0]}
    assert [label.split(":")[0] for label in labels][:3] == ["◉ billing__api", "● <b>&", "○ docs"]
    menu("Event", "isvu", list(labels.values())[1], "clicked", ("i", 0), 0)
    until(plasma.who_gets_keys, "markup")
    plasma.bus.call(TRAY, "/StatusNotifierItem", "org.kde.StatusNotifierItem", "Activate", "ii", 0, 0)
    until(plasma.who_gets_keys, "billing_api")

    def click(label):
        """As libdbusmenu does."""
        properties = lambda: menu("GetGroupProperties", "aias", [], [])[0]  # noqa: E731
        [number] = until(lambda: [number for number, each in properties() if each.get("label", "").startswith(label)])
        menu("EventGroup", "a(isvu)", [(number, "clicked", ("i", 0), 0)])

    user.session("unread", "waiting")
    until(lambda: "unread" in str(menu("GetGroupProperties", "aias", [], [])))
    for label, is_seen in [("Mark All as Seen", True), ("Undo Marking", False)]:
        click(label)
        until(lambda: [row["seen"] for row in user.rows() if row["name"] == "unread"], [is_seen])

    assert faults(user) == {}
    user.run("uninstall")
    until(lambda: plasma.bus.has(TRAY), False)
    assert list(user.home.glob("**/claude-code-status*.desktop")) == []
