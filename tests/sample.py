"""The one set of sessions that every picture shows."""

import time

from support.multiplexers import Tmux
from support.neighbour import Neighbour
from support.processes import until

REPOSITORY = "payments-platform"
WORKTREE = f"{REPOSITORY}/.claude/worktrees/PAY-1432-refund-idempotency-keys"
COMMAND = "psql --host=staging.internal --dbname=billing --single-transaction --file=migrations/0042_refund_keys.sql"
SCREEN = "Bash command\\n\\n  Apply the migration to staging\\n\\nDo you want to proceed?\\n> 1. Yes\\n  2. No\\n"
# The folder, the title, the state, the age in minutes, and for a prompt its detail and tool.
SESSIONS = [
    (REPOSITORY, "Fix the refund race", "blocked", 12, COMMAND, "Bash"),
    (WORKTREE, "Idempotency keys for refunds", "blocked", 7, "Keep both copies, or the newer one?", "AskUserQuestion"),
    ("search", "Rebuild the shards without downtime", "failed", 9),
    (REPOSITORY, "Explain the ledger schema and its history", "waiting", 31),
    ("請求書", "請求書のテンプレートを更新する", "waiting", 5),
    ("web", "Dark mode toggle", "waiting", 65),
    ("docs", "Rewrite the install page", "waiting", 190),
    ("infra", "Upgrade Postgres", "busy", 4),
]


def start(user, tmux, folder, title, state, minutes, *prompt):
    pid = tmux("new-window", "-d", "-n", "claude", "-P", "-F", "#{pane_pid}", f"printf '{SCREEN}'; exec sleep infinity")
    session = user.session(folder, pid=int(pid)).register(name=title, nameSource="auto").show(state, minutes, *prompt)
    if state == "failed":
        limit = {"isApiErrorMessage": True, "error": "rate_limit", "quotaLimits": {"resetsAt": int(time.time()) + 7200}}
        session.write("assistant", "Limit", minutes, **limit)


def fill(user, tmux):
    """A front end must be running. This takes over a minute, until the lost machine calls."""
    dev = Neighbour(user)
    dev.session("far", "blocked")
    dev.add()
    watch = user.watch()
    until(lambda: "far" in str(watch.boards[-1]))
    dev.go_down(has_link=True)

    doomed = Tmux(user, "doomed socket")
    start(user, doomed, "mobile-app", "Offline sync", "waiting", 20)
    start(user, doomed, "auth-service", "Rotate the signing keys", "busy", 2)
    # These are the files of a repository and a worktree that we read.
    entry = user.home / REPOSITORY / ".git/worktrees/refunds"
    user.script(f"{REPOSITORY}/.git/HEAD", "ref: refs/heads/main\n")
    user.script(f"{REPOSITORY}/.git/worktrees/refunds/HEAD", "ref: refs/heads/refunds\n")
    user.script(f"{REPOSITORY}/.git/worktrees/refunds/commondir", "../..\n")
    user.script(f"{WORKTREE}/.git", f"gitdir: {entry}\n")
    for session in SESSIONS:
        start(user, tmux, *session)
    time.sleep(10)  # A terminal that is this new looks as if the user had just typed in it.
    doomed("kill-server")
    until(lambda: len(watch.boards[-1]["cut_off"]), 2)
    user.run("snooze", "web")
    user.run("seen", "docs")
    bar = user.watch(flag="--waybar")
    until(lambda: "⊗" in bar.boards[-1]["text"], seconds=90)
