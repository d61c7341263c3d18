"""Runs confined. Saves each figure that the code shows in the task's folder, and tells the executor its name."""

from __future__ import annotations

import itertools
import os
import sys
from typing import Any, Callable

from gaia_channel import call
from gaia_imports import after_import

FOLDER = os.getcwd()
PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


def publish(save: Callable[[str], None]) -> None:
    names = (f"figure-{number}.png" for number in itertools.count(1))
    name = next(name for name in names if not os.path.lexists(os.path.join(FOLDER, name)))
    save(os.path.join(FOLDER, name))
    call("show", {"path": name})


def show_image(image: Any, *_: object, **__: object) -> None:
    publish((image if image.mode in PNG_MODES else image.convert("RGB")).save)


def show_figure(figure: Any, *_: object, **__: object) -> None:
    publish(lambda path: figure.savefig(path, bbox_inches="tight"))
    # As in a notebook, the next plot starts on a clean figure.
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close(figure)


def show_open_figures(*_: object, **__: object) -> None:
    pyplot = sys.modules["matplotlib.pyplot"]
    for number in pyplot.get_fignums():
        show_figure(pyplot.figure(number))


def is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def display(*values: Any) -> None:
    """Shows pictures as pictures, and prints anything else."""
    for value in values:
        if is_instance(value, "PIL.Image", "Image"):
            show_image(value)
        elif is_instance(value, "matplotlib.figure", "Figure"):
            show_figure(value)
        elif is_instance(value, "matplotlib.axes", "Axes") or is_instance(value, "matplotlib.image", "AxesImage"):
            show_figure(value.figure)
        else:
            print(repr(value))


def install() -> None:
    after_import("PIL.Image", lambda module: setattr(module.Image, "show", show_image))
    after_import("matplotlib.figure", lambda module: setattr(module.Figure, "show", show_figure))
    after_import("matplotlib.pyplot", lambda module: setattr(module, "show", show_open_figures))
