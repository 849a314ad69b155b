"""Nothing that a sandbox holds is run outside it, or chooses what is run."""

import json
import shutil

import pytest

from support.commands import traced
from support.multiplexers import ZELLIJ, Terminal, Tmux, Zellij, occupied
from support.occupants import OCCUPANT, await_occupant
from support.processes import until

SANDBOX = ["bwrap", "--dev-bind", "/", "/"]


def programs_run(user, *arguments):
    """What the command printed, and each call that the helper made for it to start a program."""
    result, calls = traced(user, "execve", *arguments)
    return result.stdout, [line for line in calls.splitlines() if "execve(" in line][1:]


@pytest.mark.parametrize("sandbox", [SANDBOX, ["unshare", "--map-current-user"]], ids=lambda words: words[0])
@pytest.mark.parametrize("multiplexer", ["tmux", "zellij"])
def test_a_multiplexer_in_a_sandbox_is_left_alone_and_the_user_is_told(user, sandbox, multiplexer):
    if multiplexer == "tmux":
        command = ["tmux", "-S", user.home / "socket", "new-session", OCCUPANT, "goal"]
    else:
        command = Zellij(user, f"tab {{ {occupied('goal')} }}").command
        assert command[0] == ZELLIJ
    Terminal(user, *sandbox, *command)
    await_occupant(user, "goal")
    printed, programs = programs_run(user, "status", "--json")
    assert programs == []
    assert [(row["host"], row["reachable"]) for row in json.loads(printed)["sessions"]] == [(multiplexer, False)]
    printed, programs = programs_run(user, "focus")
    assert programs == [] and "sandbox" in printed


def test_a_sandbox_in_a_pane_does_not_choose_the_socket(user):
    tmux = Tmux(user).attach()
    forged = f"TMUX={user.home}/forged,{tmux('display', '-p', '#{pid}')},0"
    tmux("new-window", "-d", "unshare", "--map-current-user", "env", forged, OCCUPANT, "goal")
    await_occupant(user, "goal")
    printed, programs = programs_run(user, "focus")
    assert programs and "forged" not in str(programs) and "Reached: tmux pane" in printed
    assert tmux.terminal.who_gets_keys() == "goal"


def test_a_background_session_in_a_sandbox_is_not_attached_with_its_binary(user):
    shutil.copy("/bin/sleep", user.home / "claude")
    claude = user.spawn("unshare", "--map-current-user", user.home / "claude", "infinity")
    until(lambda: user.call("ps", "-o", "comm=", str(claude.pid)).stdout, "claude\n")
    user.session(pid=claude.pid).register(kind="bg", jobId="job1").show("waiting")
    assert [row["reachable"] for row in user.rows()] == [False]
    assert "sandbox" in user.run("focus", check=False).stdout


@pytest.mark.parametrize(
    ("file", "setting"),
    [
        ("managed-settings.json", {"allowManagedHooksOnly": True}),
        ("managed-settings.json", {"disableAllHooks": True}),
        ("managed-settings.d/10-policy.json", {"strictPluginOnlyCustomization": ["hooks"]}),
    ],
)
def test_doctor_names_a_managed_setting_that_turns_hooks_off(user, file, setting):
    user.run("install")
    (user.home / "policy/managed-settings.d").mkdir(parents=True)
    (user.home / "policy" / file).write_text(json.dumps(setting))
    doctor = [*SANDBOX, "--bind", user.home / "policy", "/etc/claude-code", user.binary, "doctor"]
    assert f"/etc/claude-code/{file} sets {next(iter(setting))}" in user.call(*doctor, check=False).stdout
    user.run("install", "--no-hooks")
    user.call(*doctor)


@pytest.mark.parametrize("pids", [["--unshare-pid", "--proc", "/proc"], []], ids=["own pids", "shared pids"])
@pytest.mark.parametrize("variable", ["CLAUDE_PID=$$", ""])
def test_a_sandbox_has_us_read_only_what_it_can_read_itself(user, pids, variable):
    """Its transcript and its repository's pointer name files that it cannot see."""
    user.run("install", "--no-desktop")
    session = user.session("work/api").write("user", "go on").write("custom-title", customTitle="secret")
    user.script("hidden/secret/.git/worktrees/api/commondir", "../..")
    (session.cwd / ".git").write_text(f"gitdir: {user.home}/hidden/secret/.git/worktrees/api")
    sandbox = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--tmpfs", user.home, *pids]
    sandbox += ["--bind", user.state, user.state, "--bind", session.cwd, session.cwd]
    script = f'echo "$1" | {variable} "$0" hook; sleep 600; :'
    # `timeout` stands for the agent: a parent that is no shell.
    user.spawn(*sandbox, "timeout", "600", "sh", "-c", script, user.binary, json.dumps(session.payload("Stop")))
    assert [(row["name"], row["title"]) for row in until(user.rows)] == [("api", None)]


def test_a_sandboxs_own_registry_speaks_for_no_process_outside(user):
    outside = user.session("outside", account=user.home / "box/.claude").register(kind="bg", jobId="job1")
    outside.show("blocked")
    shutil.copy("/bin/sleep", user.home / "claude")
    box = user.spawn(*SANDBOX, "--setenv", "HOME", user.home / "box", user.home / "claude", "infinity")
    pid = int(until(lambda: user.call("pgrep", "-P", str(box.pid), "claude", check=False).stdout))
    user.session("inside", "waiting", account=outside.account, pid=pid)
    assert [row["name"] for row in user.rows()] == ["inside"]
