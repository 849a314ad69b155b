"""`install` and `uninstall` can be killed, run side by side or run out of room, and lose nothing.

One home folder holds three accounts, so that each case meets a plain, a symlinked and a hard-linked settings.json.
"""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.releases import BEFORE_THE_MOVE, USERS_SETTINGS, check_opens_whole, unpack
from support.user import User

SETTINGS = json.dumps({"model": "opus", "permissions": {"allow": [f"Bash(tool{n}:*)" for n in range(99)]}}, indent=2)
ACCOUNTS = [".claude", "symlinked", "hard-linked"]
INSTALL = ["install", "--config-dir", "symlinked", "--config-dir", "hard-linked"]
CHANGING_CALLS = (
    "openat,write,pwrite64,ftruncate,fsync,fdatasync,fchmod,fchown,mkdir,rmdir,"
    "rename,renameat,renameat2,link,linkat,unlink,unlinkat,flock"
)


def furnish(user):
    """Returns the files of the fresh home folder."""
    for path in user.home.iterdir():
        shutil.rmtree(path)
    for folder in [*ACCOUNTS, "dotfiles"]:
        (user.home / folder).mkdir()
    for path in (".claude/settings.json", "dotfiles/one.json", "dotfiles/two.json"):
        (user.home / path).write_text(SETTINGS)
    (user.home / "symlinked/settings.json").symlink_to("../dotfiles/one.json")
    os.link(user.home / "dotfiles/two.json", user.home / "hard-linked/settings.json")
    return user.files()


def hooks_in(user):
    """How many of our hooks each account has. Each file must be valid, and hold the user's settings."""
    counts = {}
    for account in ACCOUNTS:
        settings = json.loads((user.home / account / "settings.json").read_text())
        counts[account] = len(settings.pop("hooks", {}))
        assert settings == json.loads(SETTINGS) and counts[account] in (0, 15)
    return counts


def check_claims(user, said):
    hooks = hooks_in(user)
    for verb, account in re.findall(r"(Registered|Removed) the hooks \w+ .*/(.*)/settings.json", said):
        assert hooks[account] == (15 if verb == "Registered" else 0), said
    for account in re.findall(r"no hooks were registered: cannot write .*/(.*)/settings.json", said):
        assert hooks[account] == 0, said
    if "Removed this user's files" in said:
        assert not any(hooks.values()) and not user.state.exists(), said


def check_uninstall(user, before):
    user.run("uninstall")
    assert user.files() == before
    assert (user.home / "hard-linked/settings.json").samefile(user.home / "dotfiles/two.json")
    assert (user.home / "symlinked/settings.json").is_symlink()


def changing_calls(user, command):
    """Each as its name, its number among the calls of that name, and its text."""
    lines = user.call("strace", "-y", "-e", f"trace={CHANGING_CALLS}", user.binary, *command).stderr.splitlines()
    counts = Counter()
    for line in filter(re.compile(r"\w+\(").match, lines):
        name = line.split("(")[0]
        counts[name] += 1
        only_reads = name == "openat" and "O_CREAT" not in line or re.search("^write.*<(pipe|anon_inode):", line)
        if not only_reads:
            yield name, counts[name], line


@pytest.mark.parametrize("command", [INSTALL, ["uninstall"]], ids=lambda command: command[0])
@pytest.mark.long
def test_killed_at_every_call_that_changes_a_file(user, command):
    def prepare(user):
        before = furnish(user)
        if command != INSTALL:
            user.run(*INSTALL)
        return before

    def kill_at(user, name, number, reinstall):
        before = prepare(user)
        injection = f"inject={name}:error=EINTR:signal=KILL:when={number}"
        result = user.call("strace", "-o", "/dev/null", "-e", name, "-e", injection, user.binary, *command, check=False)
        check_claims(user, result.stdout)
        if reinstall:
            user.run(*INSTALL)
            assert set(hooks_in(user).values()) == {15}
        check_uninstall(user, before)
        return result.returncode != 0

    def work(share):
        worker = User()
        worker.move_to(user.home / f"worker{share}")
        prepare(worker)
        calls = list(changing_calls(worker, command))[share::2]
        # The assets below .local/share are all written alike, so these take turns at the two ways to go on.
        ways = [
            [n % 2 == 0] if re.search(r"\.local/share/(?!claude)", call[2]) else [False, True]
            for n, call in enumerate(calls)
        ]
        return [kill_at(worker, *call[:2], way) for call, both in zip(calls, ways, strict=True) for way in both]

    with ThreadPoolExecutor(2) as pool:
        killed = [each for share in pool.map(work, range(2)) for each in share]
    assert len(killed) > 100 and sum(killed) > 0.95 * len(killed)


@pytest.mark.parametrize("damage", [lambda text: "", lambda text: "{" * len(text)], ids=["emptied", "mixed"])
def test_a_file_that_a_rewrite_left_damaged_is_restored_and_the_user_is_told(user, damage):
    before, settings = furnish(user), user.home / "hard-linked/settings.json"
    injection = "inject=pwrite64:error=EINTR:signal=KILL:when=2"
    user.call("strace", "-o", "/dev/null", "-e", injection, user.binary, *INSTALL, check=False)
    settings.write_text(damage(settings.read_text()))
    assert f"Restored {settings} from {settings}.bak" in user.run("uninstall").stdout
    assert user.files() == before


@pytest.mark.parametrize("command", [INSTALL, ["uninstall"]], ids=lambda command: command[0])
@pytest.mark.parametrize("full", ["accounts", "kept", "home"])
@pytest.mark.long
def test_at_each_level_of_free_space(user, command, full):
    script = f"from sandbox.test_transactions import run_out_of_room; run_out_of_room({command!r}, {full!r})"
    user.call("unshare", "-rm", "python3", "-c", script, env={"PYTHONPATH": str(Path(__file__).parent.parent)})


def run_out_of_room(command, full):
    """Runs in a mount namespace of its own. `full` says which folders are on the disk that fills up."""
    user = User()
    user.call("mount", "-t", "tmpfs", "-o", "size=64m", "none", user.home)
    (user.home / "small").mkdir()
    user.call("mount", "-t", "tmpfs", "-o", "size=32m", "none", user.home / "small")
    small, large = user.home / "small", user.home / "large"
    user.move_to(large if full == "kept" else small / "home")
    failures = 0
    for free_kb in [0, 4, 8, 12, 16, 20, 24, 32, 48, 64, 4096]:
        furnish(user)
        # A link puts the rest of our files on the other disk.
        other = {"accounts": (".local", large), "kept": (user.kept.relative_to(user.home), small / "kept")}.get(full)
        if other:
            other[1].mkdir(exist_ok=True)
            (user.home / other[0]).parent.mkdir(parents=True, exist_ok=True)
            (user.home / other[0]).symlink_to(other[1])
        before = user.files()
        if command != INSTALL:
            user.run(*INSTALL)
        with (small / "filler").open("wb") as filler:
            room = os.statvfs(small)
            os.posix_fallocate(filler.fileno(), 0, room.f_bavail * room.f_frsize - free_kb * 1024)
        result = user.run(*command, check=False)
        check_claims(user, result.stdout + result.stderr)
        assert (result.returncode == 0) == (result.stderr == "")
        assert result.returncode == 0 or "No space left" in result.stderr, result
        failures += result.returncode
        (small / "filler").unlink()
        check_uninstall(user, before)
        if other:
            assert not [path for path in other[1].rglob("*") if not path.is_dir()]
            (user.home / other[0]).unlink()
    # On one full disk, `uninstall` makes its own room.
    assert failures == 0 if (full, command) == ("home", ["uninstall"]) else failures > 0


@pytest.mark.parametrize(
    "commands",
    [[INSTALL[:3], ["install", *INSTALL[3:]]], [INSTALL] * 4, [INSTALL, ["uninstall"]], [["uninstall"]] * 2],
    ids=["two accounts", "four installs", "install and uninstall", "two uninstalls"],
)
def test_runs_at_the_same_time_take_turns(user, commands):
    for _ in range(5):
        before = furnish(user)
        if ["uninstall"] in commands:
            user.run(*INSTALL)
        runs = [user.spawn(user.binary, *command, stdout=subprocess.DEVNULL) for command in commands]
        assert [run.wait() for run in runs] == [0] * len(runs)
        check_uninstall(user, before)


@pytest.mark.parametrize("archive", BEFORE_THE_MOVE, ids=lambda archive: archive.name)
def test_an_upgrade_that_is_killed_while_it_moves_our_files_loses_none(user, archive):
    def start_again():
        user.leave()
        return unpack(user, archive)

    start_again()
    moves = [call for call in changing_calls(user, ["install"]) if re.search(r"status\.draft|/kept", call[2])]
    assert len(moves) > 20
    for name, number, _ in moves:
        manifest = start_again()
        injection = f"inject={name}:error=EINTR:signal=KILL:when={number}"
        user.call("strace", "-o", "/dev/null", "-e", name, "-e", injection, user.binary, "install", check=False)
        check_opens_whole(user, manifest)
        user.run("uninstall")
        assert user.files() == {".claude/settings.json": USERS_SETTINGS.encode()}
