"""Calls to the models of a `precedent` binary, through its `models probe` command."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Ask = Callable[[list[dict[str, Any]]], list[dict[str, Any]]]


class Failed(Exception):
    """The program ended, or a call gave an error."""


def environment(settings: dict[str, object]) -> dict[str, str]:
    """This process's variables, with these settings in place of any of its own."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PRECEDENT_")}
    return inherited | {f"PRECEDENT_{key.upper().replace('.', '__')}": str(value) for key, value in settings.items()}


@contextmanager
def probe(binary: str, settings: dict[str, object]) -> Iterator[Ask]:
    """Gives a function that makes a list of calls at once. The models stay loaded between lists."""
    command, pipe = [binary, "models", "probe"], subprocess.PIPE
    with subprocess.Popen(command, env=environment(settings), stdin=pipe, stdout=pipe, text=True) as process:

        def ask(calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
            assert process.stdin and process.stdout
            print(json.dumps(calls), file=process.stdin, flush=True)
            if not (line := process.stdout.readline()):
                raise Failed(f"{binary} ended with status {process.wait()}")
            results: list[dict[str, Any]] = json.loads(line)
            if errors := [result["error"] for result in results if "error" in result]:
                raise Failed(errors[0])
            return results

        yield ask
