"""What the screen and the product showed at each event of a trace."""

import product

GRACE_MS = 500


def agrees(screen, shown):
    if screen == "dialog":  # This is a menu that the user has opened.
        return shown in ("idle", "busy", "waiting", "failed")
    return screen in (shown, "stopped") or (screen == "resumed" and shown in ("idle", "waiting"))


def of(events):
    screen, shown, resumed = "gone", "gone", False
    for event in events:
        payload = event.get("payload", {})
        if payload.get("hook_event_name") in ("SessionStart", "UserPromptSubmit"):
            resumed = payload.get("source") == "resume"
        screen = "stopped" if event.get("event") == "stop" else event.get("state", screen)
        if resumed and screen == "waiting":
            screen = "resumed"
        if "sessions" in event:
            shown = product.shown(event["sessions"])
        yield event["t"], None if agrees(screen, shown) else f"{shown} while {screen}", GRACE_MS
