"""Changes and past comments that `scripted_model` has something to say about, for load and fault tests."""

import json
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import scripted_model
from llama_server import free_port, running

FILES = 5
HUNKS_PER_FILE = 2
HUNKS = FILES * HUNKS_PER_FILE
WORDS = ["buffer", "cache", "close", "config", "context", "flush", "index", "limit", "lock", "name", "parse", "retry"]


@contextmanager
def model_server() -> Iterator[str]:
    """Runs the scripted model in a process of its own, and yields its address."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with running([sys.executable, scripted_model.__file__, str(port)], f"{url}/busy", b"."):
        yield url


def change(name: str) -> tuple[str, dict[str, str]]:
    """Returns a diff of ten hunks with one fault each, and its files' new text. No two names share a cached answer."""
    diff = ""
    files = {}
    for file in range(FILES):
        path = f"store/part{file}.go"
        lines = ["package store", ""]
        diff += f"--- a/{path}\n+++ b/{path}\n"
        for function in range(HUNKS_PER_FILE * 4):
            own = f"{name}x{file}x{function}"
            head = [f"func load{own}(path string) error {{", "\tlock.Lock()", "\tdefer lock.Unlock()"]
            body = [f"\tfile{own}, _ := os.Open(path)", f"\tdefer file{own}.Close()", f"\tparse(file{own})"]
            tail = ["\treturn flush(path)", "}", ""]
            if function % 4 == 0:
                diff += f"@@ -{len(lines) + 1 - function // 4 * len(body)},6 +{len(lines) + 1},9 @@\n"
                parts = zip(" + ", [head, body, tail], strict=True)
                diff += "".join(f"{mark}{line}\n" for mark, part in parts for line in part)
            lines += head + body + tail
        files[path] = "\n".join(lines) + "\n"
    return diff, files


def history(count: int, first: int = 0) -> str:
    """Returns review comments as JSON Lines. The thread numbered 0 makes the model's point."""
    rows = []
    for number in range(first, first + count):
        words = random.Random(number).sample(WORDS, 5)
        body = f"Please {' '.join(words)} in case{number}."
        line = "{} := {}({})".format(*words)
        if number == 0:
            body = scripted_model.MESSAGE
            line = "file, _ := os.Open(path)"
        rows.append({"id": number + 1, "path": "a.go", "body": body, "diff_hunk": f"@@ -0,0 +1 @@\n+\t{line}"})
    return "".join(json.dumps(row) + "\n" for row in rows)
