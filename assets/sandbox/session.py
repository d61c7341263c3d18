"""Runs confined. Executes the model's code like notebook cells, for src/purple/tools/python/session.ts.

Each line on descriptor 3 is a request: {"code", "seconds", "advice", "marker"}. The marker ends that request's output,
followed by 1 if the code failed and by 0 if not.
Nothing here is a defence, since the code can change all of it. The alarm only saves the variables from the kill.
"""

from __future__ import annotations

import ast
import errno
import json
import linecache
import os
import signal
import sys
import textwrap
import time
import traceback
import types

import gaia_channel
import gaia_figures
import gaia_web

# What the executor does for the code, such as "request" and "read_file".
OFFERED = sys.argv[1:]


class TimeUp(BaseException):
    """Not an Exception, so that `except Exception` in a loop does not swallow it."""


def time_up(cpu_end: float) -> None:
    """Waiting for a paced service does not count, unless another thread computed meanwhile."""
    left = min(gaia_channel.seconds_left(), cpu_end - time.process_time())
    if left < 0.05:
        raise TimeUp
    signal.setitimer(signal.ITIMER_REAL, left, 1)


def parse(code: str, name: str) -> ast.Module:
    """Forgives an indented block, and one line in which the line breaks were escaped twice."""
    readings = [code, textwrap.dedent(code), *([] if "\n" in code.strip() else [code.replace("\\n", "\n")])]
    for reading in readings:
        try:
            tree = ast.parse(reading, name)
        except SyntaxError:
            continue
        linecache.cache[name] = (len(reading), None, reading.splitlines(True), name)
        return tree
    return ast.parse(code, name)


def execute(code: str, name: str, variables: dict) -> None:
    tree = parse(code, name)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, name, "exec", dont_inherit=True), variables)
    if last is not None:
        value = eval(compile(ast.Expression(last.value), name, "eval", dont_inherit=True), variables)
        if value is not None:
            variables["_"] = value
            gaia_figures.display(value)


def explain(error: BaseException, seconds: float, advice: str) -> str:
    """The model's own lines and the error. Frames inside libraries cost tokens and tell it little."""
    if isinstance(error, SystemExit):
        return "" if error.code in (None, 0) else f"SystemExit: {error.code}\n"
    folder = sys.path[0]
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(("<call ", folder))
    ]
    lines = [f"{frame.filename}, line {frame.lineno}: {frame.line}\n" for frame in frames[-4:]]
    if isinstance(error, TimeUp):
        return "".join([*lines, f"Stopped after {seconds:g} s. Variables are kept. {advice}\n"])
    return "".join([*lines, *traceback.format_exception_only(type(error), error), hint(error)])


def hint(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        return "Nothing can be installed. Use the libraries that are here.\n"
    if isinstance(error, MemoryError):
        return "That needs more memory than is allowed. Variables are kept. Work in smaller pieces.\n"
    if isinstance(error, EOFError) and "reading a line" in str(error):
        return "There is no input to read. Put the values in the code.\n"
    if "request" in OFFERED and isinstance(error, OSError):
        if error.errno in (errno.EPERM, errno.EACCES, errno.EROFS) or type(error).__name__ == "gaierror":
            return "Code can use only the current folder, and the web only through urllib.request or requests.\n"
    elif isinstance(error, OSError) and type(error).__name__ in ("URLError", "ConnectionError", "gaierror"):
        return "Code cannot use the network. Use another tool for the web.\n"
    if isinstance(error, OSError) and error.errno in (errno.EPERM, errno.EACCES, errno.EROFS):
        return "Code can use only the current folder, and no network.\n"
    if isinstance(error, FileNotFoundError):
        return f"Files here: {', '.join(sorted(os.listdir(sys.path[0]))[:20]) or 'none'}\n"
    return ""


def answer(request: dict, name: str, variables: dict) -> str:
    try:
        cpu_end = time.process_time() + request["seconds"]
        signal.signal(signal.SIGALRM, lambda *_: time_up(cpu_end))
        # It repeats, since leaving a `with` block can wait for a whole pool of threads.
        signal.setitimer(signal.ITIMER_REAL, request["seconds"], 1)
        try:
            execute(request["code"], name, variables)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except BaseException as error:
        try:
            return explain(error, request["seconds"], request["advice"])
        except Exception:
            return f"{type(error).__name__}\n"
    return ""


def prepare() -> dict:
    """A fresh __main__, so that pickle and multiprocessing find what the code defines."""
    if sys.version_info >= (3, 14) or sys.platform == "darwin":
        import multiprocessing

        multiprocessing.set_start_method("fork")
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    sys.path[0] = os.getcwd()
    sys.argv = [""]
    sys.modules["_gaia_session"] = sys.modules["__main__"]
    sys.modules["__main__"] = types.ModuleType("__main__")
    variables = vars(sys.modules["__main__"])
    # Small models forget these imports, and do not recover from the NameError.
    variables.update({name: __import__(name) for name in ("csv", "json", "math", "re")})
    gaia_figures.install()
    variables.update(gaia_web.install(OFFERED), display=gaia_figures.display)
    return variables


def main() -> None:
    variables, pid, output = prepare(), os.getpid(), open(os.dup(1), "wb")
    os.set_inheritable(3, False)
    for count, line in enumerate(open(3, "rb"), 1):
        request = json.loads(line)
        # Code that captures its output can fail before it puts the streams back.
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        ending = answer(request, f"<call {count}>", variables)
        if os.getpid() != pid:
            os._exit(0)
        output.write((ending + request["marker"] + ("1" if ending else "0")).encode(errors="replace"))
        output.flush()


main()
