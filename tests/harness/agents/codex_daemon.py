"""Notes what Codex's shared daemon says of its threads: JSON-RPC in WebSocket frames, over a Unix socket."""

import itertools
import json
import socket
import struct
import time
from pathlib import Path

from recording import HOME

SOCKET = HOME + "/.codex/app-server-control/app-server-control.sock"
HANDSHAKE = (
    b"GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)
TEXT, PING, PONG = 1, 9, 10


class Daemon:
    def __init__(self):
        self.socket, self.ids, self.notices = socket.socket(socket.AF_UNIX), itertools.count(1), []
        self.socket.connect(SOCKET)
        self.socket.sendall(HANDSHAKE)
        self.input = self.socket.makefile("rb")
        while self.input.readline().strip():
            pass
        self.call("initialize", clientInfo={"name": "claude_code_status", "version": "0"})

    def send(self, opcode, data):
        """A client's frames must be masked, and a mask of zeros changes nothing."""
        size = bytes([128 | len(data)]) if len(data) < 126 else struct.pack(">BH", 128 | 126, len(data))
        self.socket.sendall(bytes([128 | opcode]) + size + bytes(4) + data)

    def receive(self):
        while len(head := self.input.read(2)) == 2:
            opcode, size = head[0] & 15, head[1]
            if size >= 126:
                size = int.from_bytes(self.input.read(2 if size == 126 else 8), "big")
            data = self.input.read(size)
            if opcode == TEXT:
                return json.loads(data)
            if opcode == PING:
                self.send(PONG, data)
        raise ConnectionError

    def call(self, method, **params):
        self.send(TEXT, json.dumps({"id": next(self.ids), "method": method, "params": params}).encode())
        while "method" in (message := self.receive()):
            self.notices.append(message)
        return message.get("result", {})

    def thread(self, thread_id):
        """Its status, and the port of the terminal that opened it. An ephemeral thread only makes up a title."""
        thread = self.call("thread/read", threadId=thread_id).get("thread")
        is_title = thread and thread["ephemeral"] and not thread.get("attachedToThreadId")
        if not thread or is_title or thread["status"]["type"] == "notLoaded":
            return None
        thread = {name: thread.get(name) for name in ("status", "name", "parentThreadId", "attachedToThreadId")}
        servers = self.call(
            "mcpServerStatus/list", threadId=thread_id, serverName="codex_tui", detail="toolsAndAuthOnly"
        )
        for server in servers.get("data", []):
            thread["port"] = int(server["httpOrigin"].rsplit(":", 1)[1])
        return thread

    def news(self):
        """Each thread that may have changed, with the method that says so."""
        for thread_id in self.call("thread/loaded/list")["data"]:
            yield thread_id, "thread/loaded/list"
        while True:
            notice = self.notices.pop(0) if self.notices else self.receive()
            params = notice["params"]
            if thread_id := params.get("threadId") or params.get("thread", {}).get("id"):
                yield thread_id, notice["method"]

    def follow(self, emit):
        known = {}
        for thread_id, why in self.news():
            thread = self.thread(thread_id)
            if thread != known.get(thread_id) or (thread and why == "thread/goal/cleared"):
                known[thread_id] = thread
                emit("daemon", why=why, id=thread_id, thread=thread)


def watch(emit):
    while True:
        time.sleep(0.1)
        # The daemon's first client gives its name to every session, so a terminal must come first.
        if not any(Path(HOME).glob(".codex/thread-writer-locks/*.lock")):
            continue
        try:
            daemon = Daemon()
        except OSError:
            continue
        try:
            daemon.follow(emit)
        except OSError:
            emit("daemon", why="closed", id=None, thread=None)
