"""Claude Code transcripts that a repository publishes on its `entire/checkpoints/v1` branch.

This reads the raw records on its own, so that reader is not measured against itself.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]

BRANCH = "entire/checkpoints/v1"
# Every session is moved to this folder, so that the figures do not depend on the authors' paths.
PROJECT = "/home/dev/app"


@dataclass
class Call:
    """A tool call that got its result."""

    name: str
    input: Record
    output: str
    failed: bool

    @property
    def edited_file(self) -> str | None:
        path: str = self.input.get("file_path", "")
        if self.name in ("Edit", "MultiEdit", "Write") and not self.failed and path.startswith(f"{PROJECT}/"):
            return path
        return None


def sessions(repository: Path) -> Iterator[list[Record]]:
    """Each session once. The branch has a copy for every commit that it made, and the longest is the last."""

    def git(*arguments: str) -> str:
        done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=True)
        return done.stdout.decode(errors="replace")

    listing = git("ls-tree", "-r", "--long", BRANCH)
    copies = {(int(size), blob) for blob, size in re.findall(r"(\w{40}) +(\d+)\t.*full\.jsonl$", listing, re.M)}
    seen = set()
    for _, blob in sorted(copies, reverse=True):
        text = git("cat-file", "blob", blob)
        ids = re.findall(r'"sessionId": ?"([0-9a-f-]{36})"', text)
        folder = re.search(r'"cwd": ?"(/[^"]+)"', text)
        if ids and folder and '"parentUuid"' in text and ids[-1] not in seen:
            seen.add(ids[-1])
            yield parse(text.replace(folder[1], PROJECT))


def parse(text: str) -> list[Record]:
    records = []
    for line in text.split("\n"):
        try:
            records.append(json.loads(line))
        except ValueError:
            continue
    return records


def blocks(record: Record, role: str, kind: str) -> list[Record]:
    """The content blocks of one kind, if this is a record of that role in the main conversation."""
    if record.get("type") != role or record.get("isSidechain"):
        return []
    content = record.get("message", {}).get("content") or []
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    return [block for block in content if block["type"] == kind]


def typed(record: Record) -> str | None:
    """What the user typed. The client's notices open with a bracket, and a hook's with known words."""
    if record.get("isMeta") or record.get("isCompactSummary"):
        return None
    for block in blocks(record, "user", "text"):
        text: str = block["text"].strip()
        if text.startswith("<command-message>"):
            return text
        if text and not text.startswith(("<", "[", "Operation stopped", "Stop hook feedback")):
            return text
    return None


def replies(records: list[Record]) -> list[str]:
    return [block["text"] for record in records for block in blocks(record, "assistant", "text")]


def calls(records: list[Record]) -> list[Call]:
    waiting: dict[str, Record] = {}
    answered = []
    for record in records:
        for use in blocks(record, "assistant", "tool_use"):
            waiting[use["id"]] = use
        for result in blocks(record, "user", "tool_result"):
            if result.get("tool_use_id") not in waiting:
                continue
            use = waiting.pop(result["tool_use_id"])
            output = result.get("content") or ""
            if not isinstance(output, str):
                output = "\n".join(part.get("text", "") for part in output)
            answered.append(Call(use["name"], use["input"], output, bool(result.get("is_error"))))
    return answered
