"""The benchmark's case for a large history, on embedded Qdrant and SQLite."""

import json
import random
import re
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean, quantiles
from typing import Any

from llama_server import free_port, running
from probe import READY, Failed, environment, peak_mb, probe
from rounds import Bench, Row, Run, compare, timed
from samples import Triple, triples

REPO = "--repo=bench"
SEARCHES = 200
# The embedder's own speed is taken on this many threads, before the import and after it.
SAMPLE = 2048
TEXTS_PER_CALL = 256
NAME = re.compile(r"[A-Za-z_]{4,}")


def threads(samples: list[dict[str, str]], count: int) -> Iterator[tuple[str, str]]:
    """Yields real comments and lines. Each copy gets two other names, so that no cache has seen it."""
    chance = random.Random(0)
    names = sorted({name for row in samples for name in NAME.findall(row["old"])})
    for _ in range(count):
        row = chance.choice(samples)
        line = chance.choice([line for line in row["old"].splitlines() if line.strip()]).strip()[:300]
        words = row["comment"].split("```")[0].split()
        own = "_".join(chance.sample(names, 2))
        yield " ".join([*words[:200], f"`{own}`"]), f"{line} {own}"


def embedding_seconds(bench: Bench, sample: list[tuple[str, str]]) -> float:
    texts = [text for thread in sample for text in thread]
    chunks = [texts[at : at + TEXTS_PER_CALL] for at in range(0, len(texts), TEXTS_PER_CALL)]
    with probe(bench.binary, {"profile": "tiny"}) as ask:
        ask([{"role": "embedding", "texts": ["warm"]}])
        return timed(partial(ask, [{"role": "embedding", "texts": chunk} for chunk in chunks]))[1]


def client(bench: Bench, port: int, *args: str | Path) -> Any:
    command = [bench.binary, "history", *args, REPO, f"--server=127.0.0.1:{port}", "--timeout=6h", "--format=json"]
    ended = subprocess.run(command, env=environment({}), capture_output=True, text=True, cwd=bench.scratch)
    if ended.returncode:
        raise Failed(ended.stderr)
    return json.loads(ended.stdout)


def p95(values: list[int]) -> float:
    return round(quantiles(values, n=20)[-1], 1)


def searches(bench: Bench, port: int, kind: str, queries: list[Triple], wanted: list[str]) -> Row:
    """Searches for each hunk, or for a finding on it. The time is all that the gateway spends, less the embedder's.

    A better index finds more of the `wanted` comments among its five best, and threads of a higher similarity.
    """
    timings = []
    similarities = []
    hits = 0
    for query, body in zip(queries, wanted, strict=True):
        text = [f"About this: {query['comment']}"] if kind == "finding" else []
        result = client(bench, port, "search", *text, f"--code={query['old']}")
        timings.append(result["timings"])
        similarities += [precedent["similarity"] for precedent in result["precedents"]]
        hits += any(precedent["comment"] == body for precedent in result["precedents"])
    return {
        f"{kind}_search_p95_ms": p95([timing["total_ms"] - timing["embedding_ms"] for timing in timings]),
        f"{kind}_embedding_p95_ms": p95([timing["embedding_ms"] for timing in timings]),
        f"{kind}_hit_at_5": round(hits / len(queries), 3),
        f"{kind}_mean_similarity": round(mean(similarities), 4),
    }


def history(bench: Bench) -> Row:
    """Times an import, and then searches. The history has one thread about each hunk that is searched for."""
    samples = triples(bench, 3 * SEARCHES)
    queries = samples[:SEARCHES]
    made = list(threads(samples[SEARCHES:], bench.history))
    wanted = [next(threads([query], 1)) for query in queries]
    for number, thread in enumerate(wanted):
        made.insert(number * len(made) // SEARCHES, thread)
    file = bench.scratch / "history.jsonl"
    rows = ({"id": at, "path": "a", "body": body, "diff_hunk": f"+{line}"} for at, (body, line) in enumerate(made))
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    port = free_port()
    metrics = free_port()
    sample = made[:SAMPLE]
    own: dict[str, object] = {"profile": "tiny", "data_dir": bench.scratch / "history"}
    own |= {"gateway.listen": f"127.0.0.1:{port}", "metrics.listen": f"127.0.0.1:{metrics}"}
    before = embedding_seconds(bench, sample)
    with running(
        [bench.binary, "serve", "all"], f"http://127.0.0.1:{metrics}/metrics", READY, environment(own)
    ) as ours:
        imported, seconds = timed(partial(client, bench, port, "import", file))
        count = imported["repos"][0]["indexed"]
        alone = 2 * len(sample) / (before + embedding_seconds(bench, sample))
        row = compare("threads/s", [(Run(count / seconds, peak_mb(ours)), Run(alone))]) | {"threads": count}
        for kind in ["hunk", "finding"]:
            row |= searches(bench, port, kind, queries, [body for body, _ in wanted])
    return row
