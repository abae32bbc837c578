"""The scaled formats, and a tensor in one of them."""

import operator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from . import _convert, _torch, _types
from ._native import InputError
from ._types import DTYPES, Array, Tensor


class Layout(NamedTuple):
    element: str
    block: int = 0
    scale: str = ""
    has_tensor_scale: bool = True


LAYOUTS = {
    "fp8": Layout("e4m3"),
    "fp8_e5m2": Layout("e5m2"),
    "fp6_e2m3": Layout("e2m3"),
    "fp6_e3m2": Layout("e3m2"),
    "fp4": Layout("e2m1"),
    "mxfp8": Layout("e4m3", 32, "ue8m0", False),
    "mxfp8_e5m2": Layout("e5m2", 32, "ue8m0", False),
    "mxfp6_e2m3": Layout("e2m3", 32, "ue8m0", False),
    "mxfp6_e3m2": Layout("e3m2", 32, "ue8m0", False),
    "mxfp4": Layout("e2m1", 32, "ue8m0", False),
    "nvfp4": Layout("e2m1", 16, "ue4m3"),
}


def format_named(name: object) -> str:
    """Also in capitals, or with its element type spelt out, as in `FP8_E4M3`. That type alone means no blocks."""
    for known, layout in LAYOUTS.items():
        if str(name).lower() in (known, f"{known.partition('_')[0]}_{layout.element}"):
            return known
    with suppress(InputError, TypeError, KeyError):
        return {layout: known for known, layout in LAYOUTS.items()}[Layout(_convert.type_named(name, "format"))]
    raise InputError(f"format must be one of {', '.join(LAYOUTS)}, and not {name!r}")


def checked_axis(axis: int, dimensions: int) -> int:
    if not -dimensions <= operator.index(axis) < dimensions:
        raise InputError(f"there is no axis {axis} in a tensor of {dimensions} dimension(s)")
    return axis % dimensions


def checked_tensor_scale(scale: Tensor | float) -> Array:
    """One f32. A Python number is rounded to it, as it is on its way into a kernel."""
    with np.errstate(over="ignore"):
        given = np.float32(scale) if isinstance(scale, int | float) else _convert.widen_halves(scale, "tensor_scale")
    array = _types.elements(given, "f32", "tensor_scale")
    if array.size != 1 or array.dtype != np.float32:
        raise InputError(f"tensor_scale must be one float32, and is {array.dtype} of the shape {array.shape}")
    return array.reshape(())


def _require_fp4(format: str) -> None:
    if LAYOUTS[format_named(format)].element != "e2m1":
        raise InputError(f"only FP4 is packed; the data of {format} has a byte for each element")


class Parts(NamedTuple):
    """A `Quantized`'s fields as arrays of values, known to fit one another."""

    layout: Layout
    data: Array
    scales: Array | None
    tensor_scale: Array | None
    axis: int


@dataclass(frozen=True, eq=False)
class Quantized:
    """A tensor whose values are `data`, times the scale of each one's block, times `tensor_scale`.

    `data` has the tensor's shape. `scales` has too, but for `axis`, along which it has one for each block. A scale that
    the format lacks is None.
    """

    format: str
    data: Tensor
    scales: Tensor | None = None
    tensor_scale: Tensor | float | None = None
    axis: int = -1

    @classmethod
    def from_packed(
        cls,
        format: str,
        packed: Tensor,
        scales: Tensor | None = None,
        tensor_scale: Tensor | float | None = None,
        axis: int = -1,
    ) -> "Quantized":
        """From FP4 data as `packed()` gives it, and as checkpoints store it."""
        _require_fp4(format)
        pairs = _types.elements(_torch.as_array(packed, "packed"), "u8", "packed")
        data = _types.split_nibbles(pairs, checked_axis(axis, pairs.ndim))
        return cls(format, _torch.like(data, packed), scales, tensor_scale, axis)

    @property
    def shape(self) -> tuple[int, ...]:
        return parts_of(self).data.shape

    @property
    def T(self) -> "Quantized":
        """The transpose of a matrix, with the same memory."""
        if self.data.ndim != 2:
            raise InputError(f"only a matrix has a transpose, and the shape is {self.shape}")
        return self.mT

    @property
    def mT(self) -> "Quantized":
        """The transpose of each matrix in the last two axes, with the same memory."""
        last = self.data.ndim - 1
        if last < 1:
            raise InputError(f"only a matrix has a transpose, and the shape is {self.shape}")
        axis = checked_axis(self.axis, last + 1)
        scales = None if self.scales is None else self.scales.swapaxes(-1, -2)
        moved = {last: last - 1, last - 1: last}.get(axis, axis)
        return replace(self, data=self.data.swapaxes(-1, -2), scales=scales, axis=moved)

    def packed(self) -> Tensor:
        """FP4 data as kernels read it: uint8, with two elements along `axis` in a byte, the first in the low half."""
        _require_fp4(self.format)
        parts = parts_of(self)
        return _torch.like(_types.pair_nibbles(np.atleast_1d(parts.data), parts.axis), self.data)


def parts_of(q: Any) -> Parts:
    if not isinstance(q, Quantized):
        raise TypeError(f"a Quantized is needed, not {_types.describe(q)}; convert takes tensors without scales")
    layout = LAYOUTS[format_named(q.format)]
    axis = checked_axis(q.axis, getattr(q.data, "ndim", 0) or 1)
    data = _types.elements(q.data, layout.element, "data", axis).view(DTYPES[layout.element])
    if (q.scales is None) != (layout.block == 0):
        raise InputError(f"{q.format} {'needs' if layout.block else 'has no'} block scales")
    scales = None
    if q.scales is not None:
        scales = _types.elements(q.scales, layout.scale, "scales").view(DTYPES[layout.scale])
        shape = tuple(-(-length // layout.block) if at == axis else length for at, length in enumerate(data.shape))
        if not shape or scales.shape != shape:
            raise InputError(
                f"scales has the shape {scales.shape}, but data of the shape {data.shape} in blocks of {layout.block} "
                f"along axis {axis} needs {shape}"
            )
    return Parts(layout, data, scales, None if q.tensor_scale is None else checked_tensor_scale(q.tensor_scale), axis)
