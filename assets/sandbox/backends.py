"""Each backend confines the calling process or wraps the command, and returns the command to execute."""

from __future__ import annotations

import json
import os

import reach
import seccomp

DEVICES = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"]
TERMINALS = ["/dev/tty", "/dev/ptmx", "/dev/pts"]


def start_folder(plan: dict) -> str:
    return plan.get("command", {}).get("cwd", plan["folder"])


def bubblewrap(plan: dict, command: list[str]) -> list[str]:
    if not plan["bwrap"]:
        raise OSError("bwrap is not installed")
    roots, links, covered = reach.readable(plan, can_cover=True)
    options = ["--unshare-all", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
    # A command is ended by the reaper, which may first give it time to stop.
    options.append("--share-net" if "command" in plan else "--die-with-parent")
    # Mounts inside these two need folders to stand on, which must not appear in the code's own temporary folder.
    for name, place in (("tmp", "/tmp"), ("shm", "/dev/shm")):
        os.makedirs(f"{plan['temp']}/.{name}", exist_ok=True)
        options += ["--bind", f"{plan['temp']}/.{name}", place]
    for root in roots:
        options += ["--ro-bind", root, root]
    for path in covered:
        options += ["--tmpfs", path] if os.path.isdir(path) else ["--ro-bind", os.devnull, path]
    for link, target in links.items():
        options += ["--symlink", target, link]
    for folder in (plan["folder"], plan["temp"]):
        options += ["--bind", folder, folder]
    options += ["--dir", start_folder(plan)]
    for mount in ("/proc", "/dev", "/"):
        options += ["--remount-ro", mount]
    if seccomp.ARCHITECTURE and "command" not in plan:
        reader, writer = os.pipe()
        os.write(writer, seccomp.program(signals=True))
        os.close(writer)
        os.set_inheritable(reader, True)
        options += ["--seccomp", str(reader)]
    return [plan["bwrap"], *options, "--chdir", start_folder(plan), "--", *command]


def landlock(plan: dict, command: list[str]) -> list[str]:
    import landlock as kernel

    access = plan.get("command")
    # These are listed to import from them, also when something hidden inside has split one into parts.
    listable = [*reach.module_folders(), *(access["allowed"] + access["installed"] if access else [])]
    # Landlock itself keeps a command from the environment, memory and files of a process outside.
    processes = ["/proc"] if access else ["/proc/cpuinfo", "/proc/meminfo"]
    kernel.confine(
        listable=list(filter(os.path.isdir, listable)),
        readable=[*reach.readable(plan).roots, *processes],
        writable=[plan["folder"], plan["temp"], *DEVICES, *(TERMINALS if access else [])],
        filters_calls=not access,
    )
    return command


def sandbox_exec(plan: dict, command: list[str]) -> list[str]:
    def under(paths: list[str]) -> str:
        return " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in paths)

    roots = reach.readable(plan).roots
    system = ["/System/Library", "/System/Volumes/Preboot", "/private/var/db/dyld", "/private/var/db/timezone"]
    profile = f"""(version 1) (deny default)
        (allow process-exec process-fork file-read-metadata ipc-posix-sem)
        (allow signal process-info* (target same-sandbox))
        (allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
            (sysctl-name "kern.version" "kern.hostname" "kern.argmax" "kern.maxfilesperproc" "kern.usrstack64"))
        (allow file-read* file-map-executable (literal "/") {under([*roots, *system])})
        (allow file-read* file-write* {under([plan["folder"], plan["temp"], *DEVICES])})"""
    if "command" in plan:
        allowed = " ".join(f"(literal {json.dumps(path, ensure_ascii=False)})" for path in plan["command"]["allowed"])
        profile += f"""(allow network* system-socket mach-lookup ipc-posix-shm pseudo-tty file-ioctl)
            (allow sysctl-read (require-not (sysctl-name-prefix "kern.proc")))
            (allow file-read* file-write* {under(["/dev/fd", "/dev/ptmx", "/dev/tty"])})
            (allow file-read-data (require-all (vnode-type DIRECTORY) (require-any (literal "/") {allowed})))"""
    return ["/usr/bin/sandbox-exec", "-p", profile, *command]


def unconfined(_plan: dict, command: list[str]) -> list[str]:
    return command


ENTER = {"bubblewrap": bubblewrap, "landlock": landlock, "sandbox-exec": sandbox_exec, "none": unconfined}
