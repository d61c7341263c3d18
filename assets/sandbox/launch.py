"""Starts confined code for src/core/sandbox. Until it has entered a sandbox, it runs none of that code.

    launch.py probe PLAN    tries the plan's backends in turn, and prints what it found as JSON
    launch.py serve PLAN    runs session.py under the plan's first backend, and watches over it
    launch.py enter PLAN COMMAND...    becomes the command, under the plan's first backend

PLAN is the JSON of `Plan` in src/core/sandbox/launcher.ts. Everything here must run on Python 3.8.
"""

from __future__ import annotations

import json
import os
import resource
import sys

import backends
import reach


def start(plan: dict, backend: str, script: list[str], output: int, flags: str = "-Bu") -> int:
    """Runs a script of this folder, confined, as the leader of a new process group. Returns its pid."""
    pid = os.fork()
    if pid:
        return pid
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.chdir(plan["folder"])
        set_limits(plan["limits"])
        command = [sys.executable, flags, os.path.join(reach.HERE, script[0]), *script[1:]]
        command = backends.ENTER[backend](plan, command)
        os.execve(command[0], command, environment(plan))
    except Exception as error:
        os.write(2, f"{error}\n".encode(errors="replace"))
    finally:
        os._exit(126)


def set_limits(limits: dict) -> None:
    # RLIMIT_AS would also count address space that numerical libraries reserve and never use.
    wanted = {resource.RLIMIT_DATA: limits["memory"], resource.RLIMIT_FSIZE: limits["disk"], resource.RLIMIT_CORE: 0}
    for kind, value in wanted.items():
        try:
            resource.setrlimit(kind, (value, value))
        except (OSError, ValueError):
            pass  # A lower limit is in force already, or macOS refuses this kind. The watchdog still counts.
    # The watchdog and the agent must get their turn however busy the code is.
    os.nice(5)


def environment(plan: dict) -> dict[str, str]:
    import site

    return {
        **{name: os.environ[name] for name in ("TZ", "LD_LIBRARY_PATH") if name in os.environ},
        # Each thread's buffers count against the memory limit, and several tasks run at once.
        **{f"{library}_NUM_THREADS": "2" for library in ("OMP", "OPENBLAS", "MKL")},
        "PATH": f"{os.path.dirname(sys.executable)}:/usr/local/bin:/usr/bin:/bin",
        "HOME": plan["temp"],
        "TMPDIR": plan["temp"],
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUTF8": "1",
        "LANG": "C.UTF-8",
        "MPLBACKEND": "Agg",
        # pandas hides the columns that do not fit.
        "COLUMNS": "240",
    }


def why_not(plan: dict, backend: str) -> str | None:
    """Runs selftest.py under a backend, against a file and a loopback port of this process's own."""
    if backend == "none":
        return None
    import _socket

    listener = _socket.socket()
    listener.bind(("127.0.0.1", 0))
    listener.listen(1)
    reader, writer = os.pipe()
    port = "" if "command" in plan else str(listener.getsockname()[1])
    # It needs no installed package, and their start-up hooks can take longer than the test.
    pid = start(plan, backend, ["selftest.py", plan["canary"], port, str(os.getpid())], writer, flags="-BuS")
    os.close(writer)
    with open(reader, errors="replace") as pipe:
        lines = pipe.read().strip().splitlines()
    os.waitpid(pid, 0)
    listener.close()
    last = lines[-1] if lines else "Python did not start under it"
    return None if last == "held" else last


def probe(plan: dict) -> None:
    from importlib.machinery import PathFinder

    found = {
        "python": sys.executable,
        "version": "%d.%d.%d" % sys.version_info[:3],
        "libraries": [name for name in plan["libraries"] if PathFinder.find_spec(name, reach.module_folders())],
        "backend": None,
        "refusals": [],
    }
    for backend in plan["backends"]:
        refusal = why_not(plan, backend)
        if refusal is None:
            found["backend"] = backend
            break
        found["refusals"].append(f"{backend}: {refusal}")
    print(json.dumps(found))


def serve(plan: dict) -> None:
    import watchdog

    leader = start(plan, plan["backends"][0], ["session.py", *plan["offered"]], output=1)
    sys.stderr.write(watchdog.watch(leader, plan))


def enter(plan: dict) -> None:
    import signal
    import site

    # Python ignores these, and the command would inherit that.
    for name in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(name, signal.SIG_DFL)
    try:
        os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
        command = backends.ENTER[plan["backends"][0]](plan, sys.argv[3:])
        os.execve(command[0], command, {**os.environ, **plan["command"]["variables"]})
    except OSError as error:
        sys.stderr.write(f"Cannot start {sys.argv[3]} in the sandbox: {error}\n")
        sys.exit(126)


if __name__ == "__main__":
    {"probe": probe, "serve": serve, "enter": enter}[sys.argv[1]](json.loads(sys.argv[2]))
