"""Enforces the limits that span processes, and ends the session's process group.

The agent holds this process's standard input open. When it closes that or dies, even by SIGKILL, the group is killed.
It writes 1 there when a call begins, and 0 when the call has ended.
RLIMIT_NPROC would not do: it does not bind root, and for others it counts all of the user's threads.
"""

from __future__ import annotations

import os
import select
import signal
import time

import usage

HAS_PROC = os.path.exists("/proc/self/statm")
INTERVAL = 0.05 if HAS_PROC else 0.5
# Between calls, while none of the code's processes is running.
IDLE_INTERVAL = 0.25 if HAS_PROC else 10
# Everything is measured this often in any case: the agent writes files too, and others may free disk space.
FULL_CHECK_SECONDS = 10


def watch(leader: int, plan: dict) -> str:
    """Returns why the session ended, as the end of a sentence that begins with "Python"."""
    for stop in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(stop, signal.default_int_handler)
    free = free_space(plan["folder"])
    in_call, ran, clocks, next_full_check = True, True, {leader: None}, 0.0
    try:
        while True:
            if select.select([0], [], [], INTERVAL if in_call or ran else IDLE_INTERVAL)[0]:
                news = os.read(0, 4096)
                if not news:
                    break
                in_call = news.endswith(b"1")
                continue
            ended, status = os.waitpid(leader, os.WNOHANG)
            if ended:
                return describe(status)
            # Processes that have not run cannot have forked, grown or written, so /proc need not be read.
            now = usage.cpu_clocks(clocks) if HAS_PROC else clocks
            ran, full = now != clocks, time.monotonic() >= next_full_check
            if ran or full or not HAS_PROC:
                sizes = resident_sizes(leader)
                clocks = {pid: now.get(pid) for pid in (leader, *sizes)}
                reason = excess(sizes, plan, full or free - free_space(plan["folder"]) > plan["limits"]["disk"])
                if reason:
                    return reason
            if full:
                next_full_check = time.monotonic() + FULL_CHECK_SECONDS
    except KeyboardInterrupt:
        pass
    finally:
        kill(leader)
    return "was stopped"


def kill(leader: int) -> None:
    try:
        # The leader may not have made its group yet.
        if os.waitpid(leader, os.WNOHANG)[0] == 0:
            os.kill(leader, signal.SIGKILL)
    except ChildProcessError:
        pass
    try:
        os.killpg(leader, signal.SIGKILL)
        os.waitpid(leader, 0)
    except OSError:
        pass


def describe(status: int) -> str:
    # bubblewrap reports a signal as a shell does.
    number = os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status) - 128
    if 0 < number < 32:
        return f"crashed ({signal.Signals(number).name})"
    return f"exited with status {os.WEXITSTATUS(status)}"


def excess(sizes: dict[int, int], plan: dict, count_files: bool) -> str | None:
    limits = plan["limits"]
    if len(sizes) > limits["processes"]:
        return f"was stopped for running more than {limits['processes']} processes"
    # Each cheap measure overcounts (pages shared after a fork, other programs' files), so an exact one confirms it.
    if sum(sizes.values()) > limits["memory"] and sum(map(own_share, sizes.items())) > limits["memory"]:
        return f"was stopped for using more than {limits['memory'] >> 20} MB of memory"
    if count_files and usage.disk_bytes([plan["folder"], plan["temp"]], sizes) > 2 * limits["disk"]:
        return f"was stopped for keeping more than {2 * limits['disk'] >> 20} MB of files"
    return None


def resident_sizes(leader: int) -> dict[int, int]:
    """Bytes in memory for each process of the group."""
    if not HAS_PROC:
        with os.popen("/bin/ps -axo pgid=,pid=,rss=") as listing:
            rows = [[int(field) for field in line.split()] for line in listing]
        return {pid: kilobytes << 10 for group, pid, kilobytes in rows if group == leader}
    sizes = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        try:
            if os.getpgid(pid) == leader:
                with open(f"/proc/{pid}/statm") as statm:
                    sizes[pid] = int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        except OSError:
            continue
    return sizes


def own_share(process: tuple[int, int]) -> int:
    pid, resident = process
    try:
        with open(f"/proc/{pid}/smaps_rollup") as rollup:
            return sum(int(line.split()[1]) << 10 for line in rollup if line.startswith("Pss:"))
    except OSError:
        return resident


def free_space(folder: str) -> int:
    disk = os.statvfs(os.path.dirname(folder))
    return disk.f_bfree * disk.f_frsize
