"""The benchmark's case for large input: each reader on a usual size and on ten times that, under a cap on memory."""

import json
from collections.abc import Callable

import workload
from bench_analysis import measure, prepare
from rounds import Bench, Row, Run

CAP_MB = 1024


def diff(scale: int) -> str:
    """Makes a diff of 200 files for each unit of scale."""
    return "".join(
        workload.change(f"N{number}")[0].replace("store/", f"store{number}/") for number in range(40 * scale)
    )


def settings(scale: int) -> str:
    """Makes 20 rules and 200 ignored patterns for each unit of scale. A scale of ten is at the limit."""
    rule = "[[rule]]\nid = 'r{0}'\nseverity = 'info'\nmessage = 'No.'\npattern = 'call{0}[(]\\w+'\n"
    patterns = json.dumps([f"gen{number}/**/*.go" for number in range(200 * scale)])
    return f"ignore = {patterns}\n" + "".join(rule.format(number) for number in range(20 * scale))


def history(scale: int) -> str:
    return workload.history(3000 * scale)


def rows(scale: int) -> str:
    """Makes 2,500 revisions of 20 lines for each unit of scale, each with a stored answer."""
    old = "\n".join(workload.change("N")[1]["store/part0.go"].splitlines()[:20])
    row = {"lang": "go", "old": old, "comment": "Keep the error.", "new": old.replace("_ :=", "err :=")}
    return (json.dumps(row | {"answer": row["new"]}) + "\n") * 2500 * scale


def problem(scale: int) -> str:
    """Makes a log of 1 MB for each unit of scale."""
    return "".join(f"step {number:07} has saved the value of a key as usual\n" for number in range(20_000 * scale))


READERS: dict[Callable[[int], str], list[str]] = {
    diff: ["review", "--no-model", "--diff=input"],
    settings: ["review", "--no-model", "--diff=input"],
    history: ["history", "import", "input", "--repo=example.com/a"],
    rows: ["eval", "refine", "input", "--stored=answer"],
    problem: ["fix", "--problem=input", "--locate-only", "--no-model"],
}


def read(bench: Bench, make: Callable[[int], str], scale: int, model: str) -> Run:
    folder = bench.scratch / f"{make.__name__}-{scale}"
    own = {"embedding.url": model, "embedding.model": "scripted"}
    measure(["git", "clone", "--quiet", str(prepare(bench, 200)[1]), str(folder)], bench.scratch)
    (folder / "input").write_text(diff(1) if make is settings else make(scale))
    if make is settings:
        (folder / ".precedent.toml").write_text(make(scale))
        git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        for words in [["add", ".precedent.toml"], ["commit", "--quiet", "--message=Set"], ["remote", "rm", "origin"]]:
            measure([*git, *words], folder)
    return measure(["prlimit", f"--data={CAP_MB << 20}", bench.binary, *READERS[make]], folder, own)


def readers(bench: Bench) -> Row:
    """Returns the worst reader's row. The peer is ten times the usual size's time, so a ratio of 1 is linear growth."""
    results = {}
    with workload.model_server() as model:
        for make in READERS:
            usual, large = (read(bench, make, scale, f"{model}/v1") for scale in (1, 10))
            row: Row = {"ours": round(large.value, 2), "peer": round(10 * usual.value, 2), "unit": "s"}
            row |= {"ratio": round(10 * usual.value / large.value, 2), "peak_mb": round(large.peak_mb or 0)}
            results[make.__name__] = row
    return min(results.values(), key=lambda row: row["ratio"]) | {"readers": results}
