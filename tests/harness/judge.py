"""Holds what the product showed against what the screen showed."""

import bisect
import collections
import json

import product

GRACE_MS, STEP_MS = 500, 10


def agrees(screen, shown):
    if screen == "dialog":  # a menu that the user opened
        return shown in ("idle", "busy", "waiting", "failed")
    return screen in (shown, "stopped") or (screen == "resumed" and shown in ("idle", "waiting"))


def screen_states(events):
    states, resumed = [(-1, "gone")], False
    for event in events:
        payload = event.get("payload", {})
        if payload.get("hook_event_name") in ("SessionStart", "UserPromptSubmit"):
            resumed = payload.get("source") == "resume"
        state = "stopped" if event.get("event") == "stop" else event.get("state", states[-1][1])
        states.append((event["t"], "resumed" if resumed and state == "waiting" else state))
    return states


def at(changes, time):
    return changes[bisect.bisect_right(changes, time, key=lambda change: change[0]) - 1][1]


def faults(trace):
    """Each way in which the product was wrong for longer than the grace."""
    events = [json.loads(line) for line in trace.open()] if trace.exists() else []
    if not events or not events[-1].get("ok"):
        return ["did not finish"]
    if trace.name.startswith("probe_"):  # these have no screen to go by, and state their own expectations
        return []
    screens = screen_states(events)
    shown = [(-1, "gone"), *((event["t"], product.shown(event["sessions"])) for event in events if "sessions" in event)]
    wrong, agreed_at = collections.Counter(), 0
    for time in range(0, events[-1]["t"], STEP_MS):
        pair = at(screens, time), at(shown, time)
        if agrees(*pair):
            agreed_at = time
        elif time - agreed_at > GRACE_MS:
            wrong[pair] += STEP_MS
    return [f"{said} while {screen} for {millis / 1000:.1f} s" for (screen, said), millis in wrong.items()]
