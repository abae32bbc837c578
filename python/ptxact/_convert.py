"""Whole tensors through `cvt`, element i giving element i. NumPy only moves bits here."""

import operator
from functools import cache
from typing import Any

import numpy as np

from . import _catalogue, _torch, _types
from ._eval import eval, eval_values
from ._native import InputError
from ._types import DTYPES, FLOAT_TYPES, Array, Tensor

# PTX has only saturating conversions to these.
NARROW = ("e4m3", "e5m2", "e2m3", "e3m2", "e2m1")
_ROUNDINGS = ("rn", "rna", "rz", "rm", "rp", "rs")


def convert(
    x: Tensor,
    to: object,
    *,
    rounding: str = "rn",
    satfinite: bool | None = None,
    relu: bool = False,
    seed: int | None = None,
    random_bits: Tensor | None = None,
    source: object = None,
) -> Tensor:
    """Each element as the GPU's `cvt` converts it, in an array or tensor of the same shape.

    `to` is a PTX type, such as "e4m3", or a dtype. `rounding`, `satfinite` and `relu` are the instruction's modifiers;
    FP8, FP6 and FP4 always saturate. Stochastic rounding, "rs", needs a `seed`, or `random_bits`: 32 for each
    instruction, which takes four neighbours along the last axis, or two for f16 and bf16. `source` is the type of `x`
    if it is given as bits.
    """
    target = type_named(to, "to")
    kind, values = read(x, source)
    words = random_words(rounding, seed, random_bits, values.shape, group_of(target))
    if kind != "f64":
        values, kind = widen(values, kind), "f32"
    result = round_to(values, target, rounding, words, satfinite=satfinite, relu=relu, kind=kind)
    return _torch.as_tensor(result) if _torch.is_dtype(to) else _torch.like(result, x)


def type_named(name: Any, label: str) -> str:
    if isinstance(name, str) and (spelt := name.lower().replace("fp", "f")) in FLOAT_TYPES:
        return spelt
    if _torch.is_dtype(name) and "_x2" in str(name):
        raise InputError(
            f"{label} cannot be {name}, which holds two elements: give 'e2m1'. Quantized.packed() pairs them"
        )
    dtype = _torch.numpy_dtype(name, label) if _torch.is_dtype(name) else name
    for kind in FLOAT_TYPES:
        # NumPy would read None as float64, and "f8" too.
        if dtype is not None and (DTYPES[kind].name == dtype if isinstance(dtype, str) else DTYPES[kind] == dtype):
            return kind
    hint = ". Formats with scales are for quantize" if "fp" in str(name).lower() else ""
    raise InputError(f"{label} must be one of {', '.join(FLOAT_TYPES)}, or its dtype, and not {name!r}{hint}")


def read(x: Tensor, source: object = None) -> tuple[str, Array]:
    """The type of a tensor of floating-point values, and its elements."""
    if source is not None:
        kind = type_named(source, "source")
    elif _torch.holds_fp4_pairs(x):
        kind = "e2m1"
    else:
        array = _torch.as_array(x, "x")
        kind = next((kind for kind in FLOAT_TYPES if _types.is_array(array) and array.dtype == DTYPES[kind]), "")
        if not kind:
            hint = "; convert reads bits with source=" if _types.is_array(array) and array.dtype.kind in "iu" else ""
            raise TypeError(
                f"x must be an array or tensor of floating-point values, not {_types.describe(array)}{hint}"
            )
    return kind, _types.elements(x, kind, "x").view(DTYPES[kind])


def widen(values: Array, kind: str) -> Array:
    """As f32, which holds every value of a narrower type."""
    if kind in ("f32", "tf32"):
        return values
    if kind in ("f16", "bf16"):
        return eval_values(f"cvt.f32.{kind}", values)
    half = "bf16" if kind == "ue8m0" else "f16"
    pairs = eval(f"cvt.rn.{half}x2.{kind}x2", grouped(values.reshape(-1), 2))
    return widen(ungrouped(pairs, (values.size,)).reshape(values.shape), half)


def widen_halves(given: Tensor, label: str) -> Tensor:
    """f16 or bf16 as f32. Anything else stays as it is."""
    array = _torch.as_array(given, label)
    halves = [kind for kind in ("f16", "bf16") if _types.is_array(array) and array.dtype == DTYPES[kind]]
    return widen(array, halves[0]) if halves else given


def group_of(target: str) -> int:
    """The elements that share 32 random bits."""
    return 4 if target in NARROW else 2


def grouped(values: Array, size: int, axis: int = -1) -> Array:
    """Cuts the axis in two, the groups and their members, and fills the last group with zeros."""
    shape = values.shape or (1,)
    axis %= len(shape)
    before, length, after = shape[:axis], shape[axis], shape[axis + 1 :]
    count = -(-length // size)
    if length % size:
        whole = np.zeros((*before, count * size, *after), values.dtype)
        whole[(slice(None),) * axis + (slice(length),)] = values
        values = whole
    return values.reshape(*before, count, size, *after)


def ungrouped(groups: Array, shape: tuple[int, ...], axis: int = -1) -> Array:
    axis %= groups.ndim - 1
    lengths = groups.shape
    whole = groups.reshape(*lengths[:axis], lengths[axis] * lengths[axis + 1], *lengths[axis + 2 :])
    return np.ascontiguousarray(whole[tuple(map(slice, shape or (1,)))]).reshape(shape)


def random_words(
    rounding: str, seed: int | None, given: Tensor | None, shape: tuple[int, ...], group: int, axis: int = -1
) -> Array | None:
    """For "rs", a word for each group of elements along the axis."""
    if rounding != "rs":
        if seed is not None or given is not None:
            raise InputError(f"seed and random_bits are for rounding='rs', and it is {rounding!r}")
        return None
    if (seed is None) == (given is None):
        raise InputError("rounding='rs' needs either a seed or random_bits")
    lengths = list(shape or (1,))
    lengths[axis] = -(-lengths[axis] // group)
    if seed is not None:
        if operator.index(seed) < 0:
            raise InputError(f"seed cannot be negative, and is {seed}")
        # NumPy promises to keep this stream, and not those of its Generator.
        return np.random.PCG64(seed).random_raw(tuple(lengths)).astype(np.uint32)
    words = np.asarray(_torch.as_array(given, "random_bits"))
    if words.dtype.kind not in "iu" or words.itemsize < 4:
        raise TypeError(f"random_bits must be integers of 32 bits, not {words.dtype}")
    _types.require_range(words, -(1 << 31), (1 << 32) - 1, "random_bits has words")
    try:
        return np.broadcast_to(words.astype(np.uint32, copy=False), lengths)
    except ValueError:
        raise ValueError(
            f"random_bits has the shape {words.shape}, but a word for each {group} elements makes {tuple(lengths)}"
        ) from None


def round_to(
    values: Array,
    target: str,
    rounding: str = "rn",
    words: Array | None = None,
    *,
    satfinite: bool | None = None,
    relu: bool = False,
    kind: str = "f32",
) -> Array:
    """A new array, from one `cvt` of f32 or f64 values."""
    if target in NARROW and satfinite is False:
        raise InputError(f"every conversion to {target} saturates, so satfinite cannot be False")
    if kind == "f64" and target not in ("f64", "f32", "f16", "bf16"):
        raise InputError(f"no instruction converts f64 to {target}; convert it to f32 first, which rounds twice")
    modifiers = ".relu" * relu + ".satfinite" * bool(satfinite or target in NARROW)
    if target in (kind, "f64"):
        if modifiers or rounding not in _ROUNDINGS[:-1]:
            raise InputError(f"a conversion to {target} is exact here, and takes no rounding, relu or satfinite")
        return values.copy() if target == kind else eval_values("cvt.f64.f32", values)
    form = _instruction(rounding, modifiers, target, kind)
    if form.result.lanes == 1:
        return eval_values(form.name, values)
    # Only the groups of "rs" matter, and one long row is the quickest.
    rows = values.reshape(-1) if words is None else values
    groups = grouped(rows, form.result.lanes)
    top_lane_first = [groups[..., lane] for lane in reversed(range(form.result.lanes))]
    lanes = eval(form, *top_lane_first, *([] if words is None else [words]))
    return ungrouped(lanes, rows.shape).reshape(values.shape)


@cache
def _instruction(rounding: str, modifiers: str, target: str, kind: str) -> _catalogue.Form:
    def find(mode: str) -> _catalogue.Form | None:
        lanes = f"x{group_of(target)}" if mode == "rs" else "x2" * (target in (*NARROW, "ue8m0"))
        try:
            return _catalogue.form(f"cvt.{mode}{modifiers}.{target}{lanes}.{kind}")
        except InputError:
            return None

    if rounding in _ROUNDINGS and (form := find(rounding)):
        return form
    legal = " or ".join(repr(mode) for mode in _ROUNDINGS if find(mode))
    raise InputError(
        f"PTX has no cvt{modifiers} from {kind} to {target}"
        + (f" with rounding={rounding!r}; give {legal}" if legal else "")
    )
