#!/usr/bin/env python3
"""Installs what build.py made as a user would: outside the checkout, in a scratch home, with no Rust on PATH.

Needs uv and pipx on PATH, and readelf on Linux.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path

from build import DIST, PROGRAM, ROOT

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]["version"]


def tool(name: str) -> str:
    path = shutil.which(name)
    assert path, f"{name} is not on PATH"
    return os.path.abspath(path)


class Packages(unittest.TestCase):
    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.bin = self.home / ".local/bin"
        self.bin.mkdir(parents=True)
        self.environment = {
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "PATH": str(self.bin),
            # Windows keeps these outside the folder that USERPROFILE names.
            "UV_TOOL_DIR": str(self.home / "uv"),
            "UV_TOOL_BIN_DIR": str(self.bin),
            "PIPX_HOME": str(self.home / "pipx"),
            "PIPX_BIN_DIR": str(self.bin),
            # Nothing is fetched.
            "UV_OFFLINE": "1",
            "UV_NO_CACHE": "1",
            "UV_PYTHON": sys.executable,
        }
        if sys.platform == "win32":
            self.environment |= {"SYSTEMROOT": os.environ["SYSTEMROOT"], "TEMP": str(self.home)}

    def output(self, *command: str | Path) -> str:
        done = subprocess.run(
            command,
            cwd=self.home,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def download(self, pattern: str) -> Path:
        found = list(DIST.glob(pattern))
        self.assertEqual(len(found), 1, f"build.py leaves one {pattern} in {DIST}")
        return Path(shutil.copy(found[0], self.home))

    def unpack(self) -> Path:
        shutil.unpack_archive(self.download("*.zip" if sys.platform == "win32" else "*.tar.gz"), self.home)
        (program,) = self.home.glob(f"session-reader-{VERSION}-*/{PROGRAM}")
        return program

    def assert_works(self, program: Path) -> None:
        self.assertEqual(self.output(program, "--version"), f"reader {VERSION}\n")
        handoff = self.output(program, "demo")
        self.assertIn("## Why it stopped", handoff)
        self.assertIn("[REDACTED]", handoff)

    def program_of_pi(self) -> Path:
        self.output(self.bin / PROGRAM, "install", "pi")
        extension = (self.home / ".pi/agent/extensions/reader/program.ts").read_text(encoding="utf-8")
        (literal,) = re.findall(r"^const PROGRAM = (.*);$", extension, re.MULTILINE)
        return Path(json.loads(literal))

    def test_uv_installs_the_wheel(self) -> None:
        self.output(tool("uv"), "tool", "install", self.download("*.whl"))
        self.assert_works(self.bin / PROGRAM)

    def test_pipx_installs_the_wheel(self) -> None:
        # With pip as its backend, pipx would first have to fetch a recent pip.
        self.output(tool("pipx"), "install", "--backend=uv", self.download("*.whl"))
        self.assert_works(self.bin / PROGRAM)

    def test_pi_is_given_the_path_that_outlasts_an_upgrade(self) -> None:
        wheel = self.download("*.whl")
        self.output(tool("uv"), "tool", "install", wheel)
        program = self.program_of_pi()
        self.assertEqual(program, self.bin / PROGRAM)
        self.output(tool("uv"), "tool", "install", "--reinstall", wheel)
        self.assert_works(program)

    def test_pi_is_given_a_path_that_works_while_reader_is_not_on_path(self) -> None:
        self.environment["PATH"] = str(self.home / "nothing")
        self.output(tool("uv"), "tool", "install", self.download("*.whl"))
        program = self.program_of_pi()
        self.assertTrue(program.is_relative_to(self.home), program)
        self.assert_works(program)

    def test_the_archives_binary_works_alone(self) -> None:
        self.assert_works(self.unpack().rename(self.bin / PROGRAM))

    @unittest.skipUnless(sys.platform == "linux", "only Linux has static programs")
    def test_the_archives_binary_is_static(self) -> None:
        headers = self.output(tool("readelf"), "--program-headers", "--dynamic", self.unpack())
        self.assertIn("LOAD", headers)
        self.assertNotIn("INTERP", headers)
        self.assertNotIn("NEEDED", headers)


if __name__ == "__main__":
    unittest.main(verbosity=2)
