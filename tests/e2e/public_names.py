"""The names that programs are written against, but for the API's, which `buf breaking` looks after."""

import os
import re

import yaml
from lab import BINARY, CHART, ROOT, run


def of_command(*words):
    text = run(BINARY, *words, "--help", env={**os.environ, "COLUMNS": "100000"}).stdout
    command = " ".join(["precedent", *words])
    yield f"command {command}"
    for entry in re.split(r"\n(?= {2,6}(?:-\w, )?(?:--|<|\[[A-Z]))", text)[1:]:
        name = re.search(r"--[\w-]+|[A-Z]+", entry)[0]
        yield f"argument {command} {name}"
        listed = "".join(re.findall(r"\[possible\s+values:([^]]*)]", entry)).replace(",", " ").split()
        for value in listed + re.findall(r"^ +- ([\w-]+)", entry, re.M):
            yield f"value {command} {name} {value}"
    for word in re.findall(r"^  (\w+)", text.partition("Commands:")[2].split("\n\n")[0], re.M):
        yield from of_command(*words, word) if word != "help" else []


def leaves(prefix, value):
    if not isinstance(value, dict) or not value:
        return [prefix.lstrip(".")]
    return [leaf for key, inner in value.items() for leaf in leaves(f"{prefix}.{key}", inner)]


def rows(page):
    """Returns, for each table row that starts with a name, the names in its first cell and those in its second."""
    lines = re.findall(r"^\| (`.*?)\|(.*?)\|", (ROOT / "docs" / page).read_text(), re.M)
    return [[re.findall(r"`(.*?)`", cell) for cell in line] for line in lines]


def metrics():
    return {name: labels for [name], labels in rows("monitoring.md") if name.startswith("precedent_")}


def public_names():
    """Returns every public name. Settings and metrics come from the manual, which other tests hold to the code."""
    names = [*of_command(), *(f"setting {key}" for keys, _ in rows("settings.md") for key in keys)]
    names += [f"metric {name} {label}".strip() for name, labels in metrics().items() for label in ["", *labels]]
    names += [f"chart {key}" for key in leaves("", yaml.safe_load((CHART / "values.yaml").read_text()))]
    names += [f"action {name}" for name in yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]]
    return sorted(set(names))
