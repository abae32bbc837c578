"""`ptxact emulate` and the stand-in driver, with no CUDA Toolkit."""

import signal
import subprocess
import sys
import unittest

from emulation import SANITIZER, EmulationTest
from harness import BUILD, SOURCE

OUTSIDE = SOURCE.parent / "shared/kernels"

# Stores x * x - 1, whose last bits show whether it is fused, at the address that it is given.
CLIENT = r"""
import ctypes as c
cuda = c.CDLL("libcuda.so.1")
ptx = b'''.version 7.0
.target sm_60
.address_size 64
.entry square(.param .u64 p) {
  .reg .f32 x;
  .reg .u64 a;
  ld.param.u64 a, [p];
  ld.global.f32 x, [a];
  mul.f32 x, x, x;
  sub.f32 x, x, 0f3F800000;
  st.global.f32 [a], x;
}'''
context, module, kernel, address, value = c.c_void_p(), c.c_void_p(), c.c_void_p(), c.c_uint64(), c.c_uint32()
assert cuda.cuCtxCreate_v2(c.byref(context), 0, 0) == 3 and cuda.cuInit(0) == 0
assert cuda.cuCtxCreate_v2(c.byref(context), 0, 0) == 0
assert cuda.cuMemAlloc_v2(c.byref(address), c.c_size_t(4)) == 0
assert cuda.cuMemsetD32_v2(address, 0x3f800800, c.c_size_t(1)) == 0

def launch(code=ptx, offset=0):
    assert cuda.cuModuleLoadData(c.byref(module), code) == 0
    assert cuda.cuModuleGetFunction(c.byref(kernel), module, b"square") == 0
    argument = c.c_uint64(address.value + offset)
    launched = cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, c.byref(c.pointer(argument)), None)
    print(launched, cuda.cuMemcpyDtoH_v2(c.byref(value), address, c.c_size_t(4)), hex(value.value))
"""
# For x = 1 + 2^-12, the exact 2^-11 + 2^-24, and 2^-11.
FUSED, UNFUSED = "0 0 0x3a000400\n", "0 0 0x3a000000\n"


class Command(EmulationTest):
    def test_passes_words_and_status_through(self):
        words = ["[a,b]", "--", "--chip", "", "check", "$HOME"]
        show = [sys.executable, "-c", "import sys; print(sys.argv[1:]); sys.exit(7)", *words]
        for options in [[], ["--"], ["--chip", "sm_80", "--threads=2"], ["--check"]]:
            self.assertEqual(self.ptxact("emulate", *options, *show, status=7), f"{words}\n")

    def test_ends_by_the_signal_that_ended_the_command(self):
        for options in [[], ["--check"]]:
            self.ptxact("emulate", *options, "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)

    def test_passes_on_a_signal_and_leaves_no_files(self):
        process = self.start("emulate", "--check", "sh", "-c", "echo; exec sleep 60", TMPDIR=str(self.folder))
        process.stdout.readline()
        process.terminate()
        process.communicate()
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_killing_the_wrapper_ends_the_commands_children_too(self):
        for stop in [signal.SIGKILL, signal.SIGTERM]:
            process = self.start("emulate", "sh", "-c", "sh -c 'echo; exec sleep 1000'; :")
            process.stdout.readline()
            process.send_signal(stop)
            process.communicate(timeout=500)  # It returns when `sleep` has closed the pipe.
            self.assertEqual(process.returncode, -stop)

    def test_gives_the_status_even_if_children_are_ignored(self):
        command = ["env", "--ignore-signal=CHLD", BUILD / "bin/ptxact", "emulate", "sh", "-c", "exit 7"]
        self.assertEqual(subprocess.run(command).returncode, 7)

    def test_refuses_bad_usage(self):
        for arguments, message in [
            ([], "give a command"),
            (["--chip", "sm_35", "true"], "not a chip"),
            (["--threads", "99999", "true"], "number of threads"),
            (["--ptxas", "9", "true"], "not a known ptxas"),
            (["--trace", "1", "true"], "BLOCK:THREAD"),
            (["--unknown", "true"], "--unknown"),
            (["./absent"], "cannot run './absent'"),
            (["absent.cu"], "cannot read 'absent.cu'"),
            (["absent.cu", "--check"], "--check goes to the program; put it before absent.cu"),
            (["absent.cu", "other.cu"], "to build several files"),
        ]:
            self.ptxact("emulate", *arguments, status=2, says=message)


class Driver(EmulationTest):
    def client(self, code, *options, **expectations):
        return self.emulate(sys.executable, "-c", CLIENT + code, options=options, **expectations)

    def test_fuses_unless_told_not_to(self):
        self.assertEqual(self.client("launch()", "--print-rewrites", says="square, PTX line"), FUSED)
        self.assertEqual(self.client("launch()", "--ptxas", "none"), UNFUSED)

    def test_is_the_chosen_chip(self):
        code = "name = c.create_string_buffer(99); cuda.cuDeviceGetName(name, 99, 0); print(name.value.decode())"
        self.assertEqual(self.client(code, "--chip", "61"), "ptxact sm_61\n")

    def test_explains_a_fault_and_reports_it_at_the_next_wait(self):
        self.assertEqual(self.client("launch(offset=4)", says="line 8"), "0 700 0x0\n")

    def test_gives_the_place_of_malformed_ptx(self):
        code = "print(cuda.cuModuleLoadData(c.byref(module), ptx.replace(b'[a], x;', b'[a, x;')))"
        self.assertEqual(self.client(code, says="line 11, column", status=3), "218\n")

    def test_refuses_an_unemulated_kernel_and_goes_on(self):
        code = "launch(ptx.replace(b'mul.f32 x, x, x', b'suq.width.b32 x, [a]')); launch()"
        self.assertEqual(self.client(code, says="suq", status=3), "801 801 0x3f800800\n" + FUSED)

    def test_an_unemulated_call_names_itself(self):
        code = """
call = c.CFUNCTYPE(c.c_int)()
cuda.cuGetProcAddress_v2(b"cuArrayCreate", c.byref(call), 12000, c.c_uint64(0), None)
print(call())"""
        self.assertEqual(self.client(code, says="cuArrayCreate_v2 is not emulated"), "801\n")

    def test_a_stale_handle_is_an_error(self):
        code = "launch(); print(cuda.cuModuleUnload(module), cuda.cuModuleUnload(module), cuda.cuFuncLoad(kernel))"
        self.assertEqual(self.client(code), FUSED + "0 400 400\n")

    def test_says_that_what_is_launched_is_no_kernel(self):
        code = "print(cuda.cuLaunchKernel(c.c_void_p(64), 1, 1, 1, 1, 1, 1, 0, None, None, None))"
        self.assertEqual(self.client(code, says="is no kernel"), "400\n")

    def test_checking_finds_a_leak(self):
        check = [sys.executable, "-c"]
        leak = "1 allocation(s) of 4 bytes of device memory"
        self.emulate(*check, CLIENT + "launch()", options=["--check"], says=f"1 note:\n  leak: {leak}")
        self.emulate(*check, CLIENT + "launch()", options=["--fail-on-leaks"], status=1, says=leak)
        self.emulate(*check, CLIENT + "launch(); cuda.cuMemFree_v2(address)", options=["--fail-on-leaks"])

    def test_links(self):
        code = """
linker, linked, size = c.c_void_p(), c.c_void_p(), c.c_size_t()
cuda.cuLinkCreate_v2(0, None, None, c.byref(linker))
head = ptx[: ptx.index(b".entry")]
user = ptx.replace(b".entry", b".extern .global .f32 one; .entry").replace(b"st.", b"ld.global.f32 x, [one]; st.")
for text in user, head + b".visible .global .f32 one = 1.0;":
    assert cuda.cuLinkAddData_v2(linker, 1, text, c.c_size_t(len(text)), None, 0, None, None) == 0
cuda.cuLinkComplete(linker, c.byref(linked), c.byref(size))
launch(c.string_at(linked, size.value))"""
        self.assertEqual(self.client(code), "0 0 0x3f800000\n")


class Summary(EmulationTest):
    """What `emulate` itself says and returns, when the command hides its own output and ends in status 0."""

    def hidden(self, code, *options, shell='"$@"'):
        command = ["sh", "-c", f"exec >/dev/null 2>&1; {shell}", "sh", *SANITIZER, sys.executable, "-c", CLIENT + code]
        process = self.start("emulate", *options, *command, TMPDIR=str(self.folder))
        said = process.communicate()[1]
        return process.returncode, said

    def test_a_finding_gets_through_whatever_the_command_does(self):
        for shell in [
            '"$@"',
            'env -i "LD_LIBRARY_PATH=$LD_LIBRARY_PATH" "$@"',
            'ptxact emulate "$@"; :',
            'rm -rf "$TMPDIR"/*; "$@"',
            '(sleep 0.3; "$@") &',
        ]:
            with self.subTest(shell):
                status, said = self.hidden("launch(offset=4)", "--check", shell=shell)
                self.assertRegex(said, r"had 1 finding:\n  a read of 4 bytes(.|\n)*checked 1 launch\n$")
                self.assertEqual(status, 1)

    def test_a_finding_needs_no_descriptor_and_no_orderly_exit(self):
        code = "import os, resource; resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0)); launch(offset=4); os._exit(0)"
        self.assertEqual(self.hidden(code, "--check")[0], 1)

    def test_counts_the_launches_of_every_process(self):
        code = "launch(); launch(); cuda.cuMemFree_v2(address)"
        self.assertEqual(self.hidden(code, "--check", shell='"$@"; "$@"'), (0, "ptxact: checked 4 launches\n"))
        self.assertEqual(self.hidden(code), (0, ""))

    def test_checking_nothing_is_a_finding(self):
        self.ptxact("emulate", "--check", "true", status=1, says="checked 0 launches")

    def test_an_invalid_launch_is_a_finding_that_names_the_limit(self):
        code = """launch()
cuda.cuLaunchKernel(kernel, 1, 1, 1, 64, 32, 1, 0, None, c.byref(c.pointer(address)), None)
cuda.cuMemFree_v2(address)"""
        status, said = self.hidden(code, "--check")
        self.assertIn("with at most 1024 threads", said)
        self.assertEqual((status, self.hidden(code)), (1, (0, "")))

    def test_a_refusal_is_repeated_once_with_a_readable_name(self):
        code = """
name = b"_ZN12_GLOBAL__N_16squareIfEEvPT_"
ptx = ptx.replace(b"square", name).replace(b"mul.f32 x, x, x", b"suq.width.b32 x, [a]")
cuda.cuModuleLoadData(c.byref(module), ptx), cuda.cuModuleGetFunction(c.byref(kernel), module, name)
for _ in range(3):
    cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, c.byref(c.pointer(address)), None)"""
        status, said = self.hidden(code)
        self.assertRegex(
            said, r"^ptxact: the run had 1 refusal:\n  kernel square<float> is refused(.|\n)*\(3 times\)\n$"
        )
        self.assertEqual(status, 3)
        self.assertEqual(self.hidden(code + "\nexit(7)")[0], 7)

    def test_a_process_that_cannot_reach_the_wrapper_fails_by_itself(self):
        code = "cuda.ptxact_report(2, b'something')"
        self.assertEqual(self.hidden(code, shell='PTXACT_LEDGERS=/ptxact-ledger/-1 "$@"'), (3, ""))

    def test_hooks_count_exceptions_and_read_their_own_reports(self):
        code = """
cuda.ptxact_take_report.restype, kind = c.c_char_p, c.c_int()
for name in b"fft", b"svd", b"svd":
    cuda.ptxact_report(4, name)
for _ in range(2):
    cuda.ptxact_report(2, b"no eig")
    assert (cuda.ptxact_take_report(c.byref(kind)), kind.value) == (b"no eig", 2)
    assert cuda.ptxact_take_report(None) is None
assert [cuda.cuCtxSynchronize(), cuda.cuCtxSynchronize()] == [801, 0]"""
        status, said = self.hidden(code)
        self.assertIn("3 operators on the CPU: svd (2), fft (1)\n", said)
        self.assertEqual(status, 3)


@unittest.skipUnless(OUTSIDE.is_dir(), "the outside recordings are not beside the checkout")
class OutsideLaunches(EmulationTest):
    def test_all_equal_the_gpu_and_have_no_finding(self):
        pythons = [sys.executable, "/usr/bin/python3"]
        has_numpy = [
            subprocess.run([python, "-c", "import numpy"], capture_output=True).returncode == 0 for python in pythons
        ]
        cases = sorted(OUTSIDE.glob("*.npz"))
        summary = f"{len(cases)} of {len(cases)} launches equal the recording"
        for options in [[], ["--check"]]:
            self.emulate(pythons[has_numpy.index(True)], OUTSIDE / "replay.py", *cases, options=options, says=summary)
