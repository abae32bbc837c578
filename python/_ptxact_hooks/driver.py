"""The stand-in driver, as the hooks call it."""

from __future__ import annotations

import ctypes
import re
from typing import NoReturn

FINDING, REFUSAL, CPU_OPERATOR = 1, 2, 4

library = ctypes.CDLL("libcuda.so.1")
library.ptxact_host_view.argtypes = [ctypes.c_uint64]
library.ptxact_host_view.restype = ctypes.c_void_p
library.ptxact_take_report.restype = ctypes.c_char_p
library.cuStreamSynchronize.argtypes = [ctypes.c_void_p]


def refuse(message: str) -> NoReturn:
    """Raises, and has `ptxact emulate` fail even if the program catches that."""
    library.ptxact_report(REFUSAL, message.encode())
    library.cuCtxSynchronize()  # The exception is the error, so the next wait need not fail too.
    raise RuntimeError(f"ptxact: {message}")


def release_of(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def require_release(package: str, version: str, *majors: int) -> None:
    """A hook that changes a package's insides may do nothing in another release, and so give wrong results."""
    if release_of(version)[0] not in majors:
        refuse(f"{package} {version} is not a release that ptxact knows. Install {' or '.join(map(str, majors))}")
