"""An ML engineer's tests, which know nothing of ptxact. `test_pytorch.py` runs them under it, on each build."""

import copy

import pytest
import torch
import triton
import triton.language as tl
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv1d(4, 16, 3, padding=1), nn.BatchNorm1d(16))
        self.memory = nn.LSTM(16, 16, batch_first=True)
        self.block = nn.TransformerEncoderLayer(16, 2, 32, dropout=0, activation="gelu", batch_first=True)
        self.head = nn.Sequential(nn.RMSNorm(16), nn.Linear(16, 5))

    def forward(self, x):
        return self.head(self.block(self.memory(self.stem(x).transpose(1, 2))[0])).flatten(0, 1)


def test_a_training_step_agrees_with_the_cpu():
    torch.manual_seed(0)
    torch.backends.cudnn.enabled = True
    model, x, labels = Model(), torch.randn(2, 4, 8), torch.randint(5, (16,))

    def step(device):
        trained = copy.deepcopy(model).to(device)
        loss = nn.functional.cross_entropy(trained(x.to(device)), labels.to(device))
        loss.backward()
        torch.optim.SGD(trained.parameters(), lr=1).step()
        return [each.detach().cpu() for each in (loss, *trained.parameters())]

    torch.testing.assert_close(step("cuda"), step("cpu"))


def test_an_operator_that_is_compiled_at_run_time():
    x = torch.linspace(0.5, 3, 8)
    torch.testing.assert_close(torch.special.i0e(x.cuda()).cpu(), torch.special.i0e(x))


def test_closed_libraries():
    x = torch.tensor([[2.0, 1], [1, 3]])
    for function in torch.fft.fft2, torch.linalg.cholesky, lambda x: x.to_sparse_csr() @ x:
        torch.testing.assert_close(function(x.cuda()).cpu(), function(x))


def test_results_in_given_tensors():
    x = torch.arange(6.0).reshape(2, 3)
    for size in 0, 1, 9:
        out = torch.empty(size, device="cuda")
        assert torch.add(x.cuda().t(), 1, out=out) is out
        assert torch.equal(out.cpu(), x.t() + 1)


def test_mixing_devices_is_an_error():
    with pytest.raises(RuntimeError, match="same device"):
        torch.ones(2, device="cuda") + torch.ones(2)


def test_the_profiler_sees_the_cpu():
    with torch.profiler.profile() as profile:
        assert (torch.ones(1, device="cuda") + 1).item() == 2
    assert "aten::add" in {event.name for event in profile.events()}


def test_the_devices_generator_decides():
    state = torch.get_rng_state()
    torch.cuda.manual_seed(5)
    first, second = torch.rand(8, device="cuda"), torch.rand(8, device="cuda")
    again = torch.rand(8, device="cuda", generator=torch.Generator("cuda").manual_seed(5))
    assert torch.equal(first, again) and not torch.equal(first, second)
    assert torch.equal(state, torch.get_rng_state())


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (64, 2, 1)], key=[])
@triton.jit
def square_less_one(x):
    tl.store(x, tl.load(x) * tl.load(x) - 1)


def test_a_triton_kernel_runs_once_and_is_fused_as_on_a_gpu():
    x = torch.tensor([1 + 2**-12], device="cuda")
    square_less_one[(1,)](x)
    assert (x.item(), square_less_one.best_config.num_warps) == (2**-11 + 2**-24, 2)


def test_compile():
    x = torch.tensor([1 + 2**-12] * 2, device="cuda")
    assert torch.compile(lambda x: x * x - 1)(x).tolist() == [2**-11 + 2**-24] * 2
