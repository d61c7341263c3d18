"""Each backend confines the calling process or wraps the command, and returns the command to execute."""

from __future__ import annotations

import json
import os

import reach
import seccomp

DEVICES = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"]


def bubblewrap(plan: dict, command: list[str]) -> list[str]:
    if not plan["bwrap"]:
        raise OSError("bwrap is not installed")
    roots, links = reach.readable(plan["hidden"])
    options = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
    # Mounts inside these two need folders to stand on, which must not appear in the code's own temporary folder.
    for name, place in (("tmp", "/tmp"), ("shm", "/dev/shm")):
        os.makedirs(f"{plan['temp']}/.{name}", exist_ok=True)
        options += ["--bind", f"{plan['temp']}/.{name}", place]
    for root in roots:
        options += ["--ro-bind", root, root]
    for link, target in links.items():
        options += ["--symlink", target, link]
    for folder in (plan["folder"], plan["temp"]):
        options += ["--bind", folder, folder]
    for mount in ("/proc", "/dev", "/"):
        options += ["--remount-ro", mount]
    if seccomp.ARCHITECTURE:
        reader, writer = os.pipe()
        os.write(writer, seccomp.program(signals=True))
        os.close(writer)
        os.set_inheritable(reader, True)
        options += ["--seccomp", str(reader)]
    return [plan["bwrap"], *options, "--chdir", plan["folder"], "--", *command]


def landlock(plan: dict, command: list[str]) -> list[str]:
    import landlock as kernel

    roots, _ = reach.readable(plan["hidden"])
    kernel.confine(
        # Python lists these to import from them, also when something hidden inside has split one into parts.
        listable=reach.module_folders(),
        readable=[*roots, "/proc/cpuinfo", "/proc/meminfo"],
        writable=[plan["folder"], plan["temp"], *DEVICES],
    )
    return command


def sandbox_exec(plan: dict, command: list[str]) -> list[str]:
    def under(paths: list[str]) -> str:
        return " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in paths)

    roots, _ = reach.readable(plan["hidden"])
    system = ["/System/Library", "/System/Volumes/Preboot", "/private/var/db/dyld", "/private/var/db/timezone"]
    profile = f"""(version 1) (deny default)
        (allow process-exec process-fork file-read-metadata ipc-posix-sem)
        (allow signal process-info* (target same-sandbox))
        (allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
            (sysctl-name "kern.version" "kern.hostname" "kern.argmax" "kern.maxfilesperproc" "kern.usrstack64"))
        (allow file-read* file-map-executable (literal "/") {under([*roots, *system])})
        (allow file-read* file-write* {under([plan["folder"], plan["temp"], *DEVICES])})"""
    return ["/usr/bin/sandbox-exec", "-p", profile, *command]


def unconfined(_plan: dict, command: list[str]) -> list[str]:
    return command


ENTER = {"bubblewrap": bubblewrap, "landlock": landlock, "sandbox-exec": sandbox_exec, "none": unconfined}
