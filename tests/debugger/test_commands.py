"""What needs no kernel."""

from sessions import ScriptTest


class Usage(ScriptTest):
    def test_bad_arguments(self):
        self.ptxact("debug", status=2, says="give a command")
        self.ptxact("debug", "./absent", status=2, says="no such program")
        self.ptxact("debug", "absent.cu", status=2, says="no such file")
        self.ptxact("debug", "--chip", "sm_1", "true", status=2, says="sm_1")

    def test_a_bad_command_says_why_and_the_script_goes_on(self):
        problems = {
            "frobnicate": "Undefined command",
            "co": "Ambiguous command",
            "print 1": "not being run",
            "next": "not being run",
            "break 0": "count from 1",
            "break 99999999999": "not a number",
            "break f if": "condition is needed",
            "rbreak (": "not a regular expression",
            "delete 9": "No breakpoint number 9",
            "print/q 1": "Undefined output format",
            "set var x = 1": "changes nothing",
            "info cuda nothing": "Undefined info cuda command",
            "list absent.cu:1": "No such file",
        }
        said = self.debug(";".join([*problems, "run"]), "true")
        for text, problem in zip(said[:-1], problems.values(), strict=True):
            self.assertIn(problem, text)
        self.assertEqual(said[-1], "[The program exited normally]")

    def test_the_status_is_the_programs(self):
        self.debug("run", "sh", "-c", "exit 5", status=5)
        self.debug("run;quit 3", "sh", "-c", "exit 5", status=3)
        self.debug("help", "sh", "-c", "exit 5")

    def test_the_program_gets_its_arguments_and_none_of_the_commands(self):
        (self.folder / "input").write_text("from a file\n")
        said = self.debug("run;run < input", "sh", "-c", 'cat; echo "$0"', "a $b")
        self.assertEqual([text.splitlines()[:-1] for text in said], [["a $b"], ["from a file", "a $b"]])
        self.assertEqual(self.debug("run 'x  y' z", "echo", "old")[0].splitlines()[0], "x  y z")

    def test_a_script_as_windows_saves_it(self):
        said = self.debug("\ufeffbreak f \r;\r;\tinfo   breakpoints\r;# a comment\r;", "true")
        self.assertEqual(said[0], "Breakpoint 1 at f")
        self.assertRegex(said[1], r"1 +keep +y +0 +f$")

    def test_a_breakpoint_that_no_kernel_had_is_reported(self):
        self.assertIn("no kernel that ran has code at main", self.debug("break main;run", "true")[1])

    def test_the_program_does_not_outlive_a_killed_debugger(self):
        (self.folder / "script").write_text("run\n")
        with (self.folder / "script").open() as script:
            debugger = self.start_on(script, "sh", "-c", "echo asleep; sleep 600; echo awake")
        self.assertEqual(debugger.stdout.readline(), "(ptxact) run\n")
        self.assertEqual(debugger.stdout.readline(), "asleep\n")
        debugger.kill()
        self.assertEqual(debugger.stdout.read(), "")  # This ends only when every process that can write has.
