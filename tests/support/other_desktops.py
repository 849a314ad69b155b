"""sway with Waybar, and KWin with Plasma's panel. Both run inside Xvfb, so that xdotool types and clicks for them."""

import json
import shlex
import socket

from support.bus import Bus
from support.commands import jump_by_key
from support.occupants import OCCUPANT, await_occupant, who_gets_keys
from support.places import OUT, RUNTIME
from support.processes import is_listening, until

SCREEN = ":9"
KITTY = ["kitty", "-o", "allow_remote_control=socket-only", "-o", "listen_on=unix:/tmp/kitty"]
LAUNCH = {"kitty": KITTY, "konsole": ["konsole", "--force-reuse"], "gnome-terminal": ["gnome-terminal", "--window"]}


class OtherDesktop:
    """Installed as its manual says, and logged in."""

    def __init__(self, user, name):
        self.user, self.name = user, name
        self.log = (OUT / f"{name}.log").open("w")
        user.env.update(LIBGL_ALWAYS_SOFTWARE="1", NO_AT_BRIDGE="1", GTK_A11Y="none", GTK_USE_PORTAL="0")
        user.env.update(XDG_CURRENT_DESKTOP=self.current_desktop)
        self.spawn("Xvfb", SCREEN, "-screen", "0", "1280x800x24", "-noreset")
        until(lambda: is_listening(socket.AF_UNIX, "/tmp/.X11-unix/X9"))
        self.bus = Bus(user, self.log)
        self.installed = user.run("install").stdout
        for file in (".bashrc", ".bash_profile"):
            (user.home / file).write_text("if [ -t 0 ]; then . ~/next; fi\n")
        self.start()
        user.env.update(WAYLAND_DISPLAY="wayland-1")
        user.call("dbus-update-activation-environment", "--all")
        self.xdotool("mousemove", 640, 400)

    def spawn(self, *command, **env):
        return self.user.spawn(*command, env=env, stdout=self.log, stderr=self.log)

    def xdotool(self, *words):
        return self.user.call("xdotool", *map(str, words), env={"DISPLAY": SCREEN})

    def keys(self, *chords):
        self.xdotool("key", *chords)

    def click(self, x, y, button=1):
        self.xdotool("mousemove", x, y, "sleep", 0.3, "click", button)

    def who_gets_keys(self):
        return who_gets_keys(self.user, lambda line: self.xdotool("type", line + "\n"))

    def shot(self, name, area="100%x100%+0+0"):
        command = 'xwd -root -silent | magick xwd:- -crop "$1" +repage "$0"'
        self.user.call("sh", "-c", command, OUT / name, area, env={"DISPLAY": SCREEN})

    def occupy(self, name, command, open_it):
        (self.user.home / "next").write_text(shlex.join(command or [OCCUPANT, name]) + "\n")
        open_it()
        occupant = await_occupant(self.user, name)
        until(self.who_gets_keys, name, seconds=60)
        return self.user.session(name, pid=occupant.pid).show("idle")

    def window(self, workspace, terminal, name, command=None):
        """Returns its occupant's session."""
        self.workspace(workspace)
        return self.occupy(name, command, lambda: self.spawn(*LAUNCH.get(terminal, [terminal])))

    def tab(self, name):
        return self.occupy(name, None, lambda: self.keys("ctrl+shift+t"))

    def press(self, chord, name):
        jump_by_key(self.user, lambda: self.keys(chord))
        assert self.who_gets_keys() == name


class Sway(OtherDesktop):
    current_desktop, next_key, back_key, pick_key = "sway", "super+n", "super+alt+n", "super+shift+n"

    def start(self):
        own = "output * mode 1280x800\nxwayland disable\nbindsym Mod4+1 workspace number 1\nbindsym Mod4+2 workspace number 2\n"
        own += "bindsym Mod1+F4 kill\n"
        config = self.user.script("sway.conf", own + self.user.run("init", "sway").stdout)
        self.process = self.spawn("sway", "-c", config, DISPLAY=SCREEN, WLR_BACKENDS="x11", WLR_RENDERER="pixman")
        self.user.env["SWAYSOCK"] = str(until(lambda: next(RUNTIME.glob("sway-ipc.*"), None), seconds=60))

    def workspace(self, number):
        self.user.call("swaymsg", f"workspace number {number}")

    def current_workspace(self):
        listed = json.loads(self.user.call("swaymsg", "-t", "get_workspaces").stdout)
        return next(each["num"] for each in listed if each["focused"])

    def put_away(self):
        self.user.call("swaymsg", "move scratchpad")

    def start_panel(self, colours="background: #222222; color: #eeeeee;", bars=1):
        module, style = self.user.run("init", "waybar").stdout.strip().split("\n\n")
        bar = f'{{{module} "height": 30, "modules-left": ["custom/claude"], "modules-right": ["clock"]}}'
        config = self.user.script("waybar.jsonc", f"[{','.join([bar] * bars)}]")
        style = self.user.script("waybar.css", f"window#waybar {{ {colours} }}\n{style}")
        panel = self.spawn("waybar", "-c", config, "-s", style)
        until(lambda: len(self.watchers()), bars, seconds=60)
        return panel

    def watchers(self):
        return self.user.running(r"^\S*status watch --waybar")


class Plasma(OtherDesktop):
    current_desktop, next_key, back_key, pick_key = "KDE", "super+j", "super+alt+j", "super+shift+j"
    tray_icon = 1100, 772

    def start(self):
        self.user.script(".config/kwinrc", "[Desktops]\nNumber=6\n[Plugins]\nslideEnabled=false\n")
        keys = "".join(f"Switch to Desktop {number}=Meta+{number},none,\n" for number in (1, 2))
        self.user.script(".config/kglobalshortcutsrc", f"[kwin]\n{keys}")
        self.user.env.update(KDE_SESSION_VERSION="6", QT_QUICK_BACKEND="software", XDG_MENU_PREFIX="plasma-")
        size = ["--width", "1280", "--height", "800"]
        self.process = self.spawn(
            "kwin_wayland", "--x11-display", SCREEN, *size, "--socket", "wayland-1", KWIN_COMPOSE="Q"
        )
        until(lambda: self.bus.has("org.kde.KWin") and (RUNTIME / "wayland-1").exists(), seconds=60)
        self.user.env.update(XDG_SESSION_TYPE="wayland")

    def kwin(self, method, signature="", *arguments):
        return self.bus.call("org.kde.KWin", "/KWin", "org.kde.KWin", method, signature, *arguments)

    def workspace(self, number):
        self.kwin("setCurrentDesktop", "i", number)

    def current_workspace(self):
        return self.kwin("currentDesktop")[0]

    def put_away(self):
        self.keys("super+Next")

    def loaded_scripts(self):
        introspect = "org.freedesktop.DBus.Introspectable", "Introspect"
        return self.bus.call("org.kde.KWin", "/Scripting", *introspect)[0].count('<node name="Script')

    def start_panel(self):
        """Only our part, as its autostart file has it."""
        lines = (self.user.home / ".config/autostart/claude-code-status.desktop").read_text().splitlines()
        self.tray = self.spawn(*next(line for line in lines if line.startswith("Exec="))[5:].split())
        until(lambda: self.bus.has("org.gnome.Shell.Extensions.ClaudeCodeStatus.Tray"))
        return self.tray

    def watchers(self):
        return [self.tray.pid]

    def start_tray_watcher(self):
        kded = self.spawn("kded6")
        until(lambda: self.bus.has("org.kde.kded6"), seconds=60)
        until(
            lambda: self.bus.call(
                "org.kde.kded6", "/kded", "org.kde.kded6", "loadModule", "s", "statusnotifierwatcher"
            )[0]
        )
        return kded
