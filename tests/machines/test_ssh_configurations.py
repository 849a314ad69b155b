"""Wherever `ssh dev true` works, the helper's link works, or waits for the user by the rule for proxies."""

import pytest

from support.processes import until
from support.servers import Server, codes, drop_the_link

ADDRESS = "HostName 127.0.0.1; Port {port}"
# The lines of ~/.ssh/config. `gate` is a jump host, `tunnel` a program, and `extra` a file that defines `dev`.
CONNECTS_UNASKED = {
    "shared with a Mac": f"IgnoreUnknown UseKeychain; Host dev; {ADDRESS}; Host *; UseKeychain yes; AddKeysToAgent yes",
    "options of a fork": f"IgnoreUnknown GSSAPI*,Hpn*; Host dev; {ADDRESS}; HpnDisabled yes",
    "an include": "Include {extra}",
    "an include by pattern": "Include {extra}* /nowhere/*",
    "equals signs and case": "HOST=dev; hostname=127.0.0.1; PORT = {port}",
    "patterns": f"Host d?v !prod; {ADDRESS}",
    "match blocks": "Match originalhost dev; HostName 127.0.0.1; Match final host 127.0.0.1; Port {port}",
    "tags": f"Host dev; Tag work; Match tagged work; {ADDRESS}",
    "shared connections": f"Host dev; {ADDRESS}; Host *; ControlMaster auto; ControlPath {{home}}/%C; ControlPersist 10m",
    "a terminal by force": f"Host dev; {ADDRESS}; RequestTTY force",
    "forwards that must work": f"Host dev; {ADDRESS}; LocalForward 28080 localhost:80; ExitOnForwardFailure yes",
    "agent and display": f"Host *; ForwardAgent yes; ForwardX11 yes; Host dev; {ADDRESS}",
    "a local command": f"Host dev; {ADDRESS}; PermitLocalCommand yes; LocalCommand echo hello",
    "quiet": f"LogLevel QUIET; Host dev; {ADDRESS}",
    "loud": f"LogLevel DEBUG3; VisualHostKey yes; Host dev; {ADDRESS}",
    "no known hosts": f"Host dev; {ADDRESS}; StrictHostKeyChecking no; UserKnownHostsFile /dev/null",
    "a key of its own": f"Host dev; {ADDRESS}; IdentitiesOnly yes; IdentityFile ~/.ssh/id_ed25519; IdentityAgent none",
    "hardened": f"Host dev; {ADDRESS}; PubkeyAcceptedAlgorithms ssh-ed25519; Ciphers aes256-gcm@openssh.com",
    "tuned": f"Host dev; {ADDRESS}; Compression yes; ServerAliveInterval 5; TCPKeepAlive no; ConnectTimeout 0",
    "variables": f"Host dev; {ADDRESS}; SendEnv LANG LC_*; SetEnv TERM=xterm-256color",
    "no input": f"Host dev; {ADDRESS}; StdinNull yes",
    "a jump host": f"Host dev; {ADDRESS}; ProxyJump gate; Host gate; HostName 127.0.0.1; Port {{gate}}",
    "two jump hosts": f"Host dev; {ADDRESS}; ProxyJump 127.0.0.1:{{gate}},gate; Host gate; HostName 127.0.0.1; Port {{second}}",
    "ssh as the proxy": f"Host dev; {ADDRESS}; ProxyCommand ssh -q -p {{gate}} -W %h:%p 127.0.0.1",
    "a Mac's option at the jump host": (
        f"IgnoreUnknown UseKeychain; Host *; UseKeychain yes; Host dev; {ADDRESS}; ProxyJump 127.0.0.1:{{gate}}"
    ),
}
WAITS_FOR_THE_USER = {
    "netcat": f"Host dev; {ADDRESS}; ProxyCommand busybox nc %h %p",
    "a cloud workspace": f"Host dev; {ADDRESS}; ProxyCommand {{tunnel}}; ConnectTimeout 0; LogLevel ERROR",
}


@pytest.fixture
def dev(user, bus):
    user.run("install")
    bus.shows()
    dev = Server(user, "dev").has_our_program()
    dev.session("api", "waiting")
    return dev


def configure(user, dev, lines):
    gates = {name: Server(user, name).port for name in ("gate", "second") if f"{{{name}}}" in lines}
    tunnel = user.script("tunnel", f"#!/bin/sh\nexec busybox nc 127.0.0.1 {dev.port}\n")
    extra = user.script("extra", f"Host dev\nHostName 127.0.0.1\nPort {dev.port}\n")
    text = lines.format(port=dev.port, tunnel=tunnel, extra=extra, home=user.home, **gates)
    (dev.ssh / "config").write_text(text.replace("; ", "\n") + "\n")


@pytest.mark.parametrize("name", [*CONNECTS_UNASKED, *WAITS_FOR_THE_USER])
def test_a_configuration(user, bus, dev, name):
    configure(user, dev, (CONNECTS_UNASKED | WAITS_FOR_THE_USER)[name])
    assert user.spawn("ssh", "dev", "true").wait() == 0
    assert user.run("machine", "add", "dev").stdout == "Added dev. Sessions there now: 1\n"
    log_ins = dev.log_ins()
    drop_the_link(user, bus)
    if name in WAITS_FOR_THE_USER:
        until(lambda: codes(bus), ["machine-waiting"])
        bus.helper("Reconnect", "s", "dev")
    until(dev.log_ins, log_ins + 1, seconds=20)
    bus.shows(("api", "waiting", "finished"), seconds=20)


def test_a_command_at_every_log_in_does_not_run(user, bus, dev):
    dev.configure(RemoteCommand="touch ran; tmux new -A", RequestTTY="yes")
    user.run("machine", "add", "dev")
    bus.shows(("api", "waiting", "finished"))
    assert not list(user.home.rglob("ran"))


@pytest.mark.long
def test_the_users_connect_timeout_stands_and_a_slow_proxy_is_waited_for(user, dev):
    slow = user.script("slow", f"#!/bin/sh\n[ -e met ] || sleep 12\ntouch met\nexec busybox nc 127.0.0.1 {dev.port}\n")
    dev.configure(ProxyCommand=slow, ConnectTimeout=0)
    user.run("machine", "add", "dev")
    assert "connecttimeout 0\n" in user.call("ssh", "-F", user.kept / "ssh_config", "-G", "dev").stdout
