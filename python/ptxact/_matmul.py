"""Matrix products with a tensor core's bits. Only bits are moved here: no value is ever converted."""

from typing import Any

import ml_dtypes
import numpy as np

from . import _native
from ._lanes import Array

# The dtype of each type's values, and the bits that one has.
_TYPES: dict[str, tuple[Any, int]] = {
    "f64": (np.float64, 64),
    "f32": (np.float32, 32),
    "tf32": (np.float32, 32),
    "f16": (np.float16, 16),
    "bf16": (ml_dtypes.bfloat16, 16),
    "e4m3": (ml_dtypes.float8_e4m3fn, 8),
    "e5m2": (ml_dtypes.float8_e5m2, 8),
    "e3m2": (ml_dtypes.float6_e3m2fn, 6),
    "e2m3": (ml_dtypes.float6_e2m3fn, 6),
    "e2m1": (ml_dtypes.float4_e2m1fn, 4),
    "ue4m3": (ml_dtypes.float8_e4m3fn, 8),
    "ue8m0": (ml_dtypes.float8_e8m0fnu, 8),
    "s32": (np.int32, 32),
    "s8": (np.int8, 8),
    "u8": (np.uint8, 8),
    "s4": (ml_dtypes.int4, 4),
    "u4": (ml_dtypes.uint4, 4),
}


def tensor_forms(*patterns: str) -> list[str]:
    """The names of the tensor forms that any of the globs, families or spellings match; with none, of all."""
    return _native.select_tensor(patterns)


def matmul(
    form: str,
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    chip: str | int | None = None,
    scale_a: Array | None = None,
    scale_b: Array | None = None,
    threads: int = 0,
) -> Array:
    """`a @ b + c`, as a kernel gives it that issues the tensor form along K in rising order.

    `a` is M by K, `b` is K by N, and `c` broadcasts to M by N. Each is an array of its type's values, or an unsigned
    one of their bits; the result is bits if they all are. A block-scaled form takes `scale_a`, M by blocks, and
    `scale_b`, blocks by N. A sparse form takes the whole of `a`, zeros and all. `threads` is 0 for every core.
    """
    name, type_a, type_b, type_d, type_scale, block = _native.describe_tensor(form)
    bits_a, bits_b = _bits(a, type_a, "a"), _bits(b, type_b, "b")
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0]:
        raise ValueError(f"a must be M by K and b K by N, but their shapes are {a.shape} and {b.shape}")
    (m, k), n = a.shape, b.shape[1]

    bits_c = None if c is None else _broadcast(_bits(c, type_d, "c"), (m, n), "c")
    if block == 0 and (scale_a is not None or scale_b is not None):
        raise TypeError(f"{name} takes no scales")
    if block != 0 and (scale_a is None or scale_b is None):
        raise TypeError(f"{name} needs scale_a and scale_b, with a scale for each {block} of K")
    scales: list[Array | None] = [None, None]
    if scale_a is not None and scale_b is not None:
        blocks = -(-k // block)
        scales[0] = _broadcast(_bits(scale_a, type_scale, "scale_a"), (m, blocks), "scale_a")
        scales[1] = _broadcast(_bits(scale_b, type_scale, "scale_b"), (blocks, n), "scale_b")

    d = np.empty((m, n), _unsigned(type_d))
    _native.matmul(name, None if chip is None else str(chip), threads, bits_a, bits_b, bits_c, scales[0], scales[1], d)
    given = [(a, type_a), (b, type_b), (c, type_d)]
    has_values = any(array is not None and array.dtype == _TYPES[kind][0] for array, kind in given)
    return d.view(_TYPES[type_d][0]) if has_values or type_d == "s32" else d


def _unsigned(kind: str) -> np.dtype[Any]:
    return np.dtype(f"u{np.dtype(_TYPES[kind][0]).itemsize}")


def _bits(array: Array, kind: str, label: str) -> Array:
    """A view of the array's bits, with its strides."""
    values, width = np.dtype(_TYPES[kind][0]), _TYPES[kind][1]
    unsigned = _unsigned(kind)
    is_array = isinstance(array, np.ndarray | np.generic) and not isinstance(array, np.ma.MaskedArray)
    if is_array and kind == "s4" and array.dtype == np.int8:
        _require_range(array, -8, 7, f"{label} has values")
    elif not is_array or array.dtype not in (values, unsigned):
        found = str(array.dtype) if is_array else f"a {type(array).__name__}"
        raise TypeError(f"{label} must be a NumPy array of {values} ({kind} values) or {unsigned} (bits), not {found}")
    elif array.dtype != values and width < 8:
        _require_range(array, 0, (1 << width) - 1, f"{label} takes a byte for each element of {kind}, and has codes")
    return np.require(np.asarray(array).view(unsigned), requirements="A")


def _require_range(array: Array, least: int, most: int, subject: str) -> None:
    if array.size != 0 and (array.min() < least or array.max() > most):
        raise ValueError(f"{subject} outside {least} to {most}")


def _broadcast(array: Array, shape: tuple[int, int], label: str) -> Array:
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise ValueError(f"{label} has the shape {array.shape}, which does not broadcast to {shape}") from None
