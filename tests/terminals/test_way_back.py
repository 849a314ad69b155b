"""Back returns to where the round began, and a jump that cannot be confirmed says so."""

import os
import random
import shlex
import signal

import pytest

from support.bus import INTERFACE, NAME, PATH
from support.multiplexers import Tmux, Zellij, occupied
from support.occupants import await_occupant
from support.processes import until, until_at_rest
from support.seen import READING_MS
from support.servers import Server
from support.terminals import HAS_A_MARKER, REQUESTS

TERMINAL_SCHEMA = "org.gnome.desktop.default-applications.terminal"


def call_from_the_shell(method, key=None):
    """Code for a call that need not be awaited."""
    values = f"new GLib.Variant('(s)', ['{key}'])" if key else "null"
    return f"Gio.DBus.session.call('{NAME}', '{PATH}', '{INTERFACE}', '{method}', {values}, null, 0, -1, null)"


@pytest.mark.long
def test_a_hundred_random_jumps_and_backs_each_end_in_the_right_pane(terminals, panel, user):
    dev = Server(user, "dev").shares_occupants_with(user).added_by(user)
    tmux, far_tmux = Tmux(user), Tmux(dev)
    for server, prefix in [(tmux, "tmux"), (far_tmux, "far")]:
        server.new_window(f"{prefix}1")
        server("select-window", "-t", server.new_window(f"{prefix}2").pane)
    zellij = Zellij(user, f"tab {{ {occupied('zellij1')}{occupied('zellij2', 'focus=true')} }}")
    terminals.window("gnome-terminal", "gnome")
    terminals.tab("tmux2", [*tmux.command, "attach"])
    terminals.tab("far2", ["ssh", "-t", "dev", shlex.join([*far_tmux.command, "attach"])])
    terminals.window("ptyxis", "ptyxis1")
    terminals.tab("ptyxis2")
    terminals.tab("zellij2", zellij.command)
    until(lambda: len(panel.bus.get("Sessions")), 9)
    keys = {row["name"]: row["key"] for row in panel.bus.get("Sessions")}
    names, dice, story = sorted(keys), random.Random(1), []

    def jump(name):
        story.append(name)
        return call_from_the_shell("Focus", keys[name])

    def ends_in(name, call):
        shortfall = panel.js(f"(await {call}).recursiveUnpack()[0].shortfall")
        panel.until(HAS_A_MARKER, False)
        assert (terminals.who_gets_keys(), shortfall) == (name, None), story

    while len(story) < 100:
        origin = dice.choice(names)
        ends_in(origin, jump(origin))
        # A round from another window and back switches no pane, and leaves no round open.
        panel.js("globalThis.origin = global.display.focus_window; return 1")
        terminals.activate(terminals.elsewhere)
        ends_in(origin, call_from_the_shell("Focus", keys[origin]))
        panel.js(f"await {call_from_the_shell('Back')}; return 1")
        terminals.activate("globalThis.origin")
        *passed, goal = dice.sample(names, dice.randint(1, 3))
        for name in passed:
            if gap_ms := dice.choice([0, 30, 120, 300]):
                panel.js(f"{jump(name)}; await rig.sleep({gap_ms}); return 1")
            else:
                ends_in(name, jump(name))
        ends_in(goal, jump(goal))
        story.append("back")
        ends_in(origin, call_from_the_shell("Back"))


@pytest.mark.parametrize("terminal", ["gnome-terminal", "ptyxis"])
@pytest.mark.parametrize("closed", ["origin", "another"])
def test_back_after_a_tab_was_closed(terminals, panel, user, terminal, closed):
    user.run("config", "track-seen", "false")  # or its marker could take the place of the title below
    terminals.window(terminal, "another")
    terminals.tab("origin")
    terminals.tab("goal")
    origin = await_occupant(user, "origin")
    with open(f"/proc/{origin.pid}/fd/1", "w") as screen:
        screen.write("\033]2;where I was\007")
    panel.keys("alt+2")
    panel.until("global.display.focus_window.title.includes('where I was')")
    terminals.lands("goal")
    tab = os.getsid(await_occupant(user, closed).pid)
    os.kill(tab, signal.SIGHUP)
    until(lambda: os.path.exists(f"/proc/{tab}"), False)
    terminals.press("super+alt+j", "goal" if closed == "origin" else "origin")
    assert panel.toast() == ("The place where you began has been closed" if closed == "origin" else None)


def test_back_to_an_empty_workspace(terminals, panel):
    terminals.window("foot", "goal")
    workspace = "global.workspace_manager.get_active_workspace_index()"
    panel.keys("super+Page_Down")
    panel.until(workspace, 1)
    terminals.press("super+j", "goal")
    assert terminals.answer_to(lambda: panel.keys("super+alt+j"))["reached"] == ["workspace"]
    panel.until(workspace, 1)


def test_back_to_a_window_that_was_closed_moves_nothing(terminals, panel, user):
    tmux = Tmux(user)
    tmux.new_window("goal")
    tmux("select-window", "-t", tmux.new_window("start").pane)
    terminals.window("foot", "start", [*tmux.command, "attach"])
    terminals.activate(terminals.elsewhere)
    terminals.lands("goal")
    panel.js(f"{terminals.elsewhere}.kill()")
    panel.until(f"!{terminals.elsewhere}")
    terminals.press("super+alt+j", "goal")
    assert panel.toast() == "The place where you began has been closed"


@pytest.mark.parametrize("terminal", ["gnome-terminal", "ptyxis", "kitty", "tilix", "konsole", "foot"])
def test_a_terminal_that_freezes_or_closes_in_the_middle_of_a_jump(terminals, panel, user, terminal):
    user.call("gsettings", "set", "com.gexperts.Tilix.Settings", "warn-vte-config-issue", "false")
    user.run("config", "track-seen", "false")
    window = terminals.window(terminal, "goal")
    if terminal != "foot":
        terminals.tab("front")
    terminals.activate(terminals.elsewhere)
    user.run("config", "track-seen", "true")
    pid, title = panel.js(f"[{window}.get_pid(), {window}.title]")
    for mishap in ("STOP", "KILL"):
        # It strikes at the jump's first request for that window or its title.
        panel.js(f"""
            let hasStruck = false;
            rig.wrap({REQUESTS}, 'serve', (serve, action, ...rest) => {{
                if (!hasStruck && !['windows', 'presence', 'empty-workspace'].includes(action)) {{
                    hasStruck = true;
                    rig.signal({pid}, '{mishap}');
                }}
                return serve(action, ...rest);
            }});""")
        [key] = until(lambda: [row["key"] for row in panel.bus.get("Sessions") if row["name"] == "goal"])
        assert "shortfall" in panel.bus.helper("Focus", "s", key)[0], mishap
        if mishap == "STOP":
            panel.js(f"rig.sleep({READING_MS})")
            assert not any(row["seen"] for row in user.rows() if row["name"] == "goal")
            os.kill(pid, signal.SIGCONT)
            until_at_rest(pid, for_seconds=0.3)
            panel.until(f"{window}.title", title)
            terminals.activate(terminals.elsewhere)


def test_a_terminal_that_never_opens_is_a_shortfall_and_one_set_by_exec_alone_works(terminals, panel, user):
    tmux = Tmux(user)
    tmux.new_window("goal")
    panel.shows("waiting", "goal")
    user.call("gsettings", "set", TERMINAL_SCHEMA, "exec", "false")
    result = user.run("focus", "goal", check=False)
    assert result.returncode == 1 and "none could be opened" in result.stdout
    assert not user.rows()[0]["seen"]
    for terminal in ("gnome-terminal", "kitty"):
        user.call("gsettings", "set", TERMINAL_SCHEMA, "exec", terminal)
        assert terminals.lands("goal")["reached"] == ["new terminal"]
        tmux("detach-client", "-s", "work")
        panel.until("global.display.list_all_windows().length", 1)


@pytest.mark.own_shell
def test_a_shortcut_that_another_extension_has_is_named(panel, user):
    panel.js("global.display.grab_accelerator('<Super>k', 0)")
    panel.setting("jump-shortcut", "['<Super>k']")
    until(lambda: "already has Super+k" in user.run("doctor", check=False).stdout)
    panel.setting("jump-shortcut", "['<Super>j']")
    until(lambda: "already has" in user.run("doctor", check=False).stdout, False)
