"""CuPy's CUB holds NVIDIA's static runtime, whose errors it drops: a sum would be 0. Its own kernels do instead."""

from __future__ import annotations

import os
from types import ModuleType

from . import driver


def adapt(module: ModuleType) -> None:
    driver.require_release("CuPy", module.__version__, 14)
    os.environ["CUPY_ACCELERATORS"] = ""
