"""The MCP server, with the official SDK's client and with real hosts. And the skills' own permission."""

import asyncio
import json

from harness import READER, ClientTest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from model import MCP_HANDOFF

RULE = "Never change the events table."


class Mcp(ClientTest):
    def setUp(self):
        super().setUp()
        self.session = self.add_session("Retries", [RULE])

    def test_the_sdks_client_can_use_every_tool(self):
        async def answers():
            server = StdioServerParameters(command=READER, args=["mcp"], env=self.env, cwd=self.project)
            async with stdio_client(server) as streams, ClientSession(*streams) as client:
                await client.initialize()
                found = {}
                for tool in (await client.list_tools()).tools:
                    arguments = {"words": ["events"]} if tool.name == "search_sessions" else {}
                    found[tool.name] = (await client.call_tool(tool.name, arguments)).content[0].text
                return found

        found = asyncio.run(answers())
        self.assertIn("no edits", found.pop("diff"))
        self.assertEqual([self.session in text for text in found.values()], [True] * 4)

    def take_over(self, host, *argv):
        """The host gets the handoff through the server that `install` registered, and passes it on."""
        for _ in range(2):
            self.assertEqual(self.reader("install", host, "--mcp")["mcp"][0]["status"], "done")
        self.model.commands = [MCP_HANDOFF]
        self.run_program(host, *argv, "Take the work over")
        self.assertIn(f"> {RULE}", self.model.conversations()[-1])
        handoff = self.reader("handoff")
        self.assertEqual([handoff["tool"], handoff["inherited"][0]["session_id"]], [host, self.session])

    def test_claude_in_plan_mode(self):
        self.env["ENABLE_TOOL_SEARCH"] = "false"
        self.take_over("claude", "--permission-mode=plan", "--allowedTools=mcp__reader", "-p")
        self.assertEqual(self.reader("uninstall", "claude", "--mcp")["mcp"][0]["status"], "done")
        self.assertEqual(json.loads((self.home / ".claude.json").read_text())["mcpServers"], {})

    def test_codex(self):
        self.take_over("codex", "exec")

    def test_codex_with_a_model_that_it_does_not_know(self):
        self.take_over("codex", "exec", "--model", "no-such-model")

    def test_gemini(self):
        self.take_over("gemini", "--approval-mode=yolo", "-p")

    def test_opencode(self):
        self.take_over("opencode", "run")

    def test_pi(self):
        self.take_over("pi", "-p")

    def test_claudes_skill_needs_no_approval_for_its_own_command_alone(self):
        self.write(".claude/settings.json", {"permissions": {"defaultMode": "default"}})
        self.reader("install", "claude")
        self.model.commands = ["touch unasked.txt"]
        self.run_program("claude", "-p", "/resume-session latest")
        self.assertIn(f"> {RULE}", self.model.conversations()[-1])
        self.assertFalse((self.project / "unasked.txt").exists())
