"""FlashAttention-4, forward and backward, against PyTorch in f64 on the CPU. Prints a digest of each result."""

import hashlib

import torch
from flash_attn.cute import flash_attn_func

torch.manual_seed(1)
# The lengths leave partial tiles.
q, k, v, slope = (torch.randn(1, length, 2, 128).bfloat16() for length in (300, 328, 328, 300))

given = [x.cuda().requires_grad_() for x in (q, k, v)]
output = flash_attn_func(*given, causal=True)
output = output[0] if isinstance(output, tuple) else output
found = [output.detach(), *torch.autograd.grad(output, given, slope.cuda())]

exact = [x.double().requires_grad_() for x in (q, k, v)]
seen = torch.ones(300, 328, dtype=torch.bool).tril(28)
output = torch.nn.functional.scaled_dot_product_attention(*(x.transpose(1, 2) for x in exact), seen).transpose(1, 2)
expected = [output.detach(), *torch.autograd.grad(output, exact, slope.double())]

for name, ours, theirs in zip(("output", "dq", "dk", "dv"), found, expected, strict=True):
    ours = ours.cpu()
    torch.testing.assert_close(ours.double(), theirs, atol=1e-2, rtol=1e-2)
    print(name, hashlib.sha256(ours.contiguous().view(torch.uint8).numpy()).hexdigest()[:16])
