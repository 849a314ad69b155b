"""An ordinary user installs from what is shipped, with the checkout out of reach, and removes it without a trace.

tests/packages/run runs it once for each source.
"""

import os
from pathlib import Path

from support.processes import until

SETTINGS = b'{\n  "model": "opus"\n}\n'
PACKAGED = Path("/usr/bin/claude-code-status")


def test_install_log_in_see_a_session_and_uninstall(desktop, user):
    user.binary = (
        PACKAGED if PACKAGED.exists() else next(filter(Path.is_file, Path("/mnt/with").rglob("claude-code-status")))
    )
    user.account.mkdir()
    user.settings.write_bytes(SETTINGS)
    user.run("install")
    assert (user.home / ".local/bin").exists() != PACKAGED.exists()
    assert (user.home / ".local/share/dbus-1").exists() != PACKAGED.exists()

    session = user.session()
    panel = desktop.log_in()
    panel.shows("idle")
    hook = user.call("jq", "-r", ".hooks.Stop[0].hooks[0].command", user.settings).stdout
    assert ("/run/host/usr/bin" in hook) == PACKAGED.exists()
    user.call(
        "sh",
        "-c",
        hook,
        input=f'{{"session_id": "s", "hook_event_name": "Stop", "cwd": "{session.cwd}"}}',
        env={"CLAUDE_PID": str(session.pid)},
    )
    panel.shows("waiting", "project")
    user.run("doctor")

    user.run("uninstall")
    panel.shows()
    until(panel.bus.helper_pid, None)
    assert [path for path in user.home.rglob("*") if "claude" in path.name.lower()] == [user.account]
    assert os.listdir(user.account) == ["settings.json"] and user.settings.read_bytes() == SETTINGS
    assert "claude" not in user.call("gsettings", "list-recursively", "org.gnome.shell").stdout
