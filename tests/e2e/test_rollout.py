"""An organisation on a real Gitea, rolled out as the manual says: modes, skips, defaults and the report."""

import base64
import itertools

import pytest
from delivery import FAULT, MARK, SECRET, Gateway, Model, environment, go
from gitea import Gitea
from lab import BINARY, Lab, eventually, run
from mocked import both, opened
from reader import BASE, CHANGE, Reader
from relay import Relay

CLEAN = "\tc()"
ONE, TWO = FAULT.format("one"), FAULT.format("two")
ROLLOUT = """
[[repos]]
match = ["*"]
mode = "off"

[[repos]]
match = ["127.0.0.1/acme/*"]
mode = "live"
commit_status = "warning"
defaults.effort = "quick"
defaults.guidance = "Close every file."
defaults.rule = [{id = "org.no-sleep", severity = "info", message = "Do not sleep.", pattern = 'Sleep\\('}]

[repos.skip]
authors = ["renovate*"]
target_branches = ["release/*"]
labels = ["No-Review"]
titles = ['^chore\\(deps\\)']
markers = ["[skip review]"]

[[repos]]
match = ["127.0.0.1/acme/shadowed"]
mode = "shadow"

[[repos]]
match = ["127.0.0.1/acme/dormant"]
mode = "off"
"""


class Organisation:
    """The organisation `acme`, with one webhook for all its repositories."""

    def __init__(self, lab, model_url, **settings):
        self.gitea = gitea = Gitea(lab, ["author", "reviewer", "renovate-bot", "precedent"])
        gitea.call("author", "POST", "/orgs", username="acme")
        [owners] = gitea.call("author", "GET", "/orgs/acme/teams")
        for user in ["reviewer", "renovate-bot", "precedent"]:
            gitea.call("author", "PUT", f"/teams/{owners['id']}/members/{user}")
        self.api = Relay(lab, gitea.url)
        self.access = {"gitea__url": self.api.url, "gitea__token": gitea.tokens["precedent"]}
        settings |= self.access | {"gitea__webhook_secret": SECRET, "rollout__file": lab.write("rollout.toml", ROLLOUT)}
        self.gateway = Gateway(lab, model_url, catch_up__enabled=False, **settings)
        config = {"url": f"{self.gateway.url}/webhooks/gitea", "content_type": "json", "secret": SECRET}
        gitea.call(
            "author", "POST", "/orgs/acme/hooks", type="gitea", active=True, events=["pull_request"], config=config
        )

    def add_repo(self, name, files):
        self.gitea.call("author", "POST", "/orgs/acme/repos", name=name, auto_init=True, default_branch="main")
        repo = Repo(self, name)
        for path, text in files.items():
            repo.commit(path, text)
        return repo


class Repo:
    def __init__(self, organisation, name):
        self.gitea = organisation.gitea
        self.gateway = organisation.gateway
        self.name = name
        self.url = f"{organisation.api.url}/acme/{name}"
        self.branches = (f"work{number}" for number in itertools.count())

    def call(self, method, path, user="author", **body):
        return self.gitea.call(user, method, f"/repos/acme/{self.name}/{path}", **body)

    def commit(self, path, text, branch="main", is_edit=False):
        path = path.replace(" ", "%20")
        old = {"sha": self.call("GET", f"contents/{path}?ref={branch}")["sha"]} if is_edit else {}
        content = base64.b64encode(text.encode()).decode()
        self.call("PUT" if is_edit else "POST", f"contents/{path}", content=content, branch=branch, **old)

    def propose(self, path, text, is_edit=True, **fields):
        """Opens a pull request, and returns it."""
        branch = next(self.branches)
        self.call("POST", "branches", new_branch_name=branch, old_branch_name="main")
        self.commit(path, text, branch, is_edit)
        return self.call("POST", "pulls", **{"head": branch, "base": "main", "title": "Read"} | fields)

    def open(self, path, text, **fields):
        """Opens a pull request, and returns it with the note of its review's job."""
        pulls = []
        job = self.gateway.after(lambda: pulls.append(self.propose(path, text, **fields)))
        return pulls[0], job["note"]

    def push(self, pull, path, text):
        self.gateway.after(lambda: self.commit(path, text, pull["head"]["ref"], is_edit=True))

    def say(self, pull, body, kind="command"):
        path = f"issues/{pull['number']}/comments"
        return self.gateway.after(lambda: self.call("POST", path, user="reviewer", body=body), kind)["note"]

    def status(self, pull):
        statuses = self.call("GET", f"commits/{pull['head']['ref']}/status")["statuses"]
        return statuses[0]["status"] if statuses else None

    def findings(self, pull):
        reviews = self.call("GET", f"pulls/{pull['number']}/reviews")
        lists = (self.call("GET", f"pulls/{pull['number']}/reviews/{review['id']}/comments") for review in reviews)
        return [comment for comments in lists for comment in comments if MARK + '{"finding"' in comment["body"]]


@pytest.fixture(scope="module")
def model():
    return Model()


@pytest.fixture(scope="module")
def acme(tmp_path_factory, model):
    with Lab(tmp_path_factory.mktemp("rollout")) as lab:
        yield Organisation(lab, model.values(lab)["generation"]["url"])


def counts(row):
    return [row[key] for key in ["reviews", "findings", "shadow_findings", "acted_on", "dismissed"]]


def test_the_report_of_three_repositories_counts_what_happened(acme, model):
    gateway = acme.gateway
    start = {"read.go": go(CLEAN, CLEAN)}
    app, shadowed = (acme.add_repo(name, start) for name in ["app", "shadowed"])
    lib = acme.add_repo("lib", start | {".precedent.toml": "disabled_rules = ['org.no-sleep']\nguidance = 'Ours.'"})

    # In one repository, a finding is mended and another is dismissed. The operator's rule gets no reaction.
    sleepy = "\ttime.Sleep(1)"
    pull, _ = app.open("read.go", go(ONE, f"{TWO}\n{sleepy}"))
    assert "Close every file." in model.hunks()[-1]
    app.push(pull, "read.go", go("\tfile, err := os.Open(one)", f"{TWO}\n{sleepy}"))
    app.say(pull, "/precedent dismiss read.go:15")
    assert (len(app.findings(pull)), app.status(pull)) == (3, "success")

    pull, _ = lib.open("read.go", go(ONE, sleepy))
    assert "Ours." in model.hunks()[-1]
    assert "Close every file." not in model.hunks()[-1]
    assert (len(lib.findings(pull)), lib.status(pull)) == (1, "failure")

    # In shadow mode, nothing that people or callers do makes Precedent write.
    pull, note = shadowed.open("read.go", go(ONE, CLEAN))
    assert note.startswith("not posted, in shadow mode: Review complete: 1 finding")
    shadowed.push(pull, "read.go", go(ONE, TWO))
    retitle = gateway.after(lambda: shadowed.call("PATCH", f"pulls/{pull['number']}", title="Read more"))
    assert retitle["note"] == "skipped: nothing is new"
    assert shadowed.say(pull, "/precedent review") == "skipped: the repository's mode is shadow"
    assert shadowed.say(pull, "@precedent why?", "answer") == "skipped: the repository's mode is shadow"
    by_hand = gateway.cli("review", f"--pr={shadowed.url}/pulls/{pull['number']}", "--post")
    assert "Nothing was posted, because the repository is in shadow mode." in by_hand["notes"]
    assert [call.path for call in acme.api.writes() if "/shadowed/" in call.path] == []

    names = [f"--repo=127.0.0.1/acme/{repo.name}" for repo in (app, lib, shadowed)]
    listed = gateway.cli("report", *names)["shadow_findings"]
    assert sorted(finding["code"] for finding in listed) == [ONE, TWO]
    gateway.run("feedback", listed[0]["fingerprint"], "accepted", f"--repo={listed[0]['repo']}")

    gateway.settle()
    page = gateway.lab.folder / "report.html"
    report = gateway.cli("report", "--since=1d", *names, f"--html={page}")
    assert [counts(row) for row in report["by_repo"]] == [[2, 3, 0, 1, 1], [1, 1, 0, 0, 0], [3, 2, 2, 1, 0]]
    assert counts(report["total"]) == [6, 6, 2, 2, 1]
    assert (report["total"]["acted_on_share"], report["total"]["dismissed_share"]) == (2 / 5, 1 / 5)
    assert {row["name"]: row["findings"] for row in report["by_severity"]} == {"warning": 5, "info": 1}
    assert {row["name"]: row["findings"] for row in report["by_category"]} == {"check": 5, "security": 1}
    assert [(row["name"], row["reviews"]) for row in report["by_effort"]] == [("quick", 6)]
    assert "People acted on 2 of the 5 findings that they saw, and dismissed 1." in page.read_text()
    for row in report["by_repo"]:
        repo = f'repo="{row["name"]}"'
        assert row["input_tokens"] == gateway.metric("precedent_repo_tokens_total", repo, "input") > 0
        assert row["acted_on"] == gateway.metric("precedent_repo_feedback_total", repo, "accepted")


def test_a_skip_that_an_author_can_choose_is_never_green(acme):
    gateway = acme.gateway
    repo = acme.add_repo("skips", {"read.go": go(CLEAN)})
    label = repo.call("POST", "labels", name="no-review", color="#000000")["id"]
    repo.call("POST", "branches", new_branch_name="release/1", old_branch_name="main")
    pulls = {}
    for reason, fields, status in [
        ("its author", {"user": "renovate-bot"}, "success"),
        ("its target branch", {"base": "release/1"}, None),
        ("its title", {"title": "Chore(deps): read"}, "pending"),
        ("a marker in its description", {"body": "Trivial. [Skip Review]"}, "pending"),
        ("a label", {"labels": [label]}, "pending"),
    ]:
        pulls[reason], note = repo.open("read.go", go(FAULT.format(len(pulls))), **fields)
        assert (note, repo.status(pulls[reason])) == (f"skipped: for {reason}", status)
    assert gateway.cli("report", "--repo=127.0.0.1/acme/skips")["total"]["reviews"] == 0

    # Each is reviewed once its reason is gone, or on a command.
    def edit(reason, **fields):
        return lambda: repo.call("PATCH", f"pulls/{pulls[reason]['number']}", **fields)

    gateway.after(edit("its target branch", base="main"))
    gateway.after(edit("a marker in its description", body="Not so trivial."), "reconsider")
    gateway.after(lambda: repo.call("DELETE", f"issues/{pulls['a label']['number']}/labels/{label}"), "reconsider")
    repo.say(pulls["its title"], "/precedent review")
    assert gateway.after(edit("its title", title="chore(deps): again"))["note"] == "skipped: nothing is new"
    assert [repo.status(pull) for pull in pulls.values()] == ["success"] + ["failure"] * 4

    # A skip does not carry an earlier verdict over to a later push.
    repo.push(pulls["its title"], "read.go", go(FAULT.format("later")))
    repo.say(pulls["its title"], "/precedent dismiss read.go:5")
    assert repo.status(pulls["its title"]) == "pending"


def test_a_clean_pull_request_does_not_open_the_gate_for_another_with_its_head(acme):
    repo = acme.add_repo("stacked", {"read.go": go(CLEAN), "other.go": go(CLEAN)})
    whole, _ = repo.open("read.go", go(ONE))
    branch = whole["head"]["ref"]
    repo.call("POST", "branches", new_branch_name="lower", old_branch_name=branch)
    repo.push(whole, "other.go", go("\td()"))
    job = acme.gateway.after(lambda: repo.call("POST", "pulls", head=branch, base="lower", title="The upper part"))
    assert job["note"].startswith("Review complete: no findings")
    assert repo.status(whole) == "failure"

    repo.say(whole, "/precedent dismiss read.go:5")
    assert repo.status(whole) == "success"


def test_a_repository_that_is_off_gets_no_job(acme):
    def ignored():
        return acme.gateway.metric("precedent_webhooks_total", "ignored")

    repo = acme.add_repo("dormant", {"read.go": go(CLEAN)})
    before = ignored()
    repo.propose("read.go", go(ONE))
    eventually(lambda: ignored() > before, "the webhook")
    assert [job for job in acme.gateway.jobs() if "dormant" in job["repo"]] == []


def test_a_folders_ignore_list_hides_its_files_from_another_folders_review_and_from_an_organisations_sync(lab):
    model = Reader(lab)
    acme = Organisation(lab, model.url, generation__context_tokens=32768, review__two_passes=True)
    standard = {".precedent.toml": "effort = 'standard'"}
    shown = acme.add_repo("shown", BASE | standard)
    hidden = acme.add_repo("hidden", BASE | standard | {"cmd/.precedentignore": "show*\n"})
    acme.gitea.call("author", "POST", "/orgs/acme/repos", name="empty")
    for repo, findings in [(shown, 1), (hidden, 0)]:
        model.prompts.clear()
        pull, _ = repo.open("load.go", CHANGE["load.go"])
        assert len(repo.findings(pull)) == findings
        assert ("load(name).Size" in "".join(model.prompts)) == bool(findings)

    acme.gateway.stop()
    for repo in (shown, hidden):
        pull = repo.propose("cmd/show.go", go(ONE), is_edit=False)
        comments = [{"path": "cmd/show.go", "new_position": 5, "body": "Please check the error of this call."}]
        repo.call("POST", f"pulls/{pull['number']}/reviews", user="reviewer", event="COMMENT", comments=comments)
    env = environment(acme.access | {"profile": "tiny", "data_dir": lab.folder / "synced"})
    lines = run(BINARY, "history", "sync", f"{acme.api.url}/acme", env=env).stdout.splitlines()
    assert len(lines) == 2
    assert "acme/hidden: 0 comments added" in lines[0]
    assert "1 on ignored files" in lines[0]
    assert "acme/shown: 1 comment added" in lines[1]


@both
def test_a_label_skips_a_review_on_the_other_forges(lab, start, kind):
    rollout = lab.write("rollout.toml", "[[repos]]\nmatch = ['*']\ncommit_status = 'info'\nskip.labels = ['no-review']")
    forge, gateway, _ = start(kind, rollout__file=rollout)
    forge.labels = ["no-review"]
    opened(forge, gateway, {"read.go": go(ONE, CLEAN, CLEAN)})
    assert (gateway.jobs("review")[0]["note"], forge.own_status("work")) == ("skipped: for a label", "pending")
