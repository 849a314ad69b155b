"""What the screen shows, from the text of `tmux capture-pane` alone."""

import re

BLOCKED = re.compile(
    r"Do you want to |Would you like to proceed|[Ee]nter to select|Ready to submit|trust this folder"
    r"|Do you trust the files|requests your input|Exit plan mode\?|Auto mode can't check actions in this session\n"
)
DIALOG = re.compile(r"Select model|Search settings|[Ee]sc to (cancel|close|exit|go back|continue|clear)")
BUSY = re.compile(r"esc to interrupt|^[·✢✳✶✻✽*] [A-Z][\w' -]+…|Retrying in|⎿\s+Running…", re.M)
FAILED = re.compile(r"API Error|Please run /login|Invalid API key|Request rejected")
BOX = re.compile(r"^─{20,}.*\n[❯>!]", re.M)  # the input box
ASKED = re.compile(r"^([❯>] [^/\s]|[●⏺] )|Compacted", re.M)


def classify(screen):
    """idle|busy|blocked|waiting|failed, `dialog` (a menu the user opened), or None (mid-redraw)."""
    screen = screen.replace("\xa0", " ").rsplit("Run `fg` to bring it back", 1)[
        -1
    ]  # above that: the frame before Ctrl-Z
    if BLOCKED.search(screen):
        return "blocked"
    if BUSY.search(screen):
        return "busy"
    if DIALOG.search(screen):
        return "dialog"
    boxes = list(BOX.finditer(screen))
    if not boxes:
        return None
    history = screen[: boxes[-1].start()]
    # A judgment: the input box is free, but the session will carry on by itself.
    if re.search(r"Waiting for \d+ background agent", history.rstrip().rsplit("\n", 1)[-1]):
        return "busy"
    if FAILED.search(re.split(r"^[❯>] ", history, flags=re.M)[-1]):
        return "failed"
    return "waiting" if ASKED.search(history) else "idle"
