"""The benchmark's cases for how the work grows: each takes processor time at one size, and at ten times that."""

import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import workload
from bench_analysis import commit_all, measure, measure_context, prepare
from comparison import git
from probe import Failed
from rounds import Bench, Row, Run, compare

COMMENTS = 2000
FINDINGS = 100
CONTEXT_FILES = 50
FAULTY_FUNCTION = "func load{0}(path string) error {{\n\tfile{0}, _ := os.Open(path)\n\treturn parse(file{0})\n}}\n\n"


def growth(bench: Bench, seconds_at: Callable[[int], float]) -> Row:
    """Compares ten times the size with ten times the smaller one's seconds. `times` is 10 for linear growth."""
    row = compare("s", [(Run(seconds_at(10)), Run(10 * seconds_at(1))) for _ in range(bench.rounds)])
    return row | {"times": round(10 * row["ours"] / row["peer"], 1)}


def import_10x(bench: Bench) -> Row:
    def import_at(scale: int) -> float:
        folder = Path(tempfile.mkdtemp(dir=bench.scratch))
        (folder / "history.jsonl").write_text(workload.history(COMMENTS * scale))
        command = [bench.binary, "history", "import", "history.jsonl", "--repo=example.com/a"]
        settings = {"embedding.url": f"{model}/v1", "embedding.model": "scripted", "data_dir": str(folder / "data")}
        run = measure(command, folder, settings)
        shutil.rmtree(folder)
        return run.cpu_seconds

    with workload.model_server() as model:
        return growth(bench, import_at)


def add_faulty_file(bench: Bench, functions: int) -> Path:
    """Makes a repository whose last commit adds one file, with a fault in each function."""
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    git(folder, "init")
    commit_all(folder)
    (folder / "load.go").write_text("package a\n\n" + "".join(map(FAULTY_FUNCTION.format, range(functions))))
    commit_all(folder)
    return folder


def findings_10x(bench: Bench) -> Row:
    def review_at(scale: int) -> float:
        command = [bench.binary, "review", "--base=HEAD~", "--head=HEAD", "--format=json"]
        settings = {"generation.url": f"{model}/v1", "generation.model": "scripted", "review.max_tokens": "100000000"}
        settings["review.max_hunk_findings"] = "20"
        with tempfile.TemporaryFile() as result:
            run = measure(command, add_faulty_file(bench, FINDINGS * scale), settings, result)
            result.seek(0)
            review = json.load(result)
        # Version 0.1.0 takes about a quarter of them for repeats, after it has checked their patches.
        if (found := len(review["findings"]) + review["omitted_findings"]) < FINDINGS * scale / 2:
            raise Failed(f"the review has only {found} findings of {FINDINGS * scale}")
        return run.cpu_seconds

    with workload.model_server() as model:
        return growth(bench, review_at)


def context_10x(bench: Bench) -> Row:
    return growth(bench, lambda scale: measure_context(*prepare(bench, CONTEXT_FILES * scale)).value)
