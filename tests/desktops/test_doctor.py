"""`doctor` names each way in which the front end of sway or Plasma is broken."""

from support.doctor import faults
from support.processes import until


def test_on_sway(sway, user):
    config, stock = user.home / "sway.conf", "output * mode 1280x800\nxwayland disable\n"
    sway.window(1, "foot", "api").show("blocked")
    assert "lacks our module" in faults(user)["bar-missing"]["message"]
    panel = sway.start_panel()
    assert faults(user) == {}

    bar = user.watch(flag="--waybar")
    for answer in ("Snoozed api until", "Ended the snooze of api"):
        sway.keys("super+ctrl+n")
        until(lambda: any(answer in board["text"] for board in bar.boards))  # noqa: B023
    bar.process.kill()
    bar.process.wait()

    lines = config.read_text()
    config.write_text(lines + "bindsym Mod4+Shift+n exec true\n")
    assert "Super+Shift+N" in faults(user)["key-taken"]["message"]
    config.write_text(stock + "bindsym Mod4+n exec true\n")
    user.call("sh", "-c", faults(user)["lines-missing"]["fix"].split("`")[1])
    assert faults(user) == {} and user.call("sway", "--validate", "-c", config, env={"WLR_BACKENDS": "headless"})

    own = user.script(".config/waybar/config", (user.home / "waybar.jsonc").read_text())
    panel.terminate()
    panel.wait()
    until(sway.watchers, [])
    assert "Waybar is not running" in faults(user)["bar-missing"]["message"]
    own.write_text(own.read_text().replace('["custom/claude"]', "[]"))
    assert "does not place it" in faults(user)["bar-missing"]["message"]


def test_on_plasma(plasma, user):
    plasma.start_panel()
    assert list(faults(user)) == ["headline-hidden"]
    plasma.start_tray_watcher()
    assert faults(user) == {}
    plasma.tray.kill()
    plasma.tray.wait()
    user.call("sh", "-c", faults(user)["watch-missing"]["command"] + " >/dev/null 2>&1")
    until(lambda: faults(user), {})

    action = ["claude-code-status-next.desktop", "_launch", "", ""]
    plasma.bus.call(
        "org.kde.kglobalaccel", "/kglobalaccel", "org.kde.KGlobalAccel", "setForeignShortcut", "asai", action, []
    )
    assert list(faults(user)) == ["key-taken"]


def test_kitty_without_remote_control_is_named(sway, user):
    sway.window(1, "kitty", "reachable")
    assert "remote control is off" not in user.run("doctor", check=False).stdout
    sway.occupy("plain", None, lambda: sway.spawn("kitty"))
    assert "allow_remote_control" in user.run("doctor", check=False).stdout
