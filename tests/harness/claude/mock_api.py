"""Scripted stand-in for the Messages API (stdlib only, SSE).

A script maps a trigger phrase to a list of replies. The newest user message that contains a
trigger selects the list; the number of assistant messages after it selects the reply.
A reply may also be a function of the request body. The trigger "<summary>" answers a compaction, and
"<title>" is a function that makes up a title.
"""

import contextlib
import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 18080
_ids = itertools.count(1)


def say(text="Done.", delay=1.5, stream=0.0):
    """Text reply: `delay` s before the first byte, then spread over `stream` s."""
    return {"blocks": [{"type": "text", "text": text}], "delay": delay, "stream": stream}


def use(name, /, **args):
    return {"type": "tool_use", "name": name, "input": args}


def tools(*blocks, delay=1.5):
    return {"blocks": list(blocks), "delay": delay, "stream": 0}


def error(status, kind, times=10**9, then=None, headers=None):
    return {"status": status, "kind": kind, "times": times, "then": then, "headers": headers or {}}


def hang():
    return {**say("Starting to answer\n", 0.5), "hang": True}


def text_of(message):
    content = message["content"]
    return (
        content
        if isinstance(content, str)
        else " ".join(block.get("text", "") for block in content if block.get("type") == "text")
    )


def choose(script, body):
    messages = [m for m in body.get("messages", []) if m["role"] != "system"]
    last = text_of(messages[-1]) if messages else ""
    if "<summary>" in last and "detailed summary" in last:
        return "compact", script.get("<summary>", [say("<summary>Talked a bit.</summary>", 4)])[0]
    if not body.get("tools"):
        title = script["<title>"](body) if "<title>" in script else "Mock AI title"
        return "side", say(json.dumps({"isNewTopic": True, "title": title, "name": "mock-ai-name"}), 0.2)
    if "SUGGESTION MODE" in last:
        return "side", say("", 0.1)
    for i in range(len(messages) - 1, -1, -1):
        if messages[i]["role"] == "user":
            text = text_of(messages[i])
            hits = [k for k in script if k in text]
            if hits:
                key = max(hits, key=text.rfind)
                n = sum(m["role"] == "assistant" for m in messages[i:])
                return f"{key}#{n}", script[key][n] if n < len(script[key]) else say()
    return "default", say()


def serve(script, log):
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *a):
            pass

        def plain(self, status, obj, headers=None):
            data = json.dumps(obj).encode()
            self.send_response(status)
            for k, v in {"content-type": "application/json", "content-length": len(data), **(headers or {})}.items():
                self.send_header(k, str(v))
            self.end_headers()
            self.wfile.write(data)

        def event(self, kind, **data):
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode())

        def do_GET(self):
            self.plain(404, {})

        do_HEAD = do_GET

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
            if "count_tokens" in self.path:
                return self.plain(200, {"input_tokens": 100})
            if "/v1/messages" not in self.path:
                return self.plain(404, {})
            label, reply = choose(script, body)
            if callable(reply):
                reply = reply(body)
            if "status" in reply:
                reply["times"] -= 1
                if reply["times"] < 0:
                    reply = reply["then"]
            log(label, reply.get("status", 200), body)
            with contextlib.suppress(OSError):  # the client hung up (Esc, exit)
                self.answer(reply, body)

        def answer(self, reply, body):
            if "status" in reply:
                time.sleep(0.3)
                return self.plain(
                    reply["status"],
                    {"type": "error", "error": {"type": reply["kind"], "message": "mock failure"}},
                    reply["headers"],
                )
            time.sleep(reply["delay"])
            blocks = [
                {**block, "id": f"toolu_{next(_ids):04}"} if block["type"] == "tool_use" else block
                for block in reply["blocks"]
            ]
            stop = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else reply.get("stop", "end_turn")
            msg = {
                "id": f"msg_{next(_ids):04}",
                "type": "message",
                "role": "assistant",
                "model": body.get("model"),
                "content": [],
                "stop_reason": None,
                "usage": {"input_tokens": reply.get("tokens", 100), "output_tokens": 1},
            }
            if not body.get("stream"):
                return self.plain(200, {**msg, "content": blocks, "stop_reason": stop})
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.event("message_start", message=msg)
            for i, block in enumerate(blocks):
                if block["type"] == "text":
                    self.event("content_block_start", index=i, content_block={"type": "text", "text": ""})
                    parts = block["text"].splitlines(True)
                    for part in parts:
                        self.event("content_block_delta", index=i, delta={"type": "text_delta", "text": part})
                        time.sleep(reply["stream"] / len(parts))
                    if reply.get("hang"):
                        time.sleep(3600)
                else:
                    self.event("content_block_start", index=i, content_block={**block, "input": {}})
                    self.event(
                        "content_block_delta",
                        index=i,
                        delta={"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
                    )
                self.event("content_block_stop", index=i)
            self.event(
                "message_delta", delta={"stop_reason": stop, **reply.get("delta", {})}, usage={"output_tokens": 10}
            )
            self.event("message_stop")

    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
