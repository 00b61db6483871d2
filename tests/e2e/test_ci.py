"""The action and the CI examples: their shell lines, run in a real checkout against a real gateway."""

import json
import os
import re

import pytest
import yaml
from chart import TOKEN
from lab import BINARY, ROOT, free_port, run
from servers import MESSAGE, ScriptedModel

EXAMPLES = ROOT / "examples/ci"
BEFORE = "func read(path string) {\n}\n"
AFTER = "func read(path string) {\n\tfile, _ := os.Open(path)\n}\n"


class Job:
    """A pull request, checked out as a merge with a main branch that has moved on and shifted its lines."""

    def __init__(self, lab, authority):
        self.lab = lab
        self.cwd = lab.folder / "checkout"
        self.cwd.mkdir()
        self.env = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "HOME": str(lab.folder), "PRECEDENT_TOKEN": TOKEN}
        lab.write(".gitconfig", "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
        self.shell("git init && git remote add origin https://git.example.com/acme/widgets.git")
        self.fork = self.commit("package a\n\n\n\n" + BEFORE)
        self.base = self.commit("// Moved.\npackage a\n\n\n\n" + BEFORE)
        self.shell(f"git update-ref refs/remotes/origin/main HEAD && git checkout --detach {self.fork}")
        self.head = self.commit("package a\n\n\n\n" + AFTER)
        self.shell("git update-ref refs/pull/7/head HEAD && git merge --no-edit main")

        issued = authority.issue_cert("localhost")
        self.address = f"localhost:{free_port()}"
        self.ca = str(lab.write("ca.crt", authority.cert_pem.bytes()))
        tokens = f"[[token]]\nname = 'ci'\nsecret = '{TOKEN}'\nrepos = ['*']\nallow = ['review']\n"
        settings = {
            "AUTH__TOKENS_FILE": lab.write("tokens.toml", tokens),
            "TLS__CERT_FILE": lab.write("tls.crt", issued.cert_chain_pems[0].bytes()),
            "TLS__KEY_FILE": lab.write("tls.key", issued.private_key_pem.bytes()),
            "GENERATION__URL": ScriptedModel().values(lab)["generation"]["url"],
            "GENERATION__MODEL": "scripted",
            "DATA_DIR": lab.folder / "data",
        }
        env = {**os.environ, **{f"PRECEDENT_{key}": str(value) for key, value in settings.items()}}
        listen = f"--listen={self.address.replace('localhost', '127.0.0.1')}"
        lab.start("gateway", BINARY, "serve", "all", "--profile=tiny", listen, env=env)
        lab.wait_for("gateway", lambda: "ready" in lab.log("gateway"))
        self.server = {"PRECEDENT_SERVER": f"https://{self.address}", "PRECEDENT_TLS__CA_FILE": self.ca}

    def shell(self, script, code=0, **env):
        return run("bash", "-eo", "pipefail", "-c", script, cwd=self.cwd, env=self.env | env, code=code).stdout

    def commit(self, content):
        (self.cwd / "read.go").write_text(content)
        return self.shell("git add . && git commit --quiet --message Change && git rev-parse HEAD").strip()

    def action(self, github, code=0, **inputs):
        """Runs action.yml's step, with the only kind of expression that it has: `a || b`."""
        action = yaml.safe_load((ROOT / "action.yml").read_text())
        inputs = {"server": f"https://{self.address}", "token": TOKEN, "ca-file": self.ca, **inputs}
        known = {f"inputs.{name}": inputs.get(name, spec.get("default", "")) for name, spec in action["inputs"].items()}
        known |= {f"github.{name}": value for name, value in github.items()}
        [step] = action["runs"]["steps"]
        choices = {name: text.strip("${ }").split(" || ") for name, text in step["env"].items()}
        env = {name: next(filter(None, map(known.get, names)), "") for name, names in choices.items()}
        runner = {"ACTION_PATH": ROOT, "EVENT_NAME": github["event_name"], "STEP_SUMMARY": self.lab.folder / "summary"}
        return self.shell(step["run"], code, **env, **{f"GITHUB_{name}": str(value) for name, value in runner.items()})


@pytest.fixture
def job(lab, authority):
    return Job(lab, authority)


def test_the_action_annotates_the_branchs_own_line(job):
    event = {"event_name": "pull_request", "sha": "HEAD"}
    event |= {"event.pull_request.base.sha": job.base, "event.pull_request.head.sha": job.head}
    assert job.action(event).startswith("::warning file=read.go,line=6,")
    job.action(event, code=1, **{"fail-on": "warning", "format": "sarif", "output": "a b.sarif"})
    assert len(json.loads((job.cwd / "a b.sarif").read_text())["runs"][0]["results"]) == 1
    assert job.action(event, format="markdown") == ""
    assert "read.go" in (job.lab.folder / "summary").read_text()
    assert "::error" in job.action(event, code=3, token="not-the-right-token")


def test_the_action_passes_on_each_file_of_lint_results(job):
    event = {"event_name": "push", "event.before": job.fork, "sha": job.head}
    (job.cwd / "a b.sarif").write_text('{"runs": []}')
    assert "line=6," in job.action(event, **{"lint-results": "a b.sarif\n\n"})
    job.action(event, code=2, **{"lint-results": "a b.sarif\nmissing.sarif"})


def test_the_action_reviews_a_push_whatever_came_before(job):
    for before in (job.fork, "0" * 40):
        assert "line=6," in job.action({"event_name": "push", "event.before": before, "sha": job.head})


def test_the_gitlab_job_writes_its_report(job):
    review = yaml.safe_load((EXAMPLES / "gitlab.yml").read_text())["review"]
    request = {
        "PROJECT_URL": "https://git.example.com/acme/widgets",
        "DIFF_BASE_SHA": job.fork,
        "SOURCE_BRANCH_SHA": job.head,
    }
    job.shell(
        "\n".join(review["script"]),
        **job.server,
        **{f"CI_MERGE_REQUEST_{key}": value for key, value in request.items()},
    )
    [found] = json.loads((job.cwd / review["artifacts"]["reports"]["codequality"]).read_text())
    assert found["location"]["lines"]["begin"] == 6
    assert MESSAGE in job.shell("\n".join(review["after_script"]))

    baseline = yaml.safe_load((EXAMPLES / "gitlab.yml").read_text())["review-baseline"]
    job.shell("\n".join(baseline["script"]))
    assert json.loads((job.cwd / baseline["artifacts"]["reports"]["codequality"]).read_text()) == []


def test_the_gitea_step_fetches_and_reviews(job):
    [step] = yaml.safe_load((EXAMPLES / "gitea.yml").read_text())["jobs"]["review"]["steps"]
    env = {"GITEA_TOKEN": "unused", "CLONE_URL": f"file://{job.cwd}", "BASE": job.base, "NUMBER": "7"}
    assert set(step["env"]) <= {*env, *job.env, *job.server}
    assert "read.go:6: warning" in job.shell(step["run"], **job.server, **env, TMPDIR=str(job.lab.folder))


def test_the_jenkins_step_writes_its_report(job):
    [line] = re.findall(r"sh '(.*)'", (EXAMPLES / "Jenkinsfile").read_text())
    job.shell(line, **job.server, CHANGE_TARGET="main")
    assert MESSAGE in (job.cwd / "precedent.sarif").read_text()


def test_grpcurl_alone_reviews_and_never_passes_falsely(job):
    script = f"{EXAMPLES}/grpcurl.sh {job.address}"
    assert (
        json.loads(job.shell(f"{script} origin/main -cacert {job.ca}"))["review"]["findings"][0]["message"] == MESSAGE
    )
    job.shell(f"{script} no-such-branch -cacert {job.ca}", code=128)


def test_the_workflows_are_valid():
    examples = [EXAMPLES / name for name in ["github.yml", "github-sarif.yml", "gitea.yml"]]
    run("actionlint", *examples, ROOT / ".github/workflows/release.yml")


@pytest.mark.parametrize("overlays", [[], ["compose.gpu.yaml"], ["compose.24gb.yaml"]], ids=str)
def test_a_compose_file_has_valid_settings_and_tokens(lab, overlays):
    flags = [f"--file={ROOT / name}" for name in ["compose.yaml", *overlays]]
    config = run("docker-compose", *flags, "config", "--format=json", env={**os.environ, "PRECEDENT_TOKEN": TOKEN})
    config = json.loads(config.stdout)
    variables = {name: value for name, value in config["services"]["precedent"]["environment"].items() if value}
    variables |= {"PRECEDENT_AUTH__TOKENS_FILE": config["configs"]["tokens"]["file"]}
    variables |= {"PRECEDENT_DATA_DIR": str(lab.folder / "data"), "PRECEDENT_MODELS__DEVICE": "cpu"}
    variables |= {"PRECEDENT_METRICS__LISTEN": "127.0.0.1:0"}
    lab.start("gateway", BINARY, "serve", "gateway", "--listen=127.0.0.1:0", env={**os.environ, **variables})
    lab.wait_for("gateway", lambda: "ready" in lab.log("gateway"))
