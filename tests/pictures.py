"""Draws the sessions of sample.py on each front end that is named: gnome, sway or plasma. tests/screenshots runs it."""

import sys
import time
from pathlib import Path

import sample

from support import processes
from support.desktop import BUTTON, Desktop
from support.multiplexers import Tmux
from support.other_desktops import Plasma, Sway
from support.user import User


def on_gnome(user):
    desktop = Desktop(user, "pictures")
    user.run("install")
    desktop.log_in("1600x1000")
    sample.fill(user, Tmux(user).attach())
    for name, scheme, scale in [
        ("dark", "prefer-dark", "1.0"),
        ("light", "prefer-light", "1.0"),
        ("large-text", "prefer-dark", "1.25"),
    ]:
        user.call("gsettings", "set", "org.gnome.desktop.interface", "color-scheme", scheme)
        user.call("gsettings", "set", "org.gnome.desktop.interface", "text-scaling-factor", scale)
        time.sleep(1)
        desktop.open_menu_by_key()
        left, bottom = desktop.js(f"""
            await rig.sleep(600);
            const box = {BUTTON}.menu.box.get_transformed_extents();
            return [Math.round(box.get_x()) - 24, Math.round(box.get_y() + box.get_height()) + 24]""")
        desktop.shot(f"gnome-{name}.png", [left, 0, 1600 - left, min(1000, bottom)])
        desktop.keys("Escape")
    desktop.check_log()


def on_sway(user):
    """Waybar, and in a terminal of 80 columns `status`, tmux's line and the picker."""
    desktop, tmux = Sway(user, "pictures"), Tmux(user)
    sample.fill(user, tmux)
    user.call("swaymsg", "default_border none; output * mode 720x320")
    panel = desktop.start_panel()
    time.sleep(3)
    desktop.xdotool("mousemove", 600, 200, "sleep", 0.5, "mousemove", 40, 15, "sleep", 0.3, "mousemove", 42, 16)
    time.sleep(2)
    desktop.shot("waybar.png", "720x320+0+0")
    panel.terminate()

    tmux("set", "-g", "status-right", "")
    tmux("set", "-g", "window-status-format", "#I#{@claude_code_icon}")
    tmux.load_our_lines()
    tmux("new-window", "-n", "shell", f"sleep 2; {user.binary} status; exec sleep infinity")
    user.call("swaymsg", "output * mode 724x580")
    desktop.spawn("foot", "--font=monospace:size=11", *tmux.command, "attach")
    time.sleep(4)
    desktop.shot("status.png", "724x580+0+0")
    tmux("new-window", "-n", "shell", "exec sleep infinity")
    desktop.keys("ctrl+b", "G")
    time.sleep(2)
    desktop.shot("tmux.png", "724x580+0+0")


def on_plasma(user):
    user.script(".config/kdeglobals", Path("/usr/share/color-schemes/BreezeLight.colors").read_text())
    desktop = Plasma(user, "pictures")
    desktop.start_tray_watcher()
    desktop.start_panel()
    desktop.spawn("plasmashell")
    sample.fill(user, Tmux(user))
    desktop.click(*desktop.tray_icon, 3)
    time.sleep(3)
    desktop.shot("plasma.png", "800x600+480+200")


processes.adopt_orphans()
for name in sys.argv[1:]:
    user = User()
    (user.home / ".fonts").symlink_to("/mnt/with")
    {"gnome": on_gnome, "sway": on_sway, "plasma": on_plasma}[name](user)
    user.leave()
