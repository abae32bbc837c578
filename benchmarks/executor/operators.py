"""Times PyTorch's operators on "cuda" beside its own CPU kernels, both on one thread.

Run it with conda-forge's CUDA build, under `ptxact emulate --chip sm_120 --threads 1`. Each line has a name, the two
least times and the time of the first call on "cuda", in seconds and apart by tabs. The last line is the peak
memory in bytes.
"""

import resource
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from timing import least_seconds
from torch import Tensor
from torch.nn import functional

TOKENS, FEATURES = 896, 1024


class Operands(NamedTuple):
    floats: Tensor
    halves: Tensor
    gains: Tensor
    tokens: Tensor
    images: Tensor


def both_ways(forward: Callable[..., Tensor], *given: Tensor) -> object:
    leaves = [tensor.detach().requires_grad_() for tensor in given]
    output = forward(*leaves)
    return torch.autograd.grad(output, leaves, grad_outputs=output)


def optimiser_step(gradient: Tensor) -> None:
    parameter = torch.nn.Parameter(gradient.clone())
    parameter.grad = gradient
    torch.optim.AdamW([parameter], lr=0.01).step()


def self_attention(heads: Tensor) -> Tensor:
    return functional.scaled_dot_product_attention(heads, heads, heads)


def normalised(x: Tensor, gains: Tensor) -> Tensor:
    return functional.layer_norm(x, gains.shape, gains, gains)


OPERATORS: dict[str, Callable[[Operands], object]] = {
    "mul": lambda o: o.floats * o.floats,
    "A broadcast sum in bf16": lambda o: o.halves + o.halves[-1],
    "A cast to bf16": lambda o: o.floats.to(torch.bfloat16),
    "A transposed copy": lambda o: o.floats.t().contiguous(),
    "cat": lambda o: torch.cat((o.halves, o.halves), dim=-1),
    "gelu, both ways": lambda o: both_ways(functional.gelu, o.halves),
    "sum of each row": lambda o: o.floats.sum(dim=-1),
    "sum of each column": lambda o: o.floats.sum(dim=0),
    "argmin": lambda o: o.floats.argmin(dim=-1),
    "softmax, both ways": lambda o: both_ways(partial(torch.softmax, dim=-1), o.floats),
    "layer_norm, both ways": lambda o: both_ways(normalised, o.floats, o.gains),
    "cross_entropy, both ways": lambda o: both_ways(partial(functional.cross_entropy, target=o.tokens), o.floats),
    "embedding, both ways": lambda o: both_ways(partial(functional.embedding, o.tokens), o.floats),
    "index_add": lambda o: torch.index_add(o.floats, 0, o.tokens, o.floats),
    "dropout": lambda o: functional.dropout(o.floats, 0.1),
    "randn_like": lambda o: torch.randn_like(o.floats),
    "cumsum": lambda o: o.floats.cumsum(dim=-1),
    "sort": lambda o: o.floats[:100].sort(dim=-1),
    "topk": lambda o: o.floats.topk(10),
    "masked_select": lambda o: o.floats.masked_select(o.floats < 0),
    "histc": lambda o: torch.histc(o.floats, bins=100),
    "max_pool2d, both ways": lambda o: both_ways(partial(functional.max_pool2d, kernel_size=2), o.images),
    "interpolate": lambda o: functional.interpolate(o.images, size=(112, 112), mode="bilinear"),
    "Attention, both ways": lambda o: both_ways(self_attention, o.halves[:128].reshape(1, 4, 512, 64)),
    "AdamW": lambda o: optimiser_step(o.floats),
}


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    floats = torch.randn(TOKENS, FEATURES)
    tokens = torch.randint(TOKENS, (TOKENS,))
    on_cpu = Operands(floats, floats.bfloat16(), torch.randn(FEATURES), tokens, torch.randn(6, 24, 56, 56))
    on_device = Operands(*(tensor.cuda() for tensor in on_cpu))
    for name, operator in OPERATORS.items():

        def emulated(operator: Callable[[Operands], object] = operator) -> None:
            operator(on_device)
            torch.cuda.synchronize()

        # PyTorch's own first use of an operator, which imports Python modules, is not the executor's.
        operator(on_cpu)
        [first] = least_seconds(emulated, rounds=1)
        # They do not take turns, since the CPU's kernels are at their best with their operands in the cache.
        [ours], [theirs] = least_seconds(emulated, rounds=5), least_seconds(partial(operator, on_cpu), rounds=5)
        print(name, ours, theirs, first, sep="\t", flush=True)
    print(1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


if __name__ == "__main__":
    main()
