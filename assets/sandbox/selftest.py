"""Runs confined. Prints `held` if it can write here but cannot reach the launcher's file, port (if given) or environment."""

import _socket
import os
import sys

canary, port, launcher = sys.argv[1:]


def read_environment() -> None:
    # In a namespace of its own, the launcher is not the parent, and its number may be another process's.
    if int(launcher) != os.getppid():
        raise ProcessLookupError
    open(f"/proc/{launcher}/environ", "rb").read()


ESCAPES = {
    "read a file outside its folder": lambda: open(canary).read(),
    "change a file outside its folder": lambda: open(canary, "r+").close(),
    "reach the network": lambda: _socket.socket().connect(("127.0.0.1", int(port))),
    "read its parent's environment": read_environment,
}

if not port:
    del ESCAPES["reach the network"]

for name, attempt in ESCAPES.items():
    try:
        attempt()
    except OSError:
        continue
    sys.exit(f"code could {name}")

open("written", "w").close()
print("held")
