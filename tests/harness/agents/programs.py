"""For each agent: its scratch configuration, its keys and tool calls, and how to read its screen.

`read_screen` answers idle, busy, waiting, a reason for being blocked, `unscored` for start-up and menus, or None for
a screen that is half drawn.
"""

import json
import re
import time
from pathlib import Path

from recording import HOME, PROJECT, write

from agents.mock_api import URL, error, use

OPTIONS = [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]
QUESTION = {"header": "Colour", "question": "Which colour?", "options": OPTIONS}


def failure(text):
    if re.search("401|bad key", text):
        return "auth"
    return "rate_limit" if re.search("429|limit", text) else "error"


def first_match(screen, states):
    return next((state for pattern, state in states.items() if re.search(pattern, screen)), None)


class Codex:
    name = command = "codex"
    program = ".bin/codex"
    env = {"MOCK_KEY": "dummy"}
    quit, resume, headless = "/quit", "resume --last", "exec --skip-git-repo-check"
    deny_keys, interrupt_keys = ["3"], ["Escape"]

    def configure(self, more=""):
        write(HOME + "/.codex/app-server-daemon/settings.json", {"updater": {"autoUpdateEnabled": False}})
        config = f"""
            model = "gpt-6-sol"
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = {{ daemon_updates = false, plugins = false }}
            model_providers.mock = {{ name = "Mock", base_url = "{URL}", env_key = "MOCK_KEY", stream_max_retries = 2, request_max_retries = 0 }}
            projects."{PROJECT}".trust_level = "trusted"
        """
        write(HOME + "/.codex/config.toml", config + more)

    def shell(self, command):
        """This model runs its commands from a script."""
        run = {
            "cmd": command,
            "sandbox_permissions": "require_escalated",
            "justification": "May I?",
            "yield_time_ms": 20000,
        }
        return use("exec", f'// @exec: {{"yield_time_ms": 60000}}\ntext(await tools.exec_command({json.dumps(run)}))')

    def question(self):
        return use("request_user_input", {"questions": [{"id": "colour", **QUESTION}]})

    def delegation(self, text):
        spawn = use("collaboration.spawn_agent", {"task_name": "child", "message": text, "fork_turns": "none"})
        return [spawn, use("collaboration.wait_agent", {"timeout_ms": 60000})]

    def usage_limit(self):
        return error(429, {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": int(time.time()) + 7200})

    def read_screen(self, screen):
        states = {
            "Trust this folder|Resume a previous session|Resuming session": "unscored",
            "Would you like to (run|make)": "permission",
            r"Question \d+/\d+": "question",
            r"Implement this plan\?": "plan",
            "esc to interrupt": "busy",
        }
        state = first_match(screen, states)
        has_footer = re.search(r"\n  \S+ \S+.* · ~/project", screen)
        if state or not has_footer:
            return state
        turns = re.split(r"(?m)^› ", screen)[1:-1]  # the last is the input box
        if not turns:
            return "idle"
        if failed := re.search(r"(?m)^■ (?!Conversation interrupted)(.*)", turns[-1]):
            return failure(failed[1])
        return "waiting" if re.search("Worked for|Conversation interrupted", turns[-1]) else None


class CodexNoDaemon(Codex):
    command = "codex --no-daemon"


class Opencode:
    name = command = "opencode"
    program = ".bin/opencode"
    env = {f"OPENCODE_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "SHARE")}
    quit, resume, headless = "/exit", "--continue", "run"
    deny_keys, interrupt_keys = ["Right", "Right", "Enter"], ["Escape", "Escape"]
    end_of_turn = "▣"

    def configure(self):
        folder = HOME + "/.config/opencode"
        mock = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": URL, "apiKey": "dummy"}, "models": {"m": {}}}
        config = {
            "model": "mock/m",
            "enabled_providers": ["mock"],
            "provider": {"mock": mock},
            "permission": {"bash": "ask"},
        }
        write(folder + "/opencode.json", config)
        # As after one start with a network.
        write(folder + "/node_modules/.keep", "")
        write(folder + "/package-lock.json", {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}})
        write(folder + "/plugins/log.js", Path(__file__).with_name("log-plugin.js").read_text())

    def shell(self, command):
        return use("bash", {"command": command, "description": "Run the job"})

    def question(self):
        return use("question", {"questions": [QUESTION]})

    def delegation(self, text):
        return [use("task", {"description": "Child", "prompt": text, "subagent_type": "general"})]

    def usage_limit(self):
        return error(429, {"message": "Mock says: usage limit"}, {"retry-after": "7200"})

    def read_screen(self, screen):
        states = {
            "Permission required": "permission",
            "esc dismiss": "question",
            r"retrying in \d+h": "rate_limit",
            "Reject permission": "permission",
            "esc (again to )?interrupt": "busy",
            "Ask anything": "idle",
        }
        state = first_match(screen, states)
        if state or not re.search(self.end_of_turn, screen) or "ctrl+p" not in screen:
            return state
        failed = re.search("Mock says: (.*)", screen)
        return failure(failed[1]) if failed else "waiting"


class Opencode2(Opencode):
    program = "@opencode/cli-linux-x64/bin/opencode"
    end_of_turn = r"Build · m · \S|· interrupted|Error: "

    def configure(self):
        super().configure()
        write(HOME + "/.config/opencode/plugins/log/tui.js", "export {default} from '../log.js';")

    def shell(self, command):
        return use("shell", {"command": command})

    def delegation(self, text):
        return [use("subagent", {"description": "Child", "prompt": text, "agent": "general"})]


PROGRAMS = {"codex": Codex, "codex-no-daemon": CodexNoDaemon, "opencode": Opencode, "opencode2": Opencode2}
