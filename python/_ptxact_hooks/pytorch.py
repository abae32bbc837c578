"""Turns PyTorch away from cuDNN, and refuses the operators that cannot be emulated, or runs them on the CPU."""

from __future__ import annotations

import functools
import os
import re
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch

from . import driver

Kernel = Callable[..., Any]

# These launch no kernel of PyTorch's: they allocate, make views, answer questions, copy bytes or call cuBLAS.
_NEEDS_NO_KERNEL = re.compile(
    r"as_strided|_reshape_alias|view|view_as_(real|complex)|unfold|_nested_view_from_buffer|resize_|set_|is_set_to"
    r"|empty|empty_strided|_efficientzerotensor|zero_|record_stream|_local_scalar_dense|_fused_sdp_choice|_use_\w+"
    r"|mm|bmm|_int_mm|_scaled_mm(_v2)?|(addmm|addmv|baddbmm)_?|_addmm_activation|v?dot"
)
# These may call cuFFT, cuSOLVER or MAGMA.
_CALLS_CLOSED_LIBRARY = re.compile(
    r"_fft_\w+|cholesky(_inverse)?|_cholesky_solve_helper|geqrf|ormqr|_linalg_(det|eigh|eigvals|slogdet|solve_ex|svd)"
    r"|linalg_(cholesky_ex|eig|eigvals|householder_product|inv_ex|ldl_\w+|lstsq|lu|lu_factor_ex|lu_solve|polar|qr)"
    r"|triangular_solve"
)
# Of the operators on sparse tensors, those that may call cuSPARSE, and the others with kernels of their own.
_CALLS_CUSPARSE = re.compile(
    r"(add|addmm|addmv|baddbmm)_?|mm|mv|bmm|hspmm|sspaddmm|_sparse_sparse_matmul|sparse_sampled_addmm|triangular_solve"
    r"|_spsolve"
)
_HAS_SPARSE_KERNEL = re.compile(
    rf"{_CALLS_CUSPARSE.pattern}|(mul|sub)_?|_coalesce|index_select|sparse_mask|_sparse_mask_projection"
    r"|_sparse_(log_)?softmax\w*|_sparse_sum_backward|_sparse_csr_(sum|prod)"
)

_CPU_REMEDY = "`ptxact emulate` --cpu-operators to run such operators on the CPU"

_library = torch.library.Library("aten", "IMPL")


def _operators(key: str, is_wanted: Callable[[str], object]) -> list[str]:
    names = (name[6:] for name in torch._C._dispatch_get_registrations_for_dispatch_key(key) if name[:6] == "aten::")
    return [name for name in names if is_wanted(name.partition(".")[0])]


def _override(name: str, key: str, kernel: Kernel) -> None:
    _library.m.impl(name, key, kernel, False)


def _original(name: str, key: str) -> Kernel:
    keys = torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, key))
    return functools.partial(torch.library.get_kernel(f"aten::{name}", key).call_boxed, keys)


def _avoid_cudnn() -> None:
    def stay_off(_enabled: bool) -> None:
        """Scripts often turn it on for speed."""

    torch._C._set_cudnn_enabled(False)
    torch._C._set_sdp_use_cudnn(False)
    torch._C._set_cudnn_enabled = torch._C._set_sdp_use_cudnn = stay_off
    vars(type(torch.backends.cudnn))["enabled"].setter = stay_off


def _is_copy_of_bytes(to: Any, source: Any) -> bool:
    if not isinstance(source, torch.Tensor) or to.dtype != source.dtype or to.shape != source.shape:
        return False
    return bool(to.is_contiguous() and source.is_contiguous()) and (to.is_conj(), to.is_neg()) == (
        source.is_conj(),
        source.is_neg(),
    )


def _override_copies(otherwise: Kernel) -> None:
    copy_bytes = _original("copy_", "CUDA")

    def copy_(to: Any, source: Any, non_blocking: bool = False) -> Any:
        return copy_bytes(to, source, non_blocking) if _is_copy_of_bytes(to, source) else otherwise(to, source)

    _override("copy_", "CUDA", copy_)


def _refuse_machine_code(ptx_targets: list[int]) -> None:
    remedy = (
        f"It has PTX for --chip sm_{ptx_targets[0]}. Or give {_CPU_REMEDY}" if ptx_targets else f"Give {_CPU_REMEDY}"
    )

    def refuse(name: str, *_arguments: Any, **_keywords: Any) -> None:
        driver.refuse(
            f"this build of PyTorch has aten::{name} as machine code alone, which cannot be emulated. {remedy}"
        )

    for name in _operators("CUDA", lambda name: not _NEEDS_NO_KERNEL.fullmatch(name)):
        _override(name, "CUDA", functools.partial(refuse, name))
    _override_copies(functools.partial(refuse, "copy_"))


def _explain_closed_libraries() -> None:
    """Whether an operator calls one depends on its arguments, so it is tried."""

    def attempt(name: str, original: Kernel, *arguments: Any, **keywords: Any) -> Any:
        try:
            return original(*arguments, **keywords)
        except RuntimeError as error:
            if library := re.search(r"cusolver(?=DnCreate)|cusparse(?=Create)|cuFFT(?= error)", str(error)):
                driver.refuse(f"aten::{name} needs {library[0]}, which cannot be emulated. Give {_CPU_REMEDY}")
            raise

    for key, pattern in (
        ("CUDA", _CALLS_CLOSED_LIBRARY),
        ("SparseCUDA", _CALLS_CUSPARSE),
        ("SparseCsrCUDA", _CALLS_CUSPARSE),
    ):
        for name in _operators(key, pattern.fullmatch):
            _override(name, key, functools.partial(attempt, name, _original(name, key)))


def _run_on_cpu(has_ptx: bool) -> None:
    from . import cpu_operators, cuda_only_operators

    dense = _CALLS_CLOSED_LIBRARY.fullmatch if has_ptx else lambda name: not _NEEDS_NO_KERNEL.fullmatch(name)
    sparse = (_CALLS_CUSPARSE if has_ptx else _HAS_SPARSE_KERNEL).fullmatch
    for key, is_wanted in ("CUDA", dense), ("SparseCUDA", sparse), ("SparseCsrCUDA", sparse):
        for name in _operators(key, is_wanted):
            _override(name, key, cpu_operators.Operator(name))
    if has_ptx:
        return
    _override_copies(cpu_operators.Operator("copy_"))
    for name in cuda_only_operators.CALL_KERNELS_DIRECTLY:
        _override(name, "CUDA", cpu_operators.Operator(name))
    for name in _operators("CUDA", {"addmm", "addmv", "_addmm_activation"}.__contains__):
        _override(name, "CUDA", cuda_only_operators.with_whole_addend(_original(name, "CUDA")))
    for name, kernel in cuda_only_operators.COMPOSED.items():
        _override(name, "CUDA", kernel)
        _override(name, "AutogradCUDA", kernel)


def adapt(_module: ModuleType) -> None:
    if torch.version.cuda is None:
        return
    _avoid_cudnn()
    torch.cuda._parse_visible_devices = lambda: [0]  # As the driver does, it ignores CUDA_VISIBLE_DEVICES.
    wants_cpu = os.environ.get("PTXACT_CPU_OPERATORS") == "1"
    if driver.release_of(torch.__version__) < (2, 9):
        if wants_cpu:
            driver.refuse(f"--cpu-operators needs PyTorch 2.9 or later, and this is {torch.__version__}")
        return
    chip = driver.release_of(os.environ.get("PTXACT_CHIP", "sm_90"))[0]
    targets = torch._C._cuda_getArchFlags()
    ptx_targets = [int(number) for number in re.findall(r"compute_(\d+)", targets)]
    has_ptx = any(target <= chip for target in ptx_targets)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That operators are overridden.
        if wants_cpu:
            _run_on_cpu(has_ptx)
        elif has_ptx:
            _explain_closed_libraries()
        else:
            _refuse_machine_code(ptx_targets)
