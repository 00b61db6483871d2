"""An OpenAI-compatible server that costs almost nothing, for load and fault tests.

It finds fault with each added line that drops an error, and mends that when asked. As a finder, it first calls ten
tools. Texts that share words get vectors that are alike.
`GET /busy` gives the seconds that it has spent on answers.

    python scripted_model.py PORT [SECONDS-PER-ANSWER]
"""

import asyncio
import json
import re
import sys
import time
import zlib
from typing import Any, cast

MESSAGE = "The error from os.Open is ignored."
DIMENSIONS = 384
FAULTY = re.compile(r"^ *(\d+) \+ .*, _ :=", re.MULTILINE)
FAULT_IN_FILE = re.compile(r"^File: (\S+).*?^ *(\d+) \+ ([^\n]*, _ :=[^\n]*)", re.MULTILINE | re.DOTALL)
TOOL_CALLS = 10


def vector(text: str) -> list[int]:
    values = [0] * DIMENSIONS
    for word in re.findall(r"\w+", text) or [""]:
        code = zlib.crc32(word.encode())
        values[code % DIMENSIONS] += 1 + code // DIMENSIONS % 3
    return values


def chat(request: dict[str, Any]) -> str:
    prompt = request["messages"][1]["content"]
    if "response_format" not in request:
        return f"```go{prompt.split('```')[1].replace(', _ :=', ', err :=')}```" if "```" in prompt else "Yes."
    if "teaser" in request["response_format"]["json_schema"]["schema"]["properties"]:
        return json.dumps({"summary": "It opens files.", "teaser": "Opens files."})
    if "groups" in request["response_format"]["json_schema"]["schema"]["properties"]:
        return json.dumps({"groups": []})
    issue = {"category": "check", "message": MESSAGE, "check": "Open no file.", "severity": "warning"}
    lines = FAULTY.findall(prompt.split("Context follows")[0])
    return json.dumps({"issues": [issue | {"line": int(line), "confidence": "high"} for line in lines]})


def tool_call(turn: int) -> tuple[str, dict[str, str]]:
    """Returns a call about the files that `bench_analysis` generates. Of five calls, three read and two search."""
    file = 5 * turn
    if turn % 5 == 1:
        return "search", {"pattern": rf"Step{file}x1\("}
    if turn % 5 == 3:
        return "find_symbol", {"name": f"Step{file}x2"}
    return "read_file", {"path": f"part{file % 20}/file{file}.go"}


def converse(messages: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns the next message of a finder, or of a verifier, which confirms at once."""
    task = messages[1]["content"]
    fault = FAULT_IN_FILE.search(task)
    if fault and "Try to refute it." in task:
        quote = {"path": fault[1], "revision": "head", "line": int(fault[2]), "code": fault[3], "why": "It drops it."}
        return {"content": json.dumps({"verdict": "confirmed", "evidence": [quote], "mend": "here"})}
    if (turn := sum(message["role"] == "tool" for message in messages)) < TOOL_CALLS:
        name, arguments = tool_call(turn)
        function = {"name": name, "arguments": json.dumps(arguments)}
        return {"tool_calls": [{"id": f"call{turn:05}", "type": "function", "function": function}]}
    issue = {"category": "check", "message": MESSAGE, "severity": "warning"}
    return {"content": json.dumps({"issues": [issue | {"path": fault[1], "line": int(fault[2])}] if fault else []})}


def answer(body: bytes) -> object:
    request = json.loads(body)
    if "input" in request:
        return {"data": [{"index": at, "embedding": vector(text)} for at, text in enumerate(request["input"])]}
    message = converse(request["messages"]) if "tools" in request else {"content": chat(request)}
    return {"choices": [{"message": message, "finish_reason": "stop"}]}


class Connection(asyncio.Protocol):
    delay = busy = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.received = b""

    def data_received(self, data: bytes) -> None:
        started = time.thread_time()
        self.received += data
        head, has_head, body = self.received.partition(b"\r\n\r\n")
        length = re.search(rb"content-length: (\d+)", head.lower())
        if has_head and len(body) >= (int(length[1]) if length else 0):
            self.received = b""
            text = json.dumps(answer(body) if body else Connection.busy)
            reply = f"HTTP/1.1 200 OK\r\ncontent-length: {len(text)}\r\n\r\n{text}".encode()
            if self.delay:
                asyncio.get_running_loop().call_later(self.delay, self.transport.write, reply)
            else:
                self.transport.write(reply)
        Connection.busy += time.thread_time() - started


async def main(port: str, delay: str = "0") -> None:
    Connection.delay = float(delay)
    await (await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", int(port))).serve_forever()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
