"""The benchmark's case for a model's tools: our own time for each call, beside the git command that does the same."""

import json
import random
import re
import statistics
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from bench_analysis import commit_all, measure, prepare
from comparison import git
from rounds import Bench, Row, timed

CALLS_PER_TOOL = 20
SOURCES = ["*.go", "*.py", "*.rs", "*.ts", "*.java", "*.c"]
FUNCTION = re.compile(r"\b(?:func|def|fn|function|void|int) (\w{8,})\(")


class Call(NamedTuple):
    tool: str
    arguments: dict[str, str]
    peer: list[str]


def draw_calls(folder: Path) -> list[Call]:
    """Draws files, and functions in other files, so that no call finds its file in our cache."""
    paths = git(folder, "ls-files", *SOURCES).splitlines()
    random.Random(1).shuffle(paths)
    found = (FUNCTION.findall(git(folder, "show", f"HEAD:{path}")) for path in paths[CALLS_PER_TOOL:][:500])
    names = list(dict.fromkeys(in_file[-1] for in_file in found if in_file))
    calls = [Call("read_file", {"path": path}, ["show", f"HEAD:{path}"]) for path in paths[:CALLS_PER_TOOL]]
    for name in names[:CALLS_PER_TOOL]:
        calls.append(Call("search", {"pattern": rf"{name}\("}, ["grep", "-n", "-E", rf"{name}\(", "HEAD"]))
    for name in names[CALLS_PER_TOOL:][:CALLS_PER_TOOL]:
        calls.append(Call("find_symbol", {"name": name}, ["grep", "-n", "-w", "-F", name, "HEAD"]))
    return calls


class Reader(BaseHTTPRequestHandler):
    """A model that makes the next call in each turn, and runs its peer while the review waits."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    folder: Path
    calls: list[Call]
    # Each call's tool, with the seconds from our answer to the next request, and the seconds of its peer.
    times: list[tuple[str, float, float]]
    last: tuple[str, float, float] | None = None

    def do_GET(self) -> None:
        self.wfile.write(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n")

    def do_POST(self) -> None:
        arrived = time.perf_counter()
        self.rfile.read(int(self.headers["content-length"]))
        if Reader.last:
            tool, answered, peer = Reader.last
            self.times.append((tool, arrived - answered, peer))
        message: dict[str, Any] = {"content": '{"issues": []}'}
        call = self.calls.pop() if self.calls else None
        if call:
            peer = timed(lambda: git(self.folder, *call.peer))[1]
            function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
            message = {"tool_calls": [{"id": f"call{len(self.calls):05}", "type": "function", "function": function}]}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]})
        Reader.last = (call.tool, time.perf_counter(), peer) if call else None
        self.wfile.write(f"HTTP/1.1 200 OK\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode())


def read_through_tools(bench: Bench, folder: Path) -> Row:
    """Reviews a commit that adds one line, in conversations of ten calls. The commit is made in a clone."""
    clone = Path(tempfile.mkdtemp(dir=bench.scratch))
    subprocess.run(["git", "clone", "--quiet", "--shared", folder, clone], check=True)
    (clone / "added.go").write_text("package a\n")
    commit_all(clone)
    calls = draw_calls(clone)
    Reader.folder = clone
    Reader.times = []
    peaks = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Reader) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {"generation.url": f"http://127.0.0.1:{server.server_port}/v1", "generation.model": "reader"}
        settings |= {
            "generation.context_tokens": "1000000",
            "review.max_tokens": "100000000",
            "review.summary": "false",
        }
        review = [bench.binary, "review", "--base=HEAD~", "--head=HEAD", "--effort=standard", "--no-cache"]
        for start in range(0, len(calls), 10):
            Reader.calls = calls[start : start + 10]
            peaks.append(measure(review, clone, settings).peak_mb or 0)
        server.shutdown()

    row: Row = {"files": len(git(clone, "ls-files").splitlines()), "peak_mb": round(max(peaks))}
    for tool in ("read_file", "search", "find_symbol"):
        pairs = [(ours, peer) for name, ours, peer in Reader.times if name == tool]
        ours, peer = (round(1000 * statistics.median(side), 1) for side in zip(*pairs, strict=True))
        row[tool] = {"ours": ours, "peer": peer, "ratio": round(statistics.median(b / a for a, b in pairs), 2)}
    return row


def tools(bench: Bench) -> Row:
    row = read_through_tools(bench, bench.repository or prepare(bench, 5000)[1])
    if not bench.repository:
        row["peak_mb_at_a_tenth"] = read_through_tools(bench, prepare(bench, 500)[1])["peak_mb"]
    return {**row["search"], "unit": "ms", **row}
