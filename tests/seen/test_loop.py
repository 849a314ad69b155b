"""It calls, you go, it clears: whole flows, with real keys."""

import shlex

import pytest
from harness.claude import mock_api

from support import claude
from support.desktop import BUTTON
from support.multiplexers import Tmux, Zellij, occupied
from support.occupants import OCCUPANT
from support.processes import kill, until
from support.seen import READING_MS, keeps_showing, seen
from support.servers import Server, serving

pytestmark = pytest.mark.gaps


@pytest.fixture
def dev(user, terminals):
    return Server(user, "dev").shares_occupants_with(user).added_by(user)


def test_a_reply_that_was_watched_is_seen_by_the_key_that_leaves_it(terminals, panel, user):
    terminals.window("gnome-terminal", "other")
    terminals.tab("here")
    here = terminals.session("here").show("busy")
    terminals.session("other").show("idle")
    panel.shows("busy", "here")
    panel.keys("Return")
    here.show("waiting")
    panel.shows("waiting", "here")
    panel.js(f"rig.sleep({READING_MS})")
    assert seen(user) == []
    panel.keys("alt+1")
    panel.shows("idle")

    panel.keys("alt+2")
    here.show("busy")
    panel.shows("busy", "here")
    here.show("waiting")
    panel.shows("waiting", "here")
    panel.keys("alt+1")
    keeps_showing(panel, ["waiting", "here"], "it ended just as the user left")


def test_a_round_passes_two_prompts_and_clears_only_where_the_user_stays(terminals, panel, user):
    states = {"first": "blocked", "second": "blocked", "passed": "waiting", "read": "waiting"}
    terminals.window("gnome-terminal", "first")
    for name in list(states)[1:]:
        terminals.tab(name)
    terminals.activate(terminals.elsewhere)
    for name, state in states.items():
        terminals.session(name).show(state)
    panel.bus.shows(
        *[(name, "blocked", "permission") for name in ("first", "second")],
        *[(name, "waiting", "finished") for name in ("passed", "read")],
    )
    for position, name in enumerate(["first", "second"], 1):
        terminals.press("super+j", name)
        assert panel.toast() == f"{name}, {position} of 4"
    panel.js("await rig.key('super+j'); await rig.sleep(700); await rig.key('super+j'); return 1")
    until(lambda: seen(user), ["read"])
    assert terminals.who_gets_keys() == "read"
    assert user.run("next", "--quiet").stdout == ""
    assert terminals.who_gets_keys() == "first"
    assert user.run("snooze").stdout.startswith("Snoozed first")
    panel.shows("blocked", "second")
    assert seen(user) == ["read"]


@pytest.mark.parametrize("ending", ["esc", "denial"])
def test_a_turn_that_the_user_ends_in_the_real_claude_code_never_calls(terminals, panel, user, api, ending):
    asks = mock_api.tools(mock_api.use("Bash", command="touch approved", description="Run"))
    api["do the task"] = [mock_api.hang() if ending == "esc" else asks]
    project = user.home / "web"
    (user.home / "occupants/web").symlink_to("0")
    command = ["env", "-C", str(project), *claude.command(user.home, project), "do the task"]
    terminals.window("gnome-terminal", "web", command)
    panel.shows("busy" if ending == "esc" else "blocked", "web", seconds=60)
    # Claude Code ignores keys for a moment after a prompt appears, and this key cannot be pressed twice.
    panel.js("rig.sleep(1500)")
    panel.keys("Escape", "alt+Tab")
    until(user.states, [("web", "waiting", "interrupted")], seconds=15)
    panel.shows("idle")


@pytest.mark.parametrize("layer", ["alone", "tmux", pytest.param("zellij", marks=pytest.mark.long)])
def test_a_session_on_another_machine_is_seen_only_at_its_own_tab_and_pane(terminals, panel, user, dev, layer):
    def log_in(*command):
        return ["ssh", "-t", "dev", shlex.join(map(str, command))]

    to_goal = []
    if layer == "tmux":
        tmux = Tmux(dev)
        tmux.new_window("goal")
        tmux("select-window", "-t", tmux.new_window("decoy").pane)
        terminals.window("gnome-terminal", "decoy", log_in(*tmux.command, "attach"))
        to_goal = ["ctrl+b", "1"]
    elif layer == "zellij":
        zellij = Zellij(dev, f"tab {{ {occupied('goal')}{occupied('decoy', 'focus=true')} }}")
        folder = f"ZELLIJ_SOCKET_DIR={dev.env['ZELLIJ_SOCKET_DIR']}"
        terminals.window("gnome-terminal", "decoy", log_in("env", folder, *zellij.command))
        to_goal = ["alt+Up"]
    else:
        terminals.window("gnome-terminal", "goal", log_in(OCCUPANT, "goal"))
    terminals.tab("front", log_in(OCCUPANT, "front"))
    for name in ["front", *["decoy"] * bool(to_goal)]:
        terminals.session(name, dev).show("idle")
    terminals.session("goal", dev).show("waiting")
    panel.shows("waiting", "goal")
    panel.keys("a")
    keeps_showing(panel, ["waiting", "goal"], "typing in another log-in to that machine")
    panel.keys("alt+1", "a")
    if to_goal:
        keeps_showing(panel, ["waiting", "goal"], "typing in another pane there")
        panel.keys(*to_goal)
    panel.shows("idle", seconds=10)
    until(lambda: seen(dev), ["goal"])


@pytest.mark.long
def test_a_lost_machine_shows_in_the_panel_after_a_minute_until_it_is_dismissed(panel, user, dev):
    local = user.session("local", "busy")
    dev.session("far", "blocked")
    panel.shows("blocked", "far")
    dev.sshd.kill()
    kill(serving(user)[0])
    until(lambda: panel.bus.get("OutOfReach"), ["dev"])
    panel.shows("blocked", "far")
    said = "dev is out of reach, and had 1 session waiting for you"
    panel.keys("super+j")
    until(panel.toast, said)
    assert said in panel.js(f"{BUTTON}.accessible_name")
    bar = user.watch(flag="--waybar")
    assert (bar.boards[-1]["text"], bar.boards[-1]["class"]) == ("(◉ far)", "fading")
    panel.shows("lost", "dev", seconds=90)
    until(lambda: (bar.boards[-1]["text"], bar.boards[-1]["class"]), ("○ local ⊗ dev", "lost"))
    local.show("waiting")
    panel.shows("waiting", "local")
    local.show("idle")
    user.run("dismiss", "local", check=False)
    panel.shows("lost", "dev")
    panel.open_menu()
    assert "It had 1 session waiting for you." in panel.menu()
    panel.click("Dismiss dev")
    panel.shows("idle")


@pytest.mark.parametrize("where", ["here", "far"])
def test_a_scripts_row_calls_is_reached_and_goes_once_it_is_read(terminals, panel, user, request, where):
    shell = ["bash", "--norc"]
    if where == "far":
        request.getfixturevalue("dev")
        shell = ["ssh", "-t", "dev", *shell]
    (user.home / "occupants/shell").symlink_to("0")
    terminals.window("gnome-terminal", "shell", shell)
    line = f"mkdir api; cd api; touch {user.home}/began; until [ -e {user.home}/built ]; do sleep 0.1; done;"
    panel.type(f"{line} ~/.local/bin/claude-code-status report done --app deploy")
    panel.keys("Return")
    until((user.home / "began").exists)
    terminals.tab("front")
    terminals.session("front").show("idle")
    terminals.activate(terminals.elsewhere)
    (user.home / "built").touch()
    panel.shows("waiting", "api")
    assert "shortfall" not in terminals.answer_to(lambda: panel.keys("super+j"))
    panel.shows("idle")
    until(lambda: [row["name"] for row in user.rows()], ["front"])
    panel.type("touch landed")
    panel.keys("Return")
    until(lambda: list(user.home.glob("**/api/landed")))
