"""Confines the calling process without namespaces, which containers refuse. See landlock(7)."""

from __future__ import annotations

import ctypes
import os
import struct

import seccomp

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
SIGKILL = 9

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 1, 2, 4, 8, 1 << 14
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE
SCOPE_SOCKETS_AND_SIGNALS = 3

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    result = getattr(libc, function)(
        *(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    )
    if result < 0:
        raise OSError(f"the kernel refused it ({os.strerror(ctypes.get_errno())})")
    return result


def confine(listable: list[str], readable: list[str], writable: list[str], filters_calls: bool) -> None:
    if not seccomp.ARCHITECTURE:
        raise OSError("it needs 64-bit Python on x86-64 or ARM")
    version = call("syscall", CREATE_RULESET, None, 0, 1)
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    restrict_files(version, listable, readable, writable)
    # With no new privileges, root does not get its capabilities back by executing a program.
    call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
    if not filters_calls:
        return
    call("prctl", PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0)
    program = seccomp.program(signals=version >= 6)
    buffer = ctypes.create_string_buffer(program)
    call("prctl", PR_SET_SECCOMP, 2, struct.pack("HP", len(program) // 8, ctypes.addressof(buffer)), 0, 0)


def restrict_files(version: int, listable: list[str], readable: list[str], writable: list[str]) -> None:
    everything = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
    attributes = struct.pack("QQQ", everything, 0, SCOPE_SOCKETS_AND_SIGNALS if version >= 6 else 0)
    ruleset = call("syscall", CREATE_RULESET, attributes, len(attributes), 0)
    for paths, rights in ((listable, READ_DIR), (readable, EXECUTE | READ_FILE | READ_DIR), (writable, everything)):
        for path in filter(os.path.exists, paths):
            handle = os.open(path, os.O_PATH)
            granted = rights if os.path.isdir(path) else rights & FILE_RIGHTS
            call("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", granted, handle), 0)
            os.close(handle)
    call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
