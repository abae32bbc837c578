"""The set-up scripts do what they were asked, or say why not."""

import shutil
import subprocess

from harness import ENVIRONMENT, SOURCE, CommandTest

KNOWN = {
    "12.6": "50;52;53;60;61;62;70;72;75;80;86;87;89;90",
    "12.9": "50;52;53;60;61;62;70;72;75;80;86;87;89;90;100;101;103;120;121",
    "13.0": "75;80;86;87;88;89;90;100;110;103;120;121",
}


class Scripts(CommandTest):
    def run_tool(self, *command, **environment):
        return subprocess.run(command, env=ENVIRONMENT | environment, capture_output=True, text=True, check=False)

    def choose(self, wanted, release):
        script = self.folder / "choose.cmake"
        script.write_text(
            f'cmake_minimum_required(VERSION 3.25)\ninclude("{SOURCE}/cmake/CudaTargets.cmake")\n'
            f'ptxact_choose_cuda_targets(chosen "{wanted}" "{KNOWN[release]}" {release})\nmessage("${{chosen}}")\n'
        )
        return self.run_tool("cmake", "-P", script)

    def test_targets_are_read_as_people_write_them(self):
        for wanted, release, chosen in [
            ("sm_61", "12.9", "61"),
            ("SM_90, 6.1 sm_120", "12.9", "61;90;120f"),
            ("90a;103;80-real", "13.0", "80;90a;100f"),
            ("all", "13.0", "75;80;86;87;88;89;90;100f;110f;120f"),
        ]:
            self.assertEqual(self.choose(wanted, release).stderr.strip(), chosen)

    def test_the_default_has_machine_code_for_each_generation(self):
        for release, chosen in [
            ("12.6", "60;61;70;80;90"),
            ("12.9", "60;61;70;80;90;100f;120f"),
            ("13.0", "75;80;90;100f;120f"),
        ]:
            self.assertEqual(self.choose("", release).stderr.strip(), chosen)

    def test_a_target_that_cannot_be_built_is_named(self):
        for wanted, release in [("pascal", "12.9"), ("90;sm_61", "13.0"), ("52", "12.9")]:
            ran = self.choose(wanted, release)
            self.assertNotEqual(ran.returncode, 0)
            self.assertIn(f"'{wanted.split(';')[-1]}'", ran.stderr)

    def test_a_failed_download_says_why(self):
        micromamba = self.folder / "micromamba"
        micromamba.write_text('#!/bin/sh\ncase "$*" in *--quiet*) ;; *) echo "no route to host" ;; esac\nexit 1\n')
        micromamba.chmod(0o755)
        path = f"{self.folder}:{ENVIRONMENT['PATH']}"
        ran = self.run_tool(SOURCE / "scripts/cuda-env", "12.9", PATH=path, XDG_CACHE_HOME=str(self.folder))
        self.assertEqual((ran.returncode, ran.stdout), (2, ""))
        self.assertIn("no route to host", ran.stderr)
        self.assertIn("Could not fetch cuda-nvcc-impl=12.9", ran.stderr)

    def test_with_no_micromamba_cuda_13_comes_from_pip_once(self):
        tools = self.folder / "tools"
        tools.mkdir()
        for name in ["bash", "cat", "dirname", "flock", "ln", "mkdir", "rm", "touch"]:
            (tools / name).symlink_to(shutil.which(name))

        def fetch(release):
            return self.run_tool(SOURCE / "scripts/cuda-env", release, PATH=str(tools), XDG_CACHE_HOME=str(self.folder))

        self.assertIn("python3-pip", fetch("13.0").stderr)
        self.assertIn("Install micromamba", fetch("12.9").stderr)
        toolkit = self.folder / "ptxact/cuda-13.0-pypi/nvidia/cu13"
        (tools / "python3").write_text(f"#!/bin/sh\nmkdir -p {toolkit}/lib && touch {toolkit}/lib/libcudart.so.13\n")
        (tools / "python3").chmod(0o755)
        self.assertEqual(fetch("13.0").stdout, f"{toolkit}\n")
        self.assertTrue((toolkit / "lib64/libcudart.so").exists())
        (tools / "python3").unlink()
        self.assertEqual(fetch("13.0").stdout, f"{toolkit}\n")
