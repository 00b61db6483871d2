"""llama.cpp's server, on loopback."""

import json
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from probe import Failed
from rounds import Bench, Missing

START_SECONDS = 300
# No proxy of the environment is asked for loopback.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def running(
    command: list[str], page: str, ready: bytes, env: dict[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Starts a server, and yields it once its page says that it is ready."""
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while ready not in fetch(page):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise Failed(f"{' '.join(command)} did not start")
                time.sleep(0.2)
            yield process
        finally:
            process.kill()


def fetch(url: str) -> bytes:
    try:
        with DIRECT.open(url, timeout=5) as response:
            return bytes(response.read())
    except OSError:
        return b""


class Llama:
    def __init__(self, url: str, process: subprocess.Popen[bytes]) -> None:
        self.url = url
        self.process = process

    def __call__(self, calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Makes calls as `probe.Ask` does. Each call has a slot of its own, and uses its cache if it names a scope."""

        def complete(slot: int) -> dict[str, Any]:
            call = calls[slot]
            messages = [{"role": "system", "content": ""}, {"role": "user", "content": call["input"]}]
            body = {"messages": messages, "max_tokens": call["max_tokens"], "temperature": 0}
            body |= {"id_slot": slot, "cache_prompt": "scope" in call}
            request = urllib.request.Request(f"{self.url}/chat/completions", json.dumps(body).encode())
            request.add_header("content-type", "application/json")
            with DIRECT.open(request) as response:
                usage = json.load(response)["usage"]
            return {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]}

        with ThreadPoolExecutor(len(calls)) as pool:
            return list(pool.map(complete, range(len(calls))))


@contextmanager
def llama(bench: Bench, model: str, slots: int, context: int) -> Iterator[Llama]:
    if not bench.llama_cpp or not (bench.llama_cpp / "llama-server").exists():
        raise Missing("--llama-cpp, the folder that has llama-server")
    port = free_port()
    options = {"--model": model, "--host": "127.0.0.1", "--port": port, "--threads": bench.threads}
    options |= {"--parallel": slots, "--ctx-size": slots * context, "--gpu-layers": 0}
    command = [str(bench.llama_cpp / "llama-server"), *(str(word) for pair in options.items() for word in pair)]
    with running(command, f"http://127.0.0.1:{port}/health", b'"ok"') as process:
        yield Llama(f"http://127.0.0.1:{port}/v1", process)
