"""Measures the CPU time and the disk space that the code's processes use, for the watchdog."""

from __future__ import annotations

import os
import stat
import time
from contextlib import suppress
from typing import Iterable, Iterator

BLOCK_BYTES = 512
CPUCLOCK_SCHED = 2


def cpu_clocks(pids: Iterable[int]) -> dict[int, int | None]:
    """Nanoseconds that each living process has run, with all its threads. Linux only: see clock_getcpuclockid(3)."""
    clocks: dict[int, int | None] = {}
    for pid in pids:
        with suppress(OSError):
            clocks[pid] = time.clock_gettime_ns(~pid << 3 | CPUCLOCK_SCHED)
    return clocks


def disk_bytes(folders: list[str], pids: Iterable[int]) -> int:
    """The files in the folders, and the deleted ones that the processes still hold. Each file counts once."""
    files = dict(named_files(folders))
    for pid in pids:
        for inode, size in (*deleted_mappings(pid, folders), *deleted_open_files(pid)):
            files[inode] = max(size, files.get(inode, 0))
    return sum(files.values())


def named_files(folders: list[str]) -> Iterator[tuple[int, int]]:
    pending = list(folders)
    while pending:
        for path in entries(pending.pop()):
            with suppress(OSError):
                found = os.lstat(path)
                if stat.S_ISDIR(found.st_mode):
                    pending.append(path)
                else:
                    yield found.st_ino, found.st_blocks * BLOCK_BYTES


def deleted_open_files(pid: int) -> Iterator[tuple[int, int]]:
    for path in entries(f"/proc/{pid}/fd"):
        with suppress(OSError):
            found = os.stat(path)
            if stat.S_ISREG(found.st_mode) and found.st_nlink == 0:
                yield found.st_ino, found.st_blocks * BLOCK_BYTES


def deleted_mappings(pid: int, folders: list[str]) -> Iterator[tuple[int, int]]:
    """A file that is only mapped cannot be measured without privileges, so its mapped length stands in."""
    places = tuple(f"{folder}/" for folder in (*folders, "/tmp", "/dev/shm"))
    with suppress(OSError), open(f"/proc/{pid}/maps", errors="replace") as maps:
        for line in maps:
            if line.endswith(" (deleted)\n"):
                span, _, _, _, inode, path = line.split(maxsplit=5)
                start, end = span.split("-")
                if path.startswith(places):
                    yield int(inode), int(end, 16) - int(start, 16)


def entries(folder: str) -> list[str]:
    try:
        return [f"{folder}/{name}" for name in os.listdir(folder)]
    except OSError:
        return []
