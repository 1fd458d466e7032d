"""Seeded Claude Code stores, with the mix of records that published sessions have.

By bytes that is about 39% `toolUseResult`, 14% tool results, 5% thinking, 4% tool calls and 2% prose.
"""

import base64
import json
import random
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

RARE_PHRASE = "quartz lighthouse"
SECRET = "ghp_" + "Zx9Qw3Er7Ty1Ui5Op2As8Df4Gh6Jk0LzXcVb"
WORDS = """the a to of and in is it that for with on this not be as if we test file error return value request session
config user token key path name type string list index cache handler client server buffer parse write read update check
build commit branch function result context should when then because first last new missing default option
state""".split()
CODE = [
    "func {0}{1}({2} string) (*{1}, error) {{",
    '\tif err := {0}.{1}(ctx, "{2}"); err != nil {{',
    '\t\treturn nil, fmt.Errorf("{0} {2}: %w", err)',
    "\t}}",
    "\t{0} := {2}.{1}()",
    "// {1} returns the {0} of a {2}.",
    "",
    "}}",
]


@dataclass
class Written:
    """What a right reading of a session gives."""

    id: str
    path: str
    turns: int
    last_request: str
    has_rare_phrase: bool


class Writer:
    def __init__(self, seed: int, project: Path) -> None:
        self.random = random.Random(seed)
        self.project = project
        self.time = datetime(2026, 1, 1, tzinfo=UTC)
        self.prose = " ".join(self.random.choices(WORDS, k=200_000))
        lines = (self.random.choice(CODE).format(*self.names()) for _ in range(40_000))
        self.code = "\n".join(lines)
        self.numbered = "\n".join(f"{at % 900:6}→{line}" for at, line in enumerate(self.code.split("\n")))

    def names(self) -> tuple[str, str, str]:
        first, second, third = self.random.choices(WORDS, k=3)
        return first, second.title(), third

    def cut(self, text: str, mean: int) -> str:
        """A piece of `text`. Most are short and a few are long."""
        size = min(int(self.random.lognormvariate(-0.5, 1) * mean) + 8, 100_000)
        start = self.random.randrange(len(text) - size)
        return text[start : start + size].strip() or "ok"

    def id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def noise(self, size: int) -> str:
        return base64.b64encode(self.random.randbytes(size), b"ab").decode()

    def tool(self) -> tuple[str, dict[str, Any], str, dict[str, Any]]:
        """A call's name and input, its result, and the client's own copy of that."""
        path = f"{self.project}/src/{self.random.choice(WORDS)}/{self.random.choice(WORDS[:8])}.go"
        kind = self.random.random()
        if kind < 0.3:
            text = self.cut(self.numbered, 2300)
            return "Read", {"file_path": path}, text, {"type": "text", "file": {"filePath": path, "content": text}}
        if kind < 0.5:
            old, new = self.cut(self.code, 300), self.cut(self.code, 450)
            copy = {"filePath": path, "oldString": old, "newString": new, "originalFile": self.cut(self.code, 7000)}
            return "Edit", {"file_path": path, "old_string": old, "new_string": new}, f"{path} has been updated.", copy
        output = self.cut(self.code, 300)
        if kind < 0.65:
            return "Grep", {"pattern": self.random.choice(WORDS)}, output, {"mode": "content", "content": output}
        word = self.random.choice(WORDS)
        command = self.random.choice([f"go test ./src/{word}/...", "git status --short", f"ls src/{word} | head"])
        arguments = {"command": command, "description": self.cut(self.prose, 30)}
        return "Bash", arguments, output, {"stdout": output, "stderr": "", "interrupted": False}

    def session(self, folder: Path, size: int, has_rare_phrase: bool = False) -> Written:
        session, parent = self.id(), None
        written = Written(session, str(folder / f"{session}.jsonl"), 0, "", has_rare_phrase)
        with open(written.path, "wb", buffering=4 << 20) as file:

            def line(record: dict[str, Any]) -> None:
                file.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")

            def add(kind: str, end: dict[str, Any] | None = None, **fields: Any) -> None:
                nonlocal parent
                self.time += timedelta(seconds=1)
                record = {"parentUuid": parent, "isSidechain": False, "userType": "external", "cwd": str(self.project)}
                record |= {"sessionId": session, "version": "2.1.12", "gitBranch": "main", "type": kind, **fields}
                own = self.id()
                line(record | {"uuid": own, "timestamp": self.time.strftime("%Y-%m-%dT%H:%M:%S.000Z")} | (end or {}))
                # The reference stops reading at a progress record in the chain, so here they stand beside it.
                parent = parent if kind == "progress" else own

            def reply(message: str, block: dict[str, Any]) -> None:
                cache = {"ephemeral_5m_input_tokens": 105, "ephemeral_1h_input_tokens": 0}
                usage = {"input_tokens": 13, "cache_creation_input_tokens": 105, "cache_read_input_tokens": 43927}
                usage_all = usage | {"cache_creation": cache, "output_tokens": 4, "service_tier": "standard"}
                body = {"model": "claude-sonnet-4-5", "id": message, "type": "message", "role": "assistant"}
                ending = {"stop_reason": None, "stop_sequence": None, "usage": usage_all}
                add("assistant", message=body | {"content": [block]} | ending, requestId=f"req_{self.noise(18)}")
                written.turns += block["type"] != "thinking"

            def ask(text: str) -> None:
                add("user", message={"role": "user", "content": text})
                written.turns, written.last_request = written.turns + 1, text

            ask(f"Use {SECRET} to fix the {RARE_PHRASE if has_rare_phrase else 'build'}")
            while file.tell() < size:
                message, call = f"msg_{self.noise(18)}", f"toolu_{self.noise(18)}"
                if self.random.random() < 0.5:
                    reply(
                        message,
                        {"type": "thinking", "thinking": self.cut(self.prose, 350), "signature": self.noise(240)},
                    )
                if self.random.random() < 0.4:
                    reply(message, {"type": "text", "text": self.cut(self.prose, 330)})
                name, arguments, result, copy = self.tool()
                reply(message, {"type": "tool_use", "id": call, "name": name, "input": arguments})
                hook = {"type": "hook_progress", "hookEvent": "PostToolUse", "hookName": f"PostToolUse:{name}"}
                add("progress", data=hook, parentToolUseID=call, toolUseID=call)
                block = {"tool_use_id": call, "type": "tool_result", "content": result}
                add("user", {"toolUseResult": copy}, message={"role": "user", "content": [block]})
                written.turns += 1
                if self.random.random() < 0.025:
                    reply(f"msg_{self.noise(18)}", {"type": "text", "text": self.cut(self.prose, 600)})
                    ask(f"Now {self.cut(self.prose, 120)[:300].strip()}")
            reply(f"msg_{self.noise(18)}", {"type": "text", "text": "All done."})
            if self.random.random() < 0.7:
                line({"type": "ai-title", "aiTitle": self.cut(self.prose, 40), "sessionId": session})
        return written

    def store(self, home: Path, sizes: list[int]) -> list[Written]:
        """One session of each size, oldest first. Every hundredth has the rare phrase."""
        folder = home / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(self.project))
        folder.mkdir(parents=True)
        return [self.session(folder, size, at % 100 == 50) for at, size in enumerate(sizes)]

    def typical_sizes(self, count: int) -> list[int]:
        """580 KB at the median and 1.26 MB on average. The newest is a median one."""
        sizes = [self.random.lognormvariate(0, 1.25) for _ in range(count - 1)]
        return [int(size * 1_260_000 * len(sizes) / sum(sizes)) for size in sizes] + [600_000]
