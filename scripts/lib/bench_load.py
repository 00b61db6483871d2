"""The benchmark's cases for many reviews: five processes on SQLite and embedded Qdrant, and free models."""

import asyncio
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any

import workload
from llama_server import fetch, free_port, running
from probe import READY, Failed, environment
from rounds import Bench, Missing, Row

ROLES = ["embedding", "search", "generation", "refinement", "gateway"]
WITH_HISTORY = "example.com/acme/seasoned"
WITHOUT = "example.com/acme/new"
THREADS = 1000
SECONDS_PER_LEVEL = 20
SECONDS_PER_TURN = 0.75
SOAK_CONCURRENCY = 10
NAMES = (f"N{number}" for number in itertools.count())


def field(number: int, value: bytes) -> bytes:
    """Encodes one length-delimited field of a protobuf message."""
    size = len(value)
    length = b""
    while size > 127:
        length += bytes([size & 127 | 128])
        size >>= 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + value


def request(repo: str) -> bytes:
    """Encodes a `ReviewRequest` that no cache has seen."""
    diff, files = workload.change(next(NAMES))
    versions = (field(6, field(1, path.encode()) + field(3, text.encode())) for path, text in files.items())
    return field(1, diff.encode()) + field(2, repo.encode()) + b"".join(versions)


class System:
    def __init__(self, address: str, metrics: str, model: str, processes: dict[str, int]) -> None:
        self.address = address
        self.metrics = metrics
        self.model = model
        self.processes = processes

    def memory_mb(self) -> dict[str, float]:
        statuses = {role: Path(f"/proc/{pid}/status").read_text() for role, pid in self.processes.items()}
        return {role: int(text.split("VmRSS:")[1].split()[0]) * 1024 / 1e6 for role, text in statuses.items()}

    def cpu_seconds(self) -> dict[str, float]:
        def used(pid: int) -> float:
            user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[11:13]
            return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

        return {role: used(pid) for role, pid in self.processes.items()}

    def metric(self, name: str) -> int:
        """Returns the sum of one of the gateway's metrics over its labels."""
        lines = fetch(self.metrics).decode().splitlines()
        return sum(int(line.split()[-1]) for line in lines if line.startswith(name))

    def model_seconds(self) -> float:
        return float(fetch(f"{self.model}/busy"))

    async def drive(self, repo: str, concurrency: int, seconds: float) -> list[float]:
        """Each review's seconds. Every caller starts its next review when it has a result."""
        import grpc

        latencies = []
        end = time.perf_counter() + seconds

        async def call(review: Any) -> None:
            while time.perf_counter() < end:
                message = request(repo)
                started = time.perf_counter()
                try:
                    result = await review(message, timeout=300)
                except grpc.RpcError as error:
                    raise Failed(f"a review was not complete: {error}") from error
                latencies.append(time.perf_counter() - started)
                if result.count(b", err :=") != workload.HUNKS or b"not stored" in result:
                    raise Failed("a review lacks a patch, or was not stored")

        async with grpc.aio.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)]) as channel:
            review = channel.unary_unary("/precedent.v1.GatewayService/Review")
            await asyncio.gather(*(call(review) for _ in range(concurrency)))
        return latencies


@contextmanager
def system(bench: Bench, more_settings: dict[str, object] | None = None) -> Iterator[System]:
    addresses = {role: f"127.0.0.1:{free_port()}" for role in ROLES}
    settings: dict[str, object] = {"data_dir": tempfile.mkdtemp(dir=bench.scratch), "gateway.max_reviews": 200}
    settings |= more_settings or {}
    settings |= {f"{role}.listen": address for role, address in addresses.items()}
    settings |= {f"services.{role}": addresses[role] for role in ROLES[:-1]}
    with ExitStack() as stack:
        model = stack.enter_context(workload.model_server())
        for role in ["embedding", "generation"]:
            settings |= {f"{role}.url": f"{model}/v1", f"{role}.model": "scripted"}
        processes = {}
        for role in ROLES:
            metrics = f"127.0.0.1:{free_port()}"
            ready = READY.replace(b"all", role.encode())
            env = environment(settings | {"metrics.listen": metrics})
            server = running([bench.binary, "serve", role], f"http://{metrics}/metrics", ready, env)
            processes[role] = stack.enter_context(server).pid
        command = [bench.binary, "history", "import", "-", f"--repo={WITH_HISTORY}", f"--server={addresses['gateway']}"]
        ended = subprocess.run(
            command, input=workload.history(THREADS), env=environment({}), capture_output=True, text=True
        )
        if ended.returncode:
            raise Failed(ended.stderr)
        yield System(addresses["gateway"], f"http://{metrics}/metrics", model, processes)


def level(services: System, repo: str, concurrency: int) -> Row:
    """Measures reviews at one concurrency.

    `model_ms` is the scripted model's share, and the rest is ours or the caller's.
    """
    busy = services.model_seconds()
    started = time.perf_counter()
    latencies = asyncio.run(services.drive(repo, concurrency, SECONDS_PER_LEVEL))
    row: Row = {"concurrency": concurrency, "history": repo == WITH_HISTORY, "reviews": len(latencies)}
    row["per_second"] = round(len(latencies) / (time.perf_counter() - started), 1)
    row |= {
        f"p{percentile}_ms": round(quantiles(latencies, n=100)[percentile - 1] * 1000, 1) for percentile in (50, 95, 99)
    }
    row["model_ms"] = round((services.model_seconds() - busy) / len(latencies) * 1000, 1)
    row["memory_mb"] = round(sum(services.memory_mb().values()))
    print(json.dumps(row), file=sys.stderr)
    return row


async def soak(services: System, minutes: int) -> Row:
    """Each role's resident memory, as the median of each minute."""
    driving = asyncio.create_task(services.drive(WITH_HISTORY, SOAK_CONCURRENCY, minutes * 60))
    medians = []
    for _ in range(minutes):
        samples = []
        for _ in range(12):
            await asyncio.sleep(5)
            samples.append(services.memory_mb())
        medians.append({role: round(median(sample[role] for sample in samples)) for role in ROLES})
    latencies = await driving
    memory = {role: [minute[role] for minute in medians] for role in ROLES}
    return {"reviews": len(latencies), "mean_ms": round(mean(latencies) * 1000), "memory_mb": memory}


def load(bench: Bench) -> Row:
    """Measures the services under load.

    The peer is the scripted model, so the ratio is its share of one review's p95.
    """
    with system(bench) as services:
        asyncio.run(services.drive(WITH_HISTORY, 1, 2))
        alone = level(services, WITHOUT, 1)
        levels = [alone, *(level(services, WITH_HISTORY, concurrency) for concurrency in (1, 10, 100))]
        row = {"ours": alone["p95_ms"], "peer": alone["model_ms"], "unit": "ms"}
        row |= {"ratio": round(alone["model_ms"] / alone["p95_ms"], 2), "levels": levels}
        return row | ({"soak": asyncio.run(soak(services, bench.minutes))} if bench.minutes else {})


def quick(bench: Bench) -> Row:
    """Compares the p95 of one review with the baseline's. The two take short turns, to meet the same noise."""
    if not bench.baseline:
        raise Missing("--baseline, an earlier release")
    with system(bench) as ours, system(replace(bench, binary=bench.baseline)) as peer:

        def p95_ms(repo: str) -> list[float]:
            latencies: dict[System, list[float]] = {ours: [], peer: []}
            for services in latencies:
                asyncio.run(services.drive(repo, 1, SECONDS_PER_TURN))
            for _, services in itertools.product(range(4 * bench.rounds), latencies):
                latencies[services] += asyncio.run(services.drive(repo, 1, SECONDS_PER_TURN))
            return [round(quantiles(seconds, n=20)[-1] * 1000, 1) for seconds in latencies.values()]

        own_ms, peer_ms = p95_ms(WITH_HISTORY)
        row: Row = {"ours": own_ms, "peer": peer_ms, "unit": "ms", "ratio": round(peer_ms / own_ms, 2)}
        return row | dict(zip(["without_history", "peer_without_history"], p95_ms(WITHOUT), strict=True))
