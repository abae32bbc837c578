"""Forms and their registers."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from . import _native
from ._types import DTYPES


@dataclass(frozen=True)
class Register:
    """What a source or a result holds, such as `f16x2`. Lane 0 is the least significant."""

    name: str
    lanes: int
    bits: int

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The dtype of whole registers' bits. A tensor form's row or column of over 64 is little-endian bytes."""
        return np.dtype(f"{'u' if self.bits <= 64 else 'V'}{self.bits // 8}")

    @cached_property
    def lane_dtype(self) -> np.dtype[Any]:
        """The dtype of single lanes' values."""
        return DTYPES[self.name.partition("x")[0]]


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
def _spelled(spelling: str, chip: str) -> Form:
    name, family, sources, result, lowest_target = _native.describe(spelling, chip)
    return Form(name, family, tuple(Register(*source) for source in sources), Register(*result), lowest_target)


def form(spelling: str | Form, *, chip: str | None = None) -> Form:
    """The form with this name, in any spelling that ptxas takes.

    An illegal one raises `InputError`, and so does one whose bits on `chip` are not known.
    """
    return _spelled(str(spelling), chip or "")


def forms(*patterns: str) -> list[Form]:
    """The forms that any of the globs, family names or spellings match; with none, all of them."""
    return [form(name) for name in _native.select(patterns)]
