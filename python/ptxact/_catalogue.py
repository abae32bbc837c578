"""Forms and their registers."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from . import _native

_LANE_DTYPES: dict[str, Any] = {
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
    "u8": np.uint8,
    "s8": np.int8,
    "u16": np.uint16,
    "s16": np.int16,
    "u32": np.uint32,
    "s32": np.int32,
    "b32": np.uint32,
    "f64": np.float64,
    "u64": np.uint64,
    "s64": np.int64,
    "b16": np.uint16,
    "b64": np.uint64,
    "pred": np.bool_,
}


@dataclass(frozen=True)
class Register:
    """What a source or a result holds, such as `f16x2`. Lane 0 is the least significant."""

    name: str
    lanes: int
    bits: int

    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype of whole registers' bits."""
        return np.dtype(f"u{self.bits // 8}")

    @property
    def lane_dtype(self) -> np.dtype[Any]:
        """The dtype of single lanes' values."""
        dtype: np.dtype[Any] = np.dtype(_LANE_DTYPES[self.name.partition("x")[0]])
        return dtype


@dataclass(frozen=True)
class Form:
    """One PTX instruction with its modifiers."""

    name: str
    family: str
    sources: tuple[Register, ...]
    result: Register
    lowest_target: str

    def __str__(self) -> str:
        return self.name


@cache
def _spelled(spelling: str) -> Form:
    name, family, sources, result, lowest_target = _native.describe(spelling)
    return Form(name, family, tuple(Register(*source) for source in sources), Register(*result), lowest_target)


def form(spelling: str | Form, *, chip: str | None = None) -> Form:
    """The form with this name, in any spelling that ptxas takes.

    An illegal one raises `InputError`, and so does one whose bits on `chip` are not known.
    """
    if chip is not None:
        _native.require_on(chip, str(spelling))
    return _spelled(str(spelling))


def forms(*patterns: str) -> list[Form]:
    """The forms that any of the globs, family names or spellings match; with none, all of them."""
    return [form(name) for name in _native.select(patterns)]
