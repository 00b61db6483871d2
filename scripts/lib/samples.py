"""Real code for the benchmark: the triples that the user gives, or else the hunks of this repository's history."""

import gzip
import json
import random
import re
import subprocess
from pathlib import Path

from rounds import Bench, Missing

Triple = dict[str, str]


def triples_from_history() -> list[Triple]:
    """Makes triples from this repository's hunks. A commit's subject stands in for the comment."""
    command = ["git", "log", "--max-count=60", "--patch", "--diff-filter=M", "--format=%x00%s", "--", "*.rs", "*.py"]
    log = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True).stdout
    found = []
    for commit in log.split("\0")[1:]:
        for hunk in re.findall(r"^@@.*\n((?:[ +-].*\n)+)", commit, re.MULTILINE):
            old = "\n".join(line[1:] for line in hunk.splitlines() if line[0] != "+")
            found.append({"old": old, "comment": commit.split("\n")[0]})
    return found


def triples(bench: Bench, count: int, most_lines: int = 80) -> list[Triple]:
    """Returns the same sample every time, with no code twice."""
    if bench.triples:
        with (gzip.open if bench.triples.suffix == ".gz" else open)(bench.triples, "rt", encoding="utf-8-sig") as file:
            rows = [json.loads(line) for line in file if line.strip()]
    else:
        rows = triples_from_history()
    rows = list(
        {row["old"]: row for row in rows if row["old"].strip() and row["old"].count("\n") < most_lines}.values()
    )
    if len(rows) < count:
        raise Missing(f"{count} hunks, and found {len(rows)}; give --triples")
    return random.Random(0).sample(rows, count)
