"""Loads PTX, and launches its kernels on NumPy arrays and PyTorch tensors."""

import ctypes
import operator
import os
import struct
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _executor, _torch
from ._native import InputError
from ._types import Tensor

Size = int | Sequence[int]


class KernelError(RuntimeError):
    """A launch was refused, a thread had a fault, or `check` had findings. `code` is CUDA's number, or 0."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


class Pointer(NamedTuple):
    """An address, and the bytes around it that a kernel may touch."""

    address: int
    first: int
    size: int
    writable: bool = True
    extent: int = 0
    """If not 0, `check` reports an access through this address that leaves so many bytes from it."""


def _pointer_to(array: NDArray[Any]) -> Pointer:
    if array.dtype.hasobject or not array.dtype.isnative:
        raise InputError(f"a kernel cannot read an array of {array.dtype}")
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        raise InputError("a kernel knows nothing of an array's strides; give a contiguous one")
    return Pointer(array.ctypes.data, array.ctypes.data, array.nbytes, array.flags.writeable, array.nbytes)


def _regions(pointers: Iterable[Pointer]) -> list[tuple[int, int, bool]]:
    """Views of one array become one region."""
    regions: list[tuple[int, int, bool]] = []
    for _, first, size, writable, _ in sorted(pointers, key=lambda pointer: pointer.first):
        if regions and first < regions[-1][0] + regions[-1][1]:
            start, length, was_writable = regions.pop()
            regions.append((start, max(length, first + size - start), writable or was_writable))
        elif size:
            regions.append((first, size, writable))
    return regions


def _bytes_of(value: object, size: int) -> bytes:
    if isinstance(value, Pointer):
        return value.address.to_bytes(8, "little")
    if value is None:
        return bytes(8)
    if isinstance(value, np.generic):
        return value.tobytes()
    if isinstance(value, bytes | ctypes.Structure):
        return bytes(value)
    if isinstance(value, int):
        return value.to_bytes(size, "little", signed=value < 0)
    if isinstance(value, float) and size in (4, 8):
        return struct.pack("<f" if size == 4 else "<d", value)
    raise InputError(f"a {type(value).__name__} cannot fill it; give an array, a NumPy scalar or bytes")


def _three(size: Size, what: str) -> tuple[int, ...]:
    parts = [operator.index(part) for part in (size if isinstance(size, Sequence) else [size])]
    if not 1 <= len(parts) <= 3 or not all(0 < part < 2**32 for part in parts):
        raise InputError(f"{what} must be one to three positive whole numbers, and is {size}")
    return (*parts, 1, 1)[:3]


class Kernel:
    """One kernel of a `Module`. Call it to launch it."""

    def __init__(self, program: _executor.Program, name: str, parameters: list[tuple[int, int]]) -> None:
        self._program = program
        self._parameters = parameters
        self.name = name

    def __call__(
        self,
        *arguments: object,
        grid: Size,
        block: Size,
        shared: int = 0,
        cluster: Size | None = None,
        cooperative: bool = False,
        threads: int | None = None,
        reachable: Iterable[Tensor | Pointer] = (),
        check: bool | None = None,
        stop_at_nan: bool | None = None,
        trace: str | None = None,
    ) -> None:
        """Runs the kernel to its end. An array or tensor is a pointer to its first element, and is changed in place.

        The kernel may touch its arguments' arrays, and those in `reachable`, whose addresses it reads from memory.
        `shared` is the bytes of dynamic shared memory, and `threads` the CPU threads (default: one for each core).
        `check`, `stop_at_nan` and `trace` are as the options of `ptxact emulate`, which are their defaults.
        With `check=True`, findings raise `KernelError` once the kernel has ended.
        """
        if len(arguments) != len(self._parameters):
            raise InputError(f"{self.name} takes {len(self._parameters)} argument(s), and {len(arguments)} were given")
        if shared < 0:
            raise InputError(f"shared is a number of bytes, and cannot be {shared}")
        held = [_torch.as_array(x, f"argument {at} of {self.name}", is_written=True) for at, x in enumerate(arguments)]
        held += [_torch.as_array(x, "a reachable tensor", is_written=True) for x in reachable]
        values = [_pointer_to(value) if isinstance(value, np.ndarray) else value for value in held]
        pointers = [value for value in values if isinstance(value, Pointer)]
        printed, code, message = self._program.launch(
            self.name,
            self._pack(values),
            _regions(pointers),
            [(pointer.address, pointer.extent) for pointer in pointers],
            _three(grid, "grid"),
            _three(block, "block"),
            None if cluster is None else _three(cluster, "cluster"),
            shared,
            cooperative,
            (threads, check, stop_at_nan, trace),
        )
        sys.stdout.write(printed.decode(errors="replace"))
        if message:
            raise KernelError(message.decode(errors="replace"), code)

    def _pack(self, values: list[object]) -> bytes:
        packed = b""
        for index, ((offset, size), value) in enumerate(zip(self._parameters, values, strict=False)):
            try:
                data = _bytes_of(value, size)
                if len(data) != size:
                    raise InputError(f"the value has {len(data)}")
            except (InputError, OverflowError) as error:
                raise InputError(f"argument {index} of {self.name} has {size} bytes: {error}") from None
            packed = packed.ljust(offset, b"\0") + data
        return packed


class Module(Mapping[str, Kernel]):
    """Loaded PTX: its kernels by name, and its variables."""

    def __init__(self, program: _executor.Program) -> None:
        self._program = program
        self._kernels = {name: Kernel(program, name, parameters) for name, parameters in program.kernels().items()}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            raise KeyError(f"there is no kernel {name}; the module has {', '.join(self._kernels) or 'none'}")
        return self._kernels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)

    def __len__(self) -> int:
        return len(self._kernels)

    def variable(self, name: str, dtype: Any = np.uint8) -> Tensor:
        """A `.global` or `.const` variable, as an array that shares its memory. PyTorch's dtypes give a tensor."""
        place = self._program.variable(name)
        if place is None:
            raise KeyError(f"there is no variable {name}")
        storage: Any = (ctypes.c_char * place[1]).from_address(place[0])
        storage.owner = self._program
        if _torch.is_dtype(dtype):
            return _torch.as_tensor(np.frombuffer(storage, np.uint8)).view(dtype)
        return np.frombuffer(storage, dtype)


def load(
    code: str | bytes | os.PathLike[str],
    *,
    chip: str | None = None,
    ptxas: str | None = None,
    ptxas_options: str = "",
    cubin: bytes = b"",
) -> Module:
    """Loads PTX text, the bytes of a fat binary or cubin, or the file at a `Path`.

    `ptxas` names the release whose rewrites are made, or is "none". `ptxas_options` are those that the GPU's code is
    assembled with, such as "--fmad=false". A `cubin` that was made from the PTX gives both, as far as it records them.
    """
    if isinstance(code, str):
        code = code.encode()
    elif not isinstance(code, bytes):
        code = Path(code).read_bytes()
    return Module(_executor.Program(code, chip, ptxas, ptxas_options, cubin))
