"""A link costs the user nothing: it starts no machine, repeats no refused log-in, and ends no connection of theirs."""

import json
import subprocess

import pytest

from support.multiplexers import Terminal
from support.processes import until
from support.servers import Server, codes, drop_the_link, serving


@pytest.fixture
def dev(user, bus):
    user.run("install")
    dev = Server(user, "dev").has_our_program()
    dev.session("api", "waiting")
    return dev


def without_helper(user, *arguments):
    return user.run(*arguments, env={"XDG_RUNTIME_DIR": ""}, check=False)


class Cloud:
    """A proxy that starts its machine, as `coder ssh --stdio` does. While `expired` exists, it fails."""

    def __init__(self, user, server):
        self.log, self.expired = user.home / "starts", user.home / "expired"
        self.log.touch()
        start = f"#!/bin/sh\necho $PPID >>{self.log}\n[ ! -e {self.expired} ] || exit 1\n"
        self.proxy = user.script("bin/workspace", f"{start}exec busybox nc 127.0.0.1 {server.port}")
        self.tool = user.script("bin/coder", f'{start}exec env HOME={server.home} "$@"')

    def starts(self):
        return len(self.log.read_text().splitlines())


@pytest.mark.parametrize("route", ["proxy", "proxy of a jump host", "proxy of a nested ssh", "command"])
def test_a_stopped_machine_stays_stopped_until_the_user_asks(user, bus, dev, route):
    gate = dev if route in ("proxy", "command") else Server(user, "gate")
    cloud = Cloud(user, gate)
    if route != "command":
        gate.configure(ProxyCommand=cloud.proxy)
    if route == "proxy of a jump host":
        dev.configure(ProxyJump="gate")
    if route == "proxy of a nested ssh":
        dev.configure(ProxyCommand="/usr/bin/ssh -q -W %h:%p gate")
    user.run("machine", "add", "dev", *(["--", cloud.tool] if route == "command" else []))
    drop_the_link(user, bus)
    starts = cloud.starts()
    until(lambda: codes(bus), ["machine-waiting"])
    bus.helper("Refresh")
    assert "machine add dev" in without_helper(user, "machine", "list").stdout
    bus.kill_helper()
    until(lambda: codes(bus), ["machine-waiting"])
    assert cloud.starts() == starts
    bus.helper("Reconnect", "s", "dev")
    bus.shows(("api", "waiting", "finished"), seconds=20)


def test_behind_a_proxy_it_connects_during_a_log_in_and_tries_a_failing_proxy_once(user, bus, dev):
    cloud = Cloud(user, dev)
    dev.configure(ProxyCommand=cloud.proxy)
    user.run("machine", "add", "dev")
    drop_the_link(user, bus)
    until(lambda: codes(bus), ["machine-waiting"])
    Terminal(user, "ssh", "-t", "tester@dev", "cat")
    until(lambda: bus.helper("Refresh") or codes(bus), [], seconds=20)

    cloud.expired.touch()
    starts = cloud.starts()
    drop_the_link(user, bus)
    until(lambda: bus.helper("Refresh") or codes(bus), ["machine-waiting"])
    without_helper(user, "status")
    assert cloud.starts() == starts + 1


def test_a_match_exec_that_starts_the_machine_runs_only_when_asked(user, bus, dev):
    cloud = Cloud(user, dev)
    with (dev.ssh / "config").open("a") as config:
        config.write(f'Match originalhost dev exec "{cloud.tool} true"\n')
    without_helper(user, "machine", "add", "dev")
    bus.shows(("api", "waiting", "finished"), seconds=20)
    starts = cloud.starts()
    assert "api" in without_helper(user, "status").stdout and cloud.starts() == starts > 0


def test_with_always_it_connects_unasked(user, dev):
    dev.configure(ProxyCommand=Cloud(user, dev).proxy)
    user.run("machine", "add", "dev", "--always")
    user.run("machine", "add", "dev")
    assert len(json.loads(without_helper(user, "status", "--json").stdout)["sessions"]) == 1


@pytest.mark.parametrize("quiet", ["LogLevel", "nested ssh -q"])
def test_a_refused_log_in_is_repeated_by_no_process_until_the_user_asks(user, bus, dev, quiet):
    refusing = dev if quiet == "LogLevel" else Server(user, "gate")
    dev.configure("*", LogLevel="quiet")
    if refusing is not dev:
        dev.configure(ProxyCommand="ssh -q -W %h:%p gate")
    user.run("machine", "add", "dev")
    bus.shows(("api", "waiting", "finished"), seconds=20)
    keys, tries = (refusing.home / "authorized").read_text(), refusing.connections()
    (refusing.home / "authorized").write_text("")
    drop_the_link(user, bus)
    until(lambda: codes(bus), ["machine-agent"])
    for command in ("status", "doctor", "status"):
        without_helper(user, command)
    bus.kill_helper()
    until(lambda: codes(bus), ["machine-agent"])
    assert refusing.connections() == tries + 1

    (refusing.home / "authorized").write_text(keys)
    user.run("machine", "add", "dev")
    bus.shows(("api", "waiting", "finished"), seconds=20)


@pytest.mark.parametrize("proxy", ["ssh -W %h:%p gate", "/usr/bin/ssh gate -W %h:%p", "~/hop %h:%p"])
def test_a_link_never_becomes_the_connection_that_the_user_shares(user, bus, dev, proxy):
    gate = Server(user, "gate")
    user.script("hop", '#!/bin/sh\nexec ssh -W "$1" gate')
    dev.configure(ProxyCommand=proxy)
    dev.configure("*", ControlMaster="auto", ControlPath=user.home / "shared-%C")
    user.run("machine", "add", "dev")
    bus.shows(("api", "waiting", "finished"), seconds=20)
    own = user.spawn("ssh", "gate", "touch ~/in; cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    until((gate.home / "in").exists)
    user.run("machine", "remove", "dev")
    until(lambda: serving(user), [])
    assert own.communicate(b"still here")[0] == b"still here"


@pytest.mark.long
def test_an_install_that_cannot_write_there_touches_nothing(user):
    (user.home / "read-only").mkdir(mode=0o555)
    own = user.script("work/claude-code-status", "the user's own")
    (user.home / "empty").mkdir()
    for folder in ("work", "empty"):
        prefix = ["env", "-C", user.home / folder, f"HOME={user.home}/read-only"]
        assert "Permission denied" in user.run("machine", "add", "box", "--install", "--", *prefix, check=False).stderr
    assert own.read_text() == "the user's own" and (user.home / "empty").exists()
