"""Records what ssh says at each kind of failure, for crates/machine/src/cause/tests.rs. docs/testing.md says how."""

import re

from support.places import OUT
from support.processes import adopt_orphans
from support.servers import Server
from support.user import User

# The product never reads these lines, and they hold paths and keys of the machine that records.
UNREAD = re.compile(r"debug1: (?!Remote protocol|Authenticat|Sending command)|OpenSSH_")


def refuse_keys(server):
    (server.home / "authorized").write_text("")


def stop(server):
    server.sshd.kill()
    server.sshd.wait()


def through_the_gate(mishap):
    return lambda dev, gate: (dev.configure(ProxyJump="gate"), mishap(dev, gate))


def change_the_host_key(dev, gate):
    (dev.ssh / "known_hosts").write_text(f"[127.0.0.1]:{dev.port} {(gate.home / 'host-key.pub').read_text()}")


MISHAPS = {
    "down": lambda dev, _: stop(dev),
    "key-refused": lambda dev, _: refuse_keys(dev),
    "host-key-unknown": lambda dev, _: (dev.ssh / "known_hosts").unlink(),
    "host-key-changed": change_the_host_key,
    "program-missing-there": lambda *_: None,
    "proxy-missing": lambda dev, _: dev.configure(ProxyCommand="no-such-tunnel %h"),
    "proxy-fails": lambda dev, _: dev.configure(ProxyCommand="sh -c 'echo token expired >&2'"),
    "gate-down": through_the_gate(lambda _, gate: stop(gate)),
    "gate-refuses-key": through_the_gate(lambda _, gate: refuse_keys(gate)),
    "behind-gate-down": through_the_gate(lambda dev, _: stop(dev)),
    "behind-gate-key-refused": through_the_gate(lambda dev, _: refuse_keys(dev)),
}

adopt_orphans()
(OUT / "ssh").mkdir()
for name, mishap in MISHAPS.items():
    user = User()
    dev, gate = Server(user, "dev"), Server(user, "gate")
    dev.configure("*", BatchMode="yes", LogLevel="DEBUG")
    mishap(dev, gate)
    result = user.call("ssh", "dev", "exec sh -c 'exec claude-code-status'", check=False)
    said = "".join(f"{line}\n" for line in result.stderr.splitlines() if not UNREAD.match(line))
    (OUT / f"ssh/{name}.txt").write_text(f"exit {result.returncode}\n{said}")
    user.leave()
