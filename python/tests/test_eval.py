import threading

import ml_dtypes
import numpy as np
import ptxact
import pytest
from exact import assert_same

FMA = "fma.rn.f16x2"


def random_bits(register, shape, seed=0):
    count = 2 if register.name == "pred" else 1 << register.bits
    return np.random.default_rng(seed).integers(0, count, shape, dtype=register.dtype)


def one_by_one(form, *operands):
    cases = np.broadcast(*operands)
    results = [ptxact.eval(form, *map(int, case)) for case in cases]
    return np.array(results, ptxact.form(form).result.dtype).reshape(cases.shape)


def lanes_of(bits, register):
    width = register.bits // register.lanes
    lanes = np.stack([(bits >> (lane * width)) & ((1 << width) - 1) for lane in range(register.lanes)], axis=-1)
    values = lanes.astype(f"u{register.lane_dtype.itemsize}").view(register.lane_dtype)
    return values if register.lanes > 1 else values[..., 0]


def test_ints_give_the_bits_measured_on_a_gpu():
    assert ptxact.eval(FMA, 0x5D00520B, 0x580200E9, 0x00012FF6) == 0x79033001
    assert ptxact.eval("cvt.rn.satfinite.e4m3x2.f32", 0x3F880001, 0x43800000) == 0x3978
    assert ptxact.eval("add.f32x2", 0x53E4EA8380BFFC00, 0x48880008006FFFFD) == 0x53E4EA85804FFC03


def test_wide_forms_and_chips():
    assert ptxact.eval("bfi.b64", 0xF, 0, 60, 8) == 0xF << 60
    assert_same(ptxact.eval("div.rn.f64", np.float64([1, 6]), np.float64(3)), np.float64([1 / 3, 2]))
    assert_same(ptxact.eval("setp.lt.s32", np.int32([-1, 1]), np.int32(0)), np.array([True, False]))
    assert ptxact.eval("cos.approx.f32", 0, chip="sm_80") == 0x3F800000
    with pytest.raises(ptxact.InputError, match="not emulated for sm_61"):
        ptxact.eval("cos.approx.f32", 0, chip="sm_61")


def test_every_form_agrees_on_ints_bits_and_lanes():
    for form in ptxact.forms():
        operands = [random_bits(source, 9, seed) for seed, source in enumerate(form.sources)]
        expected = one_by_one(form, *operands)
        assert_same(ptxact.eval(form, *operands), expected)
        if any(source.lane_dtype != source.dtype for source in form.sources):
            lanes = map(lanes_of, operands, form.sources)
            assert_same(ptxact.eval(form, *lanes), lanes_of(expected, form.result))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("e4m3", ml_dtypes.float8_e4m3fn),
        ("e5m2", ml_dtypes.float8_e5m2),
        ("e2m3", ml_dtypes.float6_e2m3fn),
        ("e3m2", ml_dtypes.float6_e3m2fn),
        ("e2m1", ml_dtypes.float4_e2m1fn),
    ],
)
def test_narrow_lanes_mean_what_ml_dtypes_says(name, dtype):
    narrow = ptxact.eval(f"cvt.rn.satfinite.{name}x2.f32", np.float32(-1.5), np.float32(4))
    assert_same(narrow, np.array([4, -1.5], dtype))
    assert_same(ptxact.eval(f"cvt.rn.f16x2.{name}x2", narrow), np.array([4, -1.5], np.float16))


def test_lanes_of_equal_width_broadcast_as_in_numpy():
    a = np.arange(12, dtype=np.float16).reshape(3, 4)
    c = np.array([[1], [2], [3]], np.float16)
    assert_same(ptxact.eval(FMA, a, np.float16(2), c), a * 2 + c)
    b = a.astype(ml_dtypes.bfloat16).T[:, :2]
    assert_same(ptxact.eval("mul.bf16x2", b, b), b * b)


def test_lanes_mix_with_bits():
    a = np.array([[1, -2, 3, -4], [5, 6, 7, 8]], np.int8)
    assert_same(ptxact.eval("dp4a.s32.u32", a, np.uint32(0x01010102), np.int32([10, -100])), np.int32([9, -69]))
    assert_same(ptxact.eval("add.f16x2", np.float16([[1, 2]]), np.uint32(0x40003C00)), np.float16([[2, 4]]))


def test_an_integer_beside_lane_values_is_bits_and_warns():
    for two in 2, np.int32(2), np.array(2, np.int32):
        with pytest.warns(ptxact.BitsWarning, match="operand b of mul.rn.f32 is the integer 2.*bits") as caught:
            assert_same(ptxact.eval("mul.rn.f32", np.float32([1, 3]), two), np.uint32([2, 6]).view(np.float32))
        assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(ptxact.BitsWarning, match="s8x4"):
        assert ptxact.eval("dp4a.s32.s32", np.int8([5, 1, 1, 1]), 2, 0) == 10


@pytest.mark.filterwarnings("error")
def test_an_integer_that_cannot_be_mistaken_does_not_warn():
    assert ptxact.eval("mul.rn.f32", np.uint32([0x3F800000]), 2) == 2
    assert ptxact.eval("add.s32", np.int32([-5]), 2) == -3
    assert ptxact.eval("selp.f32", np.float32(1), np.float32(2), 0) == 2


def test_signed_arrays_are_bits_unless_they_are_the_lanes_values():
    for form in ptxact.forms():
        bits = [random_bits(source, 3) for source in form.sources]
        signed = [array.view(f"i{array.itemsize}") for array in bits]
        if all(array.dtype != source.lane_dtype for array, source in zip(signed, form.sources, strict=True)):
            assert_same(ptxact.eval(form, *signed), ptxact.eval(form, *bits))
    out = np.int16([0x3C00])
    assert ptxact.eval("neg.f16", out, out=out) is out and out == -0x4400
    assert_same(ptxact.eval("neg.s32", np.int32([1])), np.int32([-1]))


def test_any_layout_of_arrays_gives_the_same_bits():
    bits = random_bits(ptxact.form(FMA).result, (300, 200))
    unaligned = np.frombuffer(b"\0" + bits.tobytes(), np.uint32, offset=1).reshape(bits.shape)
    for operands in [
        (bits, bits[0], 0x3C003C00),
        (bits.T, bits.T[::-1], bits[:, 0]),
        (bits[:, :1], bits[:1, ::2], np.uint32(7)),
        (unaligned, np.asfortranarray(bits), unaligned[None]),
        (bits[:0], 1, 2),
    ]:
        plain = [np.array(array, np.uint32, order="C") for array in np.broadcast_arrays(*operands)]
        assert_same(ptxact.eval(FMA, *operands), ptxact.eval(FMA, *plain))


def test_numpy_scalars_give_a_numpy_scalar():
    assert repr(ptxact.eval("add.rp.f32", np.float32(1), np.float32(1e-30))) == repr(np.float32(1.0000001))


def test_out_may_overlap_the_operands():
    original = random_bits(ptxact.form(FMA).result, 40001)
    for source in [slice(1, None), slice(None, -1), slice(-1, 0, -1), slice(1, 2)]:
        bits = original.copy()
        out = bits[1:]
        assert ptxact.eval("add.f16x2", bits[source], out, out=out) is out
        assert_same(out, ptxact.eval("add.f16x2", original[source], original[1:]))


@pytest.mark.parametrize(
    "operand",
    [
        np.zeros(2),
        np.zeros(2, np.float32),
        np.zeros(2, np.int64),
        np.zeros(2, np.uint16),
        np.zeros(2, ">u4"),
        np.zeros(2, ml_dtypes.bfloat16),
        np.ma.zeros(2, np.uint32),
        [1, 2],
        1.0,
        True,
    ],
)
def test_a_wrong_type_names_the_right_ones(operand):
    with pytest.raises(TypeError, match=r"operand b of fma.rn.f16x2 .* uint32 \(bits\), or of float16"):
        ptxact.eval(FMA, 0, operand, 0)


@pytest.mark.parametrize(
    ("error", "message", "arguments", "out"),
    [
        (ptxact.InputError, "Nearest", ("fma.f16x2", 0, 0, 0), None),
        (TypeError, "takes 3 operand", (FMA, 0, 0), None),
        (OverflowError, r"operand a .* 2\*\*32 - 1", (FMA, 1 << 32, 0, 0), None),
        (OverflowError, "operand c", (FMA, np.uint32(0), 0, -1), None),
        (ValueError, "multiple of 2 lanes", ("neg.f16x2", np.zeros(3, np.float16)), None),
        (ValueError, r"reshape\(-1, 4\)", ("dp4a.s32.s32", np.zeros(8, np.int8), np.uint32(0), 0), None),
        (ValueError, "broadcast", ("add.f16", np.zeros(2, np.uint16), np.zeros(3, np.uint16)), None),
        (TypeError, "out must be .* uint16", ("neg.f16", np.zeros(2, np.uint16)), np.zeros(2, np.float16)),
        (ValueError, "C-contiguous", ("neg.f16", np.zeros(2, np.uint16)), np.zeros(4, np.uint16)[::2]),
    ],
)
def test_bad_calls_say_why(error, message, arguments, out):
    with pytest.raises(error, match=message):
        ptxact.eval(*arguments, out=out)


def test_other_threads_run_during_a_call():
    """Only with the GIL released can this thread see an array that is half done."""
    bits = np.zeros(1 << 24, np.uint16)
    for _ in range(200):
        bits[:] = 0
        worker = threading.Thread(target=ptxact.eval, args=("neg.f16", bits), kwargs={"out": bits})
        worker.start()
        while worker.is_alive():
            if bits[0] != 0 and bits[-1] == 0:
                worker.join()
                return
    pytest.fail("the call held the GIL")


@pytest.mark.parametrize(("form", "dtype"), [("xor.b16", np.uint16), ("xor.b32", np.uint32), ("xor.b64", np.uint64)])
def test_any_strides_and_broadcasts_pair_the_right_elements(form, dtype):
    random = np.random.default_rng(1)

    def view(shape):
        shape = [1 if random.random() < 0.2 else length for length in shape[random.integers(2) :]]
        order, steps = random.permutation(len(shape)), random.choice([1, 1, 1, 2, -1], len(shape))
        stored = random.integers(0, 1 << 16, [shape[axis] * abs(steps[axis]) for axis in order], dtype)
        return stored.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]

    for shape in [(3, 5), (2, 3, 1, 7), (2, 9000), (9000, 2), (3, 40, 300), (2, 3, 4, 5, 17)] * 20:
        a, b = view(shape), view(shape)
        np.testing.assert_array_equal(ptxact.eval(form, a, b), a ^ b)
