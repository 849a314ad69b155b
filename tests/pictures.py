"""Draws the README's pictures of tmux and of Plasma's tray. Run: tests/rig/enter desktops python3 pictures.py"""

import time
from pathlib import Path

from support import processes
from support.multiplexers import Tmux
from support.other_desktops import Plasma, Sway
from support.user import User

STATES = {"billing_api": "blocked", "docs": "waiting", "<b>&": "waiting", "web": "busy", "infra": "failed"}
ICON = 1100, 772
SCREEN = "Bash command\\n\\n  cargo publish --dry-run\\n\\nDo you want to proceed?\\n> 1. Yes\\n  2. No\\n"


def fill(user, tmux):
    for index, (name, state) in enumerate(STATES.items()):
        command = f"printf '{SCREEN}'; exec sleep infinity"
        pid = tmux("new-window", "-d", "-n", f"w{index + 1}", "-P", "-F", "#{pane_pid}", command)
        session = user.session(f"p{index}", pid=int(pid)).register(name=name, nameSource="user")
        session.show(state, minutes_ago=9 - 2 * index, detail="cargo publish --dry-run")


def in_tmux(user):
    desktop, tmux = Sway(user, "pictures"), Tmux(user)
    fill(user, tmux)
    tmux("set", "-g", "status-right", "")
    tmux("source-file", user.script("tmux.conf", user.run("init", "tmux").stdout))
    user.call("swaymsg", "default_border none; output * mode 1000x440")
    desktop.spawn("foot", "--font=monospace:size=11", *tmux.command, "attach")
    time.sleep(3)
    desktop.keys("ctrl+b", "G")
    time.sleep(2)
    desktop.shot("tmux.png")


def on_plasma(user, style):
    colours = {"light": "BreezeLight", "dark": "BreezeDark"}[style]
    user.script(".config/kdeglobals", Path(f"/usr/share/color-schemes/{colours}.colors").read_text())
    desktop = Plasma(user, "pictures")
    fill(user, Tmux(user))
    desktop.start_tray_watcher()
    desktop.start_panel()
    desktop.spawn("plasmashell")
    time.sleep(25)
    desktop.click(*ICON, 3)
    time.sleep(3)
    desktop.shot(f"plasma-{style}.png")


processes.adopt_orphans()
for draw, *arguments in [(in_tmux,), (on_plasma, "light"), (on_plasma, "dark")]:
    user = User()
    draw(user, *arguments)
    user.leave()
