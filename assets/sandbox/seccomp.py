"""The system-call filter of both Linux backends. It closes what Landlock leaves open. See seccomp(2)."""

from __future__ import annotations

import errno
import os
import struct
import sys

# The audit number of this machine, and its column in the tables below.
ARCHITECTURE = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}.get(
    os.uname().machine if sys.maxsize > 2**32 else ""
)

# fmt: off
# Sockets, and the ways to other programs' data that are not files.
REFUSED = {
    "socket": (41, 198), "io_uring_setup": (425, 425), "ptrace": (101, 117), "syslog": (103, 116),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195), "mq_open": (240, 180), "mq_unlink": (241, 181),
    "semget": (64, 190), "semop": (65, 193), "semctl": (66, 191), "semtimedop": (220, 192),
    "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "unshare": (272, 97), "setns": (308, 268), "bpf": (321, 280), "perf_event_open": (298, 241),
    "userfaultfd": (323, 282), "inotify_add_watch": (254, 27), "fanotify_init": (300, 262), "truncate": (76, 45),
}
# These report success and do nothing, so that shutil.copy and subprocess work. Landlock does not guard a file's
# attributes or another process's priority, and the watchdog relies on one process group.
IGNORED = {
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "setpriority": (141, 140), "ioprio_set": (251, 30), "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119), "sched_setaffinity": (203, 122), "sched_setattr": (314, 274),
    "setsid": (112, 157), "setpgid": (109, 154),
}
# A filter cannot read the first two's arguments, and the watchdog cannot see the third's memory. Callers fall back.
ABSENT = {"clone3": (435, 435), "openat2": (437, 437), "memfd_create": (319, 279)}
SIGNALS = {
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "pidfd_send_signal": (424, 424),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
}
BY_ARGUMENT = {
    "socketpair": (53, 199), "prlimit64": (302, 261), "utimensat": (280, 88), "clone": (56, 220),
    "open": (2, None), "openat": (257, 56), "fcntl": (72, 25), "ioctl": (16, 29),
}
# fmt: on
FIRST_UNREVIEWED = 452

LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
ALLOW, FAIL, KILL = 0x7FFF0000, 0x50000, 0x80000000
WHOLE = 0xFFFFFFFF
CLONE_NEWUSER, F_SETOWN, F_SETOWN_EX = 0x10000000, 8, 15
FIOSETOWN, SIOCSPGRP, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR = 0x8901, 0x8902, 0x40086602, 0x401C5820


def step(code: int, value: int, then: int = 0, otherwise: int = 0) -> bytes:
    return struct.pack("HBBI", code, then, otherwise, value)


def fail(numbers: tuple, error: int, test: tuple[bytes, ...] = ()) -> list[bytes]:
    """Fails one call with `error`. A test's last step skips one step to let the call through."""
    number = numbers[ARCHITECTURE[1]]
    if number is None:
        return []
    return [step(LOAD, 0), step(IF_EQUAL, number, 0, len(test) + 1), *test, step(RETURN, FAIL | error)]


def when(argument: int, mask: int, value: int) -> tuple[bytes, ...]:
    return step(LOAD, 16 + 8 * argument), step(AND, mask), step(IF_EQUAL, value, 0, 1)


def unless(argument: int, mask: int, value: int) -> tuple[bytes, ...]:
    return step(LOAD, 16 + 8 * argument), step(AND, mask), step(IF_EQUAL, value, 1, 0)


def program(signals: bool) -> bytes:
    """`signals` says that something else keeps signals inside the sandbox. Otherwise none can be sent."""
    steps = [step(LOAD, 4), step(IF_EQUAL, ARCHITECTURE[0], 1, 0), step(RETURN, KILL)]
    steps += [step(LOAD, 0), step(IF_AT_LEAST, FIRST_UNREVIEWED, 0, 1), step(RETURN, FAIL | errno.ENOSYS)]
    for calls, error in (
        (REFUSED, errno.EPERM),
        (IGNORED, 0),
        (ABSENT, errno.ENOSYS),
        ({} if signals else SIGNALS, errno.ESRCH),
    ):
        for numbers in calls.values():
            steps += fail(numbers, error)
    for name, error, test in argument_rules():
        steps += fail(BY_ARGUMENT[name], error, test)
    return b"".join([*steps, step(RETURN, ALLOW)])


def argument_rules() -> list[tuple[str, int, tuple[bytes, ...]]]:
    truncating = os.O_TRUNC | os.O_ACCMODE
    ioctls = (FIOSETOWN, SIOCSPGRP, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR)
    return [
        # Only a stream pair: a datagram socket could still send to a named one.
        ("socketpair", errno.EPERM, unless(1, 0xF, 1)),
        ("prlimit64", errno.EPERM, unless(0, WHOLE, 0)),
        ("clone", errno.EPERM, unless(0, CLONE_NEWUSER, 0)),
        # Path.touch creates a file only after the form without times has failed.
        ("utimensat", 0, unless(2, WHOLE, 0)),
        # Before Linux 6.2, Landlock lets a file be emptied by an open that does not ask to write.
        *(
            (name, errno.EACCES, when(flags, truncating, os.O_TRUNC | mode))
            for name, flags in (("open", 1), ("openat", 2))
            for mode in (os.O_RDONLY, os.O_ACCMODE)
        ),
        *(("fcntl", errno.EPERM, when(1, WHOLE, command)) for command in (F_SETOWN, F_SETOWN_EX)),
        *(("ioctl", errno.EPERM, when(1, WHOLE, command)) for command in ioctls),
    ]
