"""Work that passes through several real clients."""

import shutil

from harness import READER, ClientTest
from model import ANSWER

RULE = "Never change the events table."


class Relay(ClientTest):
    def test_claude_to_pi_to_codex_to_claude(self):
        self.reader("install")
        self.run_program("claude", "-p", f"Add retries. {RULE}")
        self.run_program("pi", "-p", "/resume-claude latest -- Use a queue.")
        shutil.rmtree(self.home / ".claude/projects")
        self.start(f"{READER} resume latest --in codex --note 'Stop after five.'")
        self.see(ANSWER)
        self.until(lambda: self.reader("handoff")["stopped"]["reason"] == "completed", "the turn's end")
        shutil.rmtree(self.home / ".pi/agent/sessions")
        self.run_program("claude", "-p", "/resume-session latest")

        handoff = self.reader("handoff")
        self.assertEqual(
            [handoff["tool"], *(s["tool"] for s in handoff["inherited"])], ["claude", "claude", "pi", "codex"]
        )
        words = [request["text"] for session in handoff["inherited"] for request in session["requests"]]
        self.assertEqual(words, [f"Add retries. {RULE}", "Use a queue.", "Stop after five."])
        self.assertEqual([handoff["prompt"].count(text) for text in (RULE, "[reader-handoff")], [1, 1])
        self.assertEqual(handoff["warnings"], [])

    def test_claude_returns_a_whole_handoff_but_not_much_more(self):
        self.model.commands = [f"head -c {size} /dev/zero | tr '\\0' x" for size in (30_000, 30_001)]
        self.run_program("claude", "-p", "go")
        conversation = self.model.conversations()[-1]
        self.assertEqual((conversation.count("x" * 30_000), conversation.count("<persisted-output>")), (1, 1))
