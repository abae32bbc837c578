"""Prints digests of CuPy's sorts and random numbers, which come from machine code on a GPU and from hooks here."""

import hashlib
import sys

import cupy
import numpy as np

LARGE = int(sys.argv[1]) if sys.argv[1:] else 4200  # More draws than cuRAND has states.


def show(name, *arrays):
    digest = hashlib.sha256(b"".join(f"{a.dtype}{a.shape}".encode() + a.get().tobytes() for a in arrays))
    print(name, digest.hexdigest()[:16])


def awkward(dtype, count):
    """Many equal values, both zeros, and NaNs of both signs and several payloads."""
    words = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)
    if dtype.kind == "c":
        return awkward(np.dtype(f"f{dtype.itemsize // 2}"), 2 * count)[
            np.argsort(np.r_[words, words + 7], kind="stable")
        ].view(dtype)
    if dtype.kind != "f":
        return (words % 7 - 3).astype(dtype)
    values = np.array([0, -0.0, 1, -1, 2.5, np.inf, -np.inf, np.nan, -np.nan], dtype)[words % 9]
    values.view(f"u{dtype.itemsize}")[np.isnan(values) & (words % 2 == 0)] += 1
    return values


for dtype in map(np.dtype, "?bHlefdFD"):
    row = cupy.asarray(awkward(dtype, 600))
    table = cupy.asarray(row.get().reshape(3, 200))
    show(f"sort {dtype}", cupy.sort(row), row.argsort())
    show(f"sort rows of {dtype}", cupy.sort(table), table.argsort())
    show(f"lexsort {dtype}", cupy.lexsort(table))

state = cupy.random.RandomState(2**40 + 7)
for dtype in "float32", "float64":
    for size in 5, LARGE:
        show(f"uniform {dtype} {size}", state.random_sample(size, dtype))
        show(f"normal {dtype} {size}", state.normal(0.1, 1.7, size, dtype))
        show(f"lognormal {dtype} {size}", state.lognormal(0.1, 0.7, size, dtype))
state.seed(3)
show("integers", state.randint(-5, 1000, 50), state.permutation(20), state.choice(50, 4, replace=False))

for bits in cupy.random.XORWOW, cupy.random.MRG32k3a, cupy.random.Philox4x3210:
    generator = cupy.random.Generator(bits(5, size=256))
    for dtype in "float32", "float64":
        by_columns = cupy.empty((3, 2), dtype, order="F")
        show(f"{bits.__name__} random {dtype}", generator.random(300, dtype), generator.uniform(-1, 3.3, 7, dtype))
        show(
            f"{bits.__name__} normal {dtype}",
            generator.standard_normal(601, dtype),
            generator.standard_normal(None, dtype, by_columns),
        )
    show(f"{bits.__name__} exponential", generator.exponential(2, 300))
    show(
        f"{bits.__name__} integers",
        generator.integers(-9, 600, 300),
        generator.integers(2**40 + 1, size=9),
        generator.integers(1),
    )
show("default", cupy.random.default_rng(1).random(10))
