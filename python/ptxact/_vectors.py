"""Golden vectors, and checks of vector files."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np

from . import _catalogue, _native
from ._catalogue import Form
from ._types import Array


@dataclass(frozen=True, eq=False)
class Vectors:
    """Register bits: an array for each source, and one of results. Iterating gives rows of ints, the result last."""

    form: Form
    operands: tuple[Array, ...]
    results: Array
    metadata: dict[str, str]

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return zip(*map(_ints, (*self.operands, self.results)), strict=True)


def _ints(column: Array) -> Iterator[int]:
    return (
        (int.from_bytes(word.tobytes(), "little") for word in column) if column.dtype.kind == "V" else map(int, column)
    )


@dataclass(frozen=True)
class Mismatch:
    """A row that differs from the emulator. `observed` is None for a result with x or z digits."""

    file: str
    line: int
    form: str
    operands: tuple[int, ...]
    expected: int
    observed: int | None


@dataclass(frozen=True)
class CheckReport:
    """True if no row mismatches. `text` is what `ptxact check` prints."""

    rows: int
    mismatches: int
    excused: int
    first_mismatches: tuple[Mismatch, ...]
    text: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.mismatches == 0

    def __str__(self) -> str:
        return self.text


def _require_whole_numbers(**values: int | None) -> None:
    for name, value in values.items():
        if value is not None and not 0 <= operator.index(value) < 1 << 64:
            raise _native.InputError(f"{name} must be from 0 to 2**64 - 1, and not {value}")


def gen(
    form: str | Form,
    count: int | None = None,
    *,
    seed: int | None = None,
    generator: int | None = None,
    exhaustive: bool = False,
    chip: str | None = None,
) -> Vectors:
    """The rows that `ptxact gen` writes with the same options, as arrays."""
    _require_whole_numbers(count=count, seed=seed, generator=generator)
    form = _catalogue.form(form, chip=chip)
    sources, results, metadata = _native.gen(
        form.name, count=count, seed=seed, generator=generator, exhaustive=exhaustive, chip=chip
    )
    operands = tuple(np.frombuffer(data, source.dtype) for data, source in zip(sources, form.sources, strict=True))
    return Vectors(form, operands, np.frombuffer(results, form.result.dtype), dict(metadata))


def gen_files(
    forms: str | Form | Sequence[str | Form],
    output: str | PathLike[str],
    count: int | None = None,
    *,
    seed: int | None = None,
    generator: int | None = None,
    exhaustive: bool = False,
    operands: str | PathLike[str] | None = None,
    format: str | None = None,
    operands_format: str | None = None,
    tiles: str | None = None,
    chip: str | None = None,
) -> list[Path]:
    """As `ptxact gen -o OUTPUT`: a file for one form, or for patterns a folder. Returns the vector files."""
    _require_whole_numbers(count=count, seed=seed, generator=generator)
    return _native.gen_files(
        [str(forms)] if isinstance(forms, str | Form) else [str(form) for form in forms],
        output,
        count=count,
        seed=seed,
        generator=generator,
        exhaustive=exhaustive,
        operands=operands,
        format=format,
        operands_format=operands_format,
        tiles=tiles,
        chip=chip,
    )


def check(
    *paths: str | PathLike[str],
    form: str | Form | None = None,
    chip: str | None = None,
    format: str | None = None,
    count: int | None = None,
    result_column: str | int | None = None,
    columns: str | Sequence[str] | None = None,
    results: str | PathLike[str] | None = None,
    prefix: str | None = None,
    word_a_line: bool = False,
    isa_only: bool = False,
    coverage: bool = False,
    hits: bool = False,
    show: int = 10,
    junit: str | PathLike[str] | None = None,
    json: str | PathLike[str] | None = None,
    covergroup: str | PathLike[str] | None = None,
) -> CheckReport:
    """As `ptxact check`, with each of its options. A file that is malformed or has no rows raises `InputError`."""
    _require_whole_numbers(count=count, show=show)
    rows, mismatches, excused, first, text = _native.check(
        paths,
        form=str(form or ""),
        chip=chip,
        format=format,
        count=count,
        result_column=None if result_column is None else str(result_column),
        columns=columns.split(",") if isinstance(columns, str) else columns,
        results=results,
        prefix=prefix,
        word_a_line=word_a_line,
        isa_only=isa_only,
        coverage=coverage,
        hits=hits,
        show=show,
        junit=junit,
        json=json,
        covergroup=covergroup,
    )
    return CheckReport(rows, mismatches, excused, tuple(Mismatch(*fields) for fields in first), text)
