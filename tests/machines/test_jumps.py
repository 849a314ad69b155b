"""A real click on another machine's row, then real keys: who gets them?"""

import shlex

import pytest
from harness.claude import mock_api

from support import claude
from support.multiplexers import Tmux, Zellij, occupied
from support.occupants import OCCUPANT, await_occupant
from support.processes import freeze, repeat_until, until
from support.servers import Server, serving


@pytest.fixture
def dev(user, terminals):
    return Server(user, "dev").shares_occupants_with(user).added_by(user)


def log_in(*command):
    return ["ssh", "-t", "dev", shlex.join(map(str, command))]


@pytest.mark.parametrize("route", ["direct", "jump host", "shared connection", "local tmux"])
def test_the_tab_of_the_right_log_in(terminals, user, dev, route):
    if route == "jump host":
        dev.configure(ProxyJump=Server(user, "gate").name)
        user.run("machine", "add", "dev")
    if route == "shared connection":
        dev.configure(ControlMaster="auto", ControlPath=user.home / "shared")
    tmux = Tmux(dev)
    tmux.new_window("goal")
    tmux("select-window", "-t", tmux.new_window("decoy").pane)
    attach = log_in(*tmux.command, "attach")
    terminals.window("gnome-terminal", "first", log_in(OCCUPANT, "first"))
    if route == "local tmux":
        local = Tmux(user)
        local("new-window", "-d", "-t", "work:", *attach)
        local("select-window", "-t", local.new_window("local").pane)
        terminals.tab("local", [*local.command, "attach"])
    else:
        terminals.tab("decoy", attach)
    terminals.tab("third", log_in(OCCUPANT, "third"))
    until(lambda: tmux("list-clients"))
    for name in ("goal", "first", "third", "decoy"):
        terminals.activate(terminals.elsewhere)
        terminals.lands(name)
    until(lambda: next(row["seen"] for row in user.rows() if row["name"] == "decoy"))


def test_a_zellij_pane(terminals, dev):
    zellij = Zellij(dev, f"tab {{ {occupied('goal')}{occupied('decoy', 'focus=true')} }}")
    terminals.window(
        "ptyxis", "decoy", log_in("env", f"ZELLIJ_SOCKET_DIR={dev.env['ZELLIJ_SOCKET_DIR']}", *zellij.command)
    )
    terminals.activate(terminals.elsewhere)
    assert terminals.lands("goal")["reached"][0] == "remote pane"


def test_with_only_somebody_elses_log_in_a_click_opens_a_terminal(terminals, panel, dev):
    tmux = Tmux(dev).attach()
    tmux.new_window("goal")
    terminals.window("foot", "bystander", log_in(OCCUPANT, "bystander"))
    terminals.activate(terminals.elsewhere)
    assert terminals.click("goal")["reached"] == ["new terminal"]
    until(lambda: len(tmux("list-clients").splitlines()), 2, seconds=30)
    panel.until(f"global.display.focus_window && global.display.focus_window !== {terminals.elsewhere}")
    assert terminals.who_gets_keys() == "goal"


def test_a_real_claude_code_prompt_from_a_bare_machine_to_the_click(terminals, panel, user, dev, api):
    api["do the task"] = [mock_api.tools(mock_api.use("Bash", command="touch approved", description="Run"))]
    project, tmux = dev.home / "billing-api", Tmux(dev)
    tmux("new-window", "-d", "-t", "work:", "-c", project, *claude.command(dev.home, project), "do the task")
    tmux("select-window", "-t", tmux.new_window("decoy").pane)
    terminals.window("gnome-terminal", "decoy", log_in(*tmux.command, "attach"))
    terminals.tab("front")
    await_occupant(user, "front")
    panel.shows("blocked", "billing-api", seconds=60)
    panel.open_menu()
    until(lambda: panel.rows()[0][-2], "Wants to run: touch approved")
    assert "dev: tmux window" in panel.rows()[0][-1]
    panel.shot("remote-menu.png")
    assert "shortfall" not in terminals.click("billing-api")
    repeat_until(lambda: panel.keys("Return"), (project / "approved").exists)

    freeze(serving(user)[0])
    panel.open_menu()
    until(lambda: any(text.startswith("dev is out of reach since") for text in panel.menu()), seconds=30)
    panel.shot("remote-lost.png")


def test_the_settings_offer_a_log_in_and_add_it(terminals, panel, user):
    Server(user, "dev")
    terminals.window("foot", "there", log_in("env", f"HOME={user.home}", OCCUPANT, "there"))
    panel.open_menu()
    panel.click("Settings")
    panel.await_settings_dialog()
    panel.keys("alt+m")
    assert '"logged_in":["dev"]' in user.run("machine", "list", "--json").stdout
    panel.keys("Tab")
    panel.type("dev")
    panel.shot("settings-machines.png")
    panel.keys("Return")
    until(lambda: user.run("machine", "list").stdout, "dev  connected; sessions: 0\n", seconds=30)
