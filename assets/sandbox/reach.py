"""What confined code may read: the system's programs and libraries, and this Python. All backends use this list."""

from __future__ import annotations

import os
import site
import sys
from typing import NamedTuple

import private

HERE = os.path.dirname(os.path.realpath(__file__))

SYSTEM = [
    *(
        f"{top}/{name}"
        for top in ("", "/usr", "/usr/local")
        for name in ("bin", "sbin", "lib", "lib32", "lib64", "libexec")
    ),
    *(f"/etc/{name}" for name in ("ld.so.cache", "alternatives", "localtime", "fonts", "mime.types", "matplotlibrc")),
    *(
        f"{homebrew}/{name}"
        for homebrew in ("/usr/local", "/opt/homebrew", "/home/linuxbrew/.linuxbrew")
        for name in ("Cellar", "opt", "lib")
    ),
    # Debian's and Fedora's builds of requests refuse https URLs without these.
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/usr/share",
    "/usr/include",
    "/nix/store",
    "/sys/devices/system/cpu",
]

# What a command also needs, to use the network and to know its user.
COMMAND_SYSTEM = [
    *(f"/etc/{name}" for name in ("resolv.conf", "hosts", "host.conf", "nsswitch.conf", "gai.conf", "services")),
    *(f"/etc/{name}" for name in ("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "pki/ca-trust")),
    *(f"/etc/{name}" for name in ("passwd", "group", "os-release", "timezone", "protocols", "chromium", "chromium.d")),
    "/usr/local/share",
]
# A folder with more entries is slow to mount in parts, and past the second number bubblewrap cannot.
MAX_PARTS, MAX_MOUNTS = 50, 2000


class Reach(NamedTuple):
    # Real paths, none inside another.
    roots: list[str]
    # The links outside them that lead there.
    links: dict[str, str]
    # What must be covered inside them. Only a backend that can do so gets any.
    covered: list[str]


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def module_folders() -> list[str]:
    """The standard library and site-packages. A folder from an editable install is someone's project."""
    packages = [*site.getsitepackages(), site.getusersitepackages()]
    standard = os.path.dirname(os.__file__)
    return [path for path in sys.path if path in packages or is_inside(path, standard) or path.endswith("/lib-dynload")]


def python_paths() -> list[str]:
    """Never a whole prefix: it can be the project's folder (`python -m venv .`) or the home folder."""
    paths = [sys.executable, f"{sys.prefix}/pyvenv.cfg", *module_folders()]
    paths += [
        f"{sys.base_prefix}/{name}" for name in ("lib", "lib64", "share/zoneinfo", "Python", "Python3", "Resources")
    ]
    names = ("python", "python3", "python%d.%d" % sys.version_info[:2])
    return paths + [f"{prefix}/bin/{name}" for prefix in (sys.prefix, sys.base_prefix) for name in names]


def resolve(path: str, links: dict[str, str]) -> str:
    """The real path of something that exists. Each link on the way is added to `links`."""
    real = "/"
    for part in path.split("/"):
        real = os.path.normpath(os.path.join(real, part))
        if os.path.islink(real):
            links[real] = os.readlink(real)
            real = resolve(os.path.join(os.path.dirname(real), links[real]), links)
    return real


def readable(plan: dict, can_cover: bool = False) -> Reach:
    links: dict[str, str] = {}
    covered: list[str] = []

    def existing(paths: list[str]) -> set[str]:
        return {resolve(path, links) for path in paths if os.path.exists(path)}

    def without(path: str, hidden: set[str], in_parts: bool = False) -> list[str]:
        """`path`, or its parts around what is hidden inside it, such as this package under /usr/lib/node_modules."""
        inside = {secret for secret in hidden if is_inside(secret, path)}
        if path in inside:
            return []
        if not (inside or in_parts) or not os.path.isdir(path):
            return [path]
        entries = list(os.scandir(path))
        is_open_ended = in_parts or not all(map(os.path.exists, inside))
        if can_cover and len(entries) > (MAX_MOUNTS if is_open_ended else MAX_PARTS):
            covered.extend(filter(os.path.exists, inside))
            return [path]
        links.update({entry.path: os.readlink(entry.path) for entry in entries if entry.is_symlink()})
        return [part for entry in entries if not entry.is_symlink() for part in without(entry.path, inside)]

    access = plan.get("command")
    system = existing([*SYSTEM, *python_paths(), HERE, *(COMMAND_SYSTEM if access else [])])
    closed = {os.path.realpath(path) for path in plan["hidden"] if os.path.exists(path)}
    parts = []
    if access:
        secrets = {os.path.realpath(path) for path in access["private"]}
        allowed = existing(access["allowed"])
        # The system's folders are too large to search, and are readable already.
        installed = existing(access["installed"]) - system
        wanted = [path for path in allowed | installed if not any(is_inside(path, secret) for secret in secrets)]
        secrets |= {*private.found_in(wanted), *map(os.path.realpath, access["datasets"])}
        closed |= set(filter(os.path.exists, secrets))
        # In parts, so that a run or a .env file that is made there later stays out of sight.
        parts = [part for path in wanted for part in without(path, secrets, in_parts=path in allowed)]
    parts += [part for path in system for part in without(path, closed)]
    roots = outermost(parts)
    outside = {link: to for link, to in links.items() if not any(is_inside(link, root) for root in roots)}
    return Reach(roots, outside, outermost(covered))


def outermost(paths: list[str]) -> list[str]:
    kept: list[str] = []
    for path in sorted(set(paths), key=lambda path: path.split("/")):
        if not (kept and is_inside(path, kept[-1])):
            kept.append(path)
    return kept
