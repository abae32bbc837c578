"""Bugs that PyTorch's allocator hides. Under `--check` each test must fail with its bug, and pass without it."""

import pytest
import torch
import triton
import triton.language as tl

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":
    import ptxact.triton  # noqa: F401

pytestmark = pytest.mark.parametrize("fixed", [False, True], ids=["bug", "fixed"])
needs_streams = pytest.mark.skipif(DEVICE == "cpu", reason="CPU tensors have no streams")


@triton.jit
def double(to, source, count):
    at = tl.arange(0, 64)
    tl.store(to + at, 2 * tl.load(source + at, mask=at < count), mask=at < count)


def ones(*shape):
    return torch.ones(*shape).to(DEVICE)


def test_overrun_of_a_view(fixed):
    pool = ones(2, 40)
    double[(1,)](pool[0], ones(64), 40 if fixed else 41)


def test_empty_tensor(fixed):
    source = torch.empty(41, dtype=torch.int8, device=DEVICE)
    source[: 41 if fixed else 16].copy_(torch.ones(41 if fixed else 16, dtype=torch.int8))
    double[(1,)](ones(64), source, 41)


@needs_streams
def test_overrun_of_a_tensor(fixed):
    double[(1,)](ones(64), ones(40), 40 if fixed else 41)


@needs_streams
def test_unwritten_result(fixed):
    result = torch.empty(64, device=DEVICE)
    double[(1,)](result, ones(64), 64 if fixed else 50)
    result.cpu()


@needs_streams
def test_freed_while_another_stream_reads_it(fixed):
    source, result, side = ones(64), ones(64), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        double[(1,)](result, source, 64)
    if fixed:
        source.record_stream(side)
    del source
    torch.cuda.synchronize()


@needs_streams
def test_product_in_another_stream(fixed):
    matrix, result, side = ones(8, 8), ones(64), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        product = matrix @ matrix
    if fixed:
        torch.cuda.current_stream().wait_stream(side)
    double[(1,)](result, product, 64)
    torch.cuda.synchronize()


@needs_streams
def test_copy_that_does_not_block(fixed):
    copy = ones(64).to("cpu", non_blocking=True)
    if fixed:
        torch.cuda.synchronize()
    copy.sum()
