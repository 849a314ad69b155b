"""Turns a raw recording into a short trace: long strings are cut, and what the product does not read is dropped."""

import json
import re

READ_EVENTS = re.compile(
    r"\(|permission\.|question\.|form\.|session\.(created|updated|renamed|deleted|status|error|execution|retry|step\.started)"
)
READ_RECORDS = re.compile("session_meta|task_.*|turn_aborted|function_call|custom_tool_call")
UNREAD_FIELDS = {
    "cwd", "model", "turn_id", "root_turn_id", "turn_attribution", "tokens", "timestamp", "base_instructions",
    "internal_chat_message_metadata_passthrough", "runtime_workspace_roots", "projectID", "slug", "cost", "summary",
    "durable", "snapshot",
}  # fmt: skip
ROW_FIELDS = ("state", "reason", "seen", "pid")


def cut(value):
    if isinstance(value, dict):
        return {name: cut(item) for name, item in value.items() if name not in UNREAD_FIELDS}
    if isinstance(value, list):
        return [cut(item) for item in value[:12]]
    return value[:220] + "…" if isinstance(value, str) and len(value) > 220 else value


def read_part(record):
    """Of a record in one of Codex's rollout files. None where the product reads nothing of it."""
    payload = record.get("payload", {})
    kind = payload.get("type", record["type"])
    if kind == "item_completed":
        return {"type": record["type"], "payload": {"type": kind, "item": {"type": payload["item"]["type"]}}}
    if kind.endswith("_output"):
        return {"type": record["type"], "payload": {"type": kind}}
    return record if READ_RECORDS.fullmatch(kind) else None


def shortened(event):
    match event["kind"]:
        case "plugin" if not READ_EVENTS.match(event["payload"]["type"]):
            return None
        case "file":
            record = read_part(event["record"])
            return record and {**event, "record": cut(record)}
        case "product":
            return {**event, "sessions": [{name: row[name] for name in ROW_FIELDS} for row in event["sessions"]]}
        case "processes":
            return event
    return cut(event)


def events_of(raw):
    lines = [line for path in raw.glob("*.jsonl") for line in path.open() if line.endswith("\n")]
    return sorted(filter(None, (shortened(json.loads(line)) for line in lines)), key=lambda event: event["at"])
