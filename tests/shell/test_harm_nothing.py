"""Set-up and jumps beside the ordinary path, in a real Shell."""

import shutil

import pytest

from support.desktop import UUID
from support.multiplexers import Terminal, Tmux
from support.occupants import OCCUPANT
from support.processes import until
from support.terminals import LAUNCH, Terminals


@pytest.mark.parametrize("terminal", ["conda", "snap"])
def test_install_reaches_the_desktop_from_a_terminal_with_its_own_ideas(desktop, user, terminal):
    # conda's gsettings has no dconf module, and so keeps its settings in a file that the desktop never reads.
    (user.home / "conda").mkdir()
    (user.home / "conda/gsettings").write_text('#!/bin/sh\nGSETTINGS_BACKEND=keyfile exec /usr/bin/gsettings "$@"\n')
    (user.home / "conda/gsettings").chmod(0o755)
    env = {
        "conda": {"PATH": f"{user.home}/conda:/usr/bin"},
        "snap": {"XDG_DATA_HOME": f"{user.home}/snap/share", "XDG_CONFIG_HOME": f"{user.home}/snap/config"},
    }[terminal]
    desktop.log_in()
    assert "Enabled the extension" in user.run("install", env=env).stdout
    enabled = user.call("gsettings", "get", "org.gnome.shell", "enabled-extensions").stdout
    assert enabled == f"['driver@rig.test', '{UUID}']\n"
    desktop.log_out()
    desktop.log_in().shows("idle")


def test_with_details_hidden_only_the_project_and_a_number_show(panel, user):
    tmux = Tmux(user).attach()
    for tab in ("secret-one", "secret-two"):
        user.session("api", "waiting", pid=tmux.new_window(tab, tab).pid)
    user.session("web", "busy").register(name="secret name", nameSource="user")
    panel.shows("waiting", "api (secret-one)", "+1")
    panel.setting("hide-details", "true")
    panel.shows("waiting", "api (1)", "+1")
    panel.open_menu()
    assert [row[0] for row in panel.rows()] == ["api (1)", "api (2)", "web"]
    everything = (
        "rig.descendants(global.stage).flatMap(actor => actor.mapped ? [actor.text, actor.accessible_name] : [])"
    )
    assert "secret" not in str(panel.js(everything))


def test_a_containers_terminal_is_not_taken_for_ours_with_the_same_number(panel, user):
    bystander = Terminal(user, "sh", "-c", "tty; exec cat")
    until(lambda: bystander.output, b"/dev/pts/0\r\n")
    terminals = Terminals(panel)
    in_a_new_pty = ["python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]
    container = ["bwrap", "--bind", "/", "/", "--dev", "/dev", *in_a_new_pty, OCCUPANT, "boxed"]
    terminals.window("kgx", "boxed", container)
    terminals.activate(terminals.elsewhere)
    assert terminals.click("boxed")["reached"][-1] == "window"
    assert bystander.output == b"/dev/pts/0\r\n"


def test_the_kitten_beside_a_sandboxed_kitty_is_not_run(panel, user, monkeypatch):
    (user.home / "box").mkdir()
    shutil.copy("/usr/bin/kitty", user.home / "box")
    (user.home / "lib").symlink_to("/usr/lib")
    script = f'#!/bin/sh\n[ "$1" != @ ] || touch {user.home}/escaped\nexec /usr/bin/kitten "$@"\n'
    (user.home / "box/kitten").write_text(script)
    (user.home / "box/kitten").chmod(0o755)
    command = ["bwrap", "--dev-bind", "/", "/", user.home / "box/kitty", *LAUNCH["kitty"][1:]]
    monkeypatch.setitem(LAUNCH, "kitty", command)
    terminals = Terminals(panel)
    terminals.window("kitty", "boxed")
    terminals.activate(terminals.elsewhere)
    terminals.lands("boxed")
    assert not (user.home / "escaped").exists()


def test_a_registry_entry_cannot_have_another_program_run_as_claude(panel, user):
    shell = user.spawn("bash", "-c", "sleep infinity; :")
    user.session("goal", pid=shell.pid).register(kind="bg", jobId="job1").show("waiting")
    requests = []
    panel.bus.on_message(lambda body: requests.append(body))
    Terminals(panel).click("goal")
    assert [request[3] for request in requests if request[1] == "open-terminal"] == [
        ["env", "claude", "attach", "job1"]
    ]
