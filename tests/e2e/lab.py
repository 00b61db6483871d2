"""The processes and files of one test, all on loopback, and all gone when it ends."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CHART = ROOT / "helm/precedent"
BINARY = Path(os.environ["PRECEDENT_TEST_BINARY"])
ROLES = ["gateway", "embedding", "search", "generation", "refinement"]
# This limit only keeps a broken test from hanging.
WAIT_TIMEOUT = 300


class Lab(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.processes = {}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, name, *command, **options):
        """Runs a program until the test ends, with its output in NAME.log."""
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **options)
        self.processes[name] = process
        self.callback(kill, process)
        return process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def wait_for(self, name, condition):
        """Waits as `eventually` does, but gives up as soon as the process has ended."""

        def check():
            assert self.processes[name].poll() is None, f"{name} has ended:\n{self.log(name)[-3000:]}"
            return condition()

        return eventually(check, f"{name} to be ready")


def kill(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def eventually(condition, what, timeout=WAIT_TIMEOUT):
    """Returns the condition's first true value. A server that cannot be reached yet counts as false."""
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            if value := condition():
                return value
        time.sleep(0.1)
    raise AssertionError(f"waited {timeout} s for {what}")


def run(*command, code=0, **options):
    """Runs a command to its end. Its exit status must be `code`, unless that is None."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=WAIT_TIMEOUT, **options)
    assert code in (None, done.returncode), f"exit {done.returncode}: {command[-12:]}\n{done.stdout}\n{done.stderr}"
    return done


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def http(url, body=None, headers=(), **query):
    """Sends a request, with `body` as JSON, and returns the answer's text."""
    data = None if body is None else json.dumps(body).encode()
    headers = {"content-type": "application/json", **dict(headers)}
    request = urllib.request.Request(f"{url}?{urllib.parse.urlencode(query)}".rstrip("?"), data, headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as answer:
        return answer.read().decode()
