"""Results for ints and for arrays."""

import warnings
from functools import cache
from typing import Any, overload

import numpy as np

from . import _catalogue, _lanes, _native, _torch, _types
from ._catalogue import Form
from ._lanes import Operand
from ._types import Array, Tensor

_handle = cache(_native.find)


class BitsWarning(UserWarning):
    """An integer that may have been meant as a value was read as a register's bits."""


@overload
def eval(form: str | Form, /, *operands: int, chip: str | None = None) -> int: ...
@overload
def eval(form: str | Form, /, *operands: Operand, out: Tensor | None = None, chip: str | None = None) -> Any: ...
def eval(form: str | Form, /, *operands: Operand, out: Tensor | None = None, chip: str | None = None) -> Any:
    """What an NVIDIA GPU gives for a form such as `fma.rn.f16x2`, on its sources in PTX order.

    An operand is an int or an integer array of register bits, or an array of lane values, with the lanes of
    packed types along its last axis. A PyTorch tensor serves as an array, and gives a tensor. Operands broadcast.
    Ints give an int, bits give unsigned bits, and any lane values give lane values. No dtype is ever converted.
    `out` is a C-contiguous array for the result, and may be an operand.
    With `chip`, such as `"sm_80"`, a form whose bits on that chip are not known raises `InputError`.
    A tensor form gives one element of D. Its sources are a row of A, a column of B, c, and any metadata and scales.
    """
    form = _catalogue.form(form, chip=chip)
    if len(operands) != len(form.sources):
        raise TypeError(f"{form} takes {len(form.sources)} operand(s), and {len(operands)} were given")
    labels = _labels(form.name)
    ints = [operand for operand in operands if type(operand) is int]
    gives_int = len(ints) == len(operands) and out is None
    if gives_int and _handle(form.name) >= 0:
        a, b, c, d, e, *_ = *map(_lanes.checked_bits, ints, form.sources, labels), 0, 0, 0, 0
        return _native.eval(_handle(form.name), a, b, c, d, e)
    arrays = list(map(_lanes.checked_array, operands, form.sources, labels))
    are_lanes = [array.dtype != source.dtype for array, source in zip(arrays, form.sources, strict=True)]
    if any(are_lanes):
        _warn_of_bits(form, operands, labels)
    result = _eval_arrays(form, chip or "", arrays, are_lanes, labels, out)
    if gives_int:
        return int(result)
    if out is not None:
        return out
    if any(map(_torch.is_tensor, operands)):
        return _torch.as_tensor(result)
    return result[()] if result.ndim == 0 else result


def eval_values(spelling: str, *operands: Array | np.generic) -> Array:
    """`eval` with no checks, for a form with one lane in each register, on values of the right dtypes."""
    form = _catalogue.form(spelling)
    results = np.empty(np.broadcast(*operands).shape, form.result.lane_dtype)
    _native.eval_array(form.name, "", operands, results)
    return results


@cache
def _labels(name: str) -> list[str]:
    return [f"operand {letter} of {name}" for letter in "abcdef"]


def _warn_of_bits(form: Form, operands: tuple[Operand, ...], labels: list[str]) -> None:
    """The bits of a single integer are its value, so those need no warning."""
    for operand, source, label in zip(operands, form.sources, labels, strict=False):
        if isinstance(operand, np.ndarray) and operand.ndim != 0:
            continue
        array = _torch.as_array(operand, label)
        is_integer = type(array) is int or (
            array.ndim == 0 and array.dtype.kind == "i" and array.itemsize == source.dtype.itemsize
        )
        if is_integer and (source.lanes > 1 or source.lane_dtype.kind not in "iub"):
            warnings.warn(
                f"{label} is the integer {array}, which is read as the bits of {source.name} and not as a value. "
                f"Give a value as {source.lane_dtype}, or bits as np.{source.dtype}",
                BitsWarning,
                stacklevel=3,
            )


def _eval_arrays(
    form: Form, chip: str, arrays: list[Array], are_lanes: list[bool], labels: list[str], given: Tensor
) -> Array:
    lanes = form.result.lanes
    lane_shape = None
    if lanes > 1 and all(are_lanes) and all(source.lanes == lanes for source in form.sources):
        # Each lane stands alone, so these broadcast value by value, as in NumPy.
        lane_shape = np.broadcast_shapes(*(array.shape for array in arrays))
        if not lane_shape or lane_shape[-1] % lanes:
            raise ValueError(f"{form} needs a last axis that is a multiple of {lanes} lanes; the shape is {lane_shape}")
        arrays = [_lanes.split_last_axis(array, lane_shape[-1], lanes) for array in arrays]

    sources = list(map(_lanes.pack, arrays, form.sources, labels))
    shape = np.broadcast(*sources).shape
    if not any(are_lanes):
        out = _output(given, shape, form.result.dtype)
    else:
        out = _output(given, lane_shape or (shape if lanes == 1 else (*shape, lanes)), form.result.lane_dtype)
        if _lanes.has_nibble_lanes(form.result):
            registers = np.empty(shape, form.result.dtype)
            _native.eval_array(form.name, chip, sources, registers)
            _lanes.unpack_nibbles(registers, out)
            return out
    registers = out if lanes == 1 else out.reshape(-1).view(form.result.dtype).reshape(shape)
    if given is not None:
        sources = [_safe_from(registers, source) for source in sources]
    _native.eval_array(form.name, chip, sources, registers)
    return out


def _output(given: Tensor | None, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    if given is None:
        return np.empty(shape, dtype)
    out = _torch.as_array(given, "out", is_written=True)
    allowed = [dtype, _types.signed(dtype)] if dtype.kind == "u" else [dtype]
    if _torch.is_tensor(given) and dtype in _torch.CODED and not _torch.holds_fp4_pairs(given):
        allowed = [np.dtype(np.uint8)]
    if not isinstance(out, np.ndarray) or out.dtype not in allowed:
        raise TypeError(f"out must be an array or tensor of {' or '.join(map(str, allowed))}")
    if out.shape != shape or not out.flags.c_contiguous or not out.flags.writeable:
        raise ValueError(f"out must be writable, C-contiguous and of the shape {shape}")
    return out.view(dtype)


def _safe_from(results: Array, source: Array) -> Array:
    """The kernels can work in place, but not on arrays that overlap in any other way."""
    if not np.may_share_memory(source, results):
        return source
    same_bytes = source.ctypes.data == results.ctypes.data and source.nbytes == results.nbytes
    return source if same_bytes and source.size == results.size and source.flags.c_contiguous else source.copy()
