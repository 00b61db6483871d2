"""Backup and restore, with the manual's own commands."""

import os
import re
import shutil

import pytest
from lab import ROOT, kill, run
from stored import HISTORY, Stored


def from_manual(stored, words, code=0):
    manual = (ROOT / "docs/runbook.md").read_text()
    [place], [command] = (re.findall(pattern, manual, re.M) for pattern in ["^db=.*", rf"^(?:sqlite3 .*)?{words}.*"])
    env = {**os.environ, "PRECEDENT_DATA_DIR": str(stored.data), "PRECEDENT_STORE__URL": stored.url or ""}
    return run("sh", "-c", f"{place}\n{command}", code=code, env=env, cwd=stored.lab.folder)


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
def test_a_backup_of_a_running_gateway_brings_everything_back(lab, authority, backend):
    stored = Stored(lab, authority if backend == "postgres" else None).start()
    results = stored.fill()
    from_manual(stored, "pg_dump" if stored.url else "[.]backup")

    kill(stored.gateway.process)
    shutil.rmtree(stored.data)
    stored.data.mkdir()
    if stored.url:
        stored.psql("--command=DROP SCHEMA public CASCADE", "--command=CREATE SCHEMA public")
    from_manual(stored, "pg_restore" if stored.url else "[.]restore")
    # Catching up at the start would add a job to the restored ones.
    stored.gateway.env["PRECEDENT_CATCH_UP__ENABLED"] = "false"
    stored.gateway.start()
    stored.gateway.cli("history", "reindex")
    stored.assert_whole(results)


def test_sqlite_can_be_restored_under_a_running_gateway_whose_index_has_moved_on(lab):
    stored = Stored(lab).start()
    results = stored.fill()
    from_manual(stored, "[.]backup")
    stored.gateway.cli("history", "forget", "--author=reviewer-2")
    later = '{"id": 77, "path": "a.go", "diff_hunk": "+file, _ := os.Open(path)", "body": "The error is ignored."}'
    stored.gateway.cli("history", "import", lab.write("later.jsonl", later), HISTORY)

    from_manual(stored, "[.]restore")
    stored.gateway.cli("history", "reindex")
    # The later comment's vectors stay in the index, and the search does not show it.
    [stats] = [result["result"] for result in results if result["command"] == ["history", "stats"]]
    stats["repos"][-1]["indexed"] += 1
    stored.assert_whole(results)


def test_a_backup_that_is_missing_empty_or_cut_off_is_not_restored(lab):
    stored = Stored(lab).start()
    backup = lab.folder / "backup.db"
    results = stored.fill()
    from_manual(stored, "[.]backup")
    whole = backup.read_bytes()
    for content in [whole[: len(whole) // 2], b"", None]:
        backup.unlink() if content is None else backup.write_bytes(content)
        assert from_manual(stored, "[.]restore", code=None).returncode != 0
    stored.assert_whole(results)
