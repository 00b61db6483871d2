"""What every case of the benchmark is given, and how its rounds become one row."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Row = dict[str, Any]
T = TypeVar("T")


@dataclass
class Bench:
    binary: str
    scratch: Path
    rounds: int
    threads: int
    llama_cpp: Path | None
    gguf: Path | None
    triples: Path | None
    diff: Path
    history: int
    minutes: int
    repository: Path | None
    baseline: str | None = None


class Run(NamedTuple):
    value: float
    peak_mb: float | None = None
    cpu_seconds: float = 0


class Missing(Exception):
    """A case needs something that it was not given."""


def timed(work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def compare(unit: str, rounds: list[tuple[Run, Run]]) -> Row:
    """Returns the round with the median ratio. A shared machine's speed drifts, so only neighbouring runs compare."""

    def ratio(pair: tuple[Run, Run]) -> float:
        return (pair[0].value / pair[1].value) ** (-1 if unit == "s" else 1)

    rounds = sorted(rounds, key=ratio)
    ours, peer = middle = rounds[(len(rounds) - 1) // 2]
    row: Row = {"ours": round(ours.value, 3), "peer": round(peer.value, 3), "unit": unit}
    row |= {"ratio": round(ratio(middle), 2), "ratios": [round(ratio(pair), 2) for pair in rounds]}
    for key, side in [("peak_mb", 0), ("peer_peak_mb", 1)]:
        if peaks := [peak for pair in rounds if (peak := pair[side].peak_mb)]:
            row[key] = round(max(peaks))
    return row
