"""Programs that the first nvcc on PATH builds, against what they printed on a GPU."""

import shutil
import subprocess
import unittest
from pathlib import Path

from emulation import NVCC, PRELOAD, PROGRAMS, RECORDED, SANITIZER, EmulationTest, needs_nvcc, nvcc_major
from harness import BUILD, ENVIRONMENT, SOURCE

PROJECT = SOURCE / "examples/emulate"
PASSED = "1000 of 1000 sums are right"

SMALL = r"""
#include <cstdio>
__global__ void greet(int count) {
#ifdef __CUDA_ARCH__
  printf("%d arguments, sm_%d\n", count, __CUDA_ARCH__ / 10);
#endif
}
int main(int count, char**) {
  greet<<<1, 1>>>(count - 1);
  printf("%s\n", cudaGetErrorName(cudaGetLastError()));
  return cudaDeviceSynchronize() + 5;
}
"""


@needs_nvcc
class Runtime(EmulationTest):
    def test_each_call_gives_what_a_gpu_gave(self):
        # For `native`, nvcc loads the stand-in driver, which it cannot do with a sanitized one.
        target = "-arch=sm_90" if PRELOAD else "-arch=native"
        self.build("nvcc", target, PROGRAMS / "api.cu", "-o", "api", "-lcuda")
        self.assertEqual(self.each_group("./api"), (RECORDED / f"api-{nvcc_major()}.txt").read_text())

    def test_streams_memory_and_contexts_live_as_on_a_gpu(self):
        if nvcc_major() != 13:
            self.skipTest("it was recorded with CUDA 13")
        self.build("nvcc", "-arch=sm_90", "--default-stream", "per-thread", PROGRAMS / "queues.cu", "-lcuda")
        self.assertEqual(self.each_group("./a.out"), (RECORDED / "queues.txt").read_text())

    def each_group(self, program):
        """Malformed PTX, which the group `both` loads, is a refusal."""
        groups = self.emulate(program).split()
        return "".join(f"== {group}\n{self.emulate(program, group, status=3 * (group == 'both'))}" for group in groups)


@needs_nvcc
class Messages(EmulationTest):
    def setUp(self):
        super().setUp()
        (self.folder / "small.cu").write_text(SMALL)

    def test_for_the_static_runtime_and_for_no_ptx(self):
        self.outside(NVCC, "-gencode", "arch=compute_90,code=sm_90", "-c", "small.cu")
        self.outside(NVCC, "-nodlink", "small.o", "-o", "static")
        self.outside(NVCC, "-nodlink", "small.o", "-o", "shared", "-cudart", "shared")
        process = self.start("emulate", *SANITIZER, "./static")
        self.assertIn(f"{self.folder}/static holds NVIDIA's static CUDA runtime", process.communicate()[1])
        printed = self.emulate(
            "./shared", status=209 + 5, says=f"{self.folder}/shared: the GPU code for sm_90 is machine code"
        )
        self.assertEqual(printed, "cudaErrorNoKernelImageForDevice\n")
        self.emulate(
            "./shared", options=["--chip", "sm_80"], status=209 + 5, says="is for sm_90, which sm_80 cannot run"
        )


@needs_nvcc
@unittest.skipIf(PRELOAD, "the builds would need the sanitizers too")
class Builds(EmulationTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(PROJECT, self.folder, dirs_exist_ok=True)

    def test_one_source_file(self):
        (self.folder / "my app.cu").write_text(SMALL)
        printed = self.ptxact("emulate", "--chip", "sm_86", "my app.cu", "-a", "b", status=5)
        self.assertEqual(printed, "cudaSuccess\n2 arguments, sm_86\n")
        (self.folder / "bad.cu").write_text("nonsense")
        self.ptxact("emulate", "bad.cu", status=2, says="nvcc could not build 'bad.cu'")

    def test_fetches_an_nvcc_that_knows_the_chip(self):
        (self.folder / "app.cu").write_text(SMALL)
        self.ptxact("emulate", "--chip", "sm_61", "app.cu", status=5, says="0 arguments, sm_61", CUDACXX="/no/nvcc")

    def test_make(self):
        self.ptxact("emulate", "make", "test", says=PASSED)

    def test_cmake_with_the_static_runtime(self):
        self.build("cmake", "-B", "build", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Static")
        self.build("cmake", "--build", "build")
        self.ptxact("emulate", "ctest", "--test-dir", "build", "--verbose", says=PASSED)

    def test_debug_code_in_a_per_thread_stream(self):
        self.build("nvcc", "-G", "-rdc=true", "--default-stream", "per-thread", "sums.cu", "add.cu")
        self.emulate("./a.out", says=PASSED)


@needs_nvcc
class ClosedLibraries(EmulationTest):
    def test_cufft_is_named(self):
        if not list(Path(NVCC).resolve().parents[1].glob("lib*/libcufft.so")):
            self.skipTest("this toolkit has no cuFFT")
        source = "#include <cufft.h>\nint main() { cufftHandle h; return cufftPlan1d(&h, 8, CUFFT_C2C, 1) != 0; }"
        (self.folder / "fft.cpp").write_text(source)
        self.build("nvcc", "fft.cpp", "-lcufft")
        self.emulate("./a.out", status=1, says="is one of NVIDIA's closed libraries")


@needs_nvcc
class Containers(EmulationTest):
    def test_agree_with_cuobjdump(self):
        (self.folder / "small.cu").write_text(SMALL)
        targets = [f"-gencode=arch=compute_{target},code=compute_{target}" for target in ("80", "90a")]
        self.outside(NVCC, "-fatbin", "--fmad=false", *targets, "small.cu", "-o", "code")
        self.outside("sh", "-c", "cuobjdump -ptx code >code.txt")
        environment = ENVIRONMENT | {"PTXACT_FAT_BINARY": str(self.folder / "code")}
        subprocess.run([BUILD / "bin/runtime_tests", "--gtest_brief=1"], env=environment, check=True)
