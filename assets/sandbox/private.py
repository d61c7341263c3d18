"""Finds what a confined command must not see inside the folders that it may read: keys, datasets and runs."""

from __future__ import annotations

import os
import re

MAX_ENTRIES = 300_000
HEAD_BYTES = 1 << 16

# A repository's history holds whatever was ever committed to it.
PRIVATE_NAME = re.compile(
    r"\.env(\.(?!example$).+)?|\.git|gaia-scratch-.+|datasets--.+|metadata(\.level\d)?\.(parquet|jsonl|csv)", re.IGNORECASE
)
RUN_ENTRY = re.compile(r"(environment|summary)\.json|\w+\.jsonl|matrix\.csv|.+\.html|run\.log|traces|images")
LIBRARY_FOLDER = re.compile(r"(site|dist)-packages|python\d\.\d+t?|__pycache__")
# The other entries of this package's folder hold no answers.
OUR_ANSWERS = ("practice", "assets/shop")

QUESTION, ANSWER = "question|problem|prompt", "(?:final.?)?answer|target|gold|expected"


def is_run(folder: str) -> bool:
    return all(os.path.exists(os.path.join(folder, name)) for name in ("environment.json", "tasks.jsonl"))


def is_task_file(path: str) -> bool:
    """Whether a table or a list of records has a field for questions and one for answers."""
    kind = os.path.splitext(path)[1].lower()
    if kind not in (".csv", ".tsv", ".json", ".jsonl", ".ndjson"):
        return False
    try:
        with open(path, "rb") as file:
            head = file.read(HEAD_BYTES).decode("utf-8-sig", "replace")
    except OSError:
        return False
    if kind in (".csv", ".tsv"):
        head, field = head.partition("\n")[0], r'(?:^|[,;\t]) ?"?(?:%s)"?\s?(?:[,;\t]|$)'
    else:
        field = r'"(?:%s)"\s?:'
    return all(re.search(field % names, head, re.IGNORECASE) for names in (QUESTION, ANSWER))


def is_private_file(path: str) -> bool:
    return bool(PRIVATE_NAME.fullmatch(os.path.basename(path))) or is_task_file(path)


def is_private_folder(path: str) -> bool:
    def has(*names: str) -> bool:
        return any(os.path.exists(os.path.join(path, name)) for name in names)

    # A virtual environment is often a folder named .env.
    is_named = bool(PRIVATE_NAME.fullmatch(os.path.basename(path))) and not has("pyvenv.cfg")
    return is_named or is_run(path) or has("sweep.json", "web-cache.json")


def is_within_private(path: str) -> bool:
    """A run may share its folder with the user's own files."""
    folder, name = os.path.split(path)
    if not name:
        return False
    is_entry = bool(RUN_ENTRY.fullmatch(name)) and is_run(folder)
    return is_entry or name.startswith("datasets--") or is_within_private(folder)


def found_in(roots: list[str]) -> list[str]:
    """`roots` are real paths. Links are not followed: what one leads to is readable only if it is in a root itself."""
    found: list[str] = []
    entries = 0
    for root in roots:
        pending = [root] if os.path.isdir(root) else []
        if is_within_private(root) or (not pending and is_private_file(root)):
            found.append(root)
            continue
        for folder in pending:
            name = os.path.basename(folder)
            if name == "node_modules":
                found += filter(os.path.exists, [f"{folder}/gaia-agentbeats/{part}" for part in OUR_ANSWERS])
            elif is_private_folder(folder):
                found.append(folder)
            elif not LIBRARY_FOLDER.fullmatch(name) and os.access(folder, os.R_OK | os.X_OK):
                for entry in os.scandir(folder):
                    entries += 1
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    elif entry.is_file() and is_private_file(entry.path):
                        found.append(os.path.realpath(entry.path))
            if entries > MAX_ENTRIES:
                raise OSError(f"{root} is too large to search for keys and answers. Allow a smaller folder.")
    return found
