"""Who starts the helper, whom it serves, and what cannot hold it up."""

import contextlib
import json
import socket
import subprocess
import sys

from support.multiplexers import Terminal
from support.places import TESTS
from support.processes import abstract_sockets, status_field, until
from support.servers import Server

BLOCKED = ("api", "blocked", "permission")
FOLLOW = json.dumps({"Follow": {"scope": "Local", "follower": "Passing"}}).encode() + b"\n"
ASK = "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect('\\0' + sys.argv[1]); print(s.recv(99))"


def address(user):
    [name] = until(lambda: abstract_sockets(*user.helpers()))
    return name


def connect(user):
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(15)
    client.connect(address(user))
    assert "version" in json.loads(client.recv(4096))
    return client


def is_closed(client):
    with contextlib.suppress(ConnectionResetError):
        return client.recv(4096) == b""
    return True


def test_only_what_draws_or_jumps_starts_it_and_it_holds_up_no_log_in_or_substitution(user):
    server = Server(user, "dev").has_our_program()
    server.session("api", "waiting")
    for command in (["status"], ["explain"], ["seen", "api"], ["wait"], ["doctor"]):
        server.run(*command, check=False)
    assert server.helpers() == []
    # The inner shell waits for every copy of its pipe, and ssh for every copy of its own.
    script = "'said=$(~/.local/bin/claude-code-status next 9>&1); echo \"$said\"'"
    assert user.call("ssh", "dev", "sh", "-c", script).stdout.startswith("All caught up")
    [helper] = server.helpers()
    server.run("next")
    assert server.helpers() == [helper]
    user.run("next")
    assert len({*user.helpers(), *server.helpers()}) == 2, "each home folder has its own"


def test_bad_input_is_refused_and_costs_the_other_clients_nothing(user):
    session, watch = user.session("api", "busy"), user.watch()
    [helper] = user.helpers()
    for garbage in (b"\xff\0{\n", b'{"Go": 1}\n', b"[" * 100_000 + b"\n"):
        client = connect(user)
        client.sendall(garbage)
        assert is_closed(client)

    endless, sent = connect(user), 0
    with contextlib.suppress(BrokenPipeError, ConnectionResetError):
        while sent < 2**26:
            sent += endless.send(b"x" * 2**16)
    assert sent < 2**21

    silent = [connect(user) for _ in range(20)]
    never_reads = connect(user)
    never_reads.sendall(FOLLOW)
    for number in range(60):
        user.session(f"{'long' * 40}-{number}", "idle")
    until(lambda: len(watch.rows), 61)
    before = status_field(helper, "VmRSS")
    for state in ["waiting", "blocked"] * 5:
        session.show(state)
        until(lambda: watch.rows[0]["state"], state)
    assert user.states()[0] == BLOCKED
    assert all(map(is_closed, silent))
    assert user.helpers() == [helper] and status_field(helper, "VmRSS") < 1.5 * before


def test_a_sandbox_gets_no_word_from_it(user):
    user.start_helper()
    ask = [sys.executable, "-c", ASK, address(user)[1:]]
    assert "version" in user.call(*ask).stdout
    assert user.call("bwrap", "--dev-bind", "/", "/", *ask).stdout == "b''\n"


def test_a_stranger_who_has_taken_its_name_is_told_nothing_and_stops_nothing(user):
    user.session("api", "blocked")
    user.start_helper()
    name = address(user)
    user.end_helper()
    squat = """
import socket, sys
server = socket.create_server('\\0' + sys.argv[1], family=socket.AF_UNIX)
print('listening', flush=True)
while True:
    client = server.accept()[0]
    try:
        client.sendall(b'{"version": "0.0.1", "is_on_a_bus": false}\\n')
        print(client.recv(99), flush=True)
    except OSError:
        print(b'', flush=True)
"""
    command = ["bwrap", "--dev-bind", "/", "/", sys.executable, "-c", squat, name[1:]]
    stranger = user.spawn(*command, stdout=subprocess.PIPE, text=True)
    assert stranger.stdout.readline() == "listening\n"
    assert user.states() == [BLOCKED]
    user.watch().shows(BLOCKED)
    assert [stranger.stdout.readline() for _ in range(2)] == ["b''\n"] * 2


def test_a_kept_folder_that_hangs_stops_no_list_and_no_jump(user):
    user.kept.mkdir(parents=True)
    own_mounts = ["unshare", "--map-current-user", "--keep-caps", "--mount"]
    nas = user.spawn(*own_mounts, sys.executable, TESTS / "support/nas.py", user.kept, stdout=subprocess.PIPE)
    assert nas.stdout.readline() == b"mounted\n"
    inside = ["nsenter", f"--target={nas.pid}", "--user", "--mount", "--preserve-credentials"]
    inner = [*inside, "tmux", "-f", "/dev/null", "-S", user.home / "socket"]
    Terminal(user, *inner, "new-session", "sleep infinity")
    until(lambda: user.call(*inner, "list-clients", check=False).stdout)
    pid = int(user.call(*inner, "new-window", "-d", "-P", "-F", "#{pane_pid}", "exec sleep infinity").stdout)
    user.session("api", pid=pid).show("blocked")
    assert "blocked (permission)" in user.call(*inside, user.binary, "status").stdout
    assert "api, 1 of 1" in user.call(*inside, user.binary, "next", check=False).stdout
    assert int(user.call(*inner, "display", "-p", "#{pane_pid}").stdout) == pid
