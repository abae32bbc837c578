"""Runs PyTorch's CPU kernel for an operator on "cuda" tensors. It works on the host's view of their memory."""

from __future__ import annotations

import ctypes
import functools
import threading
from collections.abc import Callable
from typing import Any

import torch

from . import cuda_only_operators, driver

Tensor = torch.Tensor
_CPU, _CUDA = torch.device("cpu"), torch.device("cuda", 0)
_NARROW = (torch.float16, torch.bfloat16)
_NO_CONTEXT = 201
# Elsewhere a GPU takes a CPU tensor only as a scalar, and a test must not pass here that would fail there.
_TAKE_CPU_TENSORS = ("copy_", "index", "_index_put", "_unsafe_", "_ctc_loss", "_foreach_", "_fused_", "_pad", "_nested")

_host_view = driver.library.ptxact_host_view
_random_lock = threading.RLock()


def wait_for_stream() -> None:
    """A kernel would wait for the current stream, and for no other."""
    if torch._C._cuda_isCurrentStreamCapturing():
        driver.refuse("an operator that runs on the CPU cannot be captured in a CUDA graph")
    result = driver.library.cuStreamSynchronize(torch._C._cuda_getCurrentRawStream(0))
    if result == _NO_CONTEXT:  # Autograd's thread gets one from its first call of the runtime.
        torch.cuda.current_stream().synchronize()
    elif result != 0:
        text = ctypes.c_char_p()
        driver.library.cuGetErrorString(result, ctypes.byref(text))
        raise RuntimeError(f"CUDA error: {(text.value or b'').decode()}. ptxact has explained it on standard error")


@functools.lru_cache(maxsize=4096)
def _storage_at(host_address: int, size: int) -> Any:
    """Tensors that share memory get the same storage, by which PyTorch sees that they overlap."""
    return torch._C._construct_storage_from_data_pointer(host_address, _CPU, size)


def host_view(tensor: Any) -> Any:
    """A CPU tensor with the memory of a dense "cuda" one."""
    if tensor.numel() == 0:
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=_CPU)
    storage = tensor.untyped_storage()
    view = torch.empty(0, dtype=tensor.dtype, device=_CPU)
    view.set_(
        _storage_at(_host_view(storage.data_ptr()), storage.nbytes()),
        tensor.storage_offset(),
        tensor.shape,
        tensor.stride(),
    )
    if tensor.is_conj() or tensor.is_neg():
        torch._C._set_conj(view, tensor.is_conj())
        torch._C._set_neg(view, tensor.is_neg())
    return view


def _is_dense(tensor: Any) -> bool:
    return tensor.layout is torch.strided and not tensor.is_quantized


def _on_device(tensor: Any) -> Any:
    if not _is_dense(tensor):
        return tensor.to(_CUDA)
    if tensor.is_conj() or tensor.is_neg():
        tensor = tensor.resolve_conj().resolve_neg()
    result = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=_CUDA)
    if size := result.untyped_storage().nbytes():
        ctypes.memmove(_host_view(result.data_ptr()), tensor.data_ptr(), size)
    return result


def _write_back(tensor: Any, result: Any) -> None:
    """For a result that was not made in place, or whose shape the kernel changed."""
    if not _is_dense(tensor):
        tensor.resize_as_(result := result.to(_CUDA)).copy_(result)
        return
    result = result.clone()
    if tensor.shape != result.shape:
        tensor.resize_(result.shape).as_strided_(result.shape, result.stride())
        wait_for_stream()
    host_view(tensor).copy_(result)


class _Call:
    """One call's arguments on the host, and the way back for its results."""

    def __init__(self, convert: Callable[[Any], Any] = host_view) -> None:
        self._convert = convert
        self._made: dict[int, Any] = {}
        self.originals: dict[int, Any] = {}
        self.mixes_devices = False
        self.narrow_type: Any = None

    def to_host(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            if not value.is_cuda:
                self.mixes_devices |= value.numel() > 1
                return value
            if (made := self._made.get(id(value))) is None:
                made = self._made[id(value)] = self._convert(value) if _is_dense(value) else value.cpu()
                self.originals[id(made)] = value
            return made
        if isinstance(value, (list, tuple)):
            return [self.to_host(part) for part in value]
        return _CPU if isinstance(value, torch.device) else value

    def to_device(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            if id(value) in self.originals:
                return self.originals[id(value)]
            return _on_device(
                value.to(self.narrow_type) if self.narrow_type and value.dtype is torch.float32 else value
            )
        return type(value)(map(self.to_device, value)) if isinstance(value, (list, tuple)) else value

    def finish_writing(self, value: Any) -> None:
        if isinstance(value, list):
            for part in value:
                self.finish_writing(part)
        elif (tensor := self.originals.get(id(value))) is not None:
            in_place = self._convert is host_view and _is_dense(tensor) and tensor.shape == value.shape
            if not in_place:
                _write_back(tensor, value)


def _with_device_generator(run: Callable[..., Any]) -> Callable[..., Any]:
    """The numbers are the CPU's, but the device's generator seeds them, so that its seeds and states work."""

    def seeded(*arguments: Any, **keywords: Any) -> Any:
        given = [value for value in (*arguments, *keywords.values()) if isinstance(value, torch.Generator)]
        generator = given[0] if given else torch.cuda.default_generators[0]
        if generator.device.type != "cuda":
            raise RuntimeError(f"Expected a 'cuda' device type for generator but found '{generator.device.type}'")
        with _random_lock:
            offset, saved = generator.get_offset(), torch.default_generator.get_state()
            generator.set_offset(offset + 4)
            torch.default_generator.manual_seed(hash((generator.initial_seed(), offset)))
            try:
                return run(
                    *(None if value is generator else value for value in arguments),
                    **{name: None if value is generator else value for name, value in keywords.items()},
                )
            finally:
                torch.default_generator.set_state(saved)

    return seeded


class Operator:
    """A kernel for the dispatcher. It looks its operator up at the first call, since most are never called."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._run: Callable[..., Any] | None = None

    def _prepare(self) -> Callable[..., Any]:
        packet, _, overload = self._name.partition(".")
        operator = getattr(getattr(torch.ops.aten, packet), overload or "default")
        schema = list(enumerate(operator._schema.arguments))
        self._label = f"aten::{packet}".encode()
        self._written = [(place, each.name) for place, each in schema if each.alias_info and each.alias_info.is_write]
        takes_numbers = torch._C._should_allow_numbers_as_tensors(packet)
        self._tensor_places = [place for place, each in schema if str(each.type) == "Tensor" and not takes_numbers]
        run = cuda_only_operators.cpu_kernel_for(operator)
        self._run = _with_device_generator(run) if torch.Tag.nondeterministic_seeded in operator.tags else run
        return self._run

    def _attempt(self, call: _Call, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        run = self._run or self._prepare()
        on_host = [call.to_host(value) for value in arguments]
        named = {name: call.to_host(value) for name, value in keywords.items()}
        if call.mixes_devices and not self._name.startswith(_TAKE_CPU_TENSORS):
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu!"
            )
        for place in self._tensor_places:
            # The dispatcher has turned a scalar operand back into a number, which promotes less than a tensor does.
            if place < len(on_host) and isinstance(number := on_host[place], (int, float, complex)):
                other = next((value for value in on_host if isinstance(value, Tensor)), number)
                on_host[place] = torch.scalar_tensor(number, dtype=torch.result_type(other, number), device=_CPU)
        result = run(*on_host, **named)
        for place, name in self._written:
            call.finish_writing(on_host[place] if place < len(on_host) else named.get(name))
        return call.to_device(result)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        wait_for_stream()
        with torch._C.DisableTorchFunction():
            try:
                result = self._attempt(_Call(), arguments, keywords)
            except RuntimeError as error:
                result = self._attempt(_second_try(error), arguments, keywords)
        driver.library.ptxact_report(driver.CPU_OPERATOR, self._label)
        return result


def _second_try(error: RuntimeError) -> _Call:
    if "not resizable" in str(error):  # An `out=` that must grow.
        return _Call(lambda tensor: host_view(tensor).clone())
    for narrow, name in zip(_NARROW, ("Half", "BFloat16")):  # noqa: B905, for Python 3.9.
        if f"not implemented for '{name}'" in str(error):  # A GPU would compute in float32 too.
            call = _Call(
                lambda tensor: host_view(tensor).to(torch.float32 if tensor.dtype in _NARROW else tensor.dtype)
            )
            call.narrow_type = narrow
            return call
    raise error
