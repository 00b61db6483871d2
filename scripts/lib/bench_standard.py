"""The benchmark's case for many reviews at `standard`, each from a client that serves its own checkout."""

import asyncio
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from bench_analysis import commit_all, prepare
from bench_growth import FAULTY_FUNCTION
from bench_load import WITH_HISTORY, System, system
from comparison import git
from probe import Failed, environment
from rounds import Bench, Row
from scripted_model import TOOL_CALLS

CLIENTS = 50
FILES = 500
SAMPLE_SECONDS = 0.1


def make_checkout(bench: Bench, number: int) -> Path:
    """Clones the repository, and commits a faulty function that no other clone has."""
    clone = Path(tempfile.mkdtemp(dir=bench.scratch))
    git(clone, "clone", "--shared", str(prepare(bench, FILES)[1]), ".")
    (clone / "load.go").write_text("package a\n\n" + FAULTY_FUNCTION.format(number))
    commit_all(clone)
    return clone


async def review(bench: Bench, services: System, checkout: Path) -> float:
    """Returns the seconds from the client's start to its end."""
    flags = [f"--server={services.address}", f"--repo={WITH_HISTORY}", "--base=HEAD~", "--head=HEAD"]
    flags += ["--effort=standard", "--no-cache", "--format=json"]
    started = time.perf_counter()
    client = await asyncio.create_subprocess_exec(
        bench.binary,
        "review",
        *flags,
        cwd=checkout,
        env=environment({}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    output, errors = await client.communicate()
    if client.returncode:
        raise Failed(errors.decode())
    result = json.loads(output)
    if (result["effort"], len(result["findings"])) != ("standard", 1):
        raise Failed(f"a review did not go as scripted: {output.decode()}")
    return time.perf_counter() - started


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


async def review_at_once(bench: Bench, services: System, checkouts: list[Path]) -> Row:
    """Measures one review of each checkout. The figures in milliseconds are processor time for one review."""

    def cpu_seconds() -> dict[str, float]:
        return services.cpu_seconds() | {"client": children_cpu_seconds(), "model": services.model_seconds()}

    cpu_before = cpu_seconds()
    idle_mb = peak_mb = services.memory_mb()["gateway"]
    most_open = 1
    reviews = asyncio.gather(*(review(bench, services, checkout) for checkout in checkouts))
    while not reviews.done():
        most_open = max(most_open, await asyncio.to_thread(services.metric, "precedent_reviews_running"))
        peak_mb = max(peak_mb, services.memory_mb()["gateway"])
        await asyncio.sleep(SAMPLE_SECONDS)
    seconds = await reviews
    row: Row = {"most_open": most_open, "median_s": round(median(seconds), 2), "slowest_s": round(max(seconds), 2)}
    row |= {"gateway_idle_mb": round(idle_mb), "mb_per_open_review": round((peak_mb - idle_mb) / most_open, 1)}
    used = {part: 1000 * (after - cpu_before[part]) / len(checkouts) for part, after in cpu_seconds().items()}
    return row | {f"{part}_ms": round(milliseconds) for part, milliseconds in used.items()}


def standard(bench: Bench) -> Row:
    """The peer is the time of all reviews one after another, so a ratio above 1 is a gain from their overlap."""
    checkouts = [make_checkout(bench, number) for number in range(CLIENTS)]
    with system(bench, {"generation.context_tokens": 131_072}) as services:
        # The first review is not counted, because it opens the connections and the index.
        alone = [asyncio.run(review(bench, services, checkout)) for checkout in checkouts[: 1 + bench.rounds]][1:]
        at_once = asyncio.run(review_at_once(bench, services, checkouts))
        if (calls := services.metric("precedent_tool_calls_total")) != TOOL_CALLS * (1 + len(alone) + CLIENTS):
            raise Failed(f"the reviews made {calls} tool calls, and not {TOOL_CALLS} each")
    in_turn = CLIENTS * median(alone)
    row: Row = {"ours": at_once["slowest_s"], "peer": round(in_turn, 2), "unit": "s"}
    return row | {"ratio": round(in_turn / at_once["slowest_s"], 2), "alone_s": round(median(alone), 2)} | at_once
