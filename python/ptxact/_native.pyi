from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Path: TypeAlias = str | PathLike[str]
_Register: TypeAlias = tuple[str, int, int]
_Mismatch: TypeAlias = tuple[str, int, str, tuple[int, ...], int, int | None]

version: str

class InputError(ValueError): ...

def describe(form: str, /) -> tuple[str, str, list[_Register], _Register, str]: ...
def select(patterns: Sequence[str], /) -> list[str]: ...
def find(form: str, /) -> int: ...
def eval(handle: int, a: int, b: int, c: int, d: int, e: int, /) -> int: ...
def require_on(chip: str, form: str, /) -> None: ...
def eval_array(form: str, sources: Sequence[NDArray[np.uint8]], results: NDArray[np.uint8], /) -> None: ...
def gen(
    form: str, count: int | None, seed: int | None, generator: int | None, exhaustive: bool, /
) -> tuple[list[bytearray], bytearray, list[tuple[str, str]]]: ...
def gen_files(
    patterns: Sequence[str],
    output: _Path,
    count: int | None,
    seed: int | None,
    generator: int | None,
    exhaustive: bool,
    operands: _Path | None,
    format: str,
    /,
) -> list[Path]: ...
def check(
    paths: Sequence[_Path], form: str, format: str, count: int | None, isa_only: bool, show: int, coverage: bool, /
) -> tuple[int, int, int, list[_Mismatch], str]: ...
def describe_tensor(form: str, /) -> tuple[str, str, str, str, str, int]: ...
def select_tensor(patterns: Sequence[str], /) -> list[str]: ...
def matmul(
    form: str,
    chip: str | None,
    threads: int,
    a: NDArray[np.generic],
    b: NDArray[np.generic],
    c: NDArray[np.generic] | None,
    scale_a: NDArray[np.generic] | None,
    scale_b: NDArray[np.generic] | None,
    d: NDArray[np.generic],
    /,
) -> None: ...
