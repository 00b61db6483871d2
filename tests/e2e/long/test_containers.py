"""The Dockerfile's images, and compose.yaml as the manual says to run it."""

import json
import os

import images
import pytest
from containers import Network, docker
from delivery import Clone, environment
from lab import BINARY, ROOT, eventually, http, run
from reader import BASE, CHANGE, read
from servers import Hub, ScriptedModel, serve

TOKEN = "a-token-for-the-tests"
REPO = "--repo=git.example.com/acme/widgets"
LOCKED_DOWN = ["--rm", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges"]


class Compose:
    """One project of compose.yaml, with its variables in an env file."""

    def __init__(self, lab, **variables):
        variables |= images.bases() | {"PRECEDENT_TOKEN": TOKEN, "PRECEDENT_IMAGE": "precedent-test/precedent:compose"}
        env_file = lab.write(".env", "".join(f"{name}={value}\n" for name, value in variables.items()))
        self.flags = [f"--env-file={env_file}", f"--project-name=precedent-test-{os.urandom(4).hex()}"]
        lab.callback(self.run, "down", "--volumes")
        lab.callback(lambda: lab.write("compose.log", self.run("logs")))

    def run(self, *args):
        return docker("compose", *self.flags, *args, cwd=ROOT)

    def up(self):
        self.run("up", "--detach", "--build")
        eventually(lambda: 'precedent_ready{role="all"} 1' in http("http://127.0.0.1:9464/metrics"), "the services")

    def client(self, *args, token=TOKEN, code=0):
        env = environment({"server": "localhost:7320", "token": token})
        return run(BINARY, *args, "--format=json", env=env, code=code, cwd=ROOT).stdout


@pytest.fixture(scope="module", autouse=True)
def built():
    """Fills the build cache, so that compose's own build ends within the time limit of a command."""
    images.build_precedent("cpu", ROOT, "cpu", images.bases())


@pytest.fixture
def host():
    """Gives the address that `host.docker.internal` stands for."""
    return docker("run", "--rm", "--add-host=host:host-gateway", images.base(), "getent", "hosts", "host").split()[0]


def for_containers(url, host):
    return url.replace(host, "host.docker.internal")


def test_compose_reviews_on_real_models_and_keeps_its_data_when_it_is_recreated(lab, host):
    hub = for_containers(serve(lab, Hub, (host, 0)), host)
    compose = Compose(lab, PRECEDENT_PROFILE="tiny", HF_ENDPOINT=hub)
    compose.up()
    assert compose.run("exec", "precedent", "id", "--user") == "65532"
    root = compose.run("exec", "precedent", "findmnt", "--noheadings", "--output=OPTIONS", "/")
    assert root.startswith("ro,")
    compose.client("history", "stats", token="not-the-token-of-the-tests", code=3)

    compose.client("history", "import", "examples/history.jsonl")
    review = json.loads(compose.client("review", "--diff=examples/change.diff", REPO))
    assert review["status"] == "complete"
    assert "history" in review["context"]
    assert review["usage"]["generation"]["output_tokens"] > 0

    compose.run("down")
    compose.up()
    assert "Downloading" not in compose.run("logs")
    assert json.loads(compose.client("review", f"--id={review['id']}"))["findings"] == review["findings"]
    assert "0 failed" in compose.run("exec", "precedent", "precedent", "doctor", "--server=localhost:7320")
    backup = ["sqlite3", "-readonly", "/var/lib/precedent/precedent.db", ".backup /tmp/backup.db"]
    compose.run("exec", "precedent", *backup)


def test_the_client_image_serves_a_checkout_to_compose_with_a_model_server_on_the_host(lab, host):
    client = images.client()
    model = ScriptedModel()
    model.answer = read
    compose = Compose(
        lab,
        PRECEDENT_PROFILE="tiny",
        HF_ENDPOINT=for_containers(serve(lab, Hub, (host, 0)), host),
        PRECEDENT_GENERATION__URL=for_containers(serve(lab, model.handler, (host, 0)), host) + "/v1",
        PRECEDENT_GENERATION__MODEL="scripted",
        PRECEDENT_GENERATION__CONTEXT_TOKENS=32768,
    )
    compose.up()
    clone = Clone(lab, BASE, lambda _: None)
    clone.push("work", CHANGE)

    # The checkout belongs to another user, as in a CI job.
    flags = ["--network=host", f"--volume={clone.folder}:/checkout:ro", "--workdir=/checkout"]
    flags += ["--env=PRECEDENT_SERVER=localhost:7320", f"--env=PRECEDENT_TOKEN={TOKEN}"]
    review = json.loads(docker("run", *LOCKED_DOWN, *flags, client, "review", REPO, "--base=main", "--format=json"))
    [finding] = review["findings"]
    assert (review["effort"], finding["verified"]) == ("standard", True)
    assert finding["evidence"][0]["path"] == "cmd/show all.go"

    inputs = dict.fromkeys(["CA_FILE", "OUTPUT", "FAIL_ON"], "") | {"FORMAT": "github", "TIMEOUT": "5m"}
    inputs |= {"IMAGE": client, "BASE": "main", "HEAD": "work", "GITHUB_EVENT_NAME": "pull_request"}
    clone.git("remote", "add", "origin", "https://git.example.com/acme/widgets.git")
    env = environment({"server": "localhost:7320", "token": TOKEN}) | inputs
    assert "::error file=load.go,line=5" in run(ROOT / "scripts/action", env=env, cwd=clone.folder).stdout


@pytest.mark.parametrize("image", [images.precedent, images.client])
def test_an_image_runs_as_an_ordinary_user_and_has_git(lab, image):
    flags = [*LOCKED_DOWN, f"--network={Network(lab).name}"]
    assert docker("run", *flags, image(), "--version") == run(BINARY, "--version").stdout.strip()
    assert docker("run", *flags, "--entrypoint=id", image(), "--user") == "65532"
    assert docker("run", *flags, "--entrypoint=git", image(), "--version").startswith("git version 2.")
