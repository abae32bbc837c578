"""The scale recipes. Each step is one of the catalogue's instructions; NumPy only moves bits."""

from functools import cache

import numpy as np

from . import _convert, _quantized, _torch
from ._convert import grouped, round_to, ungrouped, widen
from ._eval import eval_values
from ._native import InputError
from ._quantized import Layout, Quantized
from ._types import Array, Tensor

_ZERO = np.float32(0)
_INFINITY = np.float32("inf")
_LEAST_NORMAL = np.finfo(np.float32).smallest_normal


def quantize(
    x: Tensor,
    format: str,
    *,
    axis: int = -1,
    tensor_scale: Tensor | float | None = None,
    scale_rounding: str | None = None,
    rounding: str = "rn",
    seed: int | None = None,
    random_bits: Tensor | None = None,
) -> Quantized:
    """`x` in a scaled format, such as "fp8", "mxfp8", "mxfp4" or "nvfp4", with its blocks along `axis`.

    `tensor_scale` replaces the one that "fp8" and "nvfp4" compute from the largest magnitude. An MX format's
    `scale_rounding` is "ceil", the default, under which no element saturates, or "floor", as in the OCP specification.
    `rounding` is the elements': "rn", or "rs" with a `seed` or `random_bits`, a word for each four along `axis`.
    """
    format = _quantized.format_named(format)
    layout = _quantized.LAYOUTS[format]
    kind, values = _convert.read(x)
    if kind == "f64":
        raise TypeError("x is float64, and the recipes work in f32; give ptxact.convert(x, 'f32')")
    if tensor_scale is not None and not layout.has_tensor_scale:
        raise InputError(f"{format} has no tensor_scale")
    if scale_rounding not in ((None, "ceil", "floor") if layout.scale == "ue8m0" else (None,)):
        raise InputError(
            f"scale_rounding is 'ceil' or 'floor', for MX formats alone; not {scale_rounding!r} for {format}"
        )
    axis = _quantized.checked_axis(axis, values.ndim if layout.block else values.ndim or 1)
    words = _convert.random_words(rounding, seed, random_bits, values.shape, 4, axis)

    wide = widen(values, kind)
    whole = None
    if layout.has_tensor_scale:
        whole = _tensor_scale(wide, layout) if tensor_scale is None else _given_scale(tensor_scale)
    scales = None
    if layout.block:
        blocks = grouped(wide, layout.block, axis)
        amax = _amax(blocks, axis + 1)
        scales = _mx_scales(amax, layout, scale_rounding) if whole is None else _nv_scales(amax, layout, whole)
        scaled = ungrouped(eval_values("div.rn.f32", blocks, _divisors(scales, layout, whole)), wide.shape, axis)
    else:
        assert whole is not None
        scaled = eval_values("div.rn.f32", wide, whole)
    if words is None:
        data = round_to(scaled, layout.element, rounding)
    else:
        rows = round_to(np.atleast_1d(scaled).swapaxes(axis, -1), layout.element, rounding, words.swapaxes(axis, -1))
        data = np.ascontiguousarray(rows.swapaxes(axis, -1)).reshape(values.shape)

    return Quantized(
        format,
        _torch.like(data, x),
        None if scales is None else _torch.like(scales.squeeze(axis + 1), x),
        None if whole is None else _torch.like(whole, x),
        axis,
    )


def dequantize(q: Quantized, to: object = "f32") -> Tensor:
    """Each element times its block's scale, times the tensor's, in f32; then converted to `to`, to nearest even."""
    target = _convert.type_named(to, "to")
    layout, data, scales, whole, axis = _quantized.parts_of(q)
    values = widen(data, layout.element)
    if scales is not None:
        factors = np.expand_dims(_widen_scales(scales, layout), axis + 1)
        values = ungrouped(eval_values("mul.rn.f32", grouped(values, layout.block, axis), factors), data.shape, axis)
    if whole is not None:
        values = eval_values("mul.rn.f32", values, whole)
    result = values if target == "f32" else round_to(values, target)
    return _torch.as_tensor(result) if _torch.is_dtype(to) else _torch.like(result, q.data)


@cache
def _largest(kind: str) -> np.float32:
    """What infinity saturates to."""
    return np.float32(widen(round_to(np.array(_INFINITY), kind), kind))


def _amax(values: Array, axis: int) -> Array:
    """The largest magnitude along the axis, which stays, or NaN if there is a NaN or an infinity."""
    most, before = values, (slice(None),) * axis
    while True:
        length = most.shape[axis]
        # Both ways keep the runs in memory long. Of an odd length, the middle one is in both halves.
        half = (length + 1) // 2
        by_neighbours = axis == most.ndim - 1 and length % 2 == 0 and length < most.size
        parts = (slice(0, None, 2), slice(1, None, 2)) if by_neighbours else (slice(half), slice(-half, None))
        most = eval_values("max.NaN.xorsign.abs.f32", *(most[(*before, part)] for part in parts))
        if half == 1:
            break
    most = eval_values("abs.f32", most)
    return eval_values("fma.rn.f32", most, _ZERO, most)  # Infinity times zero is NaN.


def _tensor_scale(values: Array, layout: Layout) -> Array:
    reach = np.array(_largest(layout.element))
    if layout.block:
        reach = eval_values("mul.rn.f32", reach, _largest("e4m3"))
    amax = _amax(values.ravel("K"), 0)[0] if values.size else _ZERO
    return eval_values("max.NaN.f32", eval_values("div.rn.f32", amax, reach), _LEAST_NORMAL)


def _given_scale(given: Tensor | float) -> Array:
    scale = _quantized.checked_tensor_scale(given).copy()
    if not _LEAST_NORMAL <= scale < _INFINITY:
        raise InputError(f"tensor_scale must be a finite f32 of at least 2**-126, and is {scale}")
    return scale


def _mx_scales(amax: Array, layout: Layout, scale_rounding: str | None) -> Array:
    """Both roundings go the same way, so the power of two is that of the exact quotient."""
    if scale_rounding == "floor":
        top_power = widen(round_to(np.array(_largest(layout.element)), "ue8m0", "rz"), "ue8m0")
        return round_to(eval_values("div.rz.f32", amax, top_power), "ue8m0", "rz")
    return round_to(eval_values("div.rp.f32", amax, _largest(layout.element)), "ue8m0", "rp")


def _nv_scales(amax: Array, layout: Layout, whole: Array) -> Array:
    return round_to(eval_values("div.rn.f32", eval_values("div.rn.f32", amax, _largest(layout.element)), whole), "e4m3")


def _widen_scales(scales: Array, layout: Layout) -> Array:
    if layout.scale == "ue8m0":
        return widen(scales, "ue8m0")
    return eval_values("abs.f32", widen(scales, "e4m3"))  # Tensor cores ignore the sign bit of ue4m3.


def _divisors(scales: Array, layout: Layout, whole: Array | None) -> Array:
    divisors = _widen_scales(scales, layout)
    if whole is None:
        return divisors
    divisors = eval_values("mul.rn.f32", divisors, whole)
    # Under a scale of zero, the elements become zeros too.
    return eval_values("selp.f32", _INFINITY, divisors, eval_values("setp.eq.f32", divisors, _ZERO))
