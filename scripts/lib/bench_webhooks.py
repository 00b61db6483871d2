"""The benchmark's case for a burst of webhooks, on SQLite."""

import hmac
import json
import selectors
import socket
import subprocess
import time
from statistics import quantiles

from llama_server import free_port, running
from probe import READY, Failed, environment, peak_mb
from rounds import Bench, Row, Run, compare

BURST = 500
SECRET = "a-secret-for-the-benchmark"
# About the size of GitHub's.
PADDING = {f"field_{number}_url": f"https://example.com/api/repos/acme/widgets/{number}" for number in range(360)}
ANSWER_TIMEOUT = 30


def request(action: str, number: int) -> bytes:
    repository = {"full_name": f"acme/widgets{number % 20}", **PADDING}
    body = json.dumps({"action": action, "pull_request": {"number": number + 1}, "repository": repository}).encode()
    signature = hmac.new(SECRET.encode(), body, "sha256").hexdigest()
    head = [
        "POST /webhooks/github HTTP/1.1",
        "host: localhost",
        "x-github-event: pull_request",
        f"x-github-delivery: {action}-{number}",
        f"x-hub-signature-256: sha256={signature}",
        f"content-length: {len(body)}",
    ]
    return "\r\n".join([*head, "", ""]).encode() + body


def burst(port: int, requests: list[bytes]) -> float:
    """Sends all requests at once, each on its own connection, and returns the p99 of their times in seconds."""
    seconds: list[float] = []
    with selectors.DefaultSelector() as waiting:

        def collect(timeout: float) -> bool:
            for key, _ in (answered := waiting.select(timeout)):
                connection, started = key.data
                seconds.append(time.perf_counter() - started)
                waiting.unregister(connection)
                with connection:
                    if not (answer := connection.recv(4096)).startswith(b"HTTP/1.1 202"):
                        raise Failed(f"a webhook was answered with {answer!r}")
            return bool(answered)

        for data in requests:
            started = time.perf_counter()
            connection = socket.create_connection(("127.0.0.1", port))
            connection.sendall(data)
            waiting.register(connection, selectors.EVENT_READ, (connection, started))
            collect(0)
        while len(seconds) < len(requests):
            if not collect(ANSWER_TIMEOUT):
                raise Failed("a webhook was not answered")
    return quantiles(seconds, n=100)[-1]


def one_round(bench: Bench, index: int) -> tuple[Run, Run]:
    """Times one burst while the workers take jobs.

    The gateway is killed at the last answer, and its jobs are counted.
    """
    ignored, opened = ([request(action, number) for number in range(BURST)] for action in ["labeled", "opened"])
    port = free_port()
    metrics = free_port()
    own: dict[str, object] = {"profile": "tiny", "data_dir": bench.scratch / f"webhooks-{index}"}
    with socket.create_server(("127.0.0.1", 0)) as silent:
        served = own | {"github.url": f"http://127.0.0.1:{silent.getsockname()[1]}", "github.token": "unused"}
        served |= {"github.webhook_secret": SECRET, "webhooks.listen": f"127.0.0.1:{port}"}
        served |= {"gateway.listen": "127.0.0.1:0", "metrics.listen": f"127.0.0.1:{metrics}"}
        page = f"http://127.0.0.1:{metrics}/metrics"
        with running(
            [bench.binary, "serve", "gateway"], page, READY.replace(b"all", b"gateway"), environment(served)
        ) as gateway:
            peer = Run(burst(port, ignored))
            ours = Run(burst(port, opened), peak_mb(gateway))
    command = [bench.binary, "jobs", "list", "--limit=1000", "--format=json"]
    stored = json.loads(subprocess.run(command, env=environment(own), capture_output=True, check=True).stdout)["jobs"]
    if len(stored) != BURST:
        raise Failed(f"{BURST} webhooks were acknowledged, and {len(stored)} stored")
    return ours, peer


def webhooks(bench: Bench) -> Row:
    rounds = [one_round(bench, index) for index in range(bench.rounds)]
    return compare("s", rounds) | {"worst": round(max(ours.value for ours, _ in rounds), 3), "stored": BURST}
