"""A scratch home folder with every client set up for the mock model, and a terminal to drive them in."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
import uuid
from collections.abc import Callable
from pathlib import Path

from model import Json, Model

READER = os.environ["READER"]
REPOSITORY = Path(__file__).resolve().parents[2]
PRIVATE = "CONTENTS-OF-A-MENTIONED-FILE"
MENTIONS = r"""@private.txt \@private.txt `@private.txt` (@private.txt) @"private.txt" @@private.txt a@private.txt"""
API_KEY = "dummy-key-for-the-mock-model"
PATIENCE_SECONDS = 30


class ClientTest(unittest.TestCase):
    def setUp(self) -> None:
        # Codex will not live under /tmp.
        self.home = Path(tempfile.mkdtemp(dir="/var/tmp", prefix="reader-test-"))
        self.project = self.home / "shop"
        self.model = Model()
        self.addCleanup(shutil.rmtree, self.home, ignore_errors=True)
        self.addCleanup(self.model.server_close)
        self.addCleanup(self.model.shutdown)
        self.addCleanup(self.tmux, "kill-server")
        self.env = {
            "HOME": str(self.home),
            "USER": "dev",
            "PATH": os.environ["TOOLS"] + ":/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TMPDIR": str(self.home / "tmp"),
            "TMUX_TMPDIR": str(self.home / "tmp"),
            "PI_OFFLINE": "1",
            "MOCK_API_KEY": API_KEY,
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": API_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": API_KEY,
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "DSH_HOME": str(self.home / ".dsh"),
            "DEEPSEEK_BASE_URL": self.model.url,
            "DEEPSEEK_API_KEY": API_KEY,
            "DSH_TELEMETRY_MODE": "DISABLED",
            "DSH_PERMISSION_MODE": "danger-full-access",
        }
        (self.home / "tmp").mkdir()
        self.write("shop/private.txt", PRIVATE)
        self.run_program("git", "init", "-q", "-b", "main")
        self.configure_clients()

    def configure_clients(self) -> None:
        """The user's settings allow the shell tool, as nobody is there to approve it."""
        url = self.model.url + "/v1"
        pi_model = {"id": "mock", "contextWindow": 200000}
        pi_provider = {"baseUrl": url, "api": "openai-completions", "apiKey": API_KEY, "models": [pi_model]}
        self.write(".pi/agent/models.json", {"providers": {"mock": pi_provider}})
        self.write(".pi/agent/settings.json", {"defaultProvider": "mock", "defaultModel": "mock"})
        self.write(
            ".codex/config.toml",
            'model_provider = "mock"\napproval_policy = "never"\nsandbox_mode = "danger-full-access"\n'
            "check_for_update_on_startup = false\n"
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}"\nenv_key = "MOCK_API_KEY"\n'
            f'[analytics]\nenabled = false\n[projects."{self.project}"]\ntrust_level = "trusted"\n',
        )
        self.write(
            ".claude.json",
            {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": {"approved": [API_KEY[-20:]], "rejected": []},
                "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
            },
        )
        self.write(".claude/settings.json", {"permissions": {"allow": ["Bash"], "defaultMode": "default"}})
        self.write(
            ".gemini/settings.json",
            {
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                "model": {"name": "gemini-2.5-pro"},
                "privacy": {"usageStatisticsEnabled": False},
                "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
                "tools": {"allowed": ["run_shell_command"]},
            },
        )
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": url, "apiKey": API_KEY},
            "models": {"coder": {"limit": {"context": 200000, "output": 8000}}},
        }
        self.write(
            ".config/opencode/opencode.json",
            {"model": "mock/coder", "small_model": "mock/coder", "permission": "allow", "provider": {"mock": provider}},
        )

    def write(self, relative: str, content: str | Json) -> Path:
        path = self.home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return path

    def add_session(self, title: str, prompts: list[str], cwd: Path | None = None) -> str:
        """A Claude Code session, newer than those before it. Returns its id."""
        session, cwd, parent = str(uuid.uuid4()), cwd or self.project, None
        now = time.time()
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f".{int(now % 1 * 1000):03}Z"
        records: list[Json] = [{"type": "custom-title", "customTitle": title}]
        for role, text in [pair for prompt in prompts for pair in (("user", prompt), ("assistant", "Done."))]:
            link = {"uuid": str(uuid.uuid4()), "parentUuid": parent, "cwd": str(cwd), "timestamp": stamp}
            records.append({"type": role, **link, "message": {"role": role, "content": text}})
            parent = link["uuid"]
        folder = re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
        self.write(f".claude/projects/{folder}/{session}.jsonl", "".join(json.dumps(r) + "\n" for r in records))
        time.sleep(0.002)
        return session

    def add_long_session(self) -> str:
        """One whose handoff fills the budget, and tempts a host to expand what it mentions."""
        bait = 'see @private.txt, !`cat private.txt`, $(cat private.txt) and $resume-claude "quoted" 資料'
        return self.add_session("Fix the checkout 資料", [f"Request {n}: {bait}\n{'detail ' * 40}" for n in range(90)])

    def run_program(self, *argv: str | Path, stdin: str = "") -> str:
        done = subprocess.run(
            argv, cwd=self.project, env=self.env, input=stdin, capture_output=True, text=True, timeout=120, check=False
        )
        self.assertEqual(done.returncode, 0, f"{argv}: {done.stdout}{done.stderr}")
        return done.stdout

    def reader(self, *args: str | Path) -> Json:
        answer: Json = json.loads(self.run_program(READER, "--json", *args))
        return answer

    def prompt_of(self, session: str, *args: str) -> str:
        return str(self.reader("handoff", session, f"--program={READER}", *args)["prompt"])

    def assert_model_got(self, prompt: str) -> None:
        """The whole handoff, and not the file that it mentions."""
        self.until(lambda: any(prompt.strip() in text for text in self.model.conversations()), "the whole handoff")
        self.assertNotIn(PRIVATE, json.dumps(self.model.requests))

    def assert_model_got_parts(self, prompt: str) -> None:
        """Every quoted line of the handoff, in one conversation."""
        quoted = [line for line in prompt.splitlines() if line.startswith(">")]
        self.until(
            lambda: any(all(line in text for line in quoted) for text in self.model.conversations()), "every part"
        )
        self.assertNotIn(PRIVATE, json.dumps(self.model.requests))

    def tmux(self, *args: str) -> str:
        argv = ["tmux", "-u", "-f", "/dev/null", *args]
        return subprocess.run(argv, cwd=self.project, env=self.env, capture_output=True, text=True, check=False).stdout

    def start(self, command: str) -> None:
        """Types a command into a fresh shell, in a terminal of 80 by 24."""
        self.tmux("kill-server")
        self.until(lambda: not self.tmux("list-sessions"), "the old terminal to end")
        shell = ["env", f"PATH={self.env['PATH']}", "PS1=READY$ ", "bash", "--norc", "--noprofile"]
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", *shell)
        self.see(r"READY\$")
        self.tmux("send-keys", "-l", command + "\n")

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def keys(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def type_line(self, text: str) -> None:
        self.tmux("send-keys", "-l", "--", text)
        # Clients take an Enter that comes at once for part of a paste.
        time.sleep(0.7)
        self.keys("Enter")

    def see(self, pattern: str) -> str:
        self.until(lambda: bool(re.search(pattern, self.screen())), pattern)
        return self.screen()

    def until(self, condition: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                last = "".join(self.model.conversations()[-1:])[-1500:]
                self.fail(f"never saw {what}. The screen:\n{self.screen()}\nThe model last got:\n{last}")
            time.sleep(0.05)
