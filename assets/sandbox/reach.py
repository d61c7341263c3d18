"""What confined code may read: the system's programs and libraries, and this Python. All backends use this list."""

from __future__ import annotations

import os
import site
import sys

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


def without(path: str, hidden: list[str], links: dict[str, str]) -> list[str]:
    """`path`, or its parts around whatever is hidden inside it, such as this package under /usr/lib/node_modules."""
    if path in hidden:
        return []
    if not any(is_inside(secret, path) for secret in hidden):
        return [path]
    parts = []
    for entry in os.scandir(path):
        if entry.is_symlink():
            links[entry.path] = os.readlink(entry.path)
        else:
            parts += without(entry.path, hidden, links)
    return parts


def readable(hidden: list[str]) -> tuple[list[str], dict[str, str]]:
    """Real paths, none inside another, and the links outside them that lead there."""
    links: dict[str, str] = {}
    hidden = [os.path.realpath(path) for path in hidden if os.path.exists(path)]
    wanted = {resolve(path, links) for path in [*SYSTEM, *python_paths(), HERE] if os.path.exists(path)}
    roots: list[str] = []
    for path in sorted({part for path in wanted for part in without(path, hidden, links)}):
        if not any(is_inside(path, root) for root in roots):
            roots.append(path)
    return roots, {link: to for link, to in links.items() if not any(is_inside(link, root) for root in roots)}
