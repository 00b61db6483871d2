"""Calls to the models of a `precedent` binary, through its `models probe` command."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# The line on the metrics page of `serve all` that says that it is ready.
READY = b'precedent_ready{role="all"} 1'


class Failed(Exception):
    """The program ended, or a call gave an error."""


def environment(settings: dict[str, object]) -> dict[str, str]:
    """Returns this process's variables, with these settings in place of any of its own."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PRECEDENT_")}
    return inherited | {f"PRECEDENT_{key.upper().replace('.', '__')}": str(value) for key, value in settings.items()}


def peak_mb(process: subprocess.Popen[Any]) -> float:
    """Returns the most memory that a running process has had."""
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


class Ask:
    """Makes a list of calls at once. The models stay loaded between lists."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def __call__(self, calls: list[dict[str, Any]], may_fail: bool = False) -> list[dict[str, Any]]:
        assert self.process.stdin
        assert self.process.stdout
        print(json.dumps(calls), file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            raise Failed(f"precedent ended with status {self.process.wait()}")
        results: list[dict[str, Any]] = json.loads(line)
        if (errors := [result["error"] for result in results if "error" in result]) and not may_fail:
            raise Failed(errors[0])
        return results


@contextmanager
def probe(binary: str, settings: dict[str, object]) -> Iterator[Ask]:
    command = [binary, "models", "probe"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment(settings), stdin=pipe, stdout=pipe, text=True) as process:
        yield Ask(process)
