"""Holds what the product showed against what each pane's screen showed."""

GRACE_MS, GRACE_AT_START_MS = 1000, 3000


def agrees(screens, rows, groups):
    """`screens` are by the process group of each pane's agent. A row's process must be in that group."""
    shown = {groups.get(row["pid"]): row["reason"] if row["state"] == "blocked" else row["state"] for row in rows}
    if len(shown) < len(rows):
        return False
    for group, screen in screens.items():
        word = shown.pop(group, "gone")
        if screen not in ("unscored", word) and not (screen == "resumed" and word in ("idle", "waiting")):
            return False
    return not shown


def faults(events):
    """The first disagreement that outlasted the grace, if any did."""
    screens, groups, rows, deadline = {}, {}, [], None
    for event in events:
        if deadline is not None and event["t"] > deadline:
            return [f"at {deadline} ms the screens said {screens}, and the rows {rows}"]
        if event["kind"] == "unjudged":
            break
        is_starting = "unscored" in screens.values()
        if event["kind"] == "truth":
            screens[event["pid"]] = event["state"]
        elif event["kind"] == "processes":
            groups.update({process["pid"]: process["group"] for process in event["now"]})
        elif event["kind"] == "product":
            rows = event["sessions"]
        if agrees(screens, rows, groups):
            deadline = None
        elif deadline is None:
            deadline = event["t"] + (GRACE_AT_START_MS if is_starting else GRACE_MS)
    return []
