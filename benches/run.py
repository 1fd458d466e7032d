#!/usr/bin/env python3
"""Times reader beside its peers on seeded stores, and prints the table of docs/measurements.md.

Needs hyperfine 1.19 or later and git. Peers are taken from PATH, and absent ones are skipped.
Every program runs with a scratch HOME and an otherwise empty environment.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stores import RARE_PHRASE, SECRET, Writer, Written

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Job:
    name: str
    home: Path
    arguments: list[str]
    is_right: Callable[[str], bool]
    # Each peer's command, and some text that its output must hold.
    peers: list[tuple[list[str], str]]


def jobs(work: Path, project: Path, scale: float, seed: int, reference: str) -> list[Job]:
    writer = Writer(seed, project)
    many = writer.store(work / "many", writer.typical_sizes(int(500 * scale)))
    (small,) = writer.store(work / "small", [600_000])
    (large,) = writer.store(work / "large", [int(200_000_000 * scale)])
    megabytes = f"{sum(Path(session.path).stat().st_size for session in many) / 1e6:.0f} MB"
    rare = [session.id for session in many if session.has_rare_phrase]

    def lists(ids: list[str]) -> Callable[[str], bool]:
        return lambda output: [row["session_id"] for row in json.loads(output)["sessions"]] == ids[::-1]

    def shows(session: Written) -> Callable[[str], bool]:
        def check(output: str) -> bool:
            shown = json.loads(output)
            return (len(shown["turns"]), shown["last_user_request"]) == (session.turns, session.last_request)

        return check

    def show(name: str, home: Path, session: Written, target: str) -> Job:
        arguments = ["claude", "show", target, "--json"]
        peers = [([reference, *arguments], "All done.")]
        if target != "latest":
            peers += [
                (["txcript", "view", session.id], "All done."),
                (["cc-transcript", "show", "--all", target], "All done."),
            ]
        return Job(name, home, arguments, shows(session), peers)

    def handoff(name: str, home: Path, session: Written) -> Job:
        peers = [(["claude-handoff", session.path, "-o", "-"], session.last_request[:20])]
        return Job(name, home, ["claude", "handoff", session.path], lambda text: session.last_request in text, peers)

    listing = ["claude", "list", "--json"]
    searchers = [
        (["claude-history", "agent", "search", RARE_PHRASE], "quartz"),
        (["grep", "-rlF", RARE_PHRASE, str(work / "many/.claude/projects")], ".jsonl"),
    ]
    listers = [([reference, *listing], many[0].id), (["claude-handoff", "--list"], many[0].id[:8])]
    return [
        Job(f"`list`, {len(many)} sessions, {megabytes}", work / "many", listing, lists([s.id for s in many]), listers),
        show("`show latest` in that project", work / "many", many[-1], "latest"),
        show("`show`, 600 KB", work / "small", small, small.path),
        handoff("`handoff`, 600 KB", work / "small", small),
        show(f"`show`, {200 * scale:.0f} MB", work / "large", large, large.path),
        handoff(f"`handoff`, {200 * scale:.0f} MB", work / "large", large),
        Job(f"`search`, {megabytes}", work / "many", ["search", RARE_PHRASE, "--json"], lists(rare), searchers),
    ]


class Bench:
    def __init__(self, work: Path, project: Path) -> None:
        self.report = work / "hyperfine.json"
        self.project = project
        self.hyperfine = shutil.which("hyperfine") or sys.exit("hyperfine is not on PATH")

    def output(self, command: list[str], home: Path) -> str:
        environment = {"HOME": str(home), "PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
        done = subprocess.run(command, env=environment, cwd=self.project, stdin=subprocess.DEVNULL, capture_output=True)
        return done.stdout.decode() if done.returncode == 0 else ""

    def measure(self, command: list[str], home: Path) -> tuple[float, str]:
        """The median time in milliseconds, and that with the peak memory as text."""
        options = ["-N", "--warmup=1", "--min-runs=5", "--max-runs=200", "--output=pipe"]
        self.output([self.hyperfine, *options, f"--export-json={self.report}", shlex.join(command)], home)
        result: dict[str, Any] = json.loads(self.report.read_text())["results"][0]
        self.report.unlink()
        time = result["median"] * 1000
        return time, f"{time:,.{int(time < 100)}f} ms, {max(result['memory_usage_byte']) / 1e6:,.0f} MB"

    def row(self, reader: str, job: Job) -> str:
        output = self.output([reader, *job.arguments], job.home)
        if not output or not job.is_right(output) or SECRET in output:
            sys.exit(f"reader's output is wrong: {job.name}")
        own, figures = self.measure([reader, *job.arguments], job.home)
        peers = []
        for (program, *arguments), expected in job.peers:
            found = [sys.executable, program] if program.endswith(".py") else [shutil.which(program) or ""]
            if not found[0]:
                continue
            if expected in self.output(found + arguments, job.home):
                time, text = self.measure(found + arguments, job.home)
                peers.append(f"{Path(program).name} {text} (**{time / own:.1f}x**)")
            else:
                peers.append(f"{Path(program).name} gave no right answer")
        return f"| {job.name} | {figures} | {'<br>'.join(peers)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reader", type=Path, help="the binary to time (default: build the release)")
    parser.add_argument("--reference", type=Path, help="the path of session_reader.py")
    parser.add_argument("--scale", type=float, default=1, help="times the size of the large stores")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not options.reader:
        subprocess.run(["cargo", "build", "--locked", "--release", "--quiet"], cwd=ROOT, check=True)
    reader = str((options.reader or ROOT / "target/release/reader").resolve())
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder).resolve()
        project = work / "app"
        project.mkdir()
        bench = Bench(work, project)
        reference = str(options.reference.resolve()) if options.reference else ""
        table = jobs(work, project, options.scale, options.seed, reference)
        print("| Job | reader | Peers (times as long) |\n|---|---|---|")
        for job in table:
            print(bench.row(reader, job), flush=True)
        # No peer asks git about the project, so its time stands apart.
        identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        for step in (["init"], [*identity, "commit", "--allow-empty", "--message=Start"]):
            bench.output(["git", *step], work)
        small = table[3]
        print(bench.row(reader, Job(f"{small.name}, with git", small.home, small.arguments, small.is_right, [])))


if __name__ == "__main__":
    main()
