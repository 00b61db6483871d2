"""`history sync` on a real Gitea, run by the chart's CronJob."""

import json

from chart import SMALL, auth_secret, render, secret, tls_secret
from delivery import environment
from gitea import Gitea
from lab import BINARY, eventually, run
from node import Node
from servers import MESSAGE, ScriptedModel, diff_of

REPO = "127.0.0.1/author/widgets"
CODE = "package a\n\nfunc read(path string) {\n\tfile, _ := os.Open(path)\n}\n\n\n\nconst limit = 10\n"


def test_the_cron_job_follows_comments_fixes_edits_and_deletions(lab, authority):
    gitea = Gitea(lab)
    files = {}
    for pull in [1, 2, 3]:
        files[pull] = gitea.commit(f"{pull}.go", CODE, branch="main", new_branch=f"b{pull}")
        gitea.repo("author", "POST", "pulls", head=f"b{pull}", base="main", title="Read")
    gitea.comment("reviewer", 1, "1.go", 4, MESSAGE)
    gitea.comment("author", 1, "1.go", 4, "It can only fail on a full disk.")
    gitea.comment("author", 1, "1.go", 4, "Thanks!")
    gitea.comment("reviewer", 1, "1.go", 9, "Why ten?")
    gitea.comment("reviewer", 3, "3.go", 1, "Give the package a name that says something.")
    gitea.commit("1.go", CODE.replace(", _ :=", ", err :="), branch="b1", sha=files[1])
    eventually(lambda: len(gitea.repo("author", "GET", "pulls/1/commits")) == 2, "the push")
    eventually(
        lambda: gitea.repo("author", "POST", "pulls/1/merge", Do="squash", delete_branch_after_merge=True) == {},
        "the merge",
    )

    values = {
        "gitea": {"url": gitea.url, "tokenSecret": {"name": "gitea"}},
        "sync": {"repos": [f"{gitea.url}/author/widgets"]},
        "tls": {"existingSecret": "precedent-tls"},
    }
    secrets = [auth_secret(), tls_secret(authority), secret("gitea", {"token": gitea.tokens["reviewer"]})]
    node = Node(lab, [*render(lab, SMALL, ScriptedModel().values(lab), values), *secrets]).start()
    assert f"Read 3 pull requests. {REPO}: 4 comments added" in node.run_job()
    first, reply, *others = sorted(node.client("history", "export"), key=lambda row: row["id"])
    assert reply["in_reply_to_id"] == first["id"]
    assert reply["pr_author"] == "author"
    assert [row["precedent"]["outcome"] for row in [first, *others]] == ["changed", "unchanged", "unknown"]

    [finding] = node.client("review", "--diff=-", f"--repo={REPO}", input=diff_of(["a.go"]))["findings"]
    [precedent] = finding["precedents"]
    assert precedent["url"].startswith(f"{gitea.url}/author/widgets/pulls/1")
    assert precedent["fix"] == {"old": "\tfile, _ := os.Open(path)", "new": "\tfile, err := os.Open(path)"}

    assert "0 comments added, 0 updated, 4 unchanged, 0 deleted; 0 threads indexed" in node.run_job()
    gitea.repo("reviewer", "DELETE", f"issues/comments/{others[0]['id']}")
    gitea.repo("reviewer", "PATCH", f"issues/comments/{first['id']}", body="Return this error.")
    assert "0 comments added, 1 updated, 2 unchanged, 1 deleted; 1 thread indexed" in node.run_job()


def test_a_sync_leaves_out_outsiders_and_ignored_files_and_keeps_former_staff(lab):
    gitea = Gitea(lab, ["author", "reviewer", "reader", "leaver"])
    gitea.repo("author", "PUT", "collaborators/reader", permission="read")
    gitea.repo("author", "PUT", "collaborators/leaver", permission="write")
    gitea.commit(".precedentignore", "vault.go\n", branch="main")
    gitea.commit("a.go", CODE, branch="main", new_branch="work")
    gitea.commit("vault.go", CODE, branch="work")
    gitea.repo("author", "POST", "pulls", head="work", base="main", title="Read")
    for user, name, line in [
        ("reviewer", "a.go", 1),
        ("reader", "a.go", 3),
        ("leaver", "a.go", 4),
        ("reviewer", "vault.go", 4),
    ]:
        gitea.comment(user, 1, name, line, f"This line needs a second look, says {user}.")
    gitea.repo("author", "DELETE", "collaborators/leaver")

    settings = {"profile": "tiny", "data_dir": lab.folder / "data", "gitea__url": gitea.url}
    env = environment(settings | {"gitea__token": gitea.tokens["reviewer"]})
    synced = run(BINARY, "history", "sync", f"{gitea.url}/author/widgets", env=env).stdout
    assert "Left out: 1 on ignored files, 1 by outsiders." in synced
    rows = json.loads(run(BINARY, "history", "export", "--format=json", env=env).stdout)
    assert sorted(row["user"]["login"] for row in rows) == ["leaver", "reviewer"]
