"""One GNOME Shell for many tests, since a log-in costs more than most of them do."""

import configparser
import contextlib
import itertools
import os
import shutil
import signal
import warnings

from jeepney import DBusErrorResponse

from support import processes
from support.desktop import UUID
from support.places import HOME, RUNTIME
from support.user import User

# The desktop keeps files of these folders open. `restore_settings` undoes what a test has put into dconf.
IN_USE = {
    HOME / ".config/dconf",
    RUNTIME / "dconf",
    HOME / ".cache/mesa_shader_cache",
    HOME / ".cache/mesa_shader_cache_db",
}
# The Shell removes this file by itself, a minute after its start.
CRASH_GUARD = RUNTIME / "gnome-shell-disable-extensions"
# The Shell may start its X server and its image loaders at any time, and complains if they end.
# Only the program's name counts, since the path in XAUTHORITY holds "Xwayland" too. A loader runs inside bwrap.
SHELLS_OWN = r"^\S*(Xwayland|mutter-x11|glycin|bwrap .*glycin)"


def paths():
    found = {*HOME.rglob("*"), *RUNTIME.rglob("*")} - {CRASH_GUARD}
    return sorted(path for path in found if IN_USE.isdisjoint(path.parents))


def settings(user):
    dump = configparser.RawConfigParser()
    dump.read_string(user.call("dconf", "dump", "/").stdout)
    return {f"/{folder}/{key}": value for folder in dump for key, value in dump[folder].items()}


class SharedShell:
    """A desktop as it was just after the log-in, and the way back to that."""

    def __init__(self, desktop):
        self.desktop, self.env = desktop, dict(desktop.user.env)
        self.processes = set(processes.descendants()) - set(desktop.user.helpers())
        self.settings = settings(desktop.user)
        self.contents = {path: path.read_bytes() if path.is_file() else None for path in paths()}

    def next_user(self):
        user = User()
        user.env = dict(self.env)
        return user

    def can_be_restored(self):
        """A test that has run `uninstall`, for example, has removed too much."""
        return self.desktop.shell.poll() is None and all(map(os.path.lexists, self.contents))

    def restore(self):
        """Says whether another test can go on in this Shell. If not, that test logs in anew."""
        desktop = self.desktop
        # This changes settings, which must have reached dconf before they are compared.
        desktop.js(f"Main.extensionManager.disableExtension('{UUID}'); Gio.Settings.sync()")
        desktop.until(f"Main.panel.statusArea['{UUID}'] === undefined")
        desktop.check_log()
        self.end_processes()
        desktop.user.close_terminals()
        self.restore_files()
        try:
            desktop.js("rig.reset()")
            # Our extension was off while the Shell complained about those programs.
            desktop.checked_bytes = desktop.log.stat().st_size
            self.restore_settings()
        except (DBusErrorResponse, TimeoutError) as error:
            # A Shell that keeps a window, or that stops answering here, is of no use to the next test.
            warnings.warn(f"the Shell of {desktop.log.name} is given up: {error!r}", stacklevel=1)
            return False
        return True

    def tests_processes(self):
        started = set(processes.descendants()) - self.processes
        spared = self.desktop.user.call("pgrep", "-f", SHELLS_OWN, check=False).stdout.split()
        return started - set(map(int, spared))

    def end_processes(self):
        while pids := self.tests_processes():
            # They are all stopped first, so that none complains in the Shell's log about the end of another.
            for number, pid in itertools.product((signal.SIGSTOP, signal.SIGKILL), pids):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)
            for pid in pids:
                with contextlib.suppress(ChildProcessError):
                    os.waitpid(pid, os.WNOHANG)

    def restore_files(self):
        for path in reversed(paths()):
            if path not in self.contents:
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        for path, contents in self.contents.items():
            if contents is not None and path.read_bytes() != contents:
                path.write_bytes(contents)

    def restore_settings(self):
        """The Shell's own keys come last, since they turn the extension on again."""
        user = self.desktop.user
        now = settings(user)
        changed = [key for key in {*now, *self.settings} if now.get(key) != self.settings.get(key)]
        for key in sorted(changed, key=lambda key: key.endswith("abled-extensions")):
            words = ["write", key, self.settings[key]] if key in self.settings else ["reset", key]
            user.call("dconf", *words)
        self.desktop.until(f"Main.panel.statusArea['{UUID}']?.mapped")
