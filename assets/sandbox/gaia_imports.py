"""Runs confined. Adapts a library once the model's code imports it, so that unused ones cost nothing at the start."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, Callable, Sequence

Patch = Callable[[Any], None]
patches: dict[str, Patch] = {}


def after_import(name: str, patch: Patch) -> None:
    if name in sys.modules:
        patch(sys.modules[name])
    patches[name] = patch


class PatchingFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in patches else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            patches[name](module)

        spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, PatchingFinder())
