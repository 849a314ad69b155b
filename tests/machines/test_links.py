"""Links to other machines, over a real sshd: setting up, faults, and machines that cannot be trusted."""

import json
import os
import signal
import socket
import time

import pytest

from support import processes
from support.doctor import faults
from support.processes import freeze, kill, until
from support.servers import Server, serving
from support.session import iso, millis


@pytest.fixture
def dev(user, bus):
    """A server that has our program, beside a running helper. It is not added yet."""
    user.run("install")
    return Server(user, "dev").has_our_program()


def outages(bus):
    return {problem["machine"]: problem["code"] for problem in bus.get("Problems")}


def test_from_a_bare_machine_to_one_board(user, bus):
    user.run("install")
    dev = Server(user, "dev")
    (dev.home / ".bashrc").write_text("printf 'Welcome!\\n{\"type\": no end of line'")
    result = user.run("machine", "add", "dev", check=False)
    assert result.returncode == 1 and "machine add dev --install" in result.stderr
    assert "Added dev" in user.run("machine", "add", "dev", "--install").stdout
    assert "status hook" in dev.settings.read_text() and not (dev.home / ".local/share/gnome-shell").exists()
    assert not list(dev.home.glob(".claude-code-status*"))

    user.session("api", "waiting")
    far = dev.session("api", "blocked")
    bus.shows(("api (dev)", "blocked", "permission"), ("api", "waiting", "finished"))
    log_ins = dev.log_ins()
    assert [(row["machine"], row["pid"], row["place"]) for row in user.rows()][0] == ("dev", None, "on dev")
    assert len(json.loads(user.run("status", "--local", "--json").stdout)["sessions"]) == 1
    assert "a prompt is open" in user.run("explain", "dev:api").stdout
    sent = f"{time.time():.3f}"
    far.show("waiting")
    assert "finished" in user.run("wait", "dev:api", "--since", sent, "--for", "waiting").stdout
    user.run("seen", "dev:api")
    until(lambda: [row["seen"] for row in bus.get("Sessions")], [False, True])
    user.run("dismiss", "dev:api")
    bus.shows(("api", "waiting", "finished"), ("api (dev)", "idle", "dismissed"))
    assert dev.log_ins() == log_ins, "commands use the helper's link"

    assert "uninstall" in user.run("machine", "remove", "dev").stdout
    bus.shows(("api", "waiting", "finished"))
    until(lambda: serving(user), [])


def test_without_a_helper_a_command_makes_its_own_links_and_two_routes_give_one_row(user):
    dev = Server(user, "dev").has_our_program()
    dev.session("api", "waiting")
    user.run("machine", "add", "dev")
    user.run("machine", "add", "same", "--", "env", f"HOME={dev.home}")
    user.run("machine", "add", "hung", "--", "sh", "-c", "[ -e added ] && sleep 600", check=False)
    (user.home / "added").touch()
    result = user.run("status", "--json")
    assert [row["machine"] for row in json.loads(result.stdout)["sessions"]] == ["dev"]
    assert "hung is out of reach" in result.stderr
    until(lambda: serving(user), [])


@pytest.mark.long
def test_a_silent_link_and_a_killed_serve_claim_no_state_and_come_back(user, bus, dev):
    session = dev.session("api", "busy")
    user.run("machine", "add", "dev")
    bus.shows(("api", "busy", None))
    until(lambda: len(serving(user)), 1)
    [serve] = serving(user)
    stopped = [int(processes.stat(serve)[1]), dev.sshd.pid]
    for pid in stopped:
        freeze(pid)
    bus.shows(("api", "idle", "unknown"), seconds=60)
    assert outages(bus) == {"dev": "machine-network"} and "since" in bus.get("Problems")[0]
    session.show("blocked")
    for pid in stopped:
        os.kill(pid, signal.SIGCONT)
    bus.shows(("api", "blocked", "permission"), seconds=60)
    until(lambda: serve in serving(user), False)

    states = []
    bus.on_message(lambda body: states.extend(row["state"] for row in body[1].get("Sessions", [])))
    kill(serving(user)[0])
    until(lambda: states, ["idle", "blocked"], seconds=30)
    until(lambda: outages(bus), {})


def lock_the_key(user, dev):
    user.call("ssh-keygen", "-p", "-N", "a passphrase", "-f", dev.ssh / "id_ed25519")


def forget_the_host_key(_user, dev):
    (dev.ssh / "known_hosts").unlink()


@pytest.mark.parametrize(
    ("mishap", "code"), [(lock_the_key, "machine-agent"), (forget_the_host_key, "machine-host-key")]
)
def test_a_failed_log_in_is_named_prompts_for_nothing_and_is_not_repeated(user, bus, dev, mishap, code):
    mishap(user, dev)
    askpass = {"SSH_ASKPASS": "/usr/bin/mkdir", "DISPLAY": ":0"}
    before = set(user.home.iterdir())
    assert user.run("machine", "add", "dev", env=askpass, check=False).returncode == 1
    until(lambda: outages(bus), {"dev": code})
    tries = dev.connections()
    bus.helper("Refresh")
    assert list(faults(user)) == [code]
    time.sleep(2.5)  # past the first retry, had there been one
    assert (dev.connections(), set(user.home.iterdir())) == (tries, before)
    bus.helper("Reconnect", "s", "dev")
    until(lambda: dev.connections() > tries)


def test_the_link_takes_no_port_no_agent_and_no_shared_connection(user, dev):
    shared = user.home / "shared"
    dev.configure(
        ControlMaster="auto", ControlPath=shared, LocalForward="18099 localhost:1", ForwardAgent="yes",
        RemoteCommand="false", RequestTTY="force",
    )  # fmt: skip
    user.run("machine", "add", "dev")
    first = until(lambda: len(serving(user)) == 1 and serving(user))
    user.spawn("ssh-agent", user.binary, "watch")
    until(lambda: user.running("^ssh-agent"))
    # This link is made once the helper knows of the agent.
    user.run("machine", "add", "dev")
    until(lambda: len(serving(user)) == 1 and serving(user) != first)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 18099))
    environments = [user.call("cat", f"/proc/{pid}/environ").stdout for pid in serving(user)]
    assert not shared.exists() and "SSH_AUTH_SOCK" not in "".join(environments)


@pytest.mark.parametrize("name", ["-oProxyCommand=touch pwned", "-x", "a b", "a;b", ""])
def test_a_name_that_is_no_name(user, name):
    for words in ([name], ["--", name], ["--install", name]):
        assert user.run("machine", "add", *words, check=False).returncode in (1, 2)
    assert user.files() == {}


def test_another_architecture_and_a_copy_cut_short_install_nothing(user):
    far = user.home / "far"
    (far / "bin").mkdir(parents=True)
    (far / "bin/uname").write_text("#!/bin/sh\necho Linux vax")
    (far / "bin/uname").chmod(0o755)
    for prefix, cause in [
        (["env", f"PATH={far}/bin:/usr/bin"], "it is Linux vax"),
        (["sh", "-c", 'head -c 3000000 | "$@"', "-"], "did not arrive whole"),
    ]:
        result = user.run("machine", "add", "dev", "--install", "--", "env", f"HOME={far}", *prefix, check=False)
        assert result.returncode == 1 and cause in result.stderr
    assert [path for path in user.files() if path.startswith("far/")] == ["far/bin/uname"]


def stream(user, name, *lines, then="cat >/dev/null"):
    """Adds a machine that says these lines."""
    (user.home / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return user.run("machine", "add", name, "--", "sh", "-c", f"cat {user.home / name}; {then}", check=False)


def hello(minutes_ahead=0, protocol=2):
    return {"type": "hello", "protocol": protocol, "release": "9.0.0", "now": millis(-minutes_ahead)}


def test_a_skewed_clock_and_a_later_release(user):
    user.session("api", "blocked")
    [row] = user.rows()
    began = iso(millis(-60 + 5))
    later = {**row, "id": "far", "since": began, "age_from": began, "reason": "a new word", "a new field": 1}
    session = {"type": "session", "row": later, "project": "api", "start": 1, "why": "so"}
    stream(user, "fast", hello(60), {"type": "a new line"}, session, {"type": "ready"})
    [far] = [row for row in user.rows() if row["machine"]]
    assert (far["state"], far["reason"]) == ("blocked", None) and iso(millis(5.1)) < far["since"] < iso(millis(4))
    assert "this one must be upgraded" in stream(user, "future", hello(protocol=3)).stderr
    assert "machine add past --install" in stream(user, "past", hello(protocol=1)).stderr


def test_a_hostile_stream_costs_the_others_nothing(user, bus):
    user.run("install")
    local = user.session("local", "busy")
    row = {**user.rows()[0], "id": "far"}

    def session(**fields):
        return {"type": "session", "row": {**row, **fields}, "project": "p", "start": None, "why": "so"}

    ready = {"type": "ready"}
    stream(user, "endless", hello(), ready, then="cat /dev/zero")
    stream(user, "flood", hello(), ready, then=f"yes '{json.dumps(ready)}'")
    stream(user, "noise", then="yes")
    stream(user, "garbage", hello(), ready, then="echo '{'; cat")
    stream(user, "crowd", hello(), *(session(key=f"k{index}") for index in range(300)))
    stream(user, "key", hello(), session(key="a'; touch pwned; '"))
    stream(user, "text", hello(), session(name="\x1b[31m<b>x", pid=local.pid, machine=None, cwd="\x1b]2;"), ready)
    names = ["endless", "flood", "noise", "garbage", "crowd", "key"]
    until(lambda: outages(bus), dict.fromkeys(names, "machine-garbage"))
    local.show("blocked")
    bus.shows(("local", "blocked", "permission"), ("<b>x", "busy", None))
    assert "pid" not in bus.get("Sessions")[1] and "\x1b" not in user.run("status").stdout
