"""Reviews that read the repository: through the gateway's git cache, and from a client's checkout."""

import json
import os
import re
import time

import pytest
from delivery import Gateway, environment, places, replies, summary
from gitea_forge import GiteaForge
from lab import BINARY, eventually, run
from mock_github import GitHub
from mock_gitlab import GitLab
from reader import BASE, CALLER, CHANGE, Reader

DEFAULTS = {"review__two_passes": True, "webhooks__quiet_period": "3s", "generation__context_tokens": 32768}


def start(lab, kind=GitHub, files=BASE, **settings):
    forge = kind(lab, files)
    model = Reader(lab)
    gateway = Gateway(lab, model.url, **forge.settings | DEFAULTS | settings)
    if kind is GiteaForge:
        forge.hooks.target = gateway.url
    else:
        forge.gateway = gateway.url
    return forge, gateway, model


def opened(forge, gateway):
    forge.clone.push("work", CHANGE)
    return gateway.after(lambda: forge.open("work"))


def copies(gateway):
    return sorted(gateway.lab.folder.glob(f"{gateway.name}/git/v1/*/HEAD"))


@pytest.mark.parametrize(
    ("kind", "page"), [(GiteaForge, "widgets/src/commit"), (GitHub, "widgets/blob"), (GitLab, "widgets/-/blob")]
)
def test_a_changed_contract_gets_one_comment_that_links_to_the_unchanged_caller(lab, kind, page):
    forge, gateway, model = start(lab, kind)
    merge_base = forge.clone.head("main")
    forge.clone.push("work", CHANGE)
    forge.clone.push("main", {"later.go": "package a\n"})
    gateway.after(lambda: forge.open("work"))

    assert places(forge, 1) == [("load.go", 5)]
    [comment] = forge.inline(1)
    assert f"{page}/{forge.clone.head('work')}/cmd/show%20all.go#L4>) It has no check." in comment["body"]
    assert f"{page}/{merge_base}/load.go#L5>) It was safe." in comment["body"]
    assert "standard" in summary(forge, 1)
    assert "The change's title: Read" in model.finder_turns()[0]
    if kind is GiteaForge:
        path = re.search(r"<http://[^/]+/author/widgets/src/commit/(\w+)/(.*?)#", comment["body"])
        assert forge.gitea.repo("reviewer", "GET", f"contents/{path[2]}?ref={path[1]}")["size"] == len(CALLER)
    else:
        assert forge.complaints == []

    # The caller is mended, which changes no line of the first group's diff.
    gateway.after(lambda: forge.clone.push("work", {"cmd/show all.go": CALLER.replace(".Size", "")}))
    assert "0 open, 1 mended" in summary(forge, 1)
    assert "It reads no field." in replies(forge, 1, "mended")[0]


def test_a_pull_request_that_undoes_a_fix_gets_a_comment_that_cites_the_commit(lab):
    forge, gateway, _ = start(lab)
    guarded = CALLER.replace("\tprint", '\tif name == "" {\n\t\treturn\n\t}\n\tprint')
    forge.clone.push("main", {"cmd/show all.go": guarded}, "--message=Fixes #7")
    forge.clone.push("work", {"cmd/show all.go": CALLER})
    gateway.after(lambda: forge.open("work"))

    [comment] = forge.inline(1)
    assert "undone-fix" in comment["body"] and f"commit {forge.clone.head('main')[:12]}" in comment["body"]
    assert gateway.metric("precedent_rule_findings_total", "undone-fix") == 1
    assert forge.complaints == []


def test_a_pull_request_from_a_fork_is_read_by_its_address(lab):
    forge, gateway, _ = start(lab, GiteaForge)
    gitea = forge.gitea
    gitea.repo("stranger", "POST", "forks", name="fork")
    forge.clone.pushed = lambda branch: None
    forge.clone.push("work", CHANGE)
    remote = gitea.url.replace("//", f"//stranger:{gitea.tokens['stranger']}@")
    forge.clone.git("push", f"{remote}/stranger/fork.git", "work")
    eventually(lambda: gitea.call("stranger", "GET", "/repos/stranger/fork/branches/work"), "the push")
    gateway.after(lambda: gitea.repo("stranger", "POST", "pulls", head="stranger:work", base="main", title="Read"))

    review = gateway.cli("review", f"--pr={forge.link(1)}", "--no-cache")
    assert (review["effort"], review["findings"][0]["evidence"][0]["path"]) == ("standard", "cmd/show all.go")
    assert gateway.metric("precedent_git_fetches_total", "fetched") == 1
    assert gitea.tokens["precedent"] not in (copies(gateway)[0].parent / "config").read_text()


def test_pushes_in_quick_succession_are_reviewed_once_and_an_unrelated_push_reads_only_itself(lab):
    forge, gateway, model = start(lab)
    forge.clone.push("work", {"load.go": CHANGE["load.go"] + "// One.\n"})
    forge.open("work")
    for files in [{"load.go": CHANGE["load.go"] + "// Two.\n"}, CHANGE]:
        time.sleep(0.5)
        forge.clone.push("work", files)
    gateway.settle("review", 3)
    assert len(model.finder_turns()) == 2

    gateway.after(lambda: forge.clone.push("work", {"web/page.js": "draw()\n"}))
    assert ["File: load.go" in turn for turn in model.finder_turns()[2:]] == [False, False]
    assert places(forge, 1) == [("load.go", 5)]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("refusal", "git fetch"),
        ("redirect", "git fetch"),
        ("stall", "git_cache.fetch_timeout"),
        ("size", "git_cache.max_fetch_size"),
    ],
)
def test_a_repository_that_cannot_be_fetched_gives_a_review_without_it(lab, fault, words):
    files = BASE | {"noise.txt": os.urandom(2 << 20).hex()} if fault == "size" else BASE
    forge, gateway, _ = start(lab, files=files, git_cache__max_fetch_size="1MiB", git_cache__fetch_timeout="5s")
    answers = {
        "refusal": lambda: (403, b"", {}),
        "redirect": lambda: (
            302,
            b"",
            {"location": f"{forge.api.url}/elsewhere.git/info/refs?service=git-upload-pack"},
        ),
        "stall": lambda: time.sleep(8) or (500, b"", {}),
    }
    forge.api.intercept = lambda call, forward: (answers.get(fault, forward) if ".git/" in call.path else forward)()
    review = gateway.cli("review", f"--id={opened(forge, gateway)['id']}")

    assert (review["status"], review["effort"]) == ("complete", "quick")
    assert any("could not be fetched" in note and words in note for note in review["notes"]), review["notes"]
    assert not any("elsewhere" in call.path for call in forge.api.calls)
    assert copies(gateway) == []


def test_nothing_is_fetched_with_the_cache_off(lab):
    forge, gateway, _ = start(lab, git_cache__enabled=False)
    review = gateway.cli("review", f"--id={opened(forge, gateway)['id']}")
    assert "git_cache.enabled" in review["effort_advice"]
    assert "quick" in summary(forge, 1) and "git_cache.enabled" not in summary(forge, 1)
    assert not any(".git/" in call.path for call in forge.api.calls)


def test_forgetting_a_repository_erases_it_from_every_gateways_cache(lab):
    forge, gateway, model = start(lab)
    opened(forge, gateway)
    own = {"data_dir": lab.folder / "gateway", "git_cache__dir": lab.folder / "second/git"}
    second = Gateway(lab, model.url, "second", **forge.settings | DEFAULTS | own)
    second.cli("review", f"--pr={forge.link(1)}")
    assert len(copies(gateway)) == len(copies(second)) == 1

    gateway.run("history", "forget", f"--repo={forge.name}")
    assert copies(gateway) == []
    eventually(lambda: not copies(second), "the other gateway to forget")


def test_past_its_daily_tokens_a_repository_gets_quick(lab):
    forge, gateway, _ = start(lab, review__daily_tokens=300)
    assert gateway.cli("review", f"--id={opened(forge, gateway)['id']}")["effort"] == "standard"
    review = gateway.cli("review", f"--pr={forge.link(1)}", "--effort=deep")
    assert review["effort"] == "quick"
    assert any("review.daily_tokens" in note for note in review["notes"])


def test_a_client_serves_its_shallow_checkout_and_the_gateway_stores_none_of_it(lab):
    forge, gateway, model = start(lab, files=BASE | {"other.go": "package a\n\nvar unread = 1\n"})
    forge.clone.push("main", {"README.md": "Hello.\n"})
    checkout = lab.folder / "shallow"
    run("git", "clone", "--quiet", "--depth=1", f"file://{forge.clone.folder}", checkout)
    (checkout / "load.go").write_text(CHANGE["load.go"])
    (checkout / ".env").write_text("load(name).Untracked\n")

    command = [BINARY, "review", "--base=HEAD", f"--server={gateway.address}", "--format=json", "--description=-"]
    done = run(*command, "--title=Look up", cwd=checkout, env=environment({}), input="It is faster.")
    [finding] = json.loads(done.stdout)["findings"]
    assert (finding["verified"], finding["evidence"][0]["path"]) == (True, "cmd/show all.go")
    assert "Reading the definition and uses of load" in done.stderr
    assert "Look up" in model.finder_turns()[0] and "It is faster." in model.finder_turns()[0]
    assert not any("Untracked" in prompt for prompt in model.prompts)
    assert not any(b"var unread" in path.read_bytes() for path in (lab.folder / "gateway").rglob("*") if path.is_file())

    for metric, value in [("turns_total", 4), ("tool_calls_total", 2), ("effort_duration_seconds_count", 1)]:
        assert gateway.metric(f"precedent_{metric}", '"standard"') == value


def test_a_question_is_answered_from_the_checkout_and_from_the_git_cache(lab):
    forge, gateway, _ = start(lab)
    opened(forge, gateway)
    command = [BINARY, "ask", "Who", "calls", "load?", f"--server={gateway.address}"]
    in_checkout = run(*command, "--base=main", cwd=forge.clone.folder)
    assert "`show` does.\n\n  evidence: cmd/show all.go:4 It calls it." in in_checkout.stdout
    assert "Reading" in in_checkout.stderr
    [cited] = gateway.cli("ask", "Who calls load?", f"--pr={forge.link(1)}")["evidence"]
    assert cited["url"].endswith(f"/blob/{forge.clone.head('work')}/cmd/show%20all.go#L4")
    assert "name a pull request with --pr" in run(*command, cwd=lab.folder, code=2).stderr
