"""A mock model on loopback that speaks the four wire formats of the clients."""

from __future__ import annotations

import contextlib
import json
import re
import threading
import uuid
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
ANSWER = "MOCK-ANSWER"
# In place of a command, this has the model call the `handoff` tool of the MCP server.
MCP_HANDOFF = "MCP-HANDOFF"
# dsh attaches its whole log to a request under another key, which no model reads.
CONVERSATION = ("messages", "input", "contents")
HANDOFF_COMMAND = re.compile(
    r"(?:^ *|in it: |next part, with `)(\S*reader(?: \w+)? handoff .*--program[= ][^`\n]*)`?$", re.MULTILINE
)
SHELL_TOOL = re.compile(
    r'"name": "(bash|Bash|shell|run_shell_command|run_terminal_command|run_commands|exec|exec_command)"'
)


def strings(value: object) -> Iterator[str]:
    """Every string in a request. Some clients wrap a tool's output in JSON, which a model reads through."""
    if isinstance(value, dict):
        yield from strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    elif isinstance(value, str):
        try:
            wrapped = json.loads(value)
        except ValueError:
            wrapped = None
        yield from strings(wrapped) if isinstance(wrapped, dict | list) else [value]


class Model(ThreadingHTTPServer):
    """Runs each handoff command that it is given once, and otherwise answers ANSWER."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Json] = []
        self.commands: list[str] = []
        self.ran: set[str] = set()
        self.may_answer = threading.Event()
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def conversations(self) -> list[str]:
        """What the model was given in each turn of the agent. Side requests, as for a title, have no tools."""
        return [conversation(request) for request in self.requests if has_tools(request)]

    def first_request(self) -> str:
        """All text of the agent's first turn, its tools' descriptions too."""
        return "\n".join(strings(next(filter(has_tools, self.requests))))

    def next_command(self, request: Json) -> str | None:
        self.requests.append(request)
        self.may_answer.wait(60)
        if not has_tools(request):
            return None
        for command in HANDOFF_COMMAND.findall(conversation(request)):
            if command not in self.ran:
                self.ran.add(command)
                return str(command).replace("--note='NOTE' -- 'REF'", "-- 'latest'")
        return self.commands.pop(0) if self.commands else None


def conversation(request: Json) -> str:
    return "\n".join(strings([request.get(key) for key in CONVERSATION]))


def has_tools(request: Json) -> bool:
    return bool(SHELL_TOOL.search(json.dumps(request)))


def new_id() -> str:
    return f"id_{uuid.uuid4().hex[:20]}"


def mcp_tool(request: Json) -> str:
    """Each client has its own way to name a server's tools."""
    return str(re.findall(r'"name": "(\w*reader[_-]+handoff)"', json.dumps(request))[0])


def chat_call(command: str | None, request: Json) -> Json:
    """The call to make, if any. A shell tool gets only those arguments that it takes."""
    if command == MCP_HANDOFF:
        return {"name": mcp_tool(request), "arguments": "{}"}
    tools = {tool["function"]["name"]: tool["function"] for tool in request.get("tools", [])}
    for name, tool in tools.items():
        if command and SHELL_TOOL.search(json.dumps({"name": name})):
            known = {"command": command, "commands": [command], "description": "Run"}
            arguments = {key: known[key] for key in tool["parameters"]["properties"] if key in known}
            return {"name": name, "arguments": json.dumps(arguments)}
    # Without a terminal, Cline asks again until the answer comes this way.
    if "submit_and_exit" in tools:
        return {"name": "submit_and_exit", "arguments": json.dumps({"summary": ANSWER, "verified": True})}
    return {}


def chat_events(command: str | None, request: Json) -> Iterator[Json]:
    function = chat_call(command, request)
    call = {"tool_calls": [{"index": 0, "id": new_id(), "type": "function", "function": function}]}
    head = {"id": new_id(), "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    delta = {"role": "assistant", **(call if function else {"content": ANSWER})}
    yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if function else "stop"}
    yield {**head, "choices": [end], "usage": {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}}


def messages_events(command: str | None, request: Json) -> Iterator[Json]:
    usage = {"input_tokens": 9, "output_tokens": 9}
    message = {"id": new_id(), "type": "message", "role": "assistant", "model": request["model"], "usage": usage}
    yield {"type": "message_start", "message": {**message, "content": []}}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": ANSWER}
    if command:
        name = next(tool["name"] for tool in request["tools"] if tool["name"].lower() == "bash")
        block = {"type": "tool_use", "id": new_id(), "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command, "description": "Run"})}
    if command == MCP_HANDOFF:
        block["name"] = mcp_tool(request)
        delta["partial_json"] = "{}"
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if command else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def responses_events(command: str | None, request: Json) -> Iterator[Json]:
    text = {"type": "output_text", "text": ANSWER, "annotations": []}
    item: Json = {"type": "message", "id": new_id(), "role": "assistant", "phase": "final_answer", "content": [text]}
    # Only the models in Codex's catalogue call their tools from a script.
    if command and any(tool.get("name") == "exec_command" for tool in request.get("tools", [])):
        call = {"name": "exec_command", "arguments": json.dumps({"cmd": command})}
        if command == MCP_HANDOFF:
            call = {"namespace": "mcp__reader", "name": "handoff", "arguments": "{}"}
        item = {"type": "function_call", "id": new_id(), "call_id": new_id(), **call}
    elif command:
        script = f"text(await tools.exec_command({json.dumps({'cmd': command})}));"
        if command == MCP_HANDOFF:
            script = "text(await tools.mcp__reader__handoff({}));"
        item = {"type": "custom_tool_call", "id": new_id(), "call_id": new_id(), "name": "exec", "input": script}
    response = {"id": new_id(), "object": "response"}
    usage = {"input_tokens": 9, "output_tokens": 9, "total_tokens": 18}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {**response, "output": [item], "usage": usage}}


def gemini_response(command: str | None, request: Json) -> Json:
    call: Json = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    if command == MCP_HANDOFF:
        call = {"functionCall": {"name": mcp_tool(request), "args": {}}}
    content = {"role": "model", "parts": [call if command else {"text": ANSWER}]}
    return {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": {"totalTokenCount": 18}}


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if path.endswith((":countTokens", "/count_tokens")):
            self.send(json.dumps({"totalTokens": 9, "input_tokens": 9}), "application/json")
            return
        command = self.server.next_command(request)
        if path.endswith(":generateContent"):
            self.send(json.dumps(gemini_response(command, request)), "application/json")
        elif path.endswith(":streamGenerateContent"):
            self.stream(iter([gemini_response(command, request)]))
        elif path.endswith("/messages"):
            self.stream(messages_events(command, request))
        elif path.endswith("/responses"):
            self.stream(responses_events(command, request))
        else:
            self.stream(chat_events(command, request), "data: [DONE]\n\n")

    def stream(self, events: Iterator[Json], end: str = "") -> None:
        frames = (f"event: {e.get('type')}\n" * ("type" in e) + f"data: {json.dumps(e)}\n\n" for e in events)
        self.send("".join(frames) + end, "text/event-stream")

    def send(self, text: str, content_type: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def handle(self) -> None:
        # A client that exits drops its side requests.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """The recorded requests are the log."""
