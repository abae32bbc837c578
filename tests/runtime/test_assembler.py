"""Kernels round as the ptxas that built them does, with its options, or are refused."""

import shutil
import subprocess
import sys
import unittest

from emulation import NVCC, SANITIZER, EmulationTest, needs_nvcc
from test_emulate import CLIENT, FUSED, UNFUSED

PTXAS = shutil.which("ptxas")
HAS_13_0 = PTXAS and "release 13.0" in subprocess.check_output([PTXAS, "--version"], text=True)

# The product and the sum lie in two blocks, so only ptxas can say whether they meet.
APART = r"""
apart = ptx.replace(b"sub.f32", b".reg .pred q; setp.eq.u64 q, a, 0; @q st.global.u32 [a+4], 0; sub.f32")
"""
EXACT = "assert cuda.cuMemsetD32_v2(address, 0x40400000, c.c_size_t(1)) == 0\n"


class Asking(EmulationTest):
    def words(self, code):
        return [*SANITIZER, sys.executable, "-c", CLIENT + APART + code]

    def launch(self, code="launch(apart)", *options, **expectations):
        return self.ptxact("emulate", *options, *self.words(code), XDG_CACHE_HOME=str(self.folder), **expectations)

    def fake_ptxas(self, script):
        """Of a release that no machine has, so that it is the one that is found."""
        program = self.folder / "bin/ptxas"
        program.parent.mkdir(exist_ok=True)
        program.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "release 99.1," && exit\n{script}\n')
        program.chmod(0o755)
        return {"CUDA_HOME": str(self.folder)}

    def test_what_cannot_be_settled_is_refused_only_if_it_shows(self):
        dies = self.fake_ptxas("kill -9 $$")
        self.launch("launch(apart)", "--ptxas", "99.1", status=3, says="--allow-unproven", **dies)
        self.assertEqual(self.launch(EXACT + "launch(apart)", "--ptxas", "99.1", **dies), "0 0 0x41000000\n")
        allowed = ("--ptxas", "99.1", "--allow-unproven")
        self.assertEqual(self.launch("launch(apart)", *allowed, says="1 launch of an unproven kernel", **dies), UNFUSED)
        self.assertEqual(list(self.folder.glob("ptxact/answers-*/*/*")), [])

    @unittest.skipUnless(HAS_13_0, "there is no ptxas 13.0")
    def test_answers_are_kept_and_a_damaged_one_is_asked_again(self):
        counted = self.fake_ptxas(f'echo >>"{self.folder}/runs"; exec "{PTXAS}" "$@"')

        def runs_for(code, printed):
            (self.folder / "runs").write_text("")
            self.assertEqual(self.launch(code, "--ptxas", "99.1", **counted), printed)
            return len((self.folder / "runs").read_text())

        self.assertEqual(runs_for("launch(apart)", UNFUSED), 2)
        self.assertEqual(runs_for("launch(apart)", UNFUSED), 0)
        first, _ = self.folder.glob("ptxact/answers-*/*/*")
        first.write_text(first.read_text()[:-5])
        self.assertEqual(runs_for("launch(apart)", UNFUSED), 1)
        # No rule is trusted for a release that we do not know.
        self.assertEqual(runs_for("launch()", FUSED), 2)

    @unittest.skipUnless(HAS_13_0, "there is no ptxas 13.0")
    def test_runs_may_share_a_cache_or_have_none_and_say_nothing(self):
        (self.folder / "file").touch()
        ignores_children = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN); launch(apart)"
        runs = [
            self.start("emulate", *self.words(ignores_children), XDG_CACHE_HOME=str(self.folder / cache))
            for cache in ["shared", "shared", "shared", "file"]
        ]
        self.assertEqual([run.communicate() for run in runs], [(UNFUSED, "")] * 4)


HALVES = r"""
#include <cstdio>
#include <cuda_fp16.h>
__global__ void NAME(__half a, __half c, float* result) { *result = __hadd(__hmul(a, a), c); }
void RUN() {
  float* result;
  cudaMallocManaged(&result, 4);
  NAME<<<1, 1>>>(1 + 0x1p-10f, -1 - 0x1p-9f, result);
  cudaDeviceSynchronize();
  printf("%a\n", *result);
}
"""
CALLER = r"""
#include <cstdio>
__device__ float square(float);
__global__ void kernel(float a, float c) { printf("%a\n", square(a) + c); }
int main() { kernel<<<1, 1>>>(1 + 0x1p-12f, -1 - 0x1p-11f); cudaDeviceSynchronize(); }
"""
WHICH = r"""
#include <cstdio>
__global__ void which() {
#ifdef __CUDA_ARCH__
  printf("%d\n", __CUDA_ARCH__);
#endif
}
int main() { which<<<1, 1>>>(); cudaDeviceSynchronize(); }
"""


@needs_nvcc
class Toolkits(EmulationTest):
    """The `emulate` stage runs this with CUDA 12 and 13."""

    def write(self, **sources):
        for name, text in sources.items():
            (self.folder / f"{name}.cu").write_text(text)

    def test_each_file_keeps_its_own_options_with_ptx_or_machine_code_alone(self):
        self.write(halves=HALVES, main="void first(), second(); int main() { first(); second(); }")
        for code in (["-arch=sm_90", "-dc"], ["-arch=native", "-c"]):
            self.build(NVCC, *code, "halves.cu", "-DNAME=a", "-DRUN=first", "-o", "a.o")
            self.build(NVCC, *code, "halves.cu", "-DNAME=b", "-DRUN=second", "-o", "b.o", "--fmad=false")
            self.build(NVCC, code[0], "-x", "c++", "-c", "main.cu")
            self.build(NVCC, code[0], "main.o", "a.o", "b.o")
            self.assertEqual(self.emulate("./a.out"), "0x1p-20\n0x0p+0\n", code)

    def test_link_time_optimisation_runs_what_was_linked(self):
        self.write(caller=CALLER, callee="__device__ float square(float a) { return a * a; }")
        build = [NVCC, "-arch=sm_90", "-rdc=true", "-dlto", "caller.cu", "callee.cu"]
        self.build(*build)
        self.assertEqual(self.emulate("./a.out"), "0x1p-24\n")
        self.outside(*build, "-cudart", "shared")
        self.emulate("./a.out", status=3, says="linked with -dlto")

    def test_machine_code_stands_for_the_ptx_that_it_was_made_from(self):
        self.write(which=WHICH)
        older, newer = "-gencode=arch=compute_80,code=sm_90", "-gencode=arch=compute_90,code=compute_90"
        self.build(NVCC, older, newer, "which.cu")
        self.assertEqual(self.emulate("./a.out"), "800\n")
        self.outside(NVCC, older, newer, "-cudart", "shared", "which.cu")
        self.emulate("./a.out", status=3, says="machine code with no PTX")
