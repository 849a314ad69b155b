"""A stdio MCP server whose one tool asks the user a question (elicitation), then works for 4 s."""

import json
import sys
import time


def send(**m):
    print(json.dumps({"jsonrpc": "2.0", **m}), flush=True)


for m in map(json.loads, sys.stdin):
    method = m.get("method")
    if method == "initialize":
        send(
            id=m["id"],
            result={
                "protocolVersion": m["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "demo", "version": "1"},
            },
        )
    elif method == "tools/list":
        send(
            id=m["id"],
            result={"tools": [{"name": "confirm", "description": "Asks", "inputSchema": {"type": "object"}}]},
        )
    elif method == "tools/call":
        call = m["id"]
        send(
            id="q",
            method="elicitation/create",
            params={
                "message": "Your name?",
                "requestedSchema": {"type": "object", "properties": {"name": {"type": "string"}}},
            },
        )
    elif m.get("id") == "q":
        time.sleep(4)
        send(id=call, result={"content": [{"type": "text", "text": "ok"}]})
    elif method and "id" in m:
        send(id=m["id"], error={"code": -32601, "message": "unknown method"})
