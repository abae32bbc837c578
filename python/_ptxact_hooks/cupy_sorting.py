"""CuPy sorts by Thrust's machine code. Its sorts are stable, so each has one result, which NumPy finds as well."""

from __future__ import annotations

from collections.abc import Sequence
from types import ModuleType
from typing import Any

import cupy
import numpy as np


def _on_device(address: int, dtype: Any, shape: Sequence[int]) -> Any:
    memory = cupy.cuda.UnownedMemory(address, 0, None, 0)
    return cupy.ndarray(tuple(shape), dtype, cupy.cuda.MemoryPointer(memory, 0))


def _read(address: int, dtype: Any, shape: Sequence[int]) -> Any:
    if dtype.kind not in "biufc" and dtype.name != "bfloat16":
        raise NotImplementedError(f"CuPy cannot sort {dtype}")
    return _on_device(address, dtype, shape).get()


def _comparable(values: Any) -> Any:
    return values.astype(np.float32) if values.dtype.name == "bfloat16" else values


def _order(values: Any, descending: bool) -> Any:
    """CuPy's order is NumPy's, but that the rows of a complex matrix take all NaNs as equal."""
    keys = _comparable(values)
    if descending:
        keys = ~keys if keys.dtype.kind in "biu" else -keys
    if values.ndim > 1 and values.dtype.kind == "c":
        keys = np.where(np.isnan(keys), complex(np.nan, np.nan), keys)
    return np.argsort(keys, kind="stable")


def sort(dtype: Any, data: int, _workspace: int, shape: Sequence[int], descending: bool = False) -> None:
    values = _read(data, dtype, shape)
    _on_device(data, dtype, shape).set(np.take_along_axis(values, _order(values, descending), -1))


def argsort(
    dtype: Any, indices: int, data: int, _workspace: int, shape: Sequence[int], descending: bool = False
) -> None:
    _on_device(indices, np.intp, shape).set(_order(_read(data, dtype, shape), descending))


def lexsort(dtype: Any, indices: int, keys: int, key_count: int, length: int) -> None:
    _on_device(indices, np.intp, [length]).set(np.lexsort(_comparable(_read(keys, dtype, [key_count, length]))))


def adapt(module: ModuleType) -> None:
    vars(module).update(sort=sort, argsort=argsort, lexsort=lexsort)
