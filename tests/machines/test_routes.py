"""Any command that gives a shell is a route, and one that fails names its cause and its cure."""

import pytest

from support.processes import freeze, kill, until
from support.servers import Server, codes, drop_the_link, serving


def refusal(user, *arguments, **options):
    result = user.run("machine", "add", *arguments, check=False, **options)
    assert result.returncode == 1, result
    return result.stderr


@pytest.mark.parametrize("route", ["control socket", "joins its words", "passes them on", "ssh with options"])
def test_a_command_installs_and_connects_and_leaves_nothing_behind(user, route):
    dev, socket = Server(user, "dev"), user.home / "control"
    user.call("ssh", "-fNM", "-S", socket, "-E", user.home / "ssh.log", "dev")
    command = {
        "control socket": ["ssh", "-S", socket, "dev"],
        "joins its words": [user.script("join", f'#!/bin/sh\nHOME={dev.home} exec sh -c "$*"\n')],
        "passes them on": ["env", f"HOME={dev.home}"],
        "ssh with options": ["ssh", "-J", Server(user, "gate").name, "dev"],
    }[route]
    user.run("machine", "add", "box", "--install", "--", *command)
    dev.session("api", "blocked")
    assert user.states() == [("api", "blocked", "permission")]
    assert not list(user.home.rglob(".claude-code-status-copy.*"))
    assert route != "control socket" or dev.log_ins() == 1


@pytest.fixture
def dev(user, bus):
    user.run("install")
    bus.shows()
    dev = Server(user, "dev").has_our_program()
    dev.session("api", "waiting")
    return dev


def test_a_proxy_that_only_the_terminal_has_on_its_path_serves_the_helper_too(user, bus, dev):
    user.script("sdk/tunnel", f"#!/bin/sh\nexec busybox nc 127.0.0.1 {dev.port}\n")
    dev.configure(ProxyCommand="tunnel")
    user.run("machine", "add", "dev", env={"PATH": f"{user.home}/sdk:{user.env['PATH']}"})
    bus.shows(("api", "waiting", "finished"))


def test_a_route_that_needs_a_variable_of_the_terminal_is_not_called_added(user, dev):
    proxy = user.script("tunnel", f'#!/bin/sh\n[ -n "$CLOUD_TOKEN" ] && exec busybox nc 127.0.0.1 {dev.port}\n')
    dev.configure(ProxyCommand=proxy)
    said = refusal(user, "dev", env={"CLOUD_TOKEN": "a secret"})
    assert "the helper does not" in said and "env NAME=VALUE" in said and "a secret" not in said
    user.run("machine", "add", "dev", "--", "env", "CLOUD_TOKEN=a secret", "ssh", "dev")


def test_a_missing_program_is_named(user, dev):
    dev.configure(ProxyCommand="no-such-tunnel %h")
    for program, said in [
        ("no-such-tunnel", refusal(user, "dev")),
        ("no-such-docker", refusal(user, "box", "--", "no-such-docker", "exec")),
    ]:
        assert program in said and "Install that program here" in said


def test_a_far_end_that_is_not_linux_is_advised_no_release(user):
    mac = user.script("mac/uname", "#!/bin/sh\necho Darwin arm64\n").parent
    said = refusal(user, "mac", "--install", "--", "env", f"HOME={mac}", f"PATH={mac}:/usr/bin")
    assert "it is Darwin arm64, and only Linux is supported" in said and "release" not in said


def test_an_address_to_visit_is_shown_and_not_asked_for_again(user, bus, dev):
    asks = user.script("asks", "#!/bin/sh\necho 'To authenticate, visit: https://login.example/a/1f' >&2\nexit 1\n")
    dev.configure(ProxyCommand=asks)
    assert "it asks you to visit https://login.example/a/1f" in refusal(user, "dev", "--always")
    until(lambda: codes(bus), ["machine-visit"])


@pytest.mark.long
def test_a_stall_after_the_key_was_accepted_is_tried_again(user, bus, dev):
    user.run("machine", "add", "dev")
    (dev.home / ".bashrc").write_text("rm ~/.bashrc; sleep 600\n")
    log_ins = dev.log_ins()
    drop_the_link(user, bus)
    until(dev.log_ins, log_ins + 2, seconds=60)
    bus.shows(("api", "waiting", "finished"), seconds=20)


def test_a_server_under_two_names_keeps_its_marks_when_one_link_fails(user, bus, dev):
    dev.configure("vpn", HostName="127.0.0.1", Port=dev.port)
    dev.session("job", "busy")
    user.run("machine", "add", "dev")
    [first] = serving(user)
    user.run("machine", "add", "vpn")
    # The mark is still on its way when the link fails.
    freeze(first)
    user.run("seen", "api")
    waiter = user.spawn(user.binary, "wait", "job")
    dev.configure(ProxyCommand="false")
    kill(first)
    shown = [("api", "vpn", "none"), ("job", "vpn", "none")]
    until(lambda: sorted((row["name"], row["machine"], row["attention"]) for row in bus.get("Sessions")), shown)
    assert waiter.poll() is None


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        ("podman exec -it box", "without -t"),
        ("sudo docker exec box", "add -i"),
        ("kubectl exec -i pod -- bash", "leave the shell out"),
        ("ssh -J gate dev --install", "before the `--`"),
    ],
)
def test_a_slip_in_the_command_is_named_and_nothing_is_stored(user, command, hint):
    assert hint in refusal(user, "box", "--", *command.split())
    assert not (user.kept / "machines.json").exists()


def test_the_cure_for_a_machine_that_was_not_added_keeps_its_route(user):
    dev = Server(user, "dev")
    (dev.ssh / "known_hosts").unlink()
    said = refusal(user, "inner", "--install", "--", "ssh", "-4", "dev")
    assert "Log in once with `ssh -4 dev` to check it, then run the same command again" in said
    assert "by itself" not in refusal(user, "nowhere.invalid", "--install")


def test_a_copy_whose_link_breaks_leaves_nothing_there(user):
    far = user.home / "far"
    far.mkdir()
    # Nobody reads the far end's complaint, so its shell dies of a broken pipe.
    breaks = ["env", f"HOME={far}", "bash", "-c", 'head -c 3000000 | "$@" 2> >(exec true)', "-"]
    refusal(user, "dev", "--install", "--", *breaks)
    until(lambda: list(far.iterdir()), [])


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_copy_that_a_kill_has_left_is_removed_later(user, command):
    left = user.script(".claude-code-status-copy.a1B2c3/claude-code-status", "half a program")
    own = user.script(".claude-code-status-copy.d4E5f6/notes", "the user's own")
    user.run(command)
    assert not left.parent.exists() and own.exists()
