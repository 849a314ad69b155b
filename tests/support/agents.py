"""The real Codex and opencode, against a mock of the OpenAI APIs on loopback."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 18081
URL = f"http://127.0.0.1:{PORT}/v1"
ENV = ["PATH=/usr/bin", "TERM=xterm-256color", "LANG=C.UTF-8", "SHELL=/bin/bash"]
_ids = itertools.count()


def codex(home, project):
    """Prepares a home folder, and returns the command that starts it in `project`."""
    (home / ".codex/app-server-daemon").mkdir(parents=True, exist_ok=True)
    (home / ".codex/app-server-daemon/settings.json").write_text('{"updater": {"autoUpdateEnabled": false}}')
    (home / ".codex/config.toml").write_text(f"""
        model = "gpt-6-sol"
        model_provider = "mock"
        check_for_update_on_startup = false
        analytics.enabled = false
        features = {{ daemon_updates = false, plugins = false }}
        model_providers.mock = {{ name = "Mock", base_url = "{URL}", env_key = "MOCK_KEY", request_max_retries = 0 }}
        projects."{project}".trust_level = "trusted"
    """)
    project.mkdir(exist_ok=True)
    [binary] = Path("/mnt/agents/@openai").glob("codex-linux-*/vendor/*/bin/codex")
    return ["env", "-i", "-C", str(project), *ENV, f"HOME={home}", "MOCK_KEY=dummy", str(binary)]


def opencode(home, project):
    """The same, as after one start with a network."""
    folder = home / ".config/opencode"
    (folder / "node_modules").mkdir(parents=True, exist_ok=True)
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    (folder / "package-lock.json").write_text(json.dumps(lock))
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": URL, "apiKey": "dummy"}, "models": {"m": {}}}
    config = {
        "model": "mock/m",
        "enabled_providers": ["mock"],
        "provider": {"mock": provider},
        "permission": {"bash": "ask"},
    }
    (folder / "opencode.json").write_text(json.dumps(config))
    project.mkdir(exist_ok=True)
    quiet = [f"OPENCODE_DISABLE_{what}=1" for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "SHARE")]
    return ["env", "-i", "-C", str(project), *ENV, f"HOME={home}", *quiet, "/mnt/agents/.bin/opencode"]


def opencode2(home, project):
    return [*opencode(home, project)[:-1], "/mnt/agents/@opencode/cli-linux-x64/bin/opencode"]


def answer_codex(body):
    """Its one call runs `touch approved`. Told to delegate, it has a sub-agent make that call."""
    items = body["input"]
    results = sum(item.get("type", "").endswith("_output") for item in items)
    said = json.dumps([item for item in items if item.get("role") == "user" or item.get("type") == "agent_message"])
    run = {"cmd": "touch approved", "sandbox_permissions": "require_escalated", "justification": "May I?"}
    calls = [
        {"type": "custom_tool_call", "name": "exec", "input": f"text(await tools.exec_command({json.dumps(run)}))"}
    ]
    if "please delegate" in said and "the errand" not in said:
        steps = {
            "spawn_agent": {"task_name": "child", "message": "the errand", "fork_turns": "none"},
            "wait_agent": {"timeout_ms": 60000},
        }
        calls = [
            {"type": "function_call", "namespace": "collaboration", "name": name, "arguments": json.dumps(arguments)}
            for name, arguments in steps.items()
        ]
    wants_a_title = (body.get("text") or {}).get("format")
    if wants_a_title or results >= len(calls):
        text = '{"title": "A title"}' if wants_a_title else "Done."
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    else:
        item = {**calls[results], "call_id": f"call_{next(_ids)}"}
    response = {"id": f"response_{next(_ids)}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def answer_opencode(body):
    delta, reason = {"content": "Done." if body.get("tools") else "A title"}, "stop"
    if body.get("tools") and body["messages"][-1]["role"] != "tool":
        function = {"name": "bash", "arguments": json.dumps({"command": "touch approved", "description": "Run"})}
        delta, reason = (
            {"tool_calls": [{"index": 0, "id": f"call_{next(_ids)}", "type": "function", "function": function}]},
            "tool_calls",
        )
    return [
        {"choices": [{"index": 0, "delta": delta}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
    ]


def serve():
    """The server's `headers` are those of each request. It answers only while `may_answer` is set."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_POST(self):
            server.headers.append(self.headers)
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.may_answer.wait()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in answer_codex(body) if self.path.endswith("/responses") else answer_opencode(body):
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.headers, server.may_answer = [], threading.Event()
    server.may_answer.set()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
