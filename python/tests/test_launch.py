import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import ptxact
import pytest

PTX = """
.version 7.0
.target sm_70
.address_size 64
.global .u32 launches = 40;
.entry axpy(.param .f32 a, .param .u64 x, .param .u64 y, .param .s16 step) {
  .reg .f32 f<3>;
  .reg .u32 i, n;
  .reg .u64 at, p, q;
  mov.u32 i, %tid.x;
  ld.param.s16 n, [step];
  mul.wide.s32 at, i, n;
  ld.param.u64 p, [x];
  ld.param.u64 q, [y];
  add.u64 p, p, at;
  add.u64 q, q, at;
  ld.param.f32 f0, [a];
  ld.global.f32 f1, [p];
  ld.global.f32 f2, [q];
  mul.f32 f1, f0, f1;
  add.f32 f2, f1, f2;
  st.global.f32 [q], f2;
  red.global.add.u32 [launches], 1;
}
"""
NEAR_ONE = 1 + 2**-12


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, 2**-11 + 2**-24), ({"ptxas": "none"}, 2**-11), ({"ptxas_options": "--fmad=false"}, 2**-11)],
)
def test_arrays_change_in_place_with_the_assemblers_fusing(options, expected):
    module = ptxact.load(PTX, **options)
    x, y = np.full(3, NEAR_ONE, np.float32), np.full(3, -1, np.float32)
    module["axpy"](NEAR_ONE, x, y, 4, grid=1, block=2)
    assert y.tolist() == [expected, expected, -1]
    assert module.variable("launches", np.uint32).tolist() == [42]


def test_overlapping_views_and_a_file(tmp_path):
    (tmp_path / "axpy.ptx").write_text(PTX.replace("\n", "\r\n"))
    values = np.array([0, 3, 2, 4], np.float32)
    ptxact.load(tmp_path / "axpy.ptx")["axpy"](np.float32(2), values[1:], values[2:], -4, grid=(1, 1), block=1)
    assert values.tolist() == [0, 3, 8, 4]


def test_a_fault_is_an_error_and_the_module_goes_on():
    kernel, x = ptxact.load(PTX)["axpy"], np.ones(4, np.float32)
    with pytest.raises(ptxact.KernelError, match="line 18") as raised:
        kernel(1.0, x, x.copy(), 4, grid=1, block=5)
    assert raised.value.code == 700
    with pytest.raises(ptxact.KernelError):
        kernel(1.0, x, np.frombuffer(bytes(16), np.float32), 4, grid=1, block=4)
    kernel(1.0, x, x, 4, grid=1, block=4)
    assert x.tolist() == [2] * 4


@pytest.mark.parametrize(
    ("arguments", "block", "message"),
    [
        ((1.0,), 1, "takes 4 argument"),
        ((np.float64(1), None, None, 4), 1, "argument 0 of axpy has 4 bytes: the value has 8"),
        ((1.0, None, None, 2**16), 1, "argument 3 of axpy has 2 bytes"),
        ((1.0, [1], None, 4), 1, "a list cannot"),
        ((1.0, np.ones(4)[::2], None, 4), 1, "contiguous"),
        ((1.0, None, None, 4), (1, 0), "block must be"),
    ],
)
def test_bad_arguments(arguments, block, message):
    with pytest.raises(ptxact.InputError, match=message):
        ptxact.load(PTX)["axpy"](*arguments, grid=1, block=block)


def test_bad_code():
    with pytest.raises(ptxact.InputError, match="line 10, column"):
        ptxact.load(PTX.replace("%tid.x;", "];"))
    with pytest.raises(ptxact.InputError, match="sm_70"):
        ptxact.load(PTX, chip="sm_61")
    with pytest.raises(KeyError, match="the module has axpy"):
        ptxact.load(PTX)["absent"]


def test_ctrl_c_ends_a_kernel_that_would_not():
    endless = PTX.replace("  red.global", "again:\n  red.global").replace("1;\n}", "1;\n  bra again;\n}")
    module, x = ptxact.load(endless), np.ones(1, np.float32)
    launches = module.variable("launches", np.uint32)

    def interrupt():
        while launches[0] == 40:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        module["axpy"](1.0, x, x, 0, grid=64, block=1, threads=4)
    signal.signal(signal.SIGINT, before)


RACE = """.version 7.0
.target sm_70
.address_size 64
.entry race(.param .f32 x) {
  .shared .f32 word;
  .reg .f32 f, g;
  ld.param.f32 f, [x];
  cvt.rn.f32.u32 g, %tid.x;
  div.rn.f32 g, g, f;
  st.shared.f32 [word], g;
  ld.shared.f32 g, [word];
}
"""


def test_checks_as_keywords(capfd):
    kernel = ptxact.load(RACE)["race"]
    kernel(0.0, grid=1, block=64)
    kernel(1.0, grid=1, block=1, check=True, stop_at_nan=True, trace="0:0")
    assert "div.rn.f32" in capfd.readouterr().err
    with pytest.raises(ptxact.KernelError, match="race"):
        kernel(1.0, grid=1, block=64, check=True)
    with pytest.raises(ptxact.KernelError, match="NaN"):
        kernel(0.0, grid=1, block=1, stop_at_nan=True)


BESIDE_A_LAUNCH = """
import os, signal, threading, time, ptxact
module = ptxact.load('''.version 7.0
.target sm_70
.address_size 64
.global .u32 turns;
.entry count() {  // Block 0 ends at once.
  .reg .u32 block;
  .reg .pred more;
  mov.u32 block, %ctaid.x;
  setp.ne.u32 more, block, 0;
  again: red.global.add.u32 [turns], 1;
  @more bra again;
}''')
endless, short = (lambda grid=grid: module["count"](grid=grid, block=1, threads=2) for grid in (2, 1))

def beside(launch):
    threading.Thread(target=launch, daemon=True).start()
    while not module.variable("turns")[0]:
        time.sleep(0.01)
"""


@pytest.mark.parametrize(
    "ending",
    [
        "beside(endless); os.write(1, b'done')",
        "beside(lambda: [short() for _ in iter(int, 1)]); os.write(1, b'done')",
        "beside(endless)\nif os.fork(): os.wait()\nelse: short(); os.write(1, b'done')",
        "signal.signal(signal.SIGALRM, lambda *_: 1 / 0); signal.setitimer(0, 0.3)\n"
        "try: endless()\nexcept ZeroDivisionError: os.write(1, b'done')",
    ],
)
def test_exit_fork_and_signals_beside_a_launch(ending):
    run = subprocess.run([sys.executable, "-c", BESIDE_A_LAUNCH + ending], stdout=subprocess.PIPE, timeout=100)
    assert (run.returncode, run.stdout) == (0, b"done")
