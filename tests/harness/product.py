"""Runs claude-code-status beside a scenario and records what it shows, as `product` rows."""

import json
import os
import subprocess
import threading

BIN = "/home/product/claude-code-status"
FAILURES = ("rate_limit", "auth", "error")


def start(session, without):
    """Installs the product as a user would, then follows `watch --json`. `without`: "", "hooks" or "registry"."""
    env = {"HOME": session.env["HOME"], "PATH": "/home/bin:/usr/bin:/bin", "LANG": "C.UTF-8", "SIDE": "1"}
    account = {k: v for k, v in session.env.items() if k == "CLAUDE_CONFIG_DIR"}
    subprocess.run(
        [BIN, "install", *(["--no-hooks"] if without == "hooks" else [])],
        env={**env, **account},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        check=True,
        timeout=60,
    )
    watch = [BIN, "watch", "--json"]
    if without == "registry":  # an empty folder over the registry, for the watcher alone
        folder = session.config_dir + "/sessions"
        os.makedirs(folder, 0o700, exist_ok=True)
        watch = ["unshare", "-m", "sh", "-c", 'mount -n -t tmpfs none "$0" && exec "$@"', folder, *watch]
    follow(session, watch, env)


def follow(recording, watch, env):
    lines = subprocess.Popen(watch, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True).stdout

    def note_rows():
        for line in lines:
            recording.rows = json.loads(line)["sessions"]
            recording.emit("product", sessions=recording.rows)

    threading.Thread(target=note_rows, daemon=True).start()


def shown(rows):
    """The product's rows in the screen's words. Every scenario has one session."""
    if len(rows) != 1:
        return f"{len(rows)} rows" if rows else "gone"
    return "failed" if rows[0]["state"] == "blocked" and rows[0].get("reason") in FAILURES else rows[0]["state"]
