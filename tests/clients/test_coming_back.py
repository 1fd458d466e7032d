"""Work that leaves a real client and comes back to it, and work in another worktree."""

import re

from harness import READER, ClientTest
from model import ANSWER

RULE = "Add retries. Never change the events table."


class RoundTrip(ClientTest):
    def setUp(self):
        super().setUp()
        self.env["PYTHONDONTWRITEBYTECODE"] = "1"
        self.reader("install")

    def work(self, name, *argv):
        """A client writes a file and tests it. Returns its session's id."""
        self.model.commands = [f"echo 'by {name}' > {name}.txt", f"python3 -m unittest discover -k {name}"]
        self.run_program(*argv)
        return self.reader(name, "show")["session_id"]

    def leave_claude(self):
        self.write("shop/test_it.py", "import unittest\n")
        self.run_program("git", "add", ".")
        self.run_program("git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "-qm", "Start")
        first = self.work("claude", "claude", "-p", RULE)
        self.work("pi", "pi", "-p", "/resume-session latest -- Use a queue.")
        self.work("codex", "codex", "exec", "$resume-session")
        # The mock runs each handoff command once, and the skills all have the same.
        self.model.ran.clear()
        return first

    def catch_up(self):
        """The last handoff that the model got, which must be a catch-up."""
        self.until(lambda: "This is a catch-up" in self.model.conversations()[-1], "a catch-up")
        return self.model.conversations()[-1].rpartition("[reader-handoff v1")[2]

    def assert_caught_up(self):
        prompt = self.catch_up()
        for text in ("Use a queue.", "> pi.txt", "> codex.txt", "discover -k pi", "its last reply", "No uncommitted"):
            self.assertIn(text, prompt)
        self.assertNotIn(RULE, prompt.replace(f"Title: Pi: {RULE}", ""))

    def marks(self):
        rows = self.reader("list")["sessions"]
        return {row["tool"]: [later["tool"] for later in row["continued_in"]] for row in rows}

    def test_claude_to_pi_to_codex_and_back_with_the_skill(self):
        first = self.leave_claude()
        self.assertEqual(self.marks(), {"claude": ["pi"], "pi": ["codex"], "codex": []})
        titles = {row["tool"]: row["title"] for row in self.reader("list")["sessions"]}
        self.assertEqual(titles, {"claude": RULE, "pi": f"Claude Code: {RULE}", "codex": f"Pi: {RULE}"})

        self.run_program("claude", "-p", "--resume", first, "/resume-session")
        self.assert_caught_up()
        self.assertEqual(self.marks(), {"claude": [], "pi": ["codex"], "codex": ["claude"]})
        self.assertEqual(self.reader("handoff")["prompt"].count(RULE), 1)

    def test_resume_offers_the_first_session_with_its_catch_up(self):
        first = self.leave_claude()
        self.start(f"{READER} resume")
        self.see(r"claude +completed +\(went on in pi\) Add retries")
        self.keys("Enter")
        self.see("Continue in which agent")
        self.keys("Enter")
        self.see(f"> Resume its own session {first[:8]}, and catch up on the work in Codex")
        self.keys("Enter")
        self.assert_caught_up()
        self.assertEqual([row["session_id"] for row in self.reader("claude", "list")["sessions"]], [first])

    def go_back_to(self, host, *first_run):
        """The host starts the work, Claude Code goes on with it, and the host's own session gets it back."""
        self.run_program(*first_run, RULE)
        own = self.reader(host, "show")["session_id"]
        self.work("claude", "claude", "-p", "/resume-session")
        self.start(f"{READER} resume {own} --in {host}")
        self.see("and catch up on the work in Claude Code")
        self.keys("Enter")
        if host == "opencode":
            command = re.findall(r"/resume-session \S+", self.see(r"Go on\?").replace("\n", "").replace("Go on", " "))
            self.keys("Enter")
            self.see(ANSWER)
            self.model.ran.clear()
            self.type_line(command[0])
        self.assertIn("> claude.txt", self.catch_up())
        self.assertIn(RULE, self.model.conversations()[-1].partition("[reader-handoff v1")[0])

    def test_pi_gets_its_work_back(self):
        self.go_back_to("pi", "pi", "-p")

    def test_codex_gets_its_work_back(self):
        self.go_back_to("codex", "codex", "exec")

    def test_gemini_gets_its_work_back(self):
        self.go_back_to("gemini", "gemini", "-p")

    def test_opencode_gets_its_work_back(self):
        self.go_back_to("opencode", "opencode", "run")

    def test_both_pickers_tell_of_a_claude_code_that_is_still_open(self):
        self.start("claude 'Add retries'")
        self.see(ANSWER)
        self.until(lambda: any(row["title"] != "(untitled)" for row in self.reader("list")["sessions"]), "its session")
        self.tmux("new-window", "env", f"PATH={self.env['PATH']}", READER, "resume")
        self.see("two agents may edit one tree")
        self.tmux("new-window", "env", f"PATH={self.env['PATH']}", "pi")
        self.see("mock")
        self.type_line("/resume-claude")
        self.see("two agents may edit one tree")


class Worktree(ClientTest):
    def setUp(self):
        super().setUp()
        self.run_program("git", "add", ".")
        self.run_program("git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "-qm", "Start")
        self.model.commands = ["echo tried > spike.txt"]
        self.run_program("claude", "-p", "--worktree", "spike", "Try a queue")
        self.tree = self.project / ".claude/worktrees/spike"

    def test_resume_starts_in_the_sessions_worktree(self):
        self.model.commands = ["touch from-pi.txt"]
        self.start(f"{READER} resume latest --in pi")
        self.see(ANSWER)
        self.assertIn("spike.txt +1 (written whole) (by a command) (still as left)", self.model.conversations()[-1])
        self.assertTrue((self.tree / "from-pi.txt").exists())

    def test_pis_picker_says_that_it_cannot_move_before_it_starts(self):
        self.reader("install", "pi")
        before = len(self.model.requests)
        self.start("pi")
        self.see("mock")
        self.type_line("/resume-claude")
        self.see(r"\(in spike\) Try a queue")
        self.keys("Enter")
        self.see(r"Pi\s+cannot\s+move")
        self.assertEqual(len(self.model.requests), before)
        self.keys("Enter")
        self.see(ANSWER)
