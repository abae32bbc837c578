"""CuPy's CUB holds NVIDIA's static runtime, whose errors it drops: a sum would be 0. Its own kernels do instead."""

from __future__ import annotations

import os
from types import ModuleType

from . import driver


def adapt(module: ModuleType) -> None:
    driver.require_release("CuPy", module.__version__, 14)
    if driver.release_of(module.__version__) < (14, 3):
        driver.refuse(
            f"CuPy {module.__version__} makes every call through NVIDIA's static runtime. Install 14.3 or later"
        )
    os.environ["CUPY_ACCELERATORS"] = ""
