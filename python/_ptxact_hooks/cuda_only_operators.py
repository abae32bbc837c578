"""For `--cpu-operators`: what PyTorch does on CUDA alone, in terms of what it does on the CPU too."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch

from . import driver

Kernel = Callable[..., Any]
aten = torch.ops.aten

# These are the same code for every device, but reach the device's kernels without the dispatcher.
CALL_KERNELS_DIRECTLY = ["convolution", "_convolution"]


def _attention(query: Any, key: Any, value: Any, attn_mask: Any = None, *rest: Any, **keywords: Any) -> Any:
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        attn_mask = torch.zeros_like(attn_mask, dtype=query.dtype).masked_fill(~attn_mask, -math.inf)
    return aten._scaled_dot_product_attention_math(query, key, value, attn_mask, *rest, **keywords)[0]


def _plus(gates: Any, bias: Any) -> Any:
    return gates if bias is None else gates + bias


# The cells' last result is for their backward kernels, which autograd does not need here.
def _lstm_cell(inputs: Any, hidden: Any, cell: Any, input_bias: Any = None, hidden_bias: Any = None) -> Any:
    take, keep, news, show = (_plus(inputs, input_bias) + _plus(hidden, hidden_bias)).chunk(4, 1)
    cell = keep.sigmoid() * cell + take.sigmoid() * news.tanh()
    return show.sigmoid() * cell.tanh(), cell, cell.new_empty(0)


def _gru_cell(inputs: Any, hidden: Any, state: Any, input_bias: Any = None, hidden_bias: Any = None) -> Any:
    inputs, hidden = _plus(inputs, input_bias).chunk(3, 1), _plus(hidden, hidden_bias).chunk(3, 1)
    news = (inputs[2] + (inputs[0] + hidden[0]).sigmoid() * hidden[2]).tanh()
    return news + (inputs[1] + hidden[1]).sigmoid() * (state - news), state.new_empty(0)


# These are made of other operators on "cuda" tensors, which autograd then follows.
COMPOSED: dict[str, Kernel] = {
    "scaled_dot_product_attention": _attention,
    "_thnn_fused_lstm_cell": _lstm_cell,
    "_thnn_fused_gru_cell": _gru_cell,
}


def with_whole_addend(product: Kernel) -> Kernel:
    """Before it calls cuBLAS, PyTorch copies the addend to the result, which takes a kernel unless the shapes agree."""

    def kernel(addend: Any, a: Any, b: Any, *rest: Any, **keywords: Any) -> Any:
        if keywords.get("out") is not addend and a.dim() == 2:
            addend = addend.expand(a.shape[0], *b.shape[1:]).contiguous()
        return product(addend, a, b, *rest, **keywords)

    return kernel


def cpu_kernel_for(operator: Any) -> Kernel:
    if operator in (aten._softmax.default, aten._log_softmax.default):
        return lambda x, dim, widens: operator(x.float() if widens else x, dim, False)
    if operator in (aten._softmax_backward_data.default, aten._log_softmax_backward_data.default):
        return lambda gradient, y, dim, dtype: operator(gradient, y, dim, gradient.dtype).to(dtype)
    has_kernel = torch._C._dispatch_has_computed_kernel_for_dispatch_key
    if any(has_kernel(operator.name(), key) for key in ("CPU", "SparseCPU", "SparseCsrCPU")):
        return operator  # type: ignore[no-any-return]
    from torch._decomp import decomposition_table

    if operator not in decomposition_table:
        driver.refuse(f"{operator.name()} cannot be emulated in this build of PyTorch, and has no CPU kernel")
    return decomposition_table[operator]  # type: ignore[no-any-return]
