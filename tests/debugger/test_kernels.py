"""Scripts of commands on the kernels of kernels.cu. Every expected value is worked out from the source."""

import os
import pty
import re
import select
import subprocess

from harness import BUILD, ENVIRONMENT
from sessions import LINES, ScriptTest, needs_nvcc, program


@needs_nvcc
class Values(ScriptTest):
    STOP = "break @VALUES if blockIdx.x == 1 && threadIdx.x == 5;run"

    def command(self, kernel):
        return program("-G"), kernel

    def test_variables_of_every_kind(self):
        self.assert_prints(
            self.STOP,
            self.command("values"),
            {
                "i": "37",
                "n": "90",
                "negative": "-37",
                "colour": "green",
                "local": "{18.5, 55.5, 92.5, 129.5}",
                "tile[1]": "{40, 41, 42, 43, 44, 45, 46, 47}",
                "spare[31]": "163",
                "sizeof(spare)": "128",
                "weights": "{0.5, 1.5, 2.5, 3.5}",
                "stats::total": "2.25",
                "pair": "{x = 1.5, y = -0.25}",
                "/x pair": "{x = 0x3e00, y = 0xb400}",
                "brain": "{x = 1.5, y = 37}",
                "tiny": "0.375",
                "result": "0",
                "&result - out": "37",
                "out[0]@2": "{12.125, 13.625}",
                "out[100]@100": "{0 <repeats 100 times>}",
                "particle.position": "{x = 1.5, y = -2}",
                "pointer->id": "9",
                "pointer->cells": "{1, 2, 3}",
                "particle.charge": "-2",
                "particle.spin": "11",
                "/x particle.mass_bits": "0x3f800000",
                "threadIdx": "{x = 5, y = 0, z = 0}",
                "gridDim.x * blockDim.x": "96",
            },
        )

    def test_a_loops_variable_in_each_round(self):
        said = self.debug("break @LOOP_BODY;run" + ";print j;continue" * 5, *self.command("values"))
        self.assertEqual([text.split()[-1] for text in said[2::2]], list("01230"))

    def test_a_variable_on_each_side_of_a_branch(self):
        """nvcc's own ranges would give the `else` the register of the `if`."""
        script = "break @ELSE;run;lanes y;delete;break @JOIN;continue;cuda warp 1;lanes y"
        said = self.debug(script, *self.command("branches"))
        apart = [f"{2 * t}  (at line {LINES['JOIN']})" if t % 2 else str(t + 1000) for t in range(32)]
        self.assertEqual(re.findall(r"\): (.*)", said[2]), apart)
        joined = ["<exited>" if t >= 50 else str(2 * t if t % 2 else 3 * t) for t in range(32, 64)]
        self.assertEqual(re.findall(r"\): (.*)", said[7]), joined)

    def test_a_variable_in_each_round_and_case_is_the_one_that_the_kernel_stores(self):
        script = "break @AFTER_CASES;run" + ";lanes v;next;lanes out[threadIdx.x];continue" * 3
        said = self.debug(script, *self.command("cases"))
        shown = [re.findall(r"\): (.*)", text) for text in said[2::2]]
        self.assertEqual(shown[0], [str([t + 1, 7, t, 2 * t][t % 4]) for t in range(32)])
        self.assertEqual(shown[0::2], shown[1::2])

    def test_a_fault_with_no_breakpoint_has_its_variables(self):
        said = self.debug("run;backtrace;up;info locals;continue", "--threads", "2", *self.command("overrun"), status=7)
        self.assertIn("12 bytes past an allocation", said[0])
        self.assertIn("focus to block (2,0,0), thread (22,0,0)", said[0])
        self.assertRegex(said[1], r"#0  put \(to=0x\w+, index=258, value=86\) .*\n#1  overrun ")
        self.assertEqual(said[3], "i = 86\nstride = 3\nindex = 258")

    def test_frames_of_recursion(self):
        said = self.debug("break @BOTTOM;run;backtrace;frame 2;print n;finish", *self.command("calls"))
        self.assertEqual(re.findall(r"factorial \(n=(\d)\)", said[2]), list("1234"))
        self.assertEqual(said[4], "$1 = 3")
        self.assertRegex(said[5], r"(?s)factorial \(n=4\).*Value returned is \$2 = 6")

    def test_frames_of_an_inlined_call(self):
        script = "break tripled if a == 9;run;backtrace;print product;next;print product;up;print a;print t"
        said = self.debug(script, *self.command("calls"))
        self.assertRegex(said[2], r"#0  tripled \(a=9\) .*\[inlined\]\n#1  calls<4> ")
        self.assertEqual([said[i] for i in (3, 5, 7, 8)], ["$1 = <not set yet>", "$2 = 27", "$3 = 18", "$4 = 9"])


class ValuesOnBlackwell(Values):
    """For sm_100, nvcc has another back end, whose DWARF is different."""

    def command(self, kernel):
        return "--chip", "sm_100", program("-G", target=100), kernel


@needs_nvcc
class Expressions(ScriptTest):
    def test_follow_the_rules_of_c(self):
        self.assert_prints(
            Values.STOP,
            (program("-G"), "values"),
            {
                "1 + 2 * 3 - 8 / 3 % 2": "7",
                "-7 / 2": "-3",
                "-1 < 1u": "false",
                "negative < 1u": "false",
                "negative < 1l": "true",
                "0xffffffff + 1": "0",
                "1 << 4 | 3 & ~1": "18",
                "-16 >> 2": "-4",
                "(unsigned char)300": "44 ','",
                "(int)-2.9": "-2",
                "0.1f + 0.2f": "0.3",
                "0.1 + 0.2": "0.30000000000000004",
                "pair.x * 2": "3",
                "i > 40 ? 1 : i == 37 ? 2 : 3": "2",
                "0 && *(int*)0": "false",
                "isnan(0.0 / 0) && !isnan(1e308 * 10)": "true",
                "colour == green": "true",
                "(Colour)0": "red",
                "*(&tile[0][0] + 9)": "41",
                "((Particle*)pointer)->cells[2]": "3",
                "*(__half2*)&particle.mass": "{x = 0, y = 1.875}",
                "$warpid * 32 + $laneid": "5",
                "$1 + 1": "8",
            },
        )

    def test_errors(self):
        problems = {
            "absent": 'No symbol "absent"',
            "i +": "syntax error",
            "i = 3": "changes nothing",
            "twice(1)": "cannot be called",
            "i / 0": "Division by zero",
            "out[256]": "Cannot access memory",
            "particle.absent": "no member named absent",
            "particle + 1": "is not a number",
            "i[0]": "neither an array nor a pointer",
            "&i": "has no address",
            "1.5x": "Invalid number",
            "(" * 5000: "at most 1000 tokens",
            "out[255]@9": "{0, <error: Cannot access memory",
        }
        said = self.debug(Values.STOP + "".join(f";print {text}" for text in problems), program("-G"), "values")
        for text, problem in zip(said[2:], problems.values(), strict=True):
            self.assertIn(problem, text)


@needs_nvcc
class Control(ScriptTest):
    def run_on(self, kernel, script, *options, status=0):
        return self.debug(script, *options, program("-G"), kernel, status=status)

    def test_next_goes_over_calls_of_every_kind(self):
        said = self.run_on("calls", "break calls;run" + ";next" * 5)
        self.assert_at(said, "CALLS", "CALL_TWICE", "CALL_TRIPLED", "CALL_FACTORIAL", "CALL_HEADER", "CALLS_END")

    def test_step_enters_the_users_functions_and_not_cudas(self):
        said = self.run_on("calls", "break @CALL_TWICE;break @CALL_HEADER;run;step;finish;step;step;continue;step")
        self.assert_at(said, "CALL_TWICE", "TWICE", "CALL_TWICE", "CALL_TRIPLED", "TRIPLED", "CALL_HEADER", "CALLS_END")

    def test_next_stays_in_its_frame_of_recursion(self):
        said = self.run_on("calls", "tbreak @RECURSE if n == 3;run;next;print rest")
        self.assert_at(said, "RECURSE", "MULTIPLY")
        self.assertEqual(said[3], "$1 = 2")

    def test_next_follows_the_thread_in_focus(self):
        said = self.run_on("branches", "break @IF;run;next;run;cuda thread 3;next")
        self.assert_at(said, "IF", "ELSE", "IF", "IF", "THEN")

    def test_a_barrier_stops_once_in_each_block(self):
        said = self.run_on("values", "break @BARRIER;run;next;continue;continue;continue")
        self.assert_at(said, "BARRIER", "VALUES", "BARRIER", "BARRIER")
        self.assertIn("exited normally", said[-1])

    def test_a_step_past_the_end_of_a_thread_stops_in_the_next_block(self):
        said = self.run_on("values", "tbreak @VALUES;run;next;next")
        self.assertRegex(said[-1], r"of block \(0,0,0\) has exited.\]\n\[Switching focus to block \(1,0,0\)")

    def test_another_streams_kernel_does_not_cut_into_the_steps(self):
        said = self.run_on("streams", "break calls;run;next;next;continue;next", "--threads", "2")
        self.assert_at(said, "CALLS", "CALL_TWICE", "CALL_TRIPLED", "CALLS", "CALL_TWICE")

    def test_names_of_templates(self):
        for name, instances in {"calls": "45", "calls<5>": "5", "twice<int>": "", "alls": ""}.items():
            said = self.run_on("calls", f"break {name};run;continue;continue")
            self.assertEqual(re.findall(r"Breakpoint 1, calls<(\d)>", "".join(said)), list(instances), name)

    def test_a_line_with_no_code_stands_for_the_next_in_its_function_alone(self):
        self.assert_at(self.run_on("calls", "break kernels.cu:@NO_CODE;run"), "CALL_FACTORIAL")
        self.assert_at(self.run_on("calls", f"break {LINES['CALLS'] - 3};break els.cu:@CALLS;run"))

    def test_ignore_disable_and_commands(self):
        script = "break @LOOP_BODY;ignore 1 6;commands;print j + 10 * blockIdx.x;end;run;disable 1;continue"
        said = self.run_on("values", script)
        self.assertIn("$1 = 12", said[5])
        self.assertIn("exited normally", said[7])

    def test_a_condition_that_fails_stops_and_says_why(self):
        self.assertIn('breakpoint 1: No symbol "absent"', self.run_on("values", "break values if absent;run")[1])

    def test_moving_the_focus(self):
        script = "break @VALUES;run;cuda block 2 thread 3;print i;cuda block 1;cuda block 3;cuda thread 32;print i"
        said = self.run_on("values", script)
        self.assertEqual([said[3], said[7]], ["$1 = 67", "$2 = 67"])
        self.assertIn("has had its turn", said[4])
        self.assertIn("Invalid coordinates", said[5])
        self.assertIn("Invalid coordinates", said[6])

    def test_where_the_threads_are(self):
        said = self.run_on("branches", "break @THEN;run;info cuda threads;info cuda warps;cuda thread 1,2;print t")
        self.assertRegex(said[2], rf"\* \(0,0,0\) +\(1,0,0\) +\(1,0,0\) +1 +active .*:{LINES['THEN']}\n")
        self.assertRegex(said[2], r"\(2,6,0\) +\(7,7,0\) +14 +exited$")
        self.assertRegex(said[3], r"1 +\(0,4,0\) +0x0002aaaa +0x00015555 +0x00000000 +0xfffc0000")
        self.assertEqual(said[5], "$1 = 17")

    def test_stops_at_a_finding_and_goes_on(self):
        said = self.run_on("race", "run;print tile[5];continue", "--check", status=1)
        self.assertIn("Finding: a race", said[0])
        self.assert_at(said, "RACE")
        self.assertEqual(said[1], "$1 = 5")

    def test_stops_at_the_first_infinity(self):
        said = self.run_on("roots", "run;print threadIdx.x;print x", "--stop-at-nan")
        self.assert_at(said, "DIVIDE")
        self.assertEqual(said[1:], ["$1 = 40", "$2 = 0"])

    def test_an_assertion_and_a_deadlock_stop_in_the_users_frame(self):
        for kernel, mark, variable, value in [("asserts", "ASSERT", "t", 7), ("deadlock", "SPIN", "waits", 10)]:
            said = self.run_on(kernel, f"run;print {variable}")
            self.assert_at(said, mark)
            self.assertEqual(said[1], f"$1 = {value}")

    def test_at_a_terminal_keys_edit_and_ctrl_c_stops_a_kernel(self):
        process, terminal = pty.fork()
        if process == 0:
            command = ["ptxact", "debug", "--threads", "2", program("-G"), "endless"]
            os.execve(BUILD / "bin/ptxact", command, ENVIRONMENT | {"TERM": "vt100"})

        self.addCleanup(os.close, terminal)

        def answer(keys, awaited=rb"\n.*\(ptxact\) "):
            os.write(terminal, keys)
            text = b""
            while not re.search(awaited, text, re.DOTALL):
                self.assertTrue(select.select([terminal], [], [], 300)[0], text)
                text += os.read(terminal, 4096)
            return text

        answer(b"")
        answer(b"ru\t\n", rb"n \r*\n")
        self.assertIn(b"Interrupted, endless", answer(b"\x03"))
        self.assertIn(b"$1 = 42", answer(b"rint 42\x01p\n"))
        self.assertIn(b"$2 = 42", answer(b"\x1b[A\n"))
        self.assertIn(b"=>", answer(b"stepi\n"))
        os.write(terminal, b"\x04")
        with open(os.pidfd_open(process)) as ended:
            self.assertTrue(select.select([ended], [], [], 120)[0])
        self.assertEqual(os.waitpid(process, 0)[1], 0)


@needs_nvcc
class OptimisedCode(ScriptTest):
    def test_has_lines_inlined_frames_and_registers(self):
        said = self.debug(
            "break @PUT if threadIdx.x == 9;run;bt;print i;info registers", program("-lineinfo"), "overrun"
        )
        self.assertRegex(
            said[2], rf"#0  put \(\) .*:{LINES['PUT']} \[inlined\]\n#1  overrun \(\) .*:{LINES['CALL_PUT']}"
        )
        self.assertIn("not built with -G", said[3])
        self.assertRegex(said[4], r"%r\d+ +0x0000001b +27\n")

    def test_a_fault_has_the_registers_that_are_in_use(self):
        said = self.debug("run;info registers", program("-lineinfo"), "overrun")
        address, base, value = re.search(r"(?s)address (0x\w+).*`st.global.\w+ \[(%\w+)\], (%\w+)`", said[0]).groups()
        self.assertRegex(said[1], rf"{base} +0x0*{address[2:]} ")
        self.assertRegex(said[1], rf"{value} +0x42ac0000 +86\n")

    def test_code_with_no_lines_steps_by_instruction(self):
        said = self.debug("break roots;run;next;stepi;disassemble", program(), "roots")
        lines = [int(re.search(r"=> +(\d+):", text)[1]) for text in said[1:4]]
        self.assertEqual(lines, [int(line) for line in re.findall(r"(\d+):  ", said[4])[:3]])

    def test_debugging_changes_no_bit(self):
        scripts = [
            "run",
            "break @SUM if blockIdx.x == 3;run;step;step;stepi;info locals;info registers;delete;continue",
            "break @ADD;run;lanes sum;cuda block 5;next;delete;continue",
        ]
        for build in (program("-G"), program("-lineinfo")):
            command = [BUILD / "bin/ptxact", "emulate", "--threads", "1", build, "sums"]
            expected = subprocess.check_output(command, env=ENVIRONMENT, text=True)
            self.assertNotIn("00000000", expected)
            for script in scripts:
                said = self.debug(script, "--threads", "1", build, "sums")
                self.assertIn(expected, said[-1])
                self.assertEqual(len(said) > 1, "Breakpoint 1, " in "".join(said))
