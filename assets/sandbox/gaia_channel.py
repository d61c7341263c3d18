"""Runs confined. Asks the executor for what the sandbox cannot do itself. See src/purple/tools/python/interpreter.ts.

A request is one line of JSON on descriptor 4. A reply is one line of JSON, and then `size` bytes.
"""

from __future__ import annotations

import itertools
import json
import os
import queue
import threading
from typing import Any, Tuple

DESCRIPTOR = 4
MAX_REQUEST_BYTES = 4 << 20

Reply = Tuple[Any, bytes]


class ToolError(OSError):
    """The executor refused a request, or it failed."""

    __module__ = "builtins"


class Channel:
    """Two threads of its own do the reading and writing, so that a call's time limit never cuts a message in half."""

    def __init__(self) -> None:
        self.pid = os.getpid()
        self.ids = itertools.count()
        self.outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.waiting: dict[int, queue.SimpleQueue[Reply]] = {}
        self.unstarted = [self.write_requests, self.read_replies]
        self.starting = threading.Lock()
        os.set_inheritable(DESCRIPTOR, False)

    def call(self, name: str, arguments: dict[str, Any], seconds: float | None = None) -> Reply:
        if os.getpid() != self.pid:
            raise ToolError("A child process cannot use the web or the tools. Use threads (ThreadPoolExecutor).")
        number = next(self.ids)
        line = json.dumps({"id": number, "name": name, "input": arguments}, default=str).encode() + b"\n"
        if len(line) > MAX_REQUEST_BYTES:
            raise ToolError(f"The request is larger than the limit of {MAX_REQUEST_BYTES >> 20} MB.")
        if self.unstarted:
            with self.starting:
                while self.unstarted:
                    threading.Thread(target=self.unstarted.pop(), daemon=True).start()
        inbox = self.waiting[number] = queue.SimpleQueue()
        self.outbox.put(line)
        try:
            reply, body = inbox.get(timeout=seconds)
        except queue.Empty:
            raise TimeoutError("timed out") from None
        if "error" in reply:
            raise ToolError(reply["error"])
        return reply.get("value"), body

    def write_requests(self) -> None:
        with open(DESCRIPTOR, "wb", closefd=False) as pipe:
            while True:
                pipe.write(self.outbox.get())
                pipe.flush()

    def read_replies(self) -> None:
        with open(DESCRIPTOR, "rb", closefd=False) as pipe:
            for line in pipe:
                reply = json.loads(line)
                self.waiting.pop(reply["id"]).put((reply, pipe.read(reply["size"])))


channel = Channel()
call = channel.call


def seconds_left() -> float:
    """Of this call's limit, by the task's clock. Code that has asked for nothing has not waited either."""
    try:
        return 0 if channel.unstarted else call("seconds_left", {}, 0.5)[0]
    except OSError:
        return 0
