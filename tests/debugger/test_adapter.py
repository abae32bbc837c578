"""The Debug Adapter Protocol, message by message. test_clients.py has an editor speak it."""

import json
import subprocess

from harness import BUILD, ENVIRONMENT, CommandTest
from sessions import KERNELS, LINES, needs_nvcc, program


class AdapterTest(CommandTest):
    def setUp(self):
        super().setUp()
        command = [BUILD / "bin/ptxact", "debug", "--dap"]
        self.adapter = subprocess.Popen(command, env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(self.adapter.communicate)
        self.events = []
        self.ask("initialize", adapterID="ptxact")

    def receive(self):
        length = int(self.adapter.stdout.readline().removeprefix(b"Content-Length:"))
        self.assertEqual(self.adapter.stdout.readline(), b"\r\n")
        message = json.loads(self.adapter.stdout.read(length))
        if message["type"] == "event":
            self.events.append(message)
        return message

    def ask(self, command, succeeds=True, **arguments):
        text = json.dumps({"seq": 1, "type": "request", "command": command, "arguments": arguments}).encode()
        self.adapter.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(text), text))
        self.adapter.stdin.flush()
        while (response := self.receive())["type"] != "response":
            pass
        self.assertEqual(response["success"], succeeds, response)
        return response["body"] if succeeds else response["message"]

    def wait_for(self, name):
        while not (found := [event for event in self.events if event["event"] == name]):
            self.receive()
        self.events.remove(found[0])
        return found[0]["body"]

    def launch(self, *command, **configuration):
        self.ask("launch", program=command[0], args=command[1:], **configuration)
        self.wait_for("initialized")


class Protocol(AdapterTest):
    def test_output_and_the_status_are_events(self):
        self.launch("sh", "-c", r'printf "$WORD \377 $PWD"; exit 3', cwd=str(self.folder), env={"WORD": "é"})
        self.ask("configurationDone")
        self.assertEqual(self.wait_for("output"), {"category": "stdout", "output": f"é \ufffd {self.folder}"})
        self.assertEqual(self.wait_for("exited"), {"exitCode": 3})
        self.wait_for("terminated")

    def test_bad_requests_fail_and_the_session_goes_on(self):
        self.assertIn('"program"', self.ask("launch", succeeds=False))
        self.assertIn("wrong type", self.ask("launch", succeeds=False, program="true", args=7))
        self.assertIn("not being run", self.ask("stackTrace", succeeds=False, threadId=1))
        self.assertIn("not supported", self.ask("stepBack", succeeds=False))
        self.ask("disconnect")
        self.assertEqual(self.adapter.wait(), 0)


@needs_nvcc
class Kernels(AdapterTest):
    def children(self, parent, **paging):
        found = self.ask("variables", variablesReference=parent["variablesReference"], **paging)["variables"]
        return {variable["name"]: variable for variable in found}

    def test_variables_open(self):
        self.launch(program("-G"), "values")
        wanted = [{"line": LINES["VALUES"], "condition": "threadIdx.x == 5", "hitCondition": "2"}]
        self.ask("setBreakpoints", source={"path": str(KERNELS)}, breakpoints=wanted)
        self.ask("configurationDone")
        thread = self.wait_for("stopped")["threadId"]
        self.assertIn({"id": thread, "name": "block (1,0,0), thread (5,0,0)"}, self.ask("threads")["threads"])
        (frame,) = self.ask("stackTrace", threadId=thread)["stackFrames"]
        scopes = {scope["name"]: scope for scope in self.ask("scopes", frameId=frame["id"])["scopes"]}
        row = self.children(self.children(scopes["Locals"])["tile"])["[1]"]
        (element,) = self.children(row, start=2, count=1).values()
        self.assertEqual((element["evaluateName"], element["value"]), ("tile[1][2]", "42"))
        lanes = self.children(self.children(scopes["Across the warp"])["i"])
        self.assertEqual([lane["value"] for lane in lanes.values()], [str(i) for i in range(32, 64)])
        self.assertIn("warp 0, lane 5", self.ask("evaluate", expression="-exec cuda thread")["result"])

    def test_a_fault_in_code_with_no_lines(self):
        self.launch(program(), "overrun")
        self.ask("configurationDone")
        stop = self.wait_for("stopped")
        self.assertEqual((stop["reason"], stop["threadId"]), ("exception", 23))
        (frame,) = self.ask("stackTrace", threadId=23)["stackFrames"]
        text = self.ask("source", sourceReference=frame["source"]["sourceReference"])["content"]
        self.assertIn("st.global", text.splitlines()[frame["line"] - 1])

    def test_pausing_a_kernel(self):
        self.launch(program("-G"), "endless", stopOnEntry=True)
        self.ask("configurationDone")
        self.assertEqual(self.wait_for("stopped")["reason"], "entry")
        self.ask("continue", threadId=1)
        self.ask("pause", threadId=1)
        self.assertEqual(self.wait_for("stopped")["reason"], "pause")
        self.ask("terminate")
        self.wait_for("terminated")
