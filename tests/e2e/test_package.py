"""The release archive and the chart's package, as their user meets them."""

import json
import os
import shutil

import pytest
from chart import parse
from lab import BINARY, CHART, ROOT, run
from servers import Hub, diff_of, serve


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(ROOT / "scripts/package", "--out", folder, "--binary", BINARY, "full", "chart")
    run("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=folder)
    return folder


def test_an_archive_reviews_without_the_checkout_and_after_a_pull_without_a_network(lab, dist):
    [archive] = dist.glob("*.tar.gz")
    prefix = lab.folder / "home/.local"
    prefix.mkdir(parents=True)
    run("tar", "--extract", "--strip-components=1", f"--file={archive}", f"--directory={prefix}")
    env = {"HOME": str(prefix.parent), "PATH": f"{prefix}/bin:/usr/bin:/bin"}
    run("precedent", "models", "pull", "--profile=tiny", env=env | {"HF_ENDPOINT": serve(lab, Hub)})

    alone = [shutil.which("bwrap"), "--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "--tmpfs", ROOT]
    history = prefix / "share/doc/precedent/examples/history.jsonl"
    options = {"env": env | {"PRECEDENT_PROFILE": "tiny", "PRECEDENT_REVIEW__PROMPT": "primary_issue"}, "cwd": prefix}
    run(*alone, "precedent", "history", "import", history, "--repo=a.example/b", **options)
    review = ["precedent", "review", "--diff=-", "--repo=a.example/b", "--format=json"]
    result = json.loads(run(*alone, *review, input=diff_of(["a.go"]), **options).stdout)
    assert result["status"] == "complete"
    assert "history" in result["context"]
    assert result["usage"]["generation"]["output_tokens"] > 0

    complete = 'source "$0"; COMP_WORDS=(precedent review --fail); COMP_CWORD=2; _precedent precedent --fail review'
    script = prefix / "share/bash-completion/completions/precedent"
    assert run("bash", "-c", f'{complete}; echo "$COMPREPLY"', script).stdout == "--fail-on\n"
    assert {"precedent.1", "precedent-history-sync.1"} <= set(os.listdir(prefix / "share/man/man1"))
    assert "\nqdrant-edge\t" in (prefix / "share/doc/precedent/THIRD-PARTY.txt").read_text()


def test_the_bill_of_materials_names_the_crates_that_are_linked_and_no_others(dist):
    [bill] = dist.glob("*.cdx.json")
    crates = {component["name"]: component for component in json.loads(bill.read_text())["components"]}
    assert crates["qdrant-edge"]["purl"] == "pkg:cargo/qdrant-edge@0.7.2"
    assert crates["qdrant-edge"]["hashes"][0]["content"] in (ROOT / "Cargo.lock").read_text()
    assert not {"insta", "cudarc"} & set(crates)


def test_a_tag_that_is_not_the_programs_version_is_not_released(lab):
    env = {**os.environ, "TAG": "v9.9.9", "REGISTRY": "registry.example.com", "DIST": str(lab.folder)}
    assert "the tag is v9.9.9" in run(ROOT / "scripts/release", "archives", env=env, code=2).stderr


def test_the_packaged_chart_is_the_one_in_the_checkout_and_has_the_programs_version(dist):
    [package] = dist.glob("*.tgz")
    assert package.name == f"precedent-{run(BINARY, '--version').stdout.split()[-1]}.tgz"
    ours, theirs = (
        run("helm", "template", chart, "--set=auth.existingSecret=auth").stdout for chart in [package, CHART]
    )
    assert parse(ours) == parse(theirs)
