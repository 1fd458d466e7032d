"""The Pi package: its commands, its picker and its skill."""

import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from harness import READER, REPOSITORY, ClientTest
from model import ANSWER


class Extension(ClientTest):
    def setUp(self):
        super().setUp()
        self.session = self.add_long_session()
        self.prompt = self.prompt_of(self.session)
        self.reader("install", "pi")

    def open_pi(self):
        self.start("pi")
        self.see("mock")

    def test_pi_prints_ids_or_reaches_the_model_without_a_tui(self):
        self.assertIn(self.session, self.run_program("pi", "-p", "/resume-claude"))
        self.assertEqual(self.model.requests, [])
        prompt = self.prompt_of(self.session, "--note", "it's a -- note")
        self.assertIn(ANSWER, self.run_program("pi", "-p", "/resume-session latest -- it's a -- note"))
        self.assert_model_got(prompt)

    def test_pi_skill_needs_no_extension(self):
        self.run_program("pi", "--no-extensions", "-p", "/skill:resume-claude latest")
        self.assert_model_got(self.prompt)

    def test_pi_picker_keeps_its_height_and_resumes_quietly(self):
        self.add_session("修复结账页面的折扣计算" * 6, ["请修复折扣"])
        self.open_pi()
        self.type_line("/resume-claude 折扣")
        height = lambda screen: screen[screen.index("Resume a session") : screen.index("Enter resume")].count("\n")  # noqa: E731
        filtered = self.see("Last request: 请修复折扣")
        self.assertIn("(1 of 2)", filtered)
        self.keys("BSpace", "BSpace")
        self.assertEqual(height(self.see(r"\(2 of 2\)")), height(filtered))
        self.keys("checkout")
        self.see("Last request: Request 89")
        self.keys("Enter")
        self.assert_model_got(self.prompt)
        screen = self.see(ANSWER)
        self.assertIn("Handoff from Claude Code: Fix the checkout", screen)
        self.assertNotIn("Request 89", screen)
        saved = "".join(path.read_text() for path in (self.home / ".pi/agent/sessions").rglob("*.jsonl"))
        self.assertIn('"name":"Claude Code: Fix the checkout 資料"', saved)

    def test_pi_picker_can_be_left(self):
        self.open_pi()
        for key in ("Escape", "C-c"):
            self.type_line("/resume-claude")
            self.see("Enter resume")
            self.keys(key)
            self.until(lambda: "Enter resume" not in self.screen(), "the picker to close")
        self.assertEqual(self.model.requests, [])
        self.type_line(f"/resume-claude {self.session[:8]}")
        self.assert_model_got(self.prompt)

    def test_pi_queues_the_handoff_while_busy(self):
        self.model.may_answer.clear()
        self.open_pi()
        self.type_line("think for a while")
        self.until(lambda: bool(self.model.requests), "the first request")
        self.type_line("/resume-claude -c")
        self.see("queued")
        self.model.may_answer.set()
        self.assert_model_got(self.prompt)


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


class Package(ClientTest):
    def assert_installs(self, source):
        session = self.add_session("A session", ["a request"])
        self.run_program("pi", "install", source)
        missing = subprocess.run(
            ["pi", "-p", "/resume-claude"], cwd=self.project, env=self.env, input="", capture_output=True, text=True
        )
        self.assertIn("cargo install", missing.stderr)
        (self.home / "bin").mkdir()
        (self.home / "bin/reader").symlink_to(READER)
        self.env["PATH"] += f":{self.home}/bin"
        self.assertIn(session, self.run_program("pi", "-p", "/resume-claude"))
        self.run_program("pi", "-p", "/skill:resume-session")
        self.assertIn("# Resume any agent's session", self.model.conversations()[0])

    def test_pi_installs_it_from_a_folder(self):
        self.assert_installs(REPOSITORY)

    def test_pi_installs_it_from_a_tarball(self):
        name = self.run_program("npm", "pack", "--silent", "--pack-destination", self.home, REPOSITORY).strip()
        self.assert_installs(f"npm:pi-session-reader@file:{self.home / name}")

    def test_pi_installs_it_from_a_git_url(self):
        served = self.home / "served/team/reader.git"
        self.run_program("git", "clone", "-q", "--bare", "-c", "safe.directory=*", REPOSITORY, served)
        self.run_program("git", "-C", served, "update-server-info")
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=self.home / "served")) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            self.addCleanup(server.shutdown)
            self.assert_installs(f"http://127.0.0.1:{server.server_port}/team/reader.git")
