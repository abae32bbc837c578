"""Operands as arrays of whole registers. Only bits are moved here: no value is ever converted."""

from typing import TypeAlias

import numpy as np

from . import _torch, _types
from ._catalogue import Register
from ._types import Array, Tensor

Operand: TypeAlias = int | np.generic | Array | Tensor


def checked_bits(value: int, register: Register, label: str) -> int:
    if not 0 <= value < 1 << register.bits:
        raise OverflowError(f"{label} is the register's bits, from 0 to 2**{register.bits} - 1, and not {value}")
    return value


def checked_array(operand: Operand, register: Register, label: str) -> Array:
    """The operand in the dtype of the register's bits or of its lanes."""
    if type(operand) is np.ndarray and operand.dtype in (register.lane_dtype, register.dtype):
        return operand
    if type(operand) is int:
        word = checked_bits(operand, register, label).to_bytes(register.dtype.itemsize, "little")
        return np.frombuffer(word, register.dtype).reshape(())
    if _torch.holds_fp4_pairs(operand) and not has_nibble_lanes(register):
        raise TypeError(f"{label} must hold {register.name}, and not FP4")
    array = _torch.as_array(operand, label)
    if _torch.holds_fp4_pairs(operand):
        return _types.split_nibbles(array[..., None])
    if _types.is_array(array):
        if array.dtype in (register.dtype, register.lane_dtype):
            return np.asarray(array)
        if register.bits <= 64 and array.dtype == _types.signed(register.dtype):
            return np.asarray(array).view(register.dtype)
    lanes = "" if register.lane_dtype == register.dtype else f", or of {register.lane_dtype} (lane values)"
    wanted = f"{_types.container(operand)} of {register.dtype} (bits){lanes}"
    raise TypeError(f"{label} must be an int or {wanted}, and not {_types.describe(array)}")


def has_nibble_lanes(register: Register) -> bool:
    """ml_dtypes gives each 4-bit lane a byte of its own, so these cannot be viewed as registers."""
    return register.bits == 4 * register.lanes


def pack(array: Array, register: Register, label: str) -> Array:
    """Registers from lanes along the last axis: a view, wherever the lanes lie side by side."""
    if array.dtype == register.dtype or register.lanes == 1:
        return array.view(register.dtype)
    if array.shape[-1:] != (register.lanes,):
        raise ValueError(
            f"{label} has the shape {array.shape}, but its last axis must hold the {register.lanes} lanes of "
            f"{register.name}; try .reshape(-1, {register.lanes})"
        )
    if has_nibble_lanes(register):
        array = _types.pair_nibbles(array)
    if array.strides[-1] != array.itemsize:
        array = np.ascontiguousarray(array)
    return array.view(register.dtype)[..., 0]


def unpack_nibbles(registers: Array, lanes: Array) -> None:
    lanes.reshape(-1)[:] = _types.split_nibbles(registers.reshape(-1).view(np.uint8))


def split_last_axis(array: Array, length: int, lanes: int) -> Array:
    """Broadcasts the last axis to `length`, and cuts it into registers of `lanes` lanes."""
    rows = array.shape[:-1]
    return np.broadcast_to(array, (*rows, length)).reshape(*rows, length // lanes, lanes)
