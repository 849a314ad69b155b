"""The manual's recipes for `report`, as they are printed, with the real pi and Qwen Code."""

import json
import re

import pytest
from harness.agents import mock_api

from support.manual import section
from support.multiplexers import Tmux
from support.processes import repeat_until, until
from support.seen import stays

pytestmark = pytest.mark.long

PROGRAMS = "/mnt/reporters/node_modules/.bin"
# pi has no prompts of its own. This is an extension that asks before each tool.
ASKS = """export default pi => pi.on('tool_call', async (_, context) =>
    (await context.ui.confirm('May I run it?', 'touch approved')) ? undefined : {block: true});"""


def recipe(heading):
    file, text = re.search(r"`~/(\S+)`.*?```\w+\n(.*?)```", section("scripting", heading), re.S).groups()
    return file, text


def pi(user):
    user.script(*recipe("pi"))
    user.script(".pi/agent/extensions/asks.js", ASKS)
    provider = {"baseUrl": mock_api.URL, "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m"}]}
    user.script(".pi/agent/models.json", json.dumps({"providers": {"mock": provider}}))
    return ["PI_OFFLINE=1", f"{PROGRAMS}/pi", "--model", "mock/m"], "bash"


def qwen(user):
    file, text = recipe("Qwen Code")
    own = {"security": {"auth": {"selectedType": "openai"}}, "tools": {"approvalMode": "default"}}
    user.script(file, json.dumps({**own, **json.loads(text)}))
    variables = [f"OPENAI_BASE_URL={mock_api.URL}", "OPENAI_API_KEY=dummy", "OPENAI_MODEL=m"]
    return [*variables, f"{PROGRAMS}/qwen"], "run_shell_command"


@pytest.fixture
def script():
    script = {}
    server = mock_api.serve(script, lambda: None)
    yield script
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("agent", [pi, qwen])
def test_a_turn_a_prompt_esc_a_failure_and_a_closed_pane(user, script, agent):
    user.run("install", "--no-desktop")
    command, tool = agent(user)
    script["please greet"] = [mock_api.say()]
    script["please run"] = [mock_api.use(tool, {"command": "touch approved; sleep 2"})]
    script["please hang"] = [mock_api.say(delay=600)]
    script["please fail"] = [mock_api.error(401, {"message": "bad key"})]
    (user.home / "api").mkdir()
    tmux, watch = Tmux(user).attach(), user.watch()
    env = [f"HOME={user.home}", "PATH=/mnt/code-server/bin:/usr/bin", "TERM=xterm-256color", "LANG=C.UTF-8"]
    tmux("new-window", "-c", user.home / "api", "env", "-i", *env, *command)

    def screen():
        return tmux("capture-pane", "-p")

    def shows(state, reason=None):
        watch.shows(("api", state, reason), seconds=60)

    def settles_on(state, reason=None):
        shows(state, reason)
        stays(lambda: [(row["state"], row["reason"]) for row in watch.rows], [(state, reason)], screen())

    def ask(text):
        tmux("send-keys", text)
        until(lambda: text in screen())
        repeat_until(lambda: tmux("send-keys", "Enter"), lambda: watch.rows[0]["state"], "busy")

    settles_on("idle")
    assert (watch.rows[0]["name"], watch.rows[0]["agent"], watch.rows[0]["host"]) == ("api", agent.__name__, "tmux")
    ask("please greet")
    settles_on("waiting", "finished")

    ask("please run")
    settles_on("blocked", "permission")
    tmux("send-keys", "Enter")
    shows("busy")
    settles_on("waiting", "finished")
    assert (user.home / "api/approved").exists()

    ask("please run again")
    settles_on("blocked", "permission")
    tmux("send-keys", "Escape")
    # pi's model hears of the refusal, and answers.
    settles_on(*(("waiting", "finished") if agent is pi else ("idle",)))

    ask("please hang")
    tmux("send-keys", "Escape")
    settles_on("idle")

    # Qwen Code puts the cancelled message back into its input box.
    tmux("send-keys", "C-u")
    ask("please fail")
    settles_on("blocked", "error")
    tmux("kill-pane")
    watch.shows(seconds=15)
