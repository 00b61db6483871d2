"""Reviews commits with two builds of Precedent, and describes where they differ."""

import difflib
import itertools
import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from comparison_model import Json, Server, complaint, is_faulty
from probe import Failed, environment

REPO = "example.com/comparison/checkout"
# The exit statuses of a review that has printed a result.
STATUSES_WITH_RESULT = (0, 1, 3)
MAX_DIFF_LINES = 40
MAX_HISTORY_THREADS = 2000
HISTORY_HUNK_LINES = 4


def git(checkout: Path, *arguments: str) -> str:
    ended = subprocess.run(["git", "-C", checkout, *arguments], capture_output=True, text=True, errors="replace")
    if ended.returncode:
        raise Failed(ended.stderr.strip())
    return ended.stdout


def last_commits(checkout: Path, count: int) -> list[str]:
    """Returns the latest commits that have exactly one parent, oldest first."""
    return git(checkout, "rev-list", "--no-merges", "--min-parents=1", "--reverse", f"-{count}", "HEAD").split()


def faulty_lines(checkout: Path, commit: str) -> Iterator[tuple[str, list[str]]]:
    """Yields each added line that the model finds fault with, as its file's path and the lines that end with it."""
    patch = git(checkout, "diff-tree", "--patch", "--no-commit-id", commit)
    for section in re.split(r"^\+\+\+ b/", patch, flags=re.MULTILINE)[1:]:
        path, *lines = section.split("\n")
        for index, line in enumerate(lines):
            if re.match(r"\+.*\w", line) and is_faulty(line[1:]):
                hunk = lines[max(0, index + 1 - HISTORY_HUNK_LINES) : index + 1]
                yield path, [line for line in hunk if line[:1] in ("+", "-", " ")]


def scripted_history(checkout: Path, commits: list[str]) -> str:
    """Returns, as JSON Lines, review comments that agree with the model. Every third thread is reported as fixed."""
    places = [place for commit in commits for place in faulty_lines(checkout, commit)]
    step = max(2, len(places) // MAX_HISTORY_THREADS + 1)
    rows = []
    for number, (path, hunk) in enumerate(places[::step], 1):
        first = {
            "id": 2 * number,
            "path": path,
            "diff_hunk": "\n".join(["@@ -1,9 +1,9 @@", *hunk]),
            "body": f"{complaint(hunk[-1][1:])} See case {number}.",
            "user": {"login": "reviewer"},
            "pr_author": "author",
            "html_url": f"https://{REPO}/pull/{number}#discussion_r{2 * number}",
        }
        rows.append(first)
        if number % 3 == 0:
            reply = {"id": 2 * number + 1, "in_reply_to_id": first["id"], "body": "Done.", "user": {"login": "author"}}
            rows.append(first | reply)
    return "".join(json.dumps(row) + "\n" for row in rows)


@dataclass
class Run:
    """All that is compared of one command."""

    status: int
    # The printed JSON, without what varies between runs: the id, the timings' values and the number of embedding calls.
    result: Json
    requests: Counter[str]


@dataclass
class Build:
    """One binary, with a home folder of its own."""

    binary: Path
    home: Path
    checkout: Path
    server: Server

    def review(self, commit: str, flags: list[str]) -> Run:
        return self.run("review", f"--base={commit}~", f"--head={commit}", *flags)

    def import_history(self, file: Path) -> Run:
        return self.run("history", "import", str(file))

    def run(self, *arguments: str) -> Run:
        settings: dict[str, object] = {"data_dir": self.home / "data", "models.offline": "true"}
        for role in ["generation", "refinement", "embedding"]:
            settings |= {f"{role}.url": self.server.url, f"{role}.model": "scripted"}
        # The user's own settings file must not be read.
        variables = environment(settings) | {"HOME": str(self.home), "XDG_CONFIG_HOME": str(self.home)}
        command = [str(self.binary), *arguments, f"--repo={REPO}", "--format=json"]
        ended = subprocess.run(command, cwd=self.checkout, env=variables, capture_output=True, text=True)
        if ended.returncode not in STATUSES_WITH_RESULT or not ended.stdout:
            raise Failed(f"{' '.join(command)} ended with status {ended.returncode}:\n{ended.stderr}")
        result = json.loads(ended.stdout)
        if "id" in result:
            result["id"] = None
        if "timings" in result:
            result["timings"] = dict.fromkeys(result["timings"])
        if "embedding" in result.get("usage", {}):
            result["usage"]["embedding"]["calls"] = None
        return Run(ended.returncode, result, self.server.take_requests())


def line_diff(old: str, new: str) -> str:
    lines = list(difflib.unified_diff(old.split("\n"), new.split("\n"), "old", "new", lineterm=""))
    left_out = [f"({len(lines) - MAX_DIFF_LINES} more lines)"] if len(lines) > MAX_DIFF_LINES else []
    return "\n".join(lines[:MAX_DIFF_LINES] + left_out)


def closest_pair(old: list[str], new: list[str]) -> tuple[str, str]:
    """Returns the two texts, one from each list, that differ in the fewest lines. An empty list gives an empty text."""
    pairs = itertools.product(old or [""], new or [""])
    return min(pairs, key=lambda pair: len(set(pair[0].split("\n")) ^ set(pair[1].split("\n"))))


def differences(old: Run, new: Run) -> Iterator[str]:
    """Yields a description of each way in which two runs differ. The order of a JSON object's fields counts."""
    if old.status != new.status:
        yield f"The exit status was {old.status}, and is {new.status}."

    only_old = sorted((old.requests - new.requests).elements())
    only_new = sorted((new.requests - old.requests).elements())
    if only_old or only_new:
        example = line_diff(*closest_pair(only_old, only_new))
        yield f"Requests: {len(only_old)} only from the old build, {len(only_new)} only from the new. One:\n{example}"

    old_json = json.dumps(old.result, indent=1)
    new_json = json.dumps(new.result, indent=1)
    if old_json != new_json:
        yield f"The JSON differs:\n{line_diff(old_json, new_json)}"


def coverage(run: Run) -> Counter[str]:
    """Counts what a review has exercised, because agreement on empty results would prove little."""
    findings = run.result["findings"]
    counts = Counter({f"{run.result['status']} reviews": 1})
    counts["prompts"] = sum(count for request, count in run.requests.items() if request.startswith("chat:"))
    counts["embedded texts"] = run.requests.total() - counts["prompts"]
    counts["revisions"] = run.result["usage"].get("refinement", {}).get("calls", 0)
    counts["findings"] = len(findings)
    counts["with a patch"] = sum("suggestion" in finding for finding in findings)
    counts["with precedents"] = sum(bool(finding.get("precedents")) for finding in findings)
    for hunk in run.result.get("explanation", []):
        counts.update(f"candidates {candidate['fate']}" for candidate in hunk["candidates"])
    return counts
