"""Real sshd servers on the rig's loopback, each with a home folder of its own."""

import itertools
import socket

from support.processes import is_listening, kill, until
from support.user import User

_ports = itertools.count(22001)


class Server(User):
    """The user's account on the server. Its `session`, `spawn` and so on act there."""

    def __init__(self, user, name):
        super().__init__()
        self.move_to(user.home / f"server-{name}")
        self.terminals = user.terminals
        self.name, self.port, self.ssh = name, next(_ports), user.home / ".ssh"
        self.ssh.mkdir(mode=0o700, exist_ok=True)
        for key in (self.ssh / "id_ed25519", self.home / "host-key"):
            if not key.exists():
                user.call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        (self.home / "authorized").write_text((self.ssh / "id_ed25519.pub").read_text())
        with (self.ssh / "known_hosts").open("a") as known:
            known.write(f"[127.0.0.1]:{self.port} {(self.home / 'host-key.pub').read_text()}")
        self.configure(HostName="127.0.0.1", Port=self.port)
        options = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": self.home / "host-key",
            "AuthorizedKeysFile": self.home / "authorized",
            "SetEnv": f"HOME={self.home} LANG=C.UTF-8",
            "StrictModes": "no",
            "PidFile": "none",
            "PerSourcePenalties": "no",
            "MaxStartups": 100,
            "LogLevel": "VERBOSE",
        }
        self.log = self.home / "sshd.log"
        words = [f"-o{name}={value}" for name, value in options.items()]
        self.sshd = user.spawn("/usr/sbin/sshd", "-D", "-f", "/dev/null", "-E", self.log, *words)
        until(lambda: is_listening(socket.AF_INET, ("127.0.0.1", self.port)))

    def connections(self):
        """sshd writes this line before it greets a client, so the count is never behind."""
        return self.log.read_text().count("Connection from")

    def log_ins(self):
        return self.log.read_text().count("Accepted publickey")

    def configure(self, name=None, **options):
        """Adds to the user's own ssh configuration."""
        with (self.ssh / "config").open("a") as config:
            config.write(f"Host {name or self.name}\n")
            config.writelines(f"  {option} {value}\n" for option, value in options.items())

    def shares_occupants_with(self, user):
        """Its occupants note their keys where the local ones do."""
        for name in ("occupants", "typed"):
            (self.home / name).symlink_to(user.home / name)
        return self

    def added_by(self, user):
        user.run("machine", "add", self.name, "--install")
        return self

    def has_our_program(self):
        self.run("install", "--no-desktop")
        return self


def serving(user):
    """The pids of the far ends. The rig has no process that the test did not start."""
    return user.running("^claude-code-status serve --stdio$")


def codes(bus):
    return [problem["code"] for problem in bus.get("Problems")]


def drop_the_link(user, bus):
    bus.shows(("api", "waiting", "finished"), seconds=20)
    until(lambda: len(serving(user)), 1)
    kill(serving(user)[0])
