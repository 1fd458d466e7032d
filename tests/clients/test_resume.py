"""`reader resume` into each client, and the terminal picker."""

import itertools
import json
import unicodedata
from pathlib import Path

from harness import MENTIONS, PRIVATE, READER, ClientTest
from model import ANSWER


class Resume(ClientTest):
    def resume_into(self, host):
        session = self.add_long_session()
        note = "Only review; it's frozen"
        prompt = self.prompt_of(session, "--note", note)
        without_note = self.prompt_of(session)
        self.assertGreater(len(prompt.encode()), 23_000)
        self.start(f'CLAUDE_CODE_SESSION_ID=old {READER} resume latest --in {host} --new --note "{note}"')
        if host == "codex":
            self.assert_model_got_parts(without_note)
            self.assertIn(note, self.model.conversations()[-1])
        else:
            self.assert_model_got(prompt)
        self.see(ANSWER)
        for process in Path("/proc").glob("[0-9]*/cmdline"):
            self.assertNotIn(b"Request 89", process.read_bytes() if process.exists() else b"")
        leftovers = [path for path in (self.home / "tmp").rglob("*.md") if "Request 89" in path.read_text()]
        self.assertEqual(leftovers, [])

    def test_pi(self):
        self.resume_into("pi")

    def test_codex(self):
        self.resume_into("codex")

    def test_claude(self):
        self.resume_into("claude")

    def test_gemini(self):
        self.resume_into("gemini")

    def test_opencode(self):
        self.resume_into("opencode")


class Pasted(ClientTest):
    def test_no_host_attaches_a_file_that_a_transcript_names(self):
        prompt = self.prompt_of(self.add_session("Mentions", [MENTIONS]))
        for argv in (["pi", "-p"], ["codex", "exec"], ["claude", "-p"], ["gemini", "-p"], ["opencode", "run"]):
            self.model.requests.clear()
            self.run_program(*argv, prompt)
            self.assertIn("private.txt", self.model.conversations()[-1])
            self.assertNotIn(PRIVATE, json.dumps(self.model.requests), argv)


class Skill(ClientTest):
    def call_skill(self, *argv):
        prompt = self.prompt_of(self.add_long_session())
        self.reader("install")
        self.run_program(*argv)
        self.assert_model_got(prompt)

    def test_codex(self):
        prompt = self.prompt_of(self.add_long_session())
        self.reader("install")
        self.run_program("codex", "exec", "$resume-claude latest")
        self.assert_model_got_parts(prompt)

    def test_codex_with_a_model_that_it_does_not_know(self):
        """Codex then cuts a command's output at 10,000 bytes."""
        session = self.add_long_session()
        prompt = self.prompt_of(session)
        self.reader("install")
        self.run_program("codex", "exec", "--model", "no-such-model", "$resume-claude latest")
        self.assert_model_got_parts(prompt)
        self.assertNotIn("chars truncated", self.model.conversations()[-1])

        # The same prompt in one piece does not get through.
        self.model.commands.append(f"env -u CODEX_THREAD_ID {READER} claude handoff {session}")
        self.run_program("codex", "exec", "--model", "no-such-model", "Go on")
        self.assertIn("chars truncated", self.model.conversations()[-1])

    def test_claude(self):
        self.call_skill("claude", "-p", "/resume-claude latest")

    def test_opencode(self):
        self.call_skill("opencode", "run", "--command", "resume-claude", "latest")

    def test_dsh(self):
        self.call_skill("dsh", "--profile", "headless", "/resume-claude latest")

    def test_gemini(self):
        self.reader("install")
        self.assertIn("resume-session", self.run_program("sh", "-c", "gemini skills list 2>&1"))


def table_in(screen):
    """The lines from the heading on. The command above it takes as many as the program's path needs."""
    return list(itertools.dropwhile(lambda line: "TITLE" not in line, screen.splitlines()))


def columns(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


class Terminal(ClientTest):
    def setUp(self):
        super().setUp()
        self.other = self.home / "other"
        self.other.mkdir()
        self.add_session("Elsewhere", ["far request"], self.other)
        self.add_session("修复结账页面的折扣计算" * 6, ["请修复折扣"])
        self.add_session("Rate limiter", ["add a limiter"])

    def test_picker_filters_previews_and_asks_for_host_and_folder(self):
        self.start(f"{READER} resume --dry-run")
        self.see("Last request: add a limiter")
        self.keys("折扣")
        screen = self.see("Last request: 请修复折扣")
        self.assertIn("(1 of 2)", screen)
        self.assertRegex(screen, r"> .*修复.*…\s*\n\s*\n")
        self.keys("C-u", "Tab", "elswr")
        self.see("Last request: far request")
        self.keys("Enter")
        self.see("Continue in which agent")
        self.keys("Down", "Enter")
        self.see("Its own folder")
        self.keys("Enter")
        self.see(f"cd {self.other} && .*\n?.*codex")

    def test_leaving_the_picker_restores_the_terminal(self):
        for key in ("Escape", "C-c"):
            self.start(f'before=$(stty -g); {READER}; [ "$before" = "$(stty -g)" ] && echo CLEAN$?')
            self.see("Resume a session")
            self.keys(key)
            self.assertNotIn("Resume a session", self.see("CLEAN0"))
            self.assertEqual(self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}").strip(), "01")

    def test_list_is_an_aligned_table_in_colour_unless_no_color(self):
        for variable, has_colour in (("", True), ("NO_COLOR=1", False)):
            self.start(f"{variable} {READER} list")
            heading, first, second = table_in(self.see("Rate limiter[^$]*READY"))[:3]
            self.assertEqual(
                {heading.index("TITLE"), first.index("Rate"), second.index("修")}, {heading.index("TITLE")}
            )
            self.assertLessEqual(columns(second), 80)
            self.assertEqual("\x1b[33m" in self.tmux("capture-pane", "-p", "-e"), has_colour)

    def test_pickers_say_why_each_stopped_and_keep_only_what_holds_the_word(self):
        self.add_session("Review the big cache, and set it free", ["x"])
        self.add_session("Rebase on main", ["y"])
        self.start(f"{READER} resume")
        self.see(r"completed +Rebase on main\n.*completed +Review.*\n.*completed +Rate")
        self.keys("rebase")
        self.see(r"\(1 of 4\)")
        self.reader("install", "pi")
        self.start("pi")
        self.see("mock")
        self.type_line("/resume-session")
        self.see(r"completed +Rebase on main *\n.*completed +Review")

    def test_search_and_list_show_the_newest_screenful(self):
        for number in range(30):
            self.add_session(f"Topic {number}", [f"{'before ' * 20}needle{' after' * 20}"])
        self.start(f"{READER} search needle")
        lines = table_in(self.see("and 20 older"))
        self.assertIn("Topic 29", lines[1])
        self.assertRegex(lines[2], "^> turn 1: .*before needle after")
        self.assertIn("Topic 28", lines[3])
        self.start(f"{READER} list")
        self.assertIn("Topic 29", self.see("and 12 older"))

    def test_show_is_paged_and_in_colour_for_a_person_and_not_for_an_agent(self):
        self.add_session("Long", [f"Request {number}" for number in range(30)])
        pager = self.write("pager", "#!/bin/sh\necho PAGED; head -n 6\n")
        pager.chmod(0o755)
        self.start(f"PAGER={pager} {READER} show")
        self.see(r"PAGED\nLong\n(.*\n)+User · turn 1 · \d{4}-\d\d-\d\d \d\d:\d\d")
        self.assertIn("\x1b[32m", self.tmux("capture-pane", "-p", "-e"))
        self.start(f"GEMINI_CLI=1 PAGER={pager} {READER} show --last 1")
        self.assertNotIn("PAGED", self.see("INERT FOREIGN HISTORY"))

    def test_handoff_reports_its_size(self):
        self.start(f"{READER} handoff >/dev/null")
        self.see(r"\d+ bytes, about \d+ tokens, 0 secret\(s\) removed")
