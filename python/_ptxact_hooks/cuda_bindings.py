"""`cuda.bindings` holds NVIDIA's static runtime. Its users find each call in a table, which gets the stand-in's."""

from __future__ import annotations

import ctypes
from types import ModuleType

from . import driver

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_set_pointer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)(
    ("PyCapsule_SetPointer", ctypes.pythonapi)
)


def adapt(module: ModuleType) -> None:
    from cuda.bindings import __version__ as version

    driver.require_release("cuda-bindings", version, 12, 13)
    runtime = ctypes.CDLL(f"libcudart.so.{driver.release_of(version)[0]}")
    for name, capsule in module.__pyx_capi__.items():
        # CUDA 12's header gives some calls their second version's name.
        if name.startswith("cuda") and (call := getattr(runtime, f"{name}_v2", None) or getattr(runtime, name, None)):
            _set_pointer(capsule, ctypes.cast(call, ctypes.c_void_p))
