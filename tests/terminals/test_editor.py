"""The companion extension, in VS Code as code-server with two Chromium windows."""

import json
import os
import socket
import stat

import pytest

from support.occupants import OCCUPANT, await_occupant
from support.places import RUNTIME
from support.processes import is_listening, until

PORT = 18443
# A second extension opens two terminals in each window, named after its folder.
OPENER = f"""
const vscode = require('vscode');
for (const tab of ['back', 'front'])
    vscode.window.createTerminal(tab, '{OCCUPANT}', [`${{vscode.workspace.name}}-${{tab}}`]).show();
setTimeout(() => vscode.commands.executeCommand('workbench.action.toggleMaximizedPanel'), 1000);"""
SETTINGS = {
    "security.workspace.trust.enabled": False,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "terminal.integrated.gpuAcceleration": "off",
}


@pytest.mark.long
def test_the_right_window_and_terminal_tab(terminals, user, panel):
    # The package's own launcher keeps extensions in its prefix, which is read-only here.
    launcher = user.home / "bin/code-server"
    launcher.parent.mkdir()
    launcher.write_text(
        '#!/bin/sh\nexec /mnt/code-server/bin/node /mnt/code-server/share/code-server/out/node/entry.js "$@"'
    )
    launcher.chmod(0o755)
    user.env["PATH"] += f":{launcher.parent}"
    data = user.home / ".local/share/code-server"
    manifest = {
        "name": "opener",
        "publisher": "rig",
        "version": "1.0.0",
        "engines": {"vscode": "^1.80.0"},
        "main": "main.js",
    }
    files = {
        "extensions/rig.opener-1.0.0/package.json": json.dumps({**manifest, "activationEvents": ["onStartupFinished"]}),
        "extensions/rig.opener-1.0.0/main.js": OPENER,
        "User/settings.json": json.dumps(SETTINGS),
    }
    for name, text in files.items():
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        (data / name).write_text(text)
    assert "Installed the companion" in user.run("install", "--editor").stdout

    quiet = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"]
    user.spawn(
        "code-server", "--auth=none", f"--bind-addr=127.0.0.1:{PORT}", *quiet, stdout=panel.output, stderr=panel.output
    )
    until(lambda: is_listening(socket.AF_INET, ("127.0.0.1", PORT)), seconds=60)
    windows = []
    for name in ("alpha", "beta"):
        (user.home / name).mkdir()
        browser = [
            "chromium",
            "--no-sandbox",
            "--disable-gpu",
            "--ozone-platform=wayland",
            "--no-first-run",
            "--password-store=basic",
        ]
        user.spawn(*browser, f"--app=http://127.0.0.1:{PORT}/?folder={user.home}/{name}", stderr=panel.output)
        until((user.home / f"occupants/{name}-front").is_symlink, seconds=120)
        await_occupant(user, f"{name}-back")
        windows.append(f"global.display.list_all_windows().find(window => window.title.includes('{name}'))")
    folder = RUNTIME / "claude-code-status-editor"
    until(lambda: [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())], [0o700, 0o600, 0o600])

    def lines_of(name):
        with open(f"/proc/{await_occupant(user, name).pid}/fd/1", "w") as screen:
            return os.get_terminal_size(screen.fileno()).lines

    until(lambda: lines_of("alpha-front") > 24, seconds=60)
    maximised = lines_of("alpha-front")
    for name in ("alpha-back", "beta-back", "alpha-front"):
        terminals.put_away(*windows)
        terminals.lands(name)
    assert lines_of("alpha-front") == maximised
    assert "Removed the companion" in user.run("uninstall").stdout
    assert "companion" not in user.call("code-server", "--list-extensions").stdout


def test_without_an_editor_the_cause_is_named(user):
    result = user.run("install", "--editor", check=False)
    assert result.returncode == 1 and "no editor was found" in result.stderr
