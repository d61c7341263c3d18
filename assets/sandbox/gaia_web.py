"""Runs confined. Gives the model's code the web and the agent's tools, both through the executor.

http.client and urllib3 get a stand-in for their socket. All that is built on them, with its redirects, cookies and
errors, works as usual. Nothing here is a defence: the sandbox refuses sockets, and the executor checks each request.
"""

from __future__ import annotations

import base64
import io
from typing import Any, Callable

from gaia_channel import call
from gaia_imports import after_import

# A caller's timeout is meant for one read. Here it also covers the whole download and the executor's pacing.
TIMEOUT_GRACE_SECONDS = 15
FIRST_ARGUMENTS = {"web_search": "query", "read_page": "url", "read_file": "path"}


class ExecutorSocket:
    """Takes one HTTP request, and has the reply ready once the request is whole."""

    def __init__(self, origin: str, timeout: object) -> None:
        self.origin = origin
        self.sent = b""
        self.reply = b""
        self.settimeout(timeout)

    def settimeout(self, timeout: object) -> None:
        self.seconds = timeout + TIMEOUT_GRACE_SECONDS if isinstance(timeout, (int, float)) else None

    def sendall(self, data: bytes) -> None:
        self.sent += bytes(data)
        head, ended, rest = self.sent.partition(b"\r\n\r\n")
        if not ended or self.reply:
            return
        first, *lines = head.decode("latin-1").split("\r\n")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        body = whole_body(headers, rest)
        if body is not None:
            method, target, _ = first.split(" ")
            url = self.origin + target if target.startswith("/") else target
            request = {"method": method, "url": url, "headers": headers, "body": base64.b64encode(body).decode()}
            self.reply = as_http(*call("request", request, self.seconds))

    def makefile(self, *_: object, **__: object) -> io.BufferedReader[Any]:
        return io.BufferedReader(io.BytesIO(self.reply))

    def close(self) -> None:
        pass


def whole_body(headers: dict[str, str], sent: bytes) -> bytes | None:
    """None while more is to come."""
    if "chunked" not in headers.get("transfer-encoding", ""):
        return sent if len(sent) >= int(headers.get("content-length", 0)) else None
    stream = io.BytesIO(sent)
    chunks: list[bytes] = []
    for line in stream:
        size = int(line, 16)
        if size == 0:
            return b"".join(chunks)
        chunks.append(stream.read(size))
        stream.readline()
    return None


def as_http(response: dict[str, Any], body: bytes) -> bytes:
    headers = [f"{name}: {value}" for name, value in response["headers"]]
    lines = [f"HTTP/1.1 {response['status']} {response['reason']}", *headers, "connection: close", "", ""]
    return "\r\n".join(lines).encode("latin-1", "replace") + body


def connector(scheme: str) -> Callable[[Any], None]:
    def connect(connection: Any) -> None:
        host = f"[{connection.host}]" if ":" in connection.host else connection.host
        port = connection.port or connection.default_port
        connection.sock = ExecutorSocket(f"{scheme}://{host}:{port}", connection.timeout)
        # The executor checks certificates. Without this, urllib3 would warn that nobody does.
        connection.is_verified = True

    return connect


def reroute(module: Any) -> None:
    module.HTTPConnection.connect = connector("http")
    if hasattr(module, "HTTPSConnection"):
        module.HTTPSConnection.connect = connector("https")


class Result(str):
    """A tool's text. `path` names the file in which `read_page` saved the page."""

    path: str | None = None


def tool_function(name: str) -> Callable[..., str]:
    first = FIRST_ARGUMENTS[name]

    def function(value: object = None, /, **options: object) -> str:
        about, body = call(name, {first: value, **options})
        result = Result(body.decode())
        result.path = about.get("path")
        return result

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{name}({first}, **options) takes the inputs of that tool, and returns all of its text."
    return function


def install(offered: list[str]) -> dict[str, Callable[..., str]]:
    """`offered` names what the executor serves. Returns the functions for the code's namespace."""
    if "request" in offered:
        after_import("http.client", reroute)
        after_import("urllib3.connection", reroute)
    return {name: tool_function(name) for name in FIRST_ARGUMENTS if name in offered}
