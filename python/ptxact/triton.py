"""Importing this runs Triton kernels on CPU tensors, through Triton's NVIDIA back end and with a GPU's bits."""

import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ml_dtypes
import numpy as np
import torch
import triton
from _ptxact_hooks import autotuning, checking, triton_tools
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import driver as nvidia
from triton.backends.nvidia.compiler import CUDABackend
from triton.runtime import autotuner
from triton.runtime.cache import get_cache_manager

from . import _executor
from ._launch import Kernel, Pointer, load
from ._native import InputError

__all__ = ["reachable", "use_chip"]

reachable: list[Any] = []
"""Tensors that kernels may touch beside their arguments, because they read the addresses from memory."""

_WARP = 32
_FLOATS = {"fp16": np.float16, "bf16": ml_dtypes.bfloat16, "fp32": np.float32, "f32": np.float32, "fp64": np.float64}
_TF32_ELEMENTS = 11


def _pointer_to(tensor: Any) -> Pointer:
    while not isinstance(tensor, torch.Tensor):
        tensor = tensor.base  # What triton.reinterpret gives.
    if tensor.is_cuda and torch.cuda.get_device_name().startswith("ptxact"):
        from _ptxact_hooks import cpu_operators

        cpu_operators.wait_for_stream()
        tensor = cpu_operators.host_view(tensor)
    if tensor.device.type != "cpu":
        raise InputError(f"ptxact runs kernels on CPU tensors, and one is on {tensor.device}")
    storage = tensor.untyped_storage()
    return Pointer(tensor.data_ptr(), storage.data_ptr(), storage.nbytes(), True, checking.extent_of(tensor))


def _scratch(size: int, alignment: int) -> Any:
    if size == 0:
        return None
    room = np.zeros(size + alignment, np.uint8)
    start = -room.ctypes.data % alignment
    return room[start : start + size]


def _ptxas_options(metadata: Any) -> str:
    """Triton's own, which the cubins of CUDA 12 do not record."""
    options = ["-O0 -g" if triton.knobs.nvidia.disable_ptxas_opt else "-O3"]
    if not metadata.enable_fp_fusion:
        options.append("--fmad=false")
    if "--regAllocOptLevel=2" in str(CUDABackend.make_cubin.__code__.co_consts):
        options.append("--regAllocOptLevel=2")
    return " ".join([*options, metadata.ptx_options or ""])


class _Launcher:
    """Turns a call of one compiled kernel into a launch."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self._signature = tuple(source.signature.values())
        self._metadata = metadata
        self._chip = f"sm_{metadata.target.arch}"
        self._ptx_file = get_cache_manager(metadata.hash).get_file(f"{source.name[:150]}.ptx")
        self._kernel: Kernel | None = None

    def __call__(self, x: int, y: int, z: int, _stream: int, cubin: bytes, _packed: Any, *rest: Any) -> None:
        about, on_enter, on_exit, *arguments = rest
        metadata = self._metadata
        if x * y * z == 0:
            return
        if self._kernel is None:
            # The cubin holds the PTX too, but not the lines of the Python source.
            code = Path(self._ptx_file) if self._ptx_file else cubin
            self._kernel = load(code, chip=self._chip, ptxas_options=_ptxas_options(metadata), cubin=cubin)[
                metadata.name
            ]
        described = [_pointer_to(tensor) for tensor in reachable]
        maps = iter(getattr(metadata, "tensordesc_meta", None) or ())
        values = list(self._flatten(self._signature, arguments, maps, described))
        blocks = x * y * z * metadata.num_ctas
        if on_enter is not None:
            on_enter(about)
        self._kernel(
            *values,
            _scratch(blocks * metadata.global_scratch_size, metadata.global_scratch_align),
            _scratch(blocks * metadata.profile_scratch_size, metadata.profile_scratch_align),
            grid=(x * metadata.num_ctas, y, z),
            block=metadata.num_warps * _WARP,
            shared=metadata.shared,
            cluster=metadata.num_ctas if metadata.num_ctas > 1 else None,
            cooperative=metadata.launch_cooperative_grid,
            reachable=described,
        )
        if on_exit is not None:
            on_exit(about)

    def _flatten(self, kind: Any, value: Any, maps: Iterator[Any], described: list[Pointer]) -> Iterator[object]:
        if isinstance(kind, tuple):
            for part_kind, part in zip(kind, value, strict=True):
                yield from self._flatten(part_kind, part, maps, described)
        elif kind.startswith("tensordesc"):
            described.append(_pointer_to(value.base))
            yield from self._descriptor(value, next(maps, None))
        elif kind.startswith("*"):
            yield value if value is None or isinstance(value, int) else _pointer_to(value)
        elif kind in _FLOATS:
            yield _float_argument(kind, value)
        elif kind != "constexpr":
            yield int(value)

    def _descriptor(self, descriptor: Any, layout: Any) -> list[object]:
        shape, strides = list(descriptor.shape), list(descriptor.strides)
        fills_with_nan = descriptor.padding == "nan"
        as_tf32 = getattr(descriptor, "round_f32_to_tf32", None)
        if layout is None:  # A chip without tensor copies gets the parts.
            flags = [fills_with_nan] if as_tf32 is None else [fills_with_nan, as_tf32]
            return [_pointer_to(descriptor.base), *shape, *strides, *flags, *shape, *strides]
        # Triton lists the outermost dimension first, and a tensor map the innermost.
        sizes, steps = shape[::-1], [1] * len(shape)
        corners: list[list[int]] = [[], []]
        if layout["fp4_padded"]:  # Triton counts bytes, and the map elements.
            sizes[0] *= 2
        if layout.get("is_im2col"):
            steps = (descriptor.element_strides or steps)[::-1]
            corners = [descriptor.pixel_box_lower_corner[::-1], descriptor.pixel_box_upper_corner[::-1]]
        tensor_map = _executor.tensor_map(
            self._chip,
            _TF32_ELEMENTS if as_tf32 else nvidia.TMA_DTYPE_DEVICE_TO_HOST[layout["elem_type"]],
            _pointer_to(descriptor.base).address,
            sizes,
            [stride * layout["elem_size"] for stride in strides[-2::-1]],
            steps,
            layout["block_size"][::-1],
            layout["swizzle"],
            int(fills_with_nan),
            *corners,
        )
        return [tensor_map, *shape, *strides]


def _float_argument(kind: str, value: float) -> object:
    with np.errstate(over="ignore"):
        if kind == "bf16":  # Triton's own launcher truncates.
            return np.float32(value).tobytes()[2:]
        return _FLOATS[kind](value)


class _Event:
    """For `triton.testing.do_bench`, which here times the CPU."""

    def __init__(self, **_options: object) -> None:
        self._time = 0.0

    def record(self) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, end: "_Event") -> float:
        return (end._time - self._time) * 1e3


class _Driver:
    """What Triton asks of a GPU's driver. A device's number is its chip's, so that each chip has its own kernels."""

    launcher_cls = _Launcher
    map_python_to_cpp_type = staticmethod(nvidia.ty_to_cpp)

    def __init__(self, chip: str | None) -> None:
        self._sm, self._multiprocessors, self._shared_bytes = _executor.chip_facts(chip)
        self.utils = self

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", self._sm, _WARP)

    def get_current_device(self) -> int:
        return self._sm

    def get_current_stream(self, _device: int | None = None) -> int:
        return 0

    def get_device_capability(self, _device: int | None = None) -> tuple[int, int]:
        return divmod(self._sm, 10)

    def get_active_torch_device(self) -> Any:
        return torch.device("cpu")

    def get_device_properties(self, _device: int | None) -> dict[str, int]:
        return {
            "max_shared_mem": self._shared_bytes,
            "max_num_regs": 65536,
            "multiprocessor_count": self._multiprocessors,
            "warpSize": _WARP,
        }

    def load_binary(self, _name: str, cubin: bytes, _shared: int, _device: int) -> tuple[object, bytes, int, int, int]:
        """A module, a function, its registers, its spills and its most threads."""
        return self, cubin, 32, 0, 1024

    def unload_module(self, _module: object) -> None:
        """A launcher owns its kernel."""

    def get_benchmarker(self) -> Any:
        return triton.testing.do_bench

    def get_device_interface(self) -> object:
        return SimpleNamespace(Event=_Event, synchronize=lambda: None)

    def get_empty_cache_for_benchmark(self) -> None:
        """There is no cache to flush."""

    def clear_cache(self, _cache: None) -> None:
        """There is no cache to flush."""


def use_chip(chip: str | None) -> None:
    """Compiles and runs later launches as this chip, such as "sm_80". The default is sm_90."""
    triton.runtime.driver.set_active(_Driver(chip))


triton_tools.adapt(triton)
autotuning.adapt(autotuner)
if checking.is_on():
    checking.mark_empty_cpu_tensors()
use_chip(None)
