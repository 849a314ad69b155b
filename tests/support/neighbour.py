"""Another machine that needs no sshd: a second home folder, reached through a script that a test can break."""

import contextlib
import os
import signal

from support.user import User


class Neighbour(User):
    def __init__(self, user, name="dev"):
        super().__init__()
        self.move_to(user.home / f"neighbour-{name}")
        self.name, self.user = name, user
        self.run("install", "--no-desktop")
        self.way = self.script(
            "way",
            f"""#!/bin/sh
            [ ! -e {self.home}/down ] || {{ echo 'No route to host' >&2; exit 255; }}
            echo $$ >{self.home}/link.pid
            exec env -i PATH="$PATH" HOME={self.home} "$@"
            """,
        )

    def add(self):
        self.user.run("machine", "add", self.name, "--", self.way)
        return self

    def go_down(self, has_link=False):
        (self.home / "down").touch()
        if has_link:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(int((self.home / "link.pid").read_text()), signal.SIGKILL)

    def come_back(self):
        (self.home / "down").unlink()
