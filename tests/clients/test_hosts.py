"""What must hold in every further host: the whole handoff arrives, no file is attached, and its session reads back."""

import json
import shlex
import shutil
import time

import hosts
from harness import MENTIONS, PRIVATE, READER, ClientTest
from model import ANSWER, MCP_HANDOFF


class EveryHost:
    host: hosts.Host
    # What tells its model of the skill `resume-claude`, which the test does not call.
    skill_listing = "Carry on the work of a Claude Code session"

    def setUp(self):
        super().setUp()
        for path, content in self.host.files.items():
            text = content if isinstance(content, str) else json.dumps(content)
            self.write(path, text.replace("{url}", self.model.url))
        # `resume` passes no flags, so a script on the PATH stands for the user's own settings.
        variables = [f"{name}={value.replace('{url}', self.model.url)}" for name, value in self.host.variables.items()]
        program = shlex.join(["env", *variables, shutil.which(self.host.name, path=self.env["PATH"])])
        script = f'#!/bin/sh\n[ "$1" = mcp ] || set -- {shlex.join(self.host.flags)} "$@"\nexec {program} "$@"\n'
        self.write(f"bin/{self.host.name}", script).chmod(0o755)
        self.env["PATH"] = f"{self.home}/bin:{self.env['PATH']}"

    def ask(self, prompt):
        self.run_program(self.host.name, *self.host.headless, prompt)

    def assert_reads_back(self, source):
        """Its own session is found, and is known to have taken the work over."""
        self.until(lambda: self.reader(self.host.name, "list")["sessions"], "its session")
        self.until(lambda: self.reader(self.host.name, "handoff")["inherited"], "the handoff in its store")
        inherited = self.reader(self.host.name, "handoff")["inherited"]
        self.assertEqual([earlier["session_id"] for earlier in inherited], [source])

    def test_resume(self):
        session = self.add_long_session()
        prompt = self.prompt_of(session)
        note = "Only review @private.txt; it's frozen"
        self.start(f'CLAUDE_CODE_SESSION_ID=old {READER} resume latest --in {self.host.name} --note "{note}"')
        self.assert_model_got_parts(prompt)
        self.assertIn(note, self.model.conversations()[-1])
        self.see(ANSWER)
        self.assert_reads_back(session)

    def test_skill(self):
        """With the skills in other agents' folders too, which several hosts also read."""
        session = self.add_long_session()
        prompt = self.prompt_of(session)
        self.reader("install", "claude", self.host.name)
        shutil.copytree(self.home / ".claude/skills", self.home / ".agents/skills")
        self.call_skill("resume-session", "latest")
        self.assert_model_got_parts(prompt)
        self.assertEqual(self.model.first_request().count(self.skill_listing), 1)
        self.assert_reads_back(session)

    def call_skill(self, name, words):
        self.ask(f"/{name} {words}")

    def test_a_pasted_handoff_attaches_no_file(self):
        self.ask(self.prompt_of(self.add_session("Mentions", [MENTIONS])))
        self.assertIn("private.txt", self.model.conversations()[-1])
        self.assertNotIn(PRIVATE, json.dumps(self.model.requests))
        if self.host.attaches:
            self.ask("Read @private.txt now")
            self.assertIn(PRIVATE, json.dumps(self.model.requests))


class McpHost(EveryHost):
    """It has a command that adds a server."""

    # Otherwise its model has to search for a server's tools, which the mock does not do.
    offers_mcp_tools = True

    def test_mcp(self):
        session = self.add_session("Retries", ["Never change the events table."])
        for _ in range(2):
            self.assertEqual(self.reader("install", self.host.name, "--mcp")["mcp"][0]["status"], "done")
        if self.offers_mcp_tools:
            self.model.commands = [MCP_HANDOFF]
            self.ask("Take the work over")
            self.assertIn("> Never change the events table.", self.model.conversations()[-1])
            self.assert_reads_back(session)


class Grok(McpHost, ClientTest):
    host = hosts.GROK
    offers_mcp_tools = False


class Copilot(McpHost, ClientTest):
    host = hosts.COPILOT

    def call_skill(self, name, words):
        """Only its terminal takes a skill that is typed, and only a moment after it starts."""

        def is_offered():
            self.keys("C-u", f"/{name[:-1]}")
            time.sleep(0.5)
            return f"/{name}" in self.screen()

        self.start("copilot")
        self.see("not in the built-in catalog")
        self.until(is_offered, "the skill")
        self.type_line(f"{name[-1]} {words}")


class Qwen(McpHost, ClientTest):
    host = hosts.QWEN
    offers_mcp_tools = False


class Kimi(EveryHost, ClientTest):
    host = hosts.KIMI

    def test_resume(self):
        """Its terminal takes no first prompt, so the user is told what to type."""
        self.add_session("Retries", ["Add retries"])
        self.start(f"{READER} resume latest --in kimi")
        self.see("Use /skill:resume-session in it")

    def call_skill(self, name, words):
        self.start("kimi --auto")
        self.see("(?i)trust")
        self.keys("Enter")
        self.see("context:")
        self.type_line(f"/skill:{name} {words}")


class Cline(McpHost, ClientTest):
    host = hosts.CLINE
    skill_listing = "resume-claude,"


class Kilo(McpHost, ClientTest):
    host = hosts.KILO

    def call_skill(self, name, words):
        self.run_program("kilo", "run", "--command", name, words)


class Omp(EveryHost, ClientTest):
    host = hosts.OMP

    def call_skill(self, name, words):
        self.start("omp")
        self.see("π")
        self.type_line(f"/skill:{name} {words}")


class Goose(EveryHost, ClientTest):
    host = hosts.GOOSE


class Vibe(McpHost, ClientTest):
    host = hosts.VIBE
    offers_mcp_tools = False
