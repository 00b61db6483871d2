"""An OpenAI-compatible server that costs almost nothing, for load and fault tests.

It finds fault with each added line that drops an error, and mends that when asked. Texts that share words get vectors
that are alike. `GET /busy` gives the seconds that it has spent on answers.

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


def answer(body: bytes) -> object:
    request = json.loads(body)
    if "input" in request:
        return {"data": [{"index": at, "embedding": vector(text)} for at, text in enumerate(request["input"])]}
    return {"choices": [{"message": {"content": chat(request)}, "finish_reason": "stop"}]}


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
