"""`cupy.random` draws by machine code. A kernel over cuRAND's public header draws the same numbers instead."""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any

import cupy
import numpy as np

from . import driver

_DRAW = """
#include <curand_kernel.h>
typedef unsigned long long Word;

template <class T> __device__ T below_one(T x) { return x < 1 ? x : 0; }
template <class Pair, class T> __device__ Pair spread(Pair x, T mean, T deviation) {
  return {mean + deviation * x.x, mean + deviation * x.y};
}
__device__ Word at_most(State* state, Word most) {
  for (const Word mask = most != 0 ? ~Word{0} >> __clzll(most) : 0;;) {
    Word word = curand(state);
    if (most >> 32 != 0) word = word << 32 | curand(state);
    if ((word & mask) <= most) return word & mask;
  }
}

extern "C" __global__ void draw(State* states, bool* seeded, Word seed, Word count, Word first, void* out, Word size,
                                int kind, double mean, double deviation, Word most) {
  const Word thread = blockIdx.x * blockDim.x + threadIdx.x, place = (first + thread) % count;
  if (thread >= min(size, count)) return;
  State state = states[place], *const s = &state;
  if (!seeded[place]) curand_init(seed, place, 0, s);
  for (Word i = thread; i < size; i += count) {
    switch (kind) { CASES }
  }
  states[place] = state;
  seeded[place] = true;
}
"""
# What a draw gives, and how. The first are named after cuRAND's calls, and the others serve `Generator`.
_KINDS = {
    "generate": ("unsigned", "curand(s)"),
    "generateUniform": ("float", "curand_uniform(s)"),
    "generateUniformDouble": ("double", "curand_uniform_double(s)"),
    "generateNormal": ("float2", "spread(curand_normal2(s), float(mean), float(deviation))"),
    "generateNormalDouble": ("double2", "spread(curand_normal2_double(s), mean, deviation)"),
    "generateLogNormal": ("float2", "curand_log_normal2(s, mean, deviation)"),
    "generateLogNormalDouble": ("double2", "curand_log_normal2_double(s, mean, deviation)"),
    "random float32": ("float", "below_one(curand_uniform(s))"),
    "random float64": ("double", "below_one(curand_uniform_double(s))"),
    "normal float32": ("float", "curand_normal(s)"),
    "normal float64": ("double", "curand_normal_double(s)"),
    "exponential float64": ("double", "-log(__dsub_rn(1, below_one(curand_uniform_double(s))))"),
    "integers uint64": ("Word", "at_most(s, most)"),
}
# By the number that a `BitGenerator` has.
_STATE_TYPES = ["curandStateXORWOW", "curandStateMRG32k3a", "curandStatePhilox4_32_10"]
_STATE_BYTES = 64
_CURAND_STATES = 4096
_BLOCK = 128


@functools.cache
def _kernel(state_type: str) -> Any:
    cases = (f"case {i}: (({to}*)out)[i] = {value}; break;" for i, (to, value) in enumerate(_KINDS.values()))
    source = f"#define State {state_type}\n{_DRAW}static_assert(sizeof(State) <= {_STATE_BYTES});"
    return cupy.RawKernel(source.replace("CASES", "\n".join(cases)), "draw", ("-std=c++17",))


class _States:
    """Draw i of a call comes from state `first + i`, cyclically. Seeding is slow, so each waits for its first draw."""

    def __init__(self, count: int, seed: int, state_type: str = _STATE_TYPES[0]) -> None:
        self.count, self.seed, self.state_type, self.first = count, seed, state_type, 0
        self.states, self.seeded = cupy.zeros((count, _STATE_BYTES), np.uint8), cupy.zeros(count, bool)

    def draw(self, kind: str, address: int, size: int, mean: float = 0, deviation: float = 1, most: int = 0) -> None:
        words = map(np.uint64, (self.seed, self.count, self.first, address, size))
        choice = np.int32(list(_KINDS).index(kind)), np.float64(mean), np.float64(deviation), np.uint64(most)
        blocks = min(size, self.count) // _BLOCK + 1
        _kernel(self.state_type)((blocks,), (_BLOCK,), (self.states, self.seeded, *words, *choice))


def _replace_curand(curand: ModuleType) -> None:
    """These are the calls that `RandomState`, and so the functions of `cupy.random`, make."""

    def create(method: int) -> _States:
        if method not in (curand.CURAND_RNG_PSEUDO_DEFAULT, curand.CURAND_RNG_PSEUDO_XORWOW):
            driver.refuse(f"cuRAND's generator {method} is not emulated. Its default, XORWOW, is")
        return _States(_CURAND_STATES, 0)

    def set_seed(generator: _States, seed: int) -> None:
        generator.seed, generator.first = seed, 0
        generator.seeded.fill(False)

    def set_offset(generator: _States, offset: int) -> None:
        if offset != 0:
            driver.refuse("an offset into cuRAND's sequence is not emulated")
        set_seed(generator, generator.seed)

    def generate(kind: str, generator: _States, address: int, count: int, *mean_and_deviation: float) -> None:
        if cupy.cuda.get_current_stream().is_capturing():
            raise NotImplementedError("CuPy does not call cuRAND during stream capture")
        size = count // 2 if mean_and_deviation else count
        # CuPy narrows these two even for f64.
        mean, deviation = (float(np.float32(float(each))) for each in mean_and_deviation or (0, 1))
        generator.draw(kind, address, size, mean, deviation)
        generator.first = (generator.first + size) % generator.count

    vars(curand).update(
        {kind: functools.partial(generate, kind) for kind in _KINDS if kind.startswith("generate")},
        createGenerator=create,
        destroyGenerator=lambda _generator: None,
        setPseudoRandomGeneratorSeed=set_seed,
        setGeneratorOffset=set_offset,
    )


def _drawn(bits: Any, kind: str, size: Any, dtype: Any, most: int = 0) -> Any:
    if not hasattr(bits, "_ptxact_states"):
        bits._ptxact_states = _States(bits._size, bits._seed, _STATE_TYPES[bits.generator])
    result = cupy.empty(() if size is None else size, dtype)
    bits._ptxact_states.draw(f"{kind} {result.dtype}", result.data.ptr, result.size, most=most)
    return result


def _f64_or_f32(dtype: Any) -> Any:
    return np.float64 if np.dtype(dtype) == np.float64 else np.float32


def _replace_generator(module: ModuleType) -> None:
    """`Generator` calls its kernels from compiled code, so its methods are replaced whole."""
    from cupy.random._bit_generator import _cuRANDGenerator

    def deliver(self: Any, kind: str, drawn_type: Any, size: Any, dtype: Any, out: Any) -> Any:
        if out is None:
            return _drawn(self.bit_generator, kind, size, drawn_type).astype(dtype, copy=False)
        self._check_output_array(dtype, size, out)
        out[...] = _drawn(self.bit_generator, kind, size, drawn_type)
        return out

    def random(self: Any, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        return deliver(self, "random", _f64_or_f32(dtype), size, dtype, out)

    def uniform(self: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None, dtype: Any = np.float64) -> Any:
        low, high = cupy.asarray(low), cupy.asarray(high)
        unit = self.random(cupy.broadcast(low, high).shape if size is None else size, _f64_or_f32(dtype))
        return (cupy.broadcast_to(low, unit.shape) + (high - low) * unit).astype(dtype, copy=False)

    def standard_normal(self: Any, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        if np.dtype(dtype).char not in "fd":
            raise TypeError(f"standard_normal cannot give {np.dtype(dtype)}")
        if out is None:
            return _drawn(self.bit_generator, "normal", size, dtype)
        self._check_output_array(dtype, size, out)
        out.ravel("K")[...] = _drawn(self.bit_generator, "normal", out.size, dtype)
        return out

    def standard_exponential(
        self: Any, size: Any = None, dtype: Any = np.float64, method: str = "inv", out: Any = None
    ) -> Any:
        if method == "zig":
            raise NotImplementedError("CuPy has no ziggurat method")
        return deliver(self, "exponential", np.float64, size, dtype, out)

    def integers(
        self: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        least, most = (0, int(low)) if high is None else (int(low), int(high))
        most -= not endpoint
        if not np.iinfo(dtype).min <= least <= most <= np.iinfo(dtype).max:
            raise ValueError(f"{least} to {most} is no range of {np.dtype(dtype)}")
        above_least = _drawn(self.bit_generator, "integers", size, np.uint64, most - least)
        return (above_least + np.uint64(least % 2**64)).astype(dtype)

    def refuse(_bits: Any) -> None:
        driver.refuse("this method of cupy.random.Generator is machine code. cupy.random's own functions run")

    for method in random, uniform, standard_normal, standard_exponential, integers:
        setattr(module.Generator, method.__name__, method)
    vars(module)["init_curand"] = lambda *_arguments: None
    _cuRANDGenerator.state = refuse  # Each of the other methods asks for it.


def adapt(module: ModuleType) -> None:
    (_replace_generator if hasattr(module, "Generator") else _replace_curand)(module)
