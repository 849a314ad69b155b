"""What the panes' screens and the product showed at each event of a trace."""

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


def of(events):
    screens, groups, rows = {}, {}, []
    for event in events:
        is_starting = "unscored" in screens.values()
        if event["kind"] == "truth":
            screens[event["pid"]] = event["state"]
        elif event["kind"] == "processes":
            groups.update({process["pid"]: process["group"] for process in event["now"]})
        elif event["kind"] == "product":
            rows = event["sessions"]
        difference = None if agrees(screens, rows, groups) else f"the screens said {screens}, and the rows {rows}"
        yield event["t"], difference, GRACE_AT_START_MS if is_starting else GRACE_MS
        if event["kind"] == "unjudged":
            return
