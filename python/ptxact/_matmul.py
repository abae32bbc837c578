"""Matrix products with a tensor core's bits. NumPy only moves bits here."""

from typing import Any, NamedTuple

import numpy as np

from . import _convert, _native, _quantized, _torch, _types
from ._eval import eval
from ._native import InputError
from ._quantized import Layout, Quantized
from ._types import DTYPES, Array, Tensor


class _TensorForm(NamedTuple):
    name: str
    a: str
    b: str
    d: str
    scale: str
    block: int


class _Factor(NamedTuple):
    data: Array
    scales: Tensor | None
    tensor_scale: Array | None = None


def tensor_forms(*patterns: str) -> list[str]:
    """The names of the tensor forms that any of the globs, families or spellings match; with none, of all."""
    return _native.select_tensor(patterns)


def matmul(
    form: str,
    a: Tensor | Quantized,
    b: Tensor | Quantized,
    c: Tensor | None = None,
    *,
    chip: str | int | None = None,
    scale_a: Tensor | None = None,
    scale_b: Tensor | None = None,
    threads: int = 0,
) -> Tensor:
    """`a @ b + c`, as a kernel gives it that issues the tensor form along K in rising order.

    `a` is M by K, `b` is K by N, and `c` broadcasts to M by N. Each is an array or tensor of its type's values, or an
    integer one of their bits; the result is bits if they all are. A block-scaled form takes `scale_a`, M by blocks, and
    `scale_b`, blocks by N. A sparse form takes the whole of `a`, zeros and all. `threads` is 0 for every core.
    Axes before the last two hold a batch of matrices, and broadcast as in `numpy.matmul`.

    `a` and `b` may be `Quantized`, and then bring their own scales, and an f32 `c` may be given as f16 or bf16. With a
    `tensor_scale`, the sums start from zero, and the result is `fma.rn.f32` of each sum, the product of the tensor
    scales, and `c`.
    """
    spec = _TensorForm(*_native.describe_tensor(form))
    left, right = _factor(spec, "a", a, scale_a), _factor(spec, "b", b, scale_b)
    if left.data.ndim < 2 or right.data.ndim < 2 or left.data.shape[-1] != right.data.shape[-2]:
        raise ValueError(
            f"a must be M by K and b K by N, but their shapes are {left.data.shape} and {right.data.shape}"
        )
    (m, k), n = left.data.shape[-2:], right.data.shape[-1]
    batch = _batch_of(left.data.shape, right.data.shape)
    takes_halves = spec.d == "f32" and (isinstance(a, Quantized) or isinstance(b, Quantized))
    addend = None
    if c is not None:
        addend = _broadcast(_convert.widen_halves(c, "c") if takes_halves else c, spec.d, (*batch, m, n), "c")
    tensor_scales = [factor.tensor_scale for factor in (left, right) if factor.tensor_scale is not None]
    if tensor_scales and spec.d != "f32":
        raise InputError(f"a tensor_scale is applied in f32, and {spec.name} gives {spec.d}")

    scales: list[Array | None] = [None, None]
    if spec.block == 0 and (left.scales is not None or right.scales is not None):
        raise TypeError(f"{spec.name} takes no scales for blocks; a Quantized brings one for a whole tensor")
    if spec.block != 0:
        if left.scales is None or right.scales is None:
            raise TypeError(f"{spec.name} needs scale_a and scale_b, with a scale for each {spec.block} of K")
        blocks = -(-k // spec.block)
        scales[0] = _broadcast(left.scales, spec.scale, (*batch, m, blocks), "scale_a")
        scales[1] = _broadcast(right.scales, spec.scale, (*batch, blocks, n), "scale_b")

    d = np.empty((*batch, m, n), _types.unsigned(spec.d))
    bits_a, bits_b = (_bits(np.broadcast_to(x, batch + x.shape[-2:]) if batch else x) for x in (left.data, right.data))
    bits_c = _bits(None if tensor_scales else addend)
    chip = None if chip is None else str(chip)
    _native.matmul(spec.name, chip, threads, bits_a, bits_b, bits_c, _bits(scales[0]), _bits(scales[1]), d)
    given = [(left.data, spec.a), (right.data, spec.b), (addend, spec.d)]
    if spec.d == "s32" or any(array is not None and array.dtype == DTYPES[kind] for array, kind in given):
        d = d.view(DTYPES[spec.d])
    if tensor_scales:
        _apply_tensor_scales(d, tensor_scales, addend)
    return _torch.like(d, *(x.data if isinstance(x, Quantized) else x for x in (a, b, c, scale_a, scale_b)))


def _batch_of(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return a[:-2] if a[:-2] == b[:-2] else np.broadcast_shapes(a[:-2], b[:-2])
    except ValueError:
        raise ValueError(f"the batch axes of a and b do not broadcast: their shapes are {a} and {b}") from None


def _apply_tensor_scales(sums: Array, scales: list[Array], addend: Array | None) -> None:
    """A kernel's epilogue."""
    alpha = scales[0] if len(scales) == 1 else eval("mul.rn.f32", *scales)
    if addend is None:
        eval("mul.rn.f32", sums, alpha, out=sums)
    else:
        eval("fma.rn.f32", sums, alpha, addend, out=sums)


def _factor(spec: _TensorForm, side: str, given: Tensor | Quantized, scales: Tensor | None) -> _Factor:
    k_axis = -1 if side == "a" else -2
    if not isinstance(given, Quantized):
        k_axis = k_axis if getattr(given, "ndim", 0) > 1 else -1  # The caller refuses such a shape.
        return _Factor(_types.elements(given, getattr(spec, side), side, k_axis), scales)
    parts = _quantized.parts_of(given)
    if scales is not None:
        raise TypeError(f"{side} is Quantized and has its own scales, so scale_{side} cannot be given")
    if not _takes(spec, side, parts.layout):
        forms = (_TensorForm(*_native.describe_tensor(name)) for name in tensor_forms("wgmma", "tcgen05", "mma"))
        fitting = [f.name for f in forms if f.a == f.b and f.d == "f32" and _takes(f, side, parts.layout)]
        dense = "\n  ".join(name for name in fitting if ".sp" not in name)
        raise InputError(f"{side} is {given.format}, which {spec.name} does not take. These do:\n  {dense}")
    if parts.scales is not None and parts.data.ndim > 1 and parts.axis != (axis := k_axis % parts.data.ndim):
        raise InputError(
            f"the blocks of {side} must run along K; give its .T (.mT for a batch), or quantize it with axis={axis}"
        )
    return _Factor(parts.data, parts.scales, parts.tensor_scale)


def _takes(spec: _TensorForm, side: str, layout: Layout) -> bool:
    same_blocks = spec.block == layout.block and (spec.block == 0 or spec.scale == layout.scale)
    return same_blocks and getattr(spec, side) == layout.element


def _bits(array: Array | None) -> Any:
    """A view, with the array's strides."""
    return None if array is None else np.require(array.view(f"u{array.itemsize}"), requirements="A")


def _broadcast(given: Tensor, kind: str, shape: tuple[int, ...], label: str) -> Array:
    array = _types.elements(given, kind, label)
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise ValueError(f"{label} has the shape {array.shape}, which does not broadcast to {shape}") from None
