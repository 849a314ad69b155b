"""Turns a raw recording into a trace: merges the hook log, labels the screens, and cuts the bulk."""

import json

from claude import screen

# Transcript fields and record types that the product does not read.
UNREAD_FIELDS = {
    "parentUuid", "uuid", "userType", "cwd", "version", "gitBranch", "sessionId", "session_id", "entrypoint", "usage",
    "sourceToolAssistantUUID", "snapshot", "hookInfos", "requestId", "slug", "container", "context_management",
}  # fmt: skip
UNREAD_RECORDS = {
    "mode", "permission-mode", "api-request-route", "api-request-shape", "api-request-blob", "atis-latch",
    "file-history-snapshot", "last-prompt", "tools-used", "cost-state", "attachment",
}  # fmt: skip


def cut(value, limit, drop=()):
    if isinstance(value, str):
        return value if len(value) <= limit else value[:limit] + "…"
    if isinstance(value, list):
        return [cut(item, limit, drop) for item in value[:12]]
    if isinstance(value, dict):
        return {name: cut(item, limit, drop) for name, item in value.items() if name not in drop}
    return value


def raw_events(raw):
    events = [json.loads(line) for path in raw.glob("events.jsonl") for line in path.open() if line.endswith("\n")]
    if (raw / "hooks.log").exists():
        for line in (raw / "hooks.log").open():
            at, payload = line.split("\t", 1)
            events.append({"at": float(at), "kind": "hook", "payload": cut(json.loads(payload or "{}"), 300)})
    return sorted(events, key=lambda event: event["at"])


def labelled(events):
    """Replaces each screen with a `truth` event, where the state that it shows has changed."""
    state, running = None, False
    for event in events:
        seen = None
        if event["kind"] == "screen":
            seen = screen.classify(event["text"]) if running else None
        elif event["kind"] == "process":
            running, seen = event["event"] in ("start", "continue"), "gone" if event["event"] == "exit" else None
            yield event
        elif event["kind"] != "transcript":
            yield event
        elif (record := event["record"]).get("type") not in UNREAD_RECORDS:
            if record.get("type") == "api-request":
                record = {name: record.get(name) for name in ("type", "timestamp", "querySource")}
            yield {**event, "record": cut(record, 160, UNREAD_FIELDS)}
        if seen and seen != state:
            state = seen
            yield {"at": event["at"], "kind": "truth", "state": state}


def events_of(raw):
    return list(labelled(raw_events(raw)))
