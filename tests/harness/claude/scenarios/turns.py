"""How a turn ends, fails or goes on."""

from claude.mock_api import error, hang, say, tools
from claude.recorder import hook
from claude.scenarios.steps import ask, bash, finish, scenario

LONG = "".join(f"Line {i} of the answer.\n" for i in range(12))


def fails(s, reply, retries="2", tail=10):
    s.env["CLAUDE_CODE_MAX_RETRIES"] = retries
    ask(s, reply)
    s.wait("failed", timeout=60)
    s.sleep(tail)


@scenario
def plain(s):
    ask(s, say(LONG + "Done.", stream=3))
    finish(s)
    s.type("/exit")
    s.gone()
    s.sleep(1)


@scenario
def esc_streaming(s):
    ask(s, say(LONG, stream=24))
    s.see("Line 1 ")
    s.key("Escape")
    s.sleep(70)


@scenario
def esc_before_first_token(s):
    s.script["say hello"] = [say("Hello.")]
    s.script["do the task"] = [say(delay=30)]
    s.start()
    s.type("say hello")
    finish(s, "Hello", 1)
    s.type("do the task")
    s.sleep(3)
    s.key("Escape")
    s.sleep(70)


@scenario
def esc_during_tool(s):
    ask(s, tools(bash("./allowed.sh 30")))
    s.sleep(5)
    s.key("Escape")
    s.sleep(10)


@scenario
def ctrl_c_streaming(s):
    ask(s, say(LONG, stream=24))
    s.see("Line 1 ")
    s.key("C-c")
    s.sleep(10)


@scenario
def api_500_recovers(s):
    ask(s, error(500, "api_error", times=4, then=say()))
    finish(s)


@scenario
def api_500(s):
    fails(s, error(500, "api_error"), tail=70)


@scenario
def api_429(s):
    fails(s, error(429, "rate_limit_error", headers={"retry-after": "2"}))


@scenario
def api_401(s):
    fails(s, error(401, "authentication_error"))


@scenario
def api_hang(s):
    ask(s, hang())
    s.sleep(70)
    s.key("Escape")
    s.sleep(5)


@scenario
def stop_hook_blocks(s):
    s.settings["hooks"]["Stop"].append(
        hook("[ -e /home/once ] || { touch /home/once; sleep 2; echo 'keep going' >&2; exit 2; }")
    )
    s.script["keep going"] = [say(delay=8)]
    ask(s, say("First try."))
    finish(s)


@scenario
def prompt_hook_blocks(s):
    s.settings["hooks"]["UserPromptSubmit"].append(
        hook("grep -q second && { echo 'not allowed' >&2; exit 2; }; exit 0")
    )
    ask(s, say())
    finish(s, tail=1)
    s.type("second prompt")
    s.sleep(10)


@scenario
def queued_message(s):
    s.script["and another"] = [say(delay=6)]
    ask(s, say("First answer.", delay=5))
    s.sleep(1)
    s.type("and another")
    finish(s)


@scenario
def compact(s):
    ask(s, say())
    finish(s, tail=1)
    s.type("/compact")
    s.see("Compacted")
    s.sleep(10)


@scenario
def auto_compact(s):
    s.script["Talked a bit"] = [say(delay=6)] * 3
    ask(s, tools(bash("./allowed.sh 0")), {**tools(bash("./allowed.sh 1")), "tokens": 990000}, say(delay=6))
    finish(s)


@scenario
def idle_60s(s):
    ask(s, say())
    finish(s, tail=70)


@scenario
def idle_60s_never_asked(s):
    s.start()
    s.sleep(68)
