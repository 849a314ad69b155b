"""Home folders as earlier releases left them. tests/releases/record.py packs them."""

import json
import os
import re
import shutil
import subprocess
import tarfile
from datetime import datetime
from pathlib import Path

from support import processes
from support.places import BINARY
from support.session import iso, millis

# This is the version of the program under test.
VERSION = subprocess.check_output([BINARY, "--version"], text=True).split()[1]
ARCHIVES = sorted(Path(__file__).parent.parent.glob("releases/*.tar.gz"))
# These kept their files in the state folder.
BEFORE_THE_MOVE = [archive for archive in ARCHIVES if archive.name < "0.3.0"]
WITH_INIT_LINES = [archive for archive in ARCHIVES if archive.name >= "0.3.0"]
MANIFEST = "manifest.json"
# This folder has what each `init` printed, from version 0.3.0 on.
INIT_LINES = "init-lines"
BINARY_IN_HOME = ".local/bin/claude-code-status"
USERS_SETTINGS = '{\r\n\t"model": "opus",\r\n\t"hooks": {\r\n\t\t"Stop": [ ]\r\n\t}\r\n}'


def identity(pid):
    """A process, as a record names it."""
    return {
        "boot": Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
        "namespace": os.stat("/proc/self/ns/pid").st_ino,
        "pid": pid,
        "start": int(processes.stat(pid)[19]),
    }


def unpack(user, archive):
    """Restores the home folder as if it had been left just now, with live sessions. Returns its manifest."""
    with tarfile.open(archive) as files:
        manifest = json.load(files.extractfile(f"./{MANIFEST}"))
        user.call("tar", "--extract", "--no-same-owner", "--exclude", MANIFEST, "--file", archive)
    if (user.home / INIT_LINES).exists():
        shutil.rmtree(user.home / INIT_LINES)
    shift = millis() - manifest["time"]
    owners = [(old, identity(user.spawn("sleep", "infinity").pid)) for old in manifest["processes"]]
    pids = {str(old["pid"]): str(new["pid"]) for old, new in owners}

    def up_to_date(text):
        for old, new in owners:
            text = text.replace(compact(old), compact(new))
            text = text.replace(as_opencode_has_it(old), as_opencode_has_it(new))
            text = text.replace(f"opencode:{old['pid']}:{old['start']}", f"opencode:{new['pid']}:{new['start']}")
        text = text.replace(manifest["home"], str(user.home)).replace(owners[0][0]["boot"], owners[0][1]["boot"])
        text = re.sub(r'(?<=-[0-9a-f]{12}:)\d+(?=")|(?<="pid": )\d+', lambda pid: pids[pid[0]], text)
        text = re.sub(r'"nanos":\d+', '"nanos":0', text)
        text = re.sub(r"(?<=:)\d{13}\b", lambda time: str(int(time[0]) + shift), text)
        return re.sub(r"[\d-]{10}T[\d:.]{12}Z", lambda time: iso(epoch_ms(time[0]) + shift), text)

    for path in [*user.state.rglob("*"), *user.kept.rglob("*"), *(user.home / "state").rglob("*")]:
        if path.is_symlink():
            target = up_to_date(os.readlink(path))
            path.unlink()
            path.symlink_to(target)
        elif path.is_file():
            path.write_text(up_to_date(path.read_text()))
    return json.loads(up_to_date(json.dumps({**manifest, "processes": []})))


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def as_opencode_has_it(owner):
    return compact({name: owner[name] for name in ("pid", "start", "boot", "namespace")})[1:-1]


def init_lines(user, archive, program):
    """Returns what that release's `init` printed, for this home folder."""
    with tarfile.open(archive) as files:
        home = json.load(files.extractfile(f"./{MANIFEST}"))["home"]
        return files.extractfile(f"./{INIT_LINES}/{program}").read().decode().replace(home, str(user.home))


def epoch_ms(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


def check_opens_whole(user, manifest):
    then, now = manifest["board"], user.board()
    assert len(then["sessions"]) >= 5 and now["others"] == then["others"]
    for old, new in zip(then["sessions"], now["sessions"], strict=True):
        assert {name: new[name] for name in old} == old
    machines = json.loads(user.run("machine", "list", "--json").stdout)["machines"]
    assert {machine["name"]: machine["command"] for machine in machines} == manifest.get("machines", {})
    explained = user.run("explain").stdout
    assert re.findall(r"^agent +(\w+)$", explained, re.M) == manifest.get("agents", [])
    assert '"stall-minutes":7' in explained
