#!/usr/bin/env python3
"""Counts the facts of published sessions that their handoffs keep, and prints the tables of docs/measurements.md.

Each session is handed off whole, and also as if a usage limit had stopped it in the middle of a task. A fact is kept
if its letters and digits are in the prompt. That is a floor: a prompt can hold every fact and still read badly.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from published import PROJECT, Call, Record, blocks, calls, replies, sessions, typed

ROOT = Path(__file__).resolve().parent.parent

CHECK = re.compile(r"\b(go|cargo|mise|npm|pnpm|bun|yarn)( run)? (test|build|vet|lint|check|clippy)\b|\b(pytest|tsc)\b")
ERROR_LINE = re.compile(r"\S+\.\w+:\d+:\d+: |--- FAIL: |FAILED |error(\[\w+\])?: ")
# A task is long enough to stop in once the agent has had this many rounds of results.
LONG_TASK = 12

Facts = dict[str, list[str]]


def letters(text: str) -> str:
    """The text without what quoting and wrapping may change."""
    return re.sub(r"\W", "", text)


def telling_lines(text: str) -> list[str]:
    """The lines that are too long to be in a prompt by chance."""
    return [line for line in text.splitlines() if len(letters(line)) >= 20]


def newest_lines(texts: list[str], room: int) -> list[str]:
    """The telling lines of as many of the newest texts as fit in `room` bytes."""
    lines = []
    for text in reversed(texts):
        room -= len(text.encode())
        if room < 0:
            break
        lines += telling_lines(text)
    return lines


def open_todos(made: list[Call]) -> list[str]:
    todos: list[str] = []
    tasks: dict[str, str] = {}
    for call in made:
        if call.failed:
            continue
        if call.name == "TodoWrite":
            todos = [todo["content"] for todo in call.input["todos"] if todo["status"] != "completed"]
        elif call.name == "TaskCreate" and (number := re.search(r"#(\d+)", call.output)):
            tasks[number[1]] = call.input["subject"]
        elif call.name == "TaskUpdate" and call.input.get("status") in ("completed", "deleted"):
            tasks.pop(str(call.input.get("taskId")), None)
    return [*todos, *tasks.values()]


def current_work(session: list[Record]) -> list[str]:
    """The start of the section on the current work, in the last compaction's summary."""
    summaries = [record for record in session if record.get("isCompactSummary")]
    for record in summaries[-1:]:
        for block in blocks(record, "user", "text"):
            _, heading, rest = block["text"].rpartition("Current Work")
            if heading:
                return [heading + rest[:100]]
    return []


def session_facts(session: list[Record]) -> Facts:
    texts = [typed(record) or "" for record in session]
    requests = [text[:80] for text in texts if len(letters(text)) >= 15 and not text.startswith("<")]
    made = calls(session)
    return {
        "Requests": requests,
        "Last requests": requests[-1:],
        "Edited files": sorted({Path(call.edited_file).name for call in made if call.edited_file}),
        "Open todos": [todo[:80] for todo in open_todos(made)],
        "The current work in a compaction's summary": current_work(session),
    }


@dataclass
class Stop:
    """A session, split at the start of a task and at a point inside that task."""

    earlier: list[Record]
    done: list[Record]
    to_come: list[Record]

    def transcript(self) -> list[Record]:
        last = self.done[-1]
        limit = {key: last.get(key) for key in ("sessionId", "cwd", "gitBranch", "version", "timestamp")}
        content = [{"type": "text", "text": "You've hit your limit · resets 9am (UTC)"}]
        limit.update(type="assistant", uuid="limit", parentUuid=last["uuid"], isApiErrorMessage=True)
        limit.update(error="rate_limit", message={"role": "assistant", "model": "<synthetic>", "content": content})
        return [*self.earlier, *self.done, limit]


def stops(session: list[Record]) -> list[Stop]:
    """The last two long tasks, each stopped 60% of the way through, between two rounds of calls."""
    starts = [index for index, record in enumerate(session) if typed(record)]
    found = []
    for start, end in zip(starts, [*starts[1:], len(session)], strict=False):
        waiting: set[str] = set()
        pauses = []
        for index in range(start, end):
            waiting.update(use["id"] for use in blocks(session[index], "assistant", "tool_use"))
            results = blocks(session[index], "user", "tool_result")
            waiting.difference_update(result.get("tool_use_id") for result in results)
            if results and not waiting:
                pauses.append(index + 1)
        if len(pauses) >= LONG_TASK:
            cut = pauses[int(len(pauses) * 0.6)]
            found.append(Stop(session[:start], session[start:cut], session[cut:end]))
    return found[-2:]


def open_errors(made: list[Call]) -> list[str]:
    """The first errors that the last check printed."""
    checks = [call for call in made if call.name == "Bash" and CHECK.search(call.input.get("command", ""))]
    if not checks:
        return []
    errors = [line.strip()[:100] for line in checks[-1].output.splitlines() if ERROR_LINE.match(line.strip())]
    return list(dict.fromkeys(errors))[:5]


def last_edits(made: list[Call]) -> list[str]:
    """The first new lines of the last three edits."""
    lines = []
    for edit in [call for call in made if call.edited_file][-3:]:
        before = edit.input.get("old_string", "")
        added = [line for line in telling_lines(edit.input.get("new_string", "")) if line.strip() not in before]
        lines += [line[:100] for line in added[:3]]
    return lines


def task_facts(stop: Stop) -> Facts:
    request = typed(stop.done[0]) or ""
    is_command = request.startswith("<")
    is_terse = len(request) < 60 and not is_command
    made = calls(stop.done)
    delegated = [call for call in made if call.name in ("Agent", "Task") and not call.failed]
    reports = [call.output.partition("\nagentId:")[0] for call in delegated if not call.output.startswith("Async")]
    read = {call.input.get("file_path") for call in made if call.name == "Read" and not call.failed}
    edited_next = {call.edited_file for call in calls(stop.to_come)}
    return {
        "Lines of the request": [] if is_command else newest_lines([request], 8000),
        "Lines of the reply that a terse request answers": (
            newest_lines(replies(stop.earlier)[-1:], 3000) if is_terse else []
        ),
        "Lines of the agent's last 4 KB of words": newest_lines(replies(stop.done), 4000),
        "Lines of subagents' last 6 KB of reports": newest_lines(reports, 6000),
        "Errors of the last check": open_errors(made),
        "New lines of the last three edits": last_edits(made),
        "Files that it had read and would edit next": [Path(path).name for path in read & edited_next if path],
    }


def hand_off(reader: Path, records: list[Record]) -> str:
    with tempfile.TemporaryDirectory() as home:
        path = Path(home, "session.jsonl")
        path.write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))
        command = [str(reader), "claude", "handoff", str(path), "--cwd", PROJECT]
        return subprocess.run(command, env={"HOME": home}, capture_output=True, check=True, encoding="utf-8").stdout


@dataclass
class Tally:
    kept: Counter[str] = field(default_factory=Counter)
    wanted: Counter[str] = field(default_factory=Counter)
    sizes: list[int] = field(default_factory=list)

    def add(self, prompt: str, facts: Facts) -> None:
        self.sizes.append(len(prompt.encode()))
        text = letters(prompt)
        for kind, wanted in facts.items():
            self.wanted[kind] += len(wanted)
            self.kept[kind] += sum(letters(fact) in text for fact in wanted)

    def print(self, what: str) -> None:
        median = statistics.median(self.sizes)
        print(f"{len(self.sizes)} {what}: {median:,.0f} bytes at the median, {max(self.sizes):,} at most\n")
        print("| Fact | Kept |\n|---|---|")
        for kind, wanted in self.wanted.items():
            print(f"| {kind} | {self.kept[kind]:,} of {wanted:,} |")
        print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a bare clone of a repository that publishes its sessions")
    parser.add_argument("--reader", type=Path, default=ROOT / "target/release/reader")
    options = parser.parse_args()

    whole = Tally()
    stopped = Tally()
    for session in sessions(options.repository):
        whole.add(hand_off(options.reader, session), session_facts(session))
        for stop in stops(session):
            stopped.add(hand_off(options.reader, stop.transcript()), task_facts(stop))
    whole.print("whole sessions")
    stopped.print("sessions stopped in mid-task")


if __name__ == "__main__":
    main()
