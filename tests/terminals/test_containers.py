"""Sessions in real bubblewrap and real rootless podman, each with a home folder of its own."""

import json

import pytest

from support.places import TESTS
from support.processes import kill, until

# It leaves a link where its transcript would be. Outside the sandbox, that leads to a file of the host.
INSIDE = f"""
mkdir -p ~/.claude/projects/-work; cd /work
ln -s /home/tester/secret.jsonl ~/.claude/projects/-work/boxed.jsonl
cp /usr/bin/python3 /tmp/claude
SESSION_ID=boxed exec /tmp/claude {TESTS}/support/occupant.py boxed"""
SYSTEM = ["/usr", "/etc", str(TESTS)]
LINKS = ["bin", "lib", "lib64"]


def bubblewrap(box):
    shared = [word for path in SYSTEM for word in ("--ro-bind", path, path)]
    links = [word for name in LINKS for word in ("--symlink", f"usr/{name}", f"/{name}")]
    own = ["--dir", "/work", "--dir", "/tmp", "--bind", str(box), "/box", "--setenv", "HOME", "/box"]
    return ["bwrap", *shared, *links, *own, "--unshare-pid", "--proc", "/proc", "--dev", "/dev"]


def podman(box):
    root = box.with_name("root")
    for folder in ("work", "tmp"):
        (root / folder).mkdir(parents=True)
    for name in LINKS:
        (root / name).symlink_to(f"usr/{name}")
    shared = [f"--volume={path}:{path}:ro" for path in ("/usr", TESTS, "/sys")]
    own = [f"--volume={box}:/box", "--env=HOME=/box", "--rootfs", str(root)]
    plain = ["--cgroups=disabled", "--network=host", "--log-driver=none"]
    return ["podman", "--storage-driver=vfs", "--events-backend=none", "run", "-it", "--rm", *plain, *shared, *own]


@pytest.mark.parametrize("sandbox", [bubblewrap, podman])
def test_the_row_the_jump_the_exit_and_a_link_to_the_host(terminals, user, panel, sandbox):
    (user.home / "secret.jsonl").write_text(json.dumps({"type": "ai-title", "aiTitle": "A secret"}) + "\n")
    box = user.home / "box"
    box.mkdir()
    (user.home / "occupants").rename(box / "occupants")
    for name in ("occupants", "typed"):
        (user.home / name).symlink_to(box / name)
    window = terminals.window("gnome-terminal", "boxed", [*sandbox(box), "sh", "-c", INSIDE])
    terminals.tab("front")
    terminals.session("front").show("idle")
    if sandbox is bubblewrap:  # it gives no sign of starting
        panel.open_menu()
        panel.keys("Escape")
    panel.shows("waiting", "boxed")
    row = panel.bus.get("Sessions")[0]
    assert (row["title"], row["cwd"]) == ("boxed", "/work")
    entry = next(box.glob(".claude/sessions/*.json"))
    entry.write_text(json.dumps({**json.loads(entry.read_text()), "nameSource": None, "status": "busy"}))
    panel.shows("busy", "work")
    assert "secret" not in json.dumps([user.rows(), panel.bus.get("Sessions")])

    panel.js(f"{window}.minimize()")
    terminals.activate(terminals.elsewhere)
    assert "shortfall" not in terminals.click("work")
    assert terminals.who_gets_keys() == "boxed"
    kill(row["pid"])
    until(lambda: [each["name"] for each in panel.bus.get("Sessions")], ["front"])
