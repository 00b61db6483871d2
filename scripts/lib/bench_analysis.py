"""The benchmark's cases that need no model, on a generated change."""

import json
import os
import subprocess
import tempfile
import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO

from comparison import git
from probe import environment
from rounds import Bench, Row, Run, compare

# One declaration of six lines in each language.
UNITS = {
    "go": "func Step{n}(key string{p}) error {{\n\tvalue := lookup(key, {v})\n\tif value == nil {{ return nil }}\n"
    "\treturn save(value)\n}}\n\n",
    "py": "def step{n}(key{p}):\n    value = lookup(key, {v})\n    if value is None:\n        return None\n"
    "    return save(value)\n\n",
    "rs": "fn step{n}(key: &str{p}) -> Option<u8> {{\n    let value = lookup(key, {v})?;\n    check(&value);\n"
    "    save(value)\n}}\n\n",
    "ts": "export function step{n}(key: string{p}) {{\n  const token = lookup(key, {v});\n  check(token);\n"
    "  return save(token);\n}}\n\n",
    "yaml": "step{n}:\n  image: registry.example.com/app:{v}\n  env:\n    - name: MODE\n      value: 'live{p}'\n\n",
}
PARAMETERS = {"go": ", n int", "py": ", n", "rs": ", n: u8", "ts": ", n: number", "yaml": "r"}


def commit_all(folder: Path) -> None:
    git(folder, "add", ".")
    git(
        folder,
        "-c",
        "user.name=bench",
        "-c",
        "user.email=bench@example.com",
        "commit",
        "--allow-empty",
        "--message=Add",
    )


def make_change(folder: Path, files: int) -> None:
    """Makes a change to files of 480 lines. Each gets 78 changed lines: 12 bodies, 3 signatures, and 48 at its end."""
    subprocess.run(["git", "init", "--quiet", str(folder)], check=True)
    for after in (False, True):
        for index in range(files):
            language = list(UNITS)[index % len(UNITS)]
            units = [
                UNITS[language].format(
                    n=f"{index}x{n}",
                    v=2 if after and n % 7 == 0 else 1,
                    p=PARAMETERS[language] if after and n in (3, 31, 59) else "",
                )
                for n in range(88 if after else 80)
            ]
            path = folder / f"part{index % 20}/file{index}.{language}"
            path.parent.mkdir(exist_ok=True)
            path.write_text("".join(units))
        commit_all(folder)


class ContentModel(BaseHTTPRequestHandler):
    """A model server that answers at once, and finds nothing wrong."""

    def do_GET(self) -> None:
        self.wfile.write(b"HTTP/1.0 404 Not Found\r\ncontent-length: 0\r\n\r\n")

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        body = json.dumps({"choices": [{"message": {"content": '{"issues": []}'}, "finish_reason": "stop"}]})
        self.wfile.write(f"HTTP/1.0 200 OK\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode())


def measure_context(review: list[str], folder: Path) -> Run:
    with ThreadingHTTPServer(("127.0.0.1", 0), ContentModel) as server, tempfile.TemporaryFile() as result:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {"generation.url": f"http://127.0.0.1:{server.server_port}/v1", "generation.model": "content"}
        settings |= {"review.concurrency": "1", "review.max_tokens": "100000000"}
        settings |= {"review.two_passes": "false", "review.summary": "false"}
        run = measure([*review, "--no-cache", "--format=json"], folder, settings, result)
        server.shutdown()
        result.seek(0)
        return Run(json.load(result)["timings"]["context_ms"] / 1000, run.peak_mb)


def measure(
    command: list[str], folder: Path, settings: dict[str, str] | None = None, output: IO[bytes] | None = None
) -> Run:
    started = time.perf_counter()
    env = environment({"data_dir": folder / ".git/precedent", **(settings or {})})
    process = subprocess.Popen(command, cwd=folder, env=env, stdout=output or subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"error: {command} failed")
    return Run(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime)


def prepare(bench: Bench, files: int) -> tuple[list[str], Path]:
    """Returns the command that reviews a change of this many files, and the change's folder."""
    folder = bench.scratch / f"change-{files}"
    if not folder.exists():
        make_change(folder, files)
    return [bench.binary, "review", "--base=HEAD~", "--head=HEAD"], folder


def analyse(bench: Bench, files: int) -> Run:
    review, folder = prepare(bench, files)
    return measure([*review, "--no-model"], folder)


def analysis(bench: Bench) -> Row:
    peer = partial(measure, ["git", "diff", "HEAD~", "HEAD"], prepare(bench, 200)[1])
    return compare("s", [(analyse(bench, 200), peer()) for _ in range(bench.rounds)])


def analysis_10x(bench: Bench) -> Row:
    return compare("s", [(analyse(bench, 2000), Run(10 * analyse(bench, 200).value)) for _ in range(bench.rounds)])


def context(bench: Bench) -> Row:
    return compare("s", [(measure_context(*prepare(bench, 200)), analyse(bench, 200)) for _ in range(bench.rounds)])


def locate(bench: Bench) -> Row:
    folder = prepare(bench, 2000)[1]
    problem = bench.scratch / "problem.txt"
    problem.write_text(
        'A lookup saves a missing value\n  File "/srv/part1/file1.py", line 9, in step1x1\nKeyError: key\n'
    )
    ours = [bench.binary, "fix", f"--problem={problem}", "--locate-only", "--no-model"]
    peer = ["git", "grep", "--count", "--ignore-case", "--extended-regexp", "lookup|save|missing|value|key"]
    return compare("s", [(measure(ours, folder), measure(peer, folder)) for _ in range(bench.rounds)])
