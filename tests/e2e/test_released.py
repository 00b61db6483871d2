"""What each release has promised: its names still work, and its data still opens."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing

import pytest
from delivery import environment, places, summary
from lab import BINARY, ROOT, run
from public_names import metrics, public_names
from stored import HISTORY, Stored

RELEASES = sorted((ROOT / "tests/released").glob("*/"))
assert RELEASES
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def unpack(release, folder):
    folder.mkdir()
    run("tar", "--extract", f"--file={release}/data.tar.gz", f"--directory={folder}")


def assert_opens(stored, results):
    stored.assert_whole(json.loads(results.read_text()))
    # The record of the pull request: its hunk has been read, and its finding said.
    stored.open_pull_request()
    assert stored.model.hunks() == []
    assert places(stored.forge, 1) == []
    assert "1 finding" in summary(stored.forge, 1)


@each_release
def test_every_name_still_exists(release):
    assert set((release / "names.txt").read_text().splitlines()) - set(public_names()) == set()


def test_the_manual_lists_exactly_the_metrics_that_exist():
    sources = [path for folder in ["crates", "models", "services"] for path in (ROOT / folder).glob("**/src/**/*.rs")]
    code = "".join(path.read_text().partition("#[cfg(test)]\nmod tests")[0] for path in sources)
    # A metric's name is the first of several arguments to the function that registers it.
    assert set(re.findall(r'\(\s*"(precedent_[a-z_]+)",', code)) == set(metrics())


@each_release
def test_its_data_folder_opens_whole(lab, release):
    stored = Stored(lab)
    unpack(release, stored.data)
    assert_opens(stored.start(), release / "sqlite.json")


@each_release
def test_its_postgres_database_opens_whole(lab, authority, release):
    stored = Stored(lab, authority)
    stored.psql(f"--file={release}/postgres.sql")
    stored.start().gateway.cli("history", "reindex")
    assert_opens(stored, release / "postgres.json")


@pytest.mark.parametrize("part", ["store", "index"])
def test_data_of_a_newer_version_is_refused_and_left_as_it_is(lab, part):
    unpack(RELEASES[-1], data := lab.folder / "data")
    if part == "store":
        with closing(sqlite3.connect(newer := data / "precedent.db")) as database, database:
            database.execute("INSERT INTO _sqlx_migrations VALUES (9999, 'later', '2100-01-01', TRUE, x'00', 1)")
    else:
        [collection] = (data / "index").glob("precedent_v*")
        newer = collection.rename(collection.with_name(re.sub(r"_v\d+_", "_v9999_", collection.name)))

    def content():
        return {
            path: hashlib.sha256(path.read_bytes()).digest() for path in [newer, *newer.rglob("*")] if path.is_file()
        }

    before = content()
    env = environment({"data_dir": data, "profile": "tiny"})
    commands = [["history", "reindex"], ["history", "forget", HISTORY], ["doctor"]]
    for command in commands + ([["serve", "gateway", "--listen=127.0.0.1:0"]] if part == "store" else []):
        ended = run(BINARY, *command, env=env, code=3)
        assert "written by a newer version" in ended.stdout + ended.stderr, command
    assert content() == before


def test_every_invariant_names_tests_that_exist():
    table = (ROOT / "docs/architecture.md").read_text().split("## Invariants")[1].split("\n## ")[0]
    for row in table.strip().splitlines()[2:]:
        names = re.findall(r"`(\w+)`", row.split("|")[3])
        assert names, row
        for name in names:
            run("git", "grep", "--quiet", "--extended-regexp", rf"(fn|def) {name}\(", cwd=ROOT)
