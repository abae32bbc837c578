"""PTX's types, and the dtypes that hold them."""

from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from . import _torch

Array: TypeAlias = NDArray[Any]
# A NumPy array or a PyTorch tensor. Naming the second would make PyTorch a need of every type checker.
Tensor: TypeAlias = Any

_FLOATS = {
    "f64": np.float64,
    "f32": np.float32,
    "tf32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "ue8m0": ml_dtypes.float8_e8m0fnu,
}
_INTEGERS = {
    letter + str(bits): kind + str(bits // 8)
    for letter, kind in [("s", "i"), ("u", "u"), ("b", "u")]
    for bits in (8, 16, 32, 64)
}
_OTHERS = {
    "ue4m3": ml_dtypes.float8_e4m3fn,
    "e2m1p4": ml_dtypes.float4_e2m1fn,
    "s2f6": np.int8,  # No dtype has a fixed point, so this counts sixty-fourths.
    "s4": ml_dtypes.int4,
    "u4": ml_dtypes.uint4,
    "pred": np.bool_,
}

FLOAT_TYPES = tuple(_FLOATS)
DTYPES: dict[str, np.dtype[Any]] = {name: np.dtype(dtype) for name, dtype in (_FLOATS | _INTEGERS | _OTHERS).items()}
# These take a byte each, of which they use the low bits.
_NARROW_BITS = {"e2m3": 6, "e3m2": 6, "e2m1": 4, "s4": 4, "u4": 4}


def unsigned(kind: str) -> np.dtype[Any]:
    return np.dtype(f"u{DTYPES[kind].itemsize}")


def signed(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(f"i{dtype.itemsize}")


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic) and not isinstance(value, np.ma.MaskedArray)


def container(given: object) -> str:
    return "a tensor" if _torch.is_tensor(given) else "a NumPy array"


def describe(value: Any) -> str:
    """What was given, for a message that refuses it."""
    if isinstance(value, np.ma.MaskedArray):
        return "a masked array"
    return str(value.dtype) if is_array(value) else f"a {type(value).__name__}"


def require_range(array: Array, least: int, most: int, subject: str) -> None:
    if array.size != 0 and (array.min() < least or array.max() > most):
        raise ValueError(f"{subject} outside {least} to {most}")


def pair_nibbles(values: Array, axis: int = -1) -> Array:
    """Bytes of two 4-bit elements along the axis, the first in the low half. An odd one out gets a zero beside it."""
    nibbles = np.moveaxis(values.view(np.uint8), axis, -1)
    pairs = nibbles[..., 0::2] & 15
    pairs[..., : nibbles.shape[-1] // 2] |= nibbles[..., 1::2] << 4
    return np.ascontiguousarray(np.moveaxis(pairs, -1, axis))


def split_nibbles(pairs: Array, axis: int = -1) -> Array:
    """The e2m1 values that `pair_nibbles` paired."""
    last = np.moveaxis(np.atleast_1d(pairs), axis, -1)
    nibbles = np.stack([last & 15, last >> 4], axis=-1).reshape(*last.shape[:-1], 2 * last.shape[-1])
    return np.moveaxis(nibbles, -1, axis).view(DTYPES["e2m1"])


def elements(given: Tensor, kind: str, label: str, pair_axis: int = -1) -> Array:
    """An array with an item for each element, in the dtype of its values, or in the unsigned one if it was bits.

    It is a view, but for PyTorch's pairs of FP4, which are split along `pair_axis`.
    """
    array, values, bits = _torch.as_array(given, label), DTYPES[kind], unsigned(kind)
    if _torch.holds_fp4_pairs(given):
        if kind != "e2m1":
            raise TypeError(f"{label} must hold {kind}, and not {given.dtype}")
        return split_nibbles(array, pair_axis)
    # A negative integer given for an unsigned one is more likely a mistake than its bits.
    allowed = (values, bits) if kind in ("u8", "u4") else (values, bits, signed(bits))
    if not is_array(array) or array.dtype not in allowed:
        wanted = f"{container(given)} of {values} ({kind} values) or {bits} (bits)"
        raise TypeError(f"{label} must be {wanted}, not {describe(array)}")
    array = np.asarray(array)
    if array.dtype == values:
        return array
    if kind == "s4" and array.dtype == np.int8:
        require_range(array, -8, 7, f"{label} has values")
    elif kind in _NARROW_BITS:
        subject = f"{label} takes a byte for each element of {kind}, and has codes"
        require_range(array, 0, (1 << _NARROW_BITS[kind]) - 1, subject)
    return array.view(values if _torch.is_tensor(given) and values in _torch.CODED else bits)
