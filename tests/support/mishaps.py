"""Ways to damage what the helper depends on."""

import os
import shutil
from pathlib import Path


def limited(setting, value):
    """A wrapper that runs a command with an inotify limit of its own."""
    script = f'echo {value} >/proc/sys/user/{setting} && exec "$@"'
    return ["unshare", "--map-root-user", "sh", "-c", script, "-"]


def overflow(folder):
    """Fills the inotify queue of a watcher that is stopped."""
    for _ in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) // 2 + 10):
        (folder / "noise").touch()
        (folder / "noise").unlink()


def replace_with_link(folder, target):
    shutil.rmtree(folder)
    target.mkdir()
    folder.symlink_to(target)


def relink(folder, target):
    replace_with_link(folder, target)
    folder.unlink()
    target.with_suffix(".new").mkdir()
    folder.symlink_to(target.with_suffix(".new"))


FOLDER_MISHAPS = {
    "deleted": lambda folder, _: shutil.rmtree(folder),
    "parent deleted": lambda folder, _: shutil.rmtree(folder.parent),
    "moved": lambda folder, target: folder.rename(target),
    "a link": replace_with_link,
    "a link, changed": relink,
}


def huge(path):
    with path.open("w") as file:
        file.truncate(2**30)


BAD_FILES = {
    "empty": lambda path: path.touch(),
    "garbage": lambda path: path.write_bytes(b"\xff\0{"),
    "folder": os.mkdir,
    "fifo": os.mkfifo,
    "dangling link": lambda path: path.symlink_to("nowhere"),
    "link to itself": lambda path: path.symlink_to(path.name),
    "endless device": lambda path: path.symlink_to("/dev/zero"),
    "1 GB": huge,
    "deep": lambda path: path.write_text('{"version": 1, "entries": ' + "[" * 100_000 + "]" * 100_000 + "}"),
    "later format": lambda path: path.write_text('{"version": 99}'),
}
