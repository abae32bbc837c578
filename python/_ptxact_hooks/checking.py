"""Shows `--check` where PyTorch's tensors begin and end, and which of them nothing has written."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any

_SETTINGS = ("PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF")
# `Memory::unwritten`.
_MARK = (0xFFE9A5D7).to_bytes(4, "little")
# Marking a larger tensor would take the memory that it leaves untouched.
_MOST_MARKED = 256 << 20


def is_on() -> bool:
    return os.environ.get("PTXACT_CHECK") == "1"


def choose_allocator() -> None:
    """PyTorch's own hides tensors in large blocks. With this one, each is an allocation in the order of its stream."""
    if is_on() and not any("backend" in os.environ.get(name, "") for name in _SETTINGS):
        name = next((name for name in _SETTINGS if os.environ.get(name)), _SETTINGS[0])
        os.environ[name] = ",".join(filter(None, ["backend:cudaMallocAsync", os.environ.get(name)]))


def extent_of(tensor: Any) -> int:
    """The bytes from its first element to the end of its last."""
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return int((last + 1) * tensor.element_size()) if tensor.numel() else 0


def _marked(make: Callable[..., Any]) -> Callable[..., Any]:
    import torch

    @functools.wraps(make)
    def make_marked(*arguments: Any, **keywords: Any) -> Any:
        tensor = make(*arguments, **keywords)
        if torch.compiler.is_compiling() or type(tensor) is not torch.Tensor or "out" in keywords or not is_on():
            return tensor
        if tensor.device.type == "cpu" and tensor.layout == torch.strided and 0 < extent_of(tensor) <= _MOST_MARKED:
            words = extent_of(tensor) // len(_MARK)
            ctypes.memmove(tensor.data_ptr(), _MARK * words, len(_MARK) * words)
        return tensor

    return make_marked


@functools.cache
def mark_empty_cpu_tensors() -> None:
    """For kernels that run on CPU tensors."""
    import torch

    for owner, names in (torch, "empty empty_like empty_strided"), (torch.Tensor, "new_empty new_empty_strided"):
        for name in names.split():
            setattr(owner, name, _marked(getattr(owner, name)))


def _cuda_tensors(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple):
            yield from _cuda_tensors(value)
        elif getattr(value, "is_cuda", False) is True:
            yield value


def _set_views(tensors: list[Any]) -> None:
    from .driver import library

    row = ctypes.c_uint64 * len(tensors)
    starts, sizes = row(*(tensor.data_ptr() for tensor in tensors)), row(*map(extent_of, tensors))
    library.ptxact_set_views(ctypes.c_size_t(len(tensors)), starts, sizes)


def _pass_views(jit: ModuleType) -> None:
    """A tensor that Triton is given may be a view, of which the driver knows only the whole."""
    run = jit.JITFunction.run

    @functools.wraps(run)
    def run_with_views(self: Any, *arguments: Any, **keywords: Any) -> Any:
        tensors = (
            list(_cuda_tensors([*arguments, *keywords.values()])) if is_on() and not keywords.get("warmup") else []
        )
        if not tensors:
            return run(self, *arguments, **keywords)
        _set_views(tensors)
        try:
            return run(self, *arguments, **keywords)
        finally:
            _set_views([])

    jit.JITFunction.run = run_with_views


def _run_without_graphs(compiler: ModuleType) -> None:
    """The CUDA graphs of `torch.compile` need PyTorch's own allocator. The same kernels run without them."""
    import torch

    if is_on() and torch.version.cuda is not None and torch.cuda.get_allocator_backend() != "native":
        vars(compiler)["cudagraphify"] = lambda model, *_arguments, **_keywords: model


def adapt(module: ModuleType) -> None:
    (_pass_views if module.__name__.startswith("triton") else _run_without_graphs)(module)
