"""Write the similarity scores that the Rust code is tested against. Run it with scikit-learn installed.

Every hunk of change.diff is short enough to be one block.
"""

import json
import re
from pathlib import Path

import numpy
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

HERE = Path(__file__).parent


def subwords(line: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", line)
    return re.findall(r"[a-z0-9]+", spaced.lower())


def read_hunks() -> dict[str, list[str]]:
    hunks: dict[str, list[str]] = {}
    for line in (HERE / "change.diff").read_text().splitlines():
        if line.startswith("+++ "):
            path = line.removeprefix("+++ b/")
        elif header := re.match(r"@@ \S+ \+(\d+)", line):
            rows = hunks.setdefault(f"{path}:{header[1]}", [])
        elif not line.startswith("--- "):
            rows.append(line)
    return hunks


def main() -> None:
    hunks = read_hunks()
    documents = [row for rows in hunks.values() for row in rows if subwords(row)]
    model = TfidfVectorizer(tokenizer=subwords, token_pattern=None, lowercase=False, ngram_range=(1, 3), norm=None)
    model.fit(documents)
    blocks = {name: model.transform([row for row in rows if row[0] != "-"]) for name, rows in hunks.items()}
    cases = []
    for rows in hunks.values():
        targets = [row[1:] for row in rows if row[0] == "+"] or [row[1:] for row in rows if row[0] == "-"]
        vectors = model.transform(targets)
        weights = numpy.linalg.norm(vectors.toarray(), axis=1)
        weights *= [0.3 if target.strip().startswith(("//", "#")) else 1.0 for target in targets]
        nearest = {name: cosine_similarity(vectors, block).max(axis=1) for name, block in blocks.items()}
        cases.append([targets, {name: round(float(weights @ it / weights.sum()), 7) for name, it in nearest.items()}])
    (HERE / "scores.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")


if __name__ == "__main__":
    main()
