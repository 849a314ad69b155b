"""A day with eight real Claude Code sessions, on a small screen with large text. tests/screenshots runs it."""

from harness import mock_api
from harness.mock_api import error, say, tools, use

from support import claude, processes
from support.desktop import BUTTON, Desktop
from support.multiplexers import Tmux
from support.processes import until
from support.seen import READING_MS
from support.terminals import Terminals
from support.user import User

COMMAND = "psql --host=staging.internal --dbname=billing --single-transaction --file=migrations/0042_refund_keys.sql"
QUESTION = {"question": "Keep both copies, or the newer one?", "header": "Sync", "multiSelect": False}
CHOICES = [{"label": label, "description": label} for label in ("Both", "Newer")]
# Each session's project, its title, and what the model does.
SESSIONS = [
    ("docs", "Rewrite the install page", [say()]),
    ("web", "Dark mode toggle", [say()]),
    ("search", "Rebuild the shards", [say()]),
    ("auth-service", "Rotate the signing keys", [error(401, "authentication_error")]),
    ("infra", "Upgrade Postgres", [mock_api.hang()]),
    ("data-pipeline", "Backfill December", [mock_api.hang()]),
    ("billing-api", "Fix the refund race", [tools(use("Bash", command=COMMAND, description="Migrate"))]),
    ("mobile-app", "Offline sync", [tools(use("AskUserQuestion", questions=[{**QUESTION, "options": CHOICES}]))]),
]


def shoot(name, by_key=False):
    desktop.open_menu_by_key() if by_key else desktop.js(f"{BUTTON}.menu.open()")
    left, bottom = desktop.js(f"""
        await rig.sleep(600);
        const box = {BUTTON}.menu.box.get_transformed_extents();
        return [Math.round(box.get_x()) - 24, Math.round(box.get_y() + box.get_height()) + 24]""")
    desktop.shot(f"day-{name}.png", [left, 0, 1366 - left, min(768, bottom)])
    desktop.keys("Escape")


def title_for(body):
    """The mock's answer to a request for a title."""
    return next((title for _, title, _ in SESSIONS if title in str(body["messages"])), "A title")


processes.adopt_orphans()
user = User()
desktop = Desktop(user, "day")
user.run("install")
user.call("gsettings", "set", "org.gnome.desktop.interface", "color-scheme", "prefer-dark")
terminals = Terminals(desktop.log_in("1366x768"))
mock_api.serve({title: replies for _, title, replies in SESSIONS} | {"<title>": title_for}, lambda *_: None)
command = claude.command(user.home, *(user.home / project for project, _, _ in SESSIONS))
command.insert(command.index("PATH=/usr/bin"), "CLAUDE_CODE_MAX_RETRIES=0")
tmux = Tmux(user)
tmux("set", "-g", "automatic-rename", "off")
terminals.window("gnome-terminal", "elsewhere", [*tmux.command, "attach"])
terminals.activate(terminals.elsewhere)
for number, (project, title, _) in enumerate(SESSIONS, 1):
    tmux("new-window", "-d", "-n", project.split("-")[0], "-c", user.home / project, *command, title)
    until(lambda number=number: sum(row["state"] != "idle" for row in user.rows()) == number, seconds=90)
    if project == "search":
        desktop.shows("waiting", "docs", "+2", seconds=60)
        for _ in range(2):
            terminals.answer_to(lambda: desktop.keys("super+j"))
            desktop.js(f"rig.sleep({READING_MS})")
        terminals.press("super+alt+j", "elsewhere")
        desktop.shows("waiting", "search")
desktop.shows("blocked", "billing-api", "+2", seconds=60)
shoot("dark")
user.call("gsettings", "set", "org.gnome.desktop.interface", "text-scaling-factor", "1.25")
shoot("large-text", by_key=True)
desktop.check_log()
user.leave()
