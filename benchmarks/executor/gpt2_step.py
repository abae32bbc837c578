"""Times a bf16 training step of GPT-2 on "cuda", over PyTorch's f32 step on the CPU, each on one thread.

Usage: ptxact emulate --chip sm_120 --threads 1 python gpt2_step.py [TOKENS]
"""

import sys
import time
from importlib import import_module
from typing import Any

torch: Any = import_module("torch")
functional = torch.nn.functional

# GPT-2's smallest size, with 124 million weights. They are random here, which changes no time.
WORDS, PLACES, WIDTH, HEADS, LAYERS = 50257, 1024, 768, 12, 12
LINEAR = {"qkv": (3 * WIDTH, WIDTH), "out": (WIDTH, WIDTH), "up": (4 * WIDTH, WIDTH), "down": (WIDTH, 4 * WIDTH)}


def first_weights() -> dict[str, Any]:
    weights = {"words": 0.02 * torch.randn(WORDS, WIDTH), "places": 0.02 * torch.randn(PLACES, WIDTH)}
    for layer in range(LAYERS):
        for name, shape in LINEAR.items():
            weights |= {f"{name}{layer}": 0.02 * torch.randn(shape), f"{name}{layer}+": torch.zeros(shape[0])}
    for norm in range(2 * LAYERS + 1):
        weights |= {f"norm{norm}": torch.ones(WIDTH), f"norm{norm}+": torch.zeros(WIDTH)}
    return weights


def loss_of(weights: dict[str, Any], tokens: Any) -> Any:
    def linear(x: Any, name: str) -> Any:
        return functional.linear(x, weights[name], weights[name + "+"])

    def norm(x: Any, number: int) -> Any:
        return functional.layer_norm(x, [WIDTH], weights[f"norm{number}"], weights[f"norm{number}+"])

    count = len(tokens) - 1
    x = functional.embedding(tokens[:-1], weights["words"]) + weights["places"][:count]
    for layer in range(LAYERS):
        q, k, v = linear(norm(x, 2 * layer), f"qkv{layer}").view(1, count, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + linear(attended.transpose(1, 2).reshape(count, WIDTH), f"out{layer}")
        x = x + linear(
            functional.gelu(linear(norm(x, 2 * layer + 1), f"up{layer}"), approximate="tanh"), f"down{layer}"
        )
    return functional.cross_entropy(functional.linear(norm(x, 2 * LAYERS), weights["words"]).float(), tokens[1:])


def second_step(start: dict[str, Any], tokens: Any, device: str, dtype: Any) -> float:
    weights = {name: value.to(device, dtype, copy=True).requires_grad_() for name, value in start.items()}
    optimiser = torch.optim.AdamW(weights.values(), lr=1e-4)
    for _ in range(2):
        started = time.process_time()
        optimiser.zero_grad()
        loss = loss_of(weights, tokens.to(device))
        loss.backward()
        optimiser.step()
        torch.cuda.synchronize()
        seconds = time.process_time() - started
    print(f"{device}, {dtype}: the second step took {seconds:.2f} s of CPU time, with a loss of {loss.item():.3f}")
    return seconds


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(1)
    start, tokens = first_weights(), torch.randint(WORDS, (int(sys.argv[1]) + 1 if sys.argv[1:] else 257,))
    ratio = second_step(start, tokens, "cuda", torch.bfloat16) / second_step(start, tokens, "cpu", torch.float32)
    print(f"{ratio:.1f}x")


if __name__ == "__main__":
    main()
