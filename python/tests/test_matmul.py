import os
from pathlib import Path

import ml_dtypes
import numpy as np
import ptxact
import pytest

F16 = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
NVFP4 = "tcgen05.mma.kind::mxf4nvf4.block_scale.block16.f32.e2m1.e2m1.ue4m3"
RANDOM = np.random.default_rng(1)


def whole_numbers(shape, dtype, least=-3):
    """Small enough that every product and sum is exact, so NumPy knows the result."""
    return RANDOM.integers(least, 4, shape).astype(np.float32).astype(dtype)


@pytest.mark.parametrize(
    ("form", "element", "result"),
    [
        (F16, np.float16, np.float32),
        ("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16", np.float16, np.float16),
        ("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16", ml_dtypes.bfloat16, np.float32),
        ("tcgen05.mma.kind::tf32.f32.tf32.tf32", np.float32, np.float32),
        ("tcgen05.mma.kind::f8f6f4.f32.e3m2.e3m2", ml_dtypes.float6_e3m2fn, np.float32),
        ("mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32", ml_dtypes.float8_e5m2, np.float32),
        ("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", np.float64, np.float64),
        ("mma.sync.aligned.m16n8k64.row.col.s32.s4.s4.s32", ml_dtypes.int4, np.int32),
        ("mma.sync.aligned.m16n8k64.row.col.s32.s4.s4.s32", np.int8, np.int32),
    ],
)
def test_exact_sums_of_any_shape_and_strides(form, element, result):
    a, b = whole_numbers((10, 77), element)[::-2], whole_numbers((19, 77), element).T
    c = whole_numbers(19, result)
    d = ptxact.matmul(form, a, b, c)
    assert d.dtype == result
    np.testing.assert_array_equal(d, a.astype(np.float64) @ b.astype(np.float64) + c)


@pytest.mark.parametrize("threads", [1, 0])
def test_batch_axes_broadcast(threads):
    a, b = whole_numbers((3, 1, 70, 90), np.float16)[::-1], whole_numbers((5, 40, 90), np.float16).swapaxes(1, 2)
    c = whole_numbers((5, 1, 40), np.float32)
    np.testing.assert_array_equal(ptxact.matmul(F16, a, b, c, threads=threads), a.astype(np.float64) @ b + c)
    assert ptxact.matmul(F16, a[:0], b).shape == (0, 5, 70, 40)
    with pytest.raises(ValueError, match="batch axes"):
        ptxact.matmul(F16, a[:, 0], b)
    with pytest.raises(ptxact.InputError, match="in product 1 of the batch, a"):
        ptxact.matmul(F16.replace("mma.", "mma.sp."), np.stack([a[0, 0] * 0, a[0, 0]]), b[0])


def test_a_quantized_batch_equals_its_matrices():
    a, w = (RANDOM.standard_normal((4, rows, 70), np.float32) for rows in (3, 5))

    def product(a, w):
        left, right = (ptxact.quantize(x, "nvfp4", tensor_scale=0.01) for x in (a, w))
        return ptxact.matmul(NVFP4, left, right.mT)

    np.testing.assert_array_equal(product(a, w), np.stack(list(map(product, a, w))))


def test_block_scales():
    a, b = whole_numbers((3, 70), ml_dtypes.float4_e2m1fn), whole_numbers((70, 4), ml_dtypes.float4_e2m1fn)
    scale_a, scale_b = (whole_numbers(shape, ml_dtypes.float8_e4m3fn, 0) for shape in [(3, 5), (5, 4)])
    scaled_a = a.astype(np.float64) * np.repeat(scale_a.astype(np.float64), 16, 1)[:, :70]
    scaled_b = b.astype(np.float64) * np.repeat(scale_b.astype(np.float64), 16, 0)[:70]
    np.testing.assert_array_equal(ptxact.matmul(NVFP4, a, b, scale_a=scale_a, scale_b=scale_b), scaled_a @ scaled_b)


def test_the_chip_decides_the_bits_and_bits_give_bits():
    a, b = np.array([[0x3C00, 0xBC00, 0x0C00]], np.uint16), np.array([[0x3C00], [0x3C00], [0x0800]], np.uint16)
    assert ptxact.matmul(F16, a, b).tolist() == [[0x33000000]]
    assert ptxact.matmul(F16, a, b, chip="sm_80").tolist() == [[0]]
    assert ptxact.matmul(F16, a.view(np.int16), b.view(np.int16)).tolist() == [[0x33000000]]


def test_empty_shapes():
    assert ptxact.matmul(F16, np.ones((0, 3), np.float16), np.ones((3, 2), np.float16)).shape == (0, 2)
    assert ptxact.matmul(F16, np.ones((1, 0), np.float16), np.ones((0, 1), np.float16), np.float32(5)) == 5


def test_bad_input_names_its_cause():
    half, codes = np.ones((4, 4), np.float16), np.ones((4, 4), np.uint8)
    for error, text, arguments, options in [
        (TypeError, "b must be a NumPy array of float16", (F16, half, np.ones((4, 4))), {}),
        (TypeError, "not int8", ("tcgen05.mma.kind::i8.s32.u8.u8", codes.view(np.int8), codes), {}),
        (TypeError, "not a list", (F16, [[1.0]], half), {}),
        (ValueError, "M by K", (F16, half, half[:3]), {}),
        (ValueError, "c has the shape", (F16, half, half, np.ones(3, np.float32)), {}),
        (TypeError, "takes no scales", (F16, half, half), {"scale_a": codes}),
        (TypeError, "needs scale_a and scale_b", (NVFP4, codes, codes), {"scale_a": codes}),
        (ValueError, "scale_a has the shape", (NVFP4, codes, codes), {"scale_a": codes, "scale_b": codes}),
        (ValueError, "outside 0 to 15", (NVFP4, codes * 17, codes), {}),
        (ptxact.InputError, "sm_75 does not have", (F16, half, half), {"chip": "sm_75"}),
        (ptxact.InputError, "not sparse", (F16.replace("mma.", "mma.sp."), half, half), {}),
        (ptxact.InputError, "not a tensor form", ("add.f32", half, half), {}),
    ]:
        with pytest.raises(error, match=text):
            ptxact.matmul(*arguments, **options)


def test_tensor_forms_and_their_files(tmp_path):
    assert F16 in ptxact.tensor_forms("mma") and F16 not in ptxact.tensor_forms("wgmma", "*.bf16*")
    ptxact.gen_files(F16, tmp_path / "rows.hex", count=10)
    assert ptxact.check(tmp_path / "rows.hex").rows == 10
    (tmp_path / "wrong.txt").write_text(f"3c00{'0' * 60} 0 0 1\n")
    (mismatch,) = ptxact.check(tmp_path / "wrong.txt", form=F16).first_mismatches
    assert (mismatch.form, mismatch.operands) == (f"{F16} on sm_90", (0x3C00 << 240, 0, 0))


@pytest.mark.skipif("PTXACT_PYTORCH_RECORDING" not in os.environ, reason="no recording of PyTorch was named")
@pytest.mark.parametrize(("name", "shape"), [("f16", "k16"), ("bf16", "k16"), ("e4m3", "k32")])
def test_what_pytorch_gave(name, shape):
    recorded = np.load(Path(os.environ["PTXACT_PYTORCH_RECORDING"]))
    form = f"wgmma.mma_async.sync.aligned.m64n64{shape}.f32.{name}.{name}"
    np.testing.assert_array_equal(
        ptxact.matmul(form, recorded[f"{name}_a"], recorded[f"{name}_b"].T), recorded[f"{name}_d"]
    )
