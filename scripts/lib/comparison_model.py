"""An OpenAI-compatible server that has something to say about any code, and records what it is asked.

Each answer is chosen by hashes of the prompt's text, so two programs that ask the same get the same. The answers cover
the paths of a review: findings of every category and severity, findings that only context brings, lines outside the
diff, and revisions that mend, delete, break or change nothing.
"""

import json
import re
import threading
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from scripted_model import vector

Json = dict[str, Any]

NUMBERED_LINE = re.compile(r"^ *(\d+) [+-] (.*\w.*)$", re.MULTILINE)
IDENTIFIER = re.compile(r"[A-Za-z_]\w{2,}")
CODE_BLOCK = re.compile(r"^(`{3,})\n(.*)\n\1\n\nReview comment: (.*)", re.MULTILINE | re.DOTALL)
# One changed line in this many gets an issue. With context in the prompt, twice as many do.
LINES_PER_ISSUE = 5
# One answer in this many also names a line that is not in the diff.
ANSWERS_PER_STRAY_LINE = 9
STRAY_LINE = 999_999


def pick(count: int, *parts: str) -> int:
    """Returns a number below `count` that depends only on `parts`."""
    return zlib.crc32("\0".join(parts).encode()) // 7 % count


def choose(options: list[str], *parts: str) -> str:
    return options[pick(len(options), *parts)]


def longest_identifier(code: str) -> str:
    return max(IDENTIFIER.findall(code), key=len, default="this")


def is_faulty(code: str, has_context: bool = False) -> bool:
    return pick(LINES_PER_ISSUE, "fault", code.strip()) <= has_context


def complaint(code: str) -> str:
    """Returns what the model says about a faulty line."""
    fault = choose(["is not checked", "is misleading", "is unused, so remove it", "can race"], "message", code.strip())
    return f"`{longest_identifier(code)}` {fault}."


def issue_list(prompt: str, schema: Json) -> Json:
    fields = schema["items"]["properties"]
    hunk, _, context = prompt.partition("\nContext follows.")
    lines = [(int(number), code) for number, code in NUMBERED_LINE.findall(hunk) if is_faulty(code, bool(context))]
    if pick(ANSWERS_PER_STRAY_LINE, "stray", hunk) == 0:
        lines.insert(0, (STRAY_LINE, "stray"))
    issues = [
        {
            "line": number,
            "category": choose(fields["category"]["enum"], "category", code),
            "message": complaint(code),
            "check": f"Read the uses of `{longest_identifier(code)}`.",
            "severity": choose(["info", "info", "warning", "warning", "warning", "critical"], "severity", code),
            "confidence": choose(fields["confidence"]["enum"], "confidence", code),
        }
        for number, code in lines
    ]
    return {"issues": issues[: schema["maxItems"]]}


def revision(prompt: str) -> str:
    """Edits the line that the comment quotes."""
    block = CODE_BLOCK.search(prompt)
    if not block:
        return "Yes."
    fence, code, comment = block.groups()
    lines = code.split("\n")
    quoted = next((index for index, line in enumerate(lines) if line.strip() and f"`{line.strip()}`" in comment), 0)
    line = lines[quoted]
    name = longest_identifier(line)
    renamed = [line.replace(name, f"{name}Checked")]
    edits = [renamed, renamed, renamed, [line], [line], [], [line, line], [f"{line} }}) ("]]
    lines[quoted : quoted + 1] = edits[pick(len(edits), "edit", comment)]
    return "\n".join([fence, *lines, fence])


def chat(request: Json) -> str:
    prompt = request["messages"][-1]["content"]
    if "response_format" not in request:
        return revision(prompt)
    properties = request["response_format"]["json_schema"]["schema"]["properties"]
    if "issues" in properties:
        return json.dumps(issue_list(prompt, properties["issues"]))
    digest = f"{zlib.crc32(prompt.encode()):08x}"
    return json.dumps({"summary": f"The change has the digest {digest}.", "teaser": f"Changes {digest}."})


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.chats: list[str] = []
        self.embedded: set[str] = set()

    def take_requests(self) -> Counter[str]:
        """Returns what has been asked since the last call: each chat request, and each distinct text to embed.

        How often a text is embedded depends on timing, because hunks race to measure the embedding model's scale.
        """
        requests = Counter([*self.chats, *self.embedded])
        self.chats.clear()
        self.embedded.clear()
        return requests

    def answer(self, request: Json) -> Json:
        if "input" in request:
            self.embedded.update(f"embed:\n{text}" for text in request["input"])
            return {
                "data": [{"index": index, "embedding": vector(text)} for index, text in enumerate(request["input"])]
            }
        # The messages are written out, so that a difference between two requests can be shown by lines.
        options = json.dumps({key: value for key, value in request.items() if key != "messages"})
        messages = [f"{message['role']}:\n{message['content']}" for message in request["messages"]]
        self.chats.append("\n".join(["chat:", *messages, options]))
        content = chat(request)
        usage = {"prompt_tokens": sum(map(len, messages)) // 4, "completion_tokens": len(content) // 4}
        return {"choices": [{"message": {"content": content}, "finish_reason": "stop"}], "usage": usage}


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        body = json.dumps(self.server.answer(request)).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving() -> Iterator[Server]:
    with Server() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
