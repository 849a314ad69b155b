"""Jumps on Hyprland. Everything is slow under emulation, so each wait is long."""

import json
import time

from support.occupants import OCCUPANT, who_gets_keys
from support.places import OUT, RUNTIME
from support.processes import until

SLOW = 240
WITHOUT_EFFECTS = """
hl.config({
    animations = { enabled = false },
    decoration = { blur = { enabled = false }, shadow = { enabled = false } },
    input = { resolve_binds_by_sym = true },
    misc = { disable_hyprland_logo = true, disable_splash_rendering = true, disable_watchdog_warning = true },
    xwayland = { enabled = false },
})
"""


class Hyprland:
    def __init__(self, user):
        self.user, self.log = user, (OUT / "hyprland.log").open("w")
        user.env.update(XDG_RUNTIME_DIR=str(RUNTIME), XDG_CURRENT_DESKTOP="Hyprland", LIBGL_ALWAYS_SOFTWARE="1")
        user.run("install", timeout=SLOW)
        config = user.script("hyprland.lua", WITHOUT_EFFECTS + user.run("init", "hyprland").stdout)
        self.spawn("Hyprland", "--config", config, LIBSEAT_BACKEND="noop")
        events = until(lambda: next(RUNTIME.glob("hypr/*/.socket2.sock"), None), seconds=SLOW)
        user.env.update(HYPRLAND_INSTANCE_SIGNATURE=events.parent.name, WAYLAND_DISPLAY="wayland-1")
        until(lambda: self.ask("monitors"), seconds=SLOW)
        # Windows listen only while there is a keyboard.
        self.spawn("wtype", "-s", "9999999")

    def spawn(self, *command, **env):
        self.user.spawn(*command, env=env, stdout=self.log, stderr=self.log)

    def ask(self, what):
        """hyprctl gives up while a first frame is drawn, and this is then empty."""
        said = self.user.call("hyprctl", "-j", what, check=False).stdout
        return json.loads(said) if said.startswith(("[", "{")) else []

    def dispatch(self, code):
        until(lambda: self.user.call("hyprctl", "dispatch", code, check=False).stdout.strip(), "ok", SLOW)

    def workspace(self, number):
        self.dispatch(f'hl.dsp.focus({{workspace="{number}"}})')

    def who_gets_keys(self):
        return who_gets_keys(self.user, lambda line: self.user.call("wtype", "-s", "300", line, "-k", "Return"))

    def window(self, workspace, name, *command):
        count = len(self.ask("clients"))
        self.workspace(workspace)
        self.spawn(*command, OCCUPANT, name)
        until(lambda: (self.user.home / "occupants" / name).is_symlink(), seconds=SLOW)
        until(lambda: len(self.ask("clients")) > count, seconds=SLOW)

    def press(self, *modifiers):
        held = [word for modifier in modifiers for word in ("-M", modifier)]
        self.user.call("wtype", *held, "-k", "n")
        time.sleep(10)  # keys that were typed sooner would disturb the jump


def test_each_window_is_reached_where_it_is_and_the_keys_make_a_round(user):
    desktop = Hyprland(user)
    assert not any(desktop.ask("configerrors"))
    desktop.spawn("foot", "--server")
    desktop.window(2, "hidden", "foot")
    desktop.dispatch('hl.dsp.window.move({workspace="special:away", follow=false})')
    desktop.window(2, "plain", "foot")
    desktop.window(3, "tmux-2", "foot", "tmux", "new", OCCUPANT, "tmux-1", ";", "new-window")
    desktop.window(4, "shared-1", "footclient")
    desktop.window(5, "shared-2", "footclient")
    desktop.window(1, "start", "foot")

    def homes():
        return sorted((each["address"], each["workspace"]["name"]) for each in desktop.ask("clients"))

    before = homes()
    for name in ("plain", "tmux-1", "tmux-2", "shared-1", "shared-2", "hidden"):
        desktop.workspace(1)
        assert desktop.who_gets_keys() == "start"
        said = user.run("focus", name, check=False).stdout
        assert ("(" not in said, desktop.who_gets_keys()) == (True, name), said
    desktop.dispatch('hl.dsp.workspace.toggle_special("away")')
    assert homes() == before

    desktop.workspace(1)
    user.session("plain", pid=int((user.home / "occupants/plain").readlink().name)).show("blocked")
    desktop.press("logo")
    assert desktop.who_gets_keys() == "plain"
    desktop.press("logo", "alt")
    assert desktop.who_gets_keys() == "start"
