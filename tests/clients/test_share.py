"""A half-done task goes to a colleague's fresh clone, with its changes."""

import json

from harness import READER, ClientTest
from model import ANSWER

REQUEST = "Add refunds, and never touch the prices"
NOTE = "The tests are still to do"
REFUND = "def refund(order): pass\n"


class Share(ClientTest):
    def setUp(self):
        super().setUp()
        self.write(".gitconfig", "[user]\nname = Ada Byron\nemail = ada@byron.dev\n")
        self.write("shop/cart.py", "TAX = 20\n")
        self.remote = self.home / "shop.git"
        self.run_program("git", "init", "-q", "--bare", "-b", "main", self.remote)
        self.run_program("git", "remote", "add", "origin", self.remote)
        self.run_program("sh", "-c", "git add cart.py && git commit -qm start && git push -q origin main")

        self.model.commands = [
            "sed -i s/20/21/ cart.py && git commit -qam tax",
            f"cat > refund.py <<'END'\n{REFUND}END",
        ]
        self.run_program("claude", "-p", REQUEST)
        self.bundle = self.home / "task.json"
        self.exported = self.reader("claude", "export", "--note", NOTE, "--output", self.bundle)

        self.run_program("git", "clone", "-q", self.remote, self.home / "clone")
        self.project = self.home / "clone"
        self.model.requests.clear()

    def test_the_colleague_gets_the_files_and_the_history(self):
        self.assertEqual([file["path"] for file in self.exported["changes"]["files"]], ["cart.py", "refund.py"])
        self.assertEqual(self.exported["changes"]["other_files"], 1)
        for client, resume, status in (
            ("claude", ["claude", "-p", "--resume"], "applied"),
            ("pi", ["pi", "-p", "--session"], "already_there"),
        ):
            imported = self.reader("import", self.bundle, "--into", client, "--apply")
            self.assertEqual(imported["changes"]["status"], status)
            self.model.commands = ["grep -H . cart.py refund.py"]
            self.run_program(*resume, imported["sessions"][0]["session_id"], "go on")
            for text in (REQUEST, NOTE, "unverified history", "cart.py:TAX = 21", f"refund.py:{REFUND.strip()}"):
                self.assertIn(text, self.model.conversations()[-1], client)
        self.assertEqual((self.project / "refund.py").read_text(), REFUND)
        self.assertFalse((self.project / "private.txt").exists())

    def test_a_terminal_is_shown_the_files_and_asked(self):
        for answer, outcome in (("n", "not in this checkout"), ("y", "Applied the changes")):
            self.assertFalse((self.project / "refund.py").exists())
            self.start(f"{READER} import {self.bundle} --no-start")
            screen = self.see(r"Apply these changes\? \[y/N\]")
            self.assertRegex(screen, rf"(?s){NOTE}.*changed +cart.py\s+added +refund.py")
            self.keys(answer, "Enter")
            self.see(f"(?s){outcome}.*Resume it with")
        self.assertEqual((self.project / "refund.py").read_text(), REFUND)

    def test_the_client_starts_after_the_question(self):
        self.start(f"{READER} import {self.bundle} --into pi")
        self.see(r"\[y/N\]")
        self.keys("y", "Enter")
        self.see("unverified")
        self.type_line("go on")
        self.until(lambda: any(NOTE in text for text in self.model.conversations()), "the history")
        self.see(ANSWER)
        self.assertEqual((self.project / "cart.py").read_text(), "TAX = 21\n")

    def test_a_change_made_during_the_question_is_kept(self):
        self.start(f"{READER} import {self.bundle} --no-start")
        self.see(r"\[y/N\]")
        self.write("clone/cart.py", "TAX = 19\n")
        self.keys("y", "Enter")
        self.see("cart.py has local changes")
        self.assertFalse((self.project / "refund.py").exists())

    def test_yes_asks_nothing_and_applies_nothing(self):
        self.start(f"{READER} import {self.bundle} --no-start --yes")
        self.assertNotIn("[y/N]", self.see("Resume it with"))
        self.assertFalse((self.project / "refund.py").exists())

    def test_a_terminal_is_asked_outside_any_repository(self):
        self.project = self.home / "tmp"
        for answer, outcome, count in (("n", r"\[y/N\] n\s+READY", 0), ("y", "Resume it with", 1)):
            self.start(f"{READER} import {self.bundle} --no-start")
            self.see(r"\[y/N\]")
            self.keys(answer, "Enter")
            self.see(outcome)
            sessions = self.reader("list", "--cwd", self.project)["sessions"]
            self.assertEqual(len(sessions), count, json.dumps(sessions))
