"""A scripted stand-in for OpenAI's Responses API, which Codex uses, and for Chat Completions, which opencode uses.

A script maps a phrase to a list of replies. The newest user message that holds a phrase selects the list, and
the number of tool results after it selects the reply.
"""

import contextlib
import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT, TITLE = 18080, "Mock title"
URL = f"http://127.0.0.1:{PORT}/v1"
_ids = itertools.count(1)


def say(text="Done.", delay=2.0, stream=0.0):
    """`delay` seconds pass before the first byte, and the lines are spread over `stream` seconds."""
    return {"text": text, "delay": delay, "stream": stream}


def use(name, arguments):
    return {"call": (name, arguments), "delay": 2.0}


def error(status, details, headers=None, then=None):
    """With `then`, only the first request fails."""
    return {"status": status, "body": {"error": details}, "headers": headers or {}, "delay": 1.5, "then": then}


def pieces(reply):
    lines = reply["text"].splitlines(keepends=True)
    for line in lines:
        yield line
        time.sleep(reply["stream"] / len(lines))


class Responses:
    ending = b""

    def messages(self, body):
        """The text of each user message, and None for each tool result."""
        for item in body["input"]:
            if item.get("role") == "user" or item.get("type") == "agent_message":
                yield json.dumps(item.get("content"))
            elif item.get("type", "").endswith("_output"):
                yield None

    def title(self, body):
        schema = ((body.get("text") or {}).get("format") or {}).get("schema")
        return schema and json.dumps(dict.fromkeys(schema.get("properties", {}), TITLE))

    def events(self, reply):
        response = {"id": f"resp_{next(_ids)}"}
        yield {"type": "response.created", "response": response}
        if "text" in reply:
            item = {"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "content": []}
            yield {"type": "response.output_item.added", "item": item}
            for piece in pieces(reply):
                yield {"type": "response.output_text.delta", "delta": piece}
            item["content"] = [{"type": "output_text", "text": reply["text"]}]
        else:
            name, arguments = reply["call"]
            namespace, _, name = name.rpartition(".")
            item = {"call_id": f"call_{next(_ids)}", "name": name, "namespace": namespace or None}
            if isinstance(arguments, str):
                item.update(type="custom_tool_call", input=arguments)
            else:
                item.update(type="function_call", arguments=json.dumps(arguments))
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": response}


class Chat:
    ending = b"data: [DONE]\n\n"

    def messages(self, body):
        for message in body["messages"]:
            if message["role"] in ("user", "tool"):
                yield json.dumps(message["content"]) if message["role"] == "user" else None

    def title(self, body):
        return None if body.get("tools") else TITLE

    def events(self, reply):
        def chunk(delta, finish=None):
            return {"id": "chat", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

        if "text" in reply:
            for piece in pieces(reply):
                yield chunk({"role": "assistant", "content": piece})
            yield chunk({}, "stop")
            return
        name, arguments = reply["call"]
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": f"call_{next(_ids)}", "type": "function", "function": function}
        yield chunk({"role": "assistant", "tool_calls": [call]})
        yield chunk({}, "tool_calls")


def choose(script, api, body):
    if title := api.title(body):
        return say(title, delay=0.2)
    results = 0
    for text in reversed(list(api.messages(body))):
        results += text is None
        for phrase, replies in script.items():
            if text and phrase in text:
                if results >= len(replies):
                    return say()
                reply = replies[results]
                replies[results] = reply.get("then") or reply
                return reply
    return say()


def serve(script, on_request):
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            api = Responses() if self.path.endswith("/responses") else Chat()
            reply = choose(script, api, body)
            on_request()
            time.sleep(reply["delay"])
            with contextlib.suppress(OSError):  # the agent hangs up on Esc
                self.answer(api, reply)

        def answer(self, api, reply):
            self.send_response(reply.get("status", 200))
            self.send_header("Content-Type", "application/json" if "status" in reply else "text/event-stream")
            for name, value in reply.get("headers", {}).items():
                self.send_header(name, value)
            self.end_headers()
            if "status" in reply:
                self.wfile.write(json.dumps(reply["body"]).encode())
                return
            for event in api.events(reply):
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
            self.wfile.write(api.ending)

    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
