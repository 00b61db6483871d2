"""The chart on a real node: an upgrade from 0.1.0 under load, and the loss of each pod in mid-review.

The embedder and Qdrant are real, and a scripted model on this machine generates and refines. All tests but the
first share one release, and each leaves it working.
"""

import base64
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import images
import pytest
from chart import RELEASE, secret
from delivery import environment
from lab import BINARY, ROLES, ROOT, Lab, eventually, run
from one_node import HOST, OneNodeCluster
from servers import MESSAGE, Hub, ScriptedModel, diff_of, serve

REPO = "--repo=git.example.com/acme/widgets"
NAMES = (f"file{number}.go" for number in itertools.count())
CALLERS = 2
HUNKS = 6
TRUST = "host all all samenet trust"


class Release:
    """The chart's release, and a client outside the cluster that calls the gateway's Service."""

    def __init__(self, lab, cluster, more_values=()):
        self.lab = lab
        self.cluster = cluster
        self.model = ScriptedModel()
        model_url = serve(lab, self.model.handler, (HOST, 0))
        self.values = {
            "profile": "tiny",
            "models": {"hubUrl": serve(lab, Hub, (HOST, 0))},
            "generation": {"backend": "external", "url": f"{model_url}/v1", "model": "scripted"},
            "qdrant": {"image": cluster.load(images.qdrant())},
            # Two of these pods do not fit on the node, however many cores it has.
            "embedding": {"resources": {"requests": half_of(cluster), "limits": None}},
            **dict(more_values),
        }
        self.new_image = {"image": cluster.load(images.precedent())}
        lab.callback(self.uninstall)
        lab.callback(self.model.open.set)

    def upgrade_under_load(self):
        """Installs 0.1.0, gives it data, and upgrades it to this checkout while reviews run."""
        images.unpack_release("0.1.0", self.lab.folder, "helm")
        old_image = {"image": self.cluster.load(images.release("0.1.0"))}
        self.helm("install", old_image, chart=self.lab.folder / "helm/precedent")
        self.connect()
        self.cli("history", "import", "examples/history.jsonl")
        self.before_upgrade = self.review()
        self.during_upgrade = reviews_during(self, self.upgrade)

    def upgrade(self, *layers):
        self.helm("upgrade", self.new_image, *layers)
        self.wait_for_pods()

    def uninstall(self):
        self.lab.write("events.log", self.cluster.kubectl("get", "events").stdout)
        self.cluster.helm("uninstall", "--wait", "--cascade=foreground", "--ignore-not-found")
        self.cluster.kubectl("delete", "pods,persistentvolumeclaims", "--all")

    def helm(self, command, *layers, **options):
        self.cluster.helm(command, "--wait", "--timeout=280s", layers=[self.values, *layers], **options)

    def connect(self):
        address = self.cluster.get("service", f"{RELEASE}-gateway")["spec"]["clusterIP"]
        token = base64.b64decode(self.cluster.get("secret", f"{RELEASE}-auth")["data"]["token"]).decode()
        self.env = environment({"server": f"{address}:7320", "token": token})
        self.wait_for_gateway()

    def wait_for_gateway(self):
        eventually(lambda: self.run("history", "stats", code=None).returncode == 0, "the gateway's Service")

    def run(self, *args, **options):
        return run(BINARY, *args, "--format=json", env=self.env, cwd=ROOT, **options)

    def cli(self, *args, **options):
        return json.loads(self.run(*args, **options).stdout)

    def review(self):
        """Reviews files that no earlier review has had, so that the model is asked."""
        return self.cli("review", "--diff=-", REPO, input=diff_of(itertools.islice(NAMES, HUNKS)), code=None)

    def wait_for_pods(self):
        workloads = [f"deployment/{RELEASE}-{role}" for role in ROLES] + [f"statefulset/{RELEASE}-qdrant"]
        for workload in workloads:
            self.cluster.kubectl("rollout", "status", workload, "--timeout=280s")
        eventually(lambda: "Terminating" not in self.cluster.kubectl("get", "pods").stdout, "the old pods to end")
        self.wait_for_gateway()


def half_of(cluster):
    cores = int(cluster.get("node", "node")["status"]["allocatable"]["cpu"])
    return {"cpu": f"{cores * 500}m"}


def assert_whole(review):
    assert review["status"] == "complete", f"{review['id']}: {review['problems']}"
    assert [finding["message"] for finding in review["findings"]] == [MESSAGE] * HUNKS
    assert all(finding["suggestion"] and finding["precedents"] for finding in review["findings"])


def assert_stored(release, review):
    assert release.cli("review", f"--id={review['id']}", code=None)["findings"] == review["findings"]


def reviews_during(release, action):
    """Returns the results of reviews that run one after another, from a few callers, for as long as `action` takes."""
    is_over = threading.Event()

    def review_until_over():
        results = [release.review()]
        while not is_over.wait(0.5):
            results.append(release.review())
        return results

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(review_until_over) for _ in range(CALLERS)]
        try:
            action()
        finally:
            is_over.set()
    return [result for caller in callers for result in caller.result()]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("cluster")) as lab:
        yield OneNodeCluster(lab)


@pytest.fixture(scope="module")
def release(tmp_path_factory, cluster):
    with Lab(tmp_path_factory.mktemp("release")) as lab:
        release = Release(lab, cluster)
        release.upgrade_under_load()
        yield release


def assert_upgraded(release, reviews):
    for review in [release.before_upgrade, release.review()]:
        assert_whole(review)
        assert_stored(release, review)
    for review in reviews:
        # A gateway of 0.1.0 does not wait for the one embedder, which stops before its successor starts.
        assert {problem["stage"] for problem in review["problems"]} <= {"embedding"}, review["problems"]
        assert len(review["findings"]) == HUNKS
        assert_stored(release, review)
    for pod in [pod for role in ROLES for pod in release.cluster.pods(role)]:
        assert pod["spec"]["containers"][0]["image"] == images.precedent()
        assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    assert "Downloading" not in release.cluster.kubectl("logs", f"deployment/{RELEASE}-embedding").stdout


def test_two_gateways_on_postgresql_refuse_no_review_in_an_upgrade_and_spoil_none_in_a_restart(lab, cluster):
    cluster.load(image := images.postgres())
    start = f"initdb --pgdata=/tmp/data --encoding=UTF8 && echo '{TRUST}' >> /tmp/data/pg_hba.conf"
    start += " && exec postgres -D /tmp/data --listen_addresses='*'"
    database = ["postgres", "--namespace=default"]
    options = [f"--image={image}", "--image-pull-policy=Never", "--port=5432", "--expose"]
    cluster.kubectl("run", *database, *options, "--", "sh", "-c", start)
    lab.callback(cluster.kubectl, "delete", "pod", *database)
    cluster.create([secret("postgres", {"url": "postgres://postgres@postgres.default/postgres"})])

    gateways = {"replicas": 2, "resources": {"requests": {"cpu": "50m"}}}
    store = {"backend": "postgres", "urlSecret": {"name": "postgres"}}
    release = Release(lab, cluster, {"gateway": gateways, "store": store})
    release.upgrade_under_load()
    assert_upgraded(release, release.during_upgrade)

    def restart():
        cluster.kubectl("rollout", "restart", "deployment")
        release.wait_for_pods()

    reviews = reviews_during(release, restart)
    print(f"{len(release.during_upgrade)} reviews ran during the upgrade, and {len(reviews)} during the restart")
    for review in reviews:
        assert_whole(review)


def test_an_upgrade_on_sqlite_refuses_reviews_for_a_moment_and_cuts_none_short(release):
    refused = [review for review in release.during_upgrade if review["status"] == "failed"]
    taken = [review for review in release.during_upgrade if review["status"] != "failed"]
    print(f"{len(taken)} reviews ran during the upgrade, and {len(refused)} were refused")
    for review in refused:
        assert review["files"] == []
        assert "check that it is running" in review["problems"][0]["message"]
    assert taken
    assert_upgraded(release, taken)


def test_helm_test_passes(release):
    output = release.cluster.helm("test", "--logs").stdout
    assert "0 failed" in output
    assert MESSAGE in output


def test_the_gateway_is_an_ordinary_user_with_git_and_can_write_only_its_volumes(release):
    def in_gateway(*command, code=0):
        return release.cluster.kubectl("exec", f"deployment/{RELEASE}-gateway", "--", *command, code=code)

    assert in_gateway("id", "--user").stdout == "65532\n"
    assert "Read-only file system" in in_gateway("touch", "/home/precedent/file", code=1).stderr
    in_gateway(
        "sh", "-ec", "git init --quiet --bare /var/cache/precedent-git/probe; rm -r /var/cache/precedent-git/probe"
    )


def review_while_deleting(release, component, *flags):
    """Deletes a component's pod while a review waits for the model, and lets the review go on once it is ending."""
    [pod] = release.cluster.pods(component)
    name = pod["metadata"]["name"]
    asked = len(release.model.prompts)
    release.model.open.clear()

    def is_ending():
        logs = release.cluster.kubectl("logs", name, code=None)
        pods = [other["metadata"]["uid"] for other in release.cluster.get("pods")["items"]]
        return "draining" in logs.stdout or pod["metadata"]["uid"] not in pods

    with ThreadPoolExecutor() as pool:
        try:
            running = pool.submit(release.review)
            eventually(lambda: len(release.model.prompts) > asked, "the review to reach the model")
            release.cluster.kubectl("delete", "pod", name, "--wait=false", *flags)
            eventually(is_ending, f"{name} to stop")
        finally:
            release.model.open.set()
    release.wait_for_pods()
    return running.result()


@pytest.mark.parametrize("component", [*ROLES, "qdrant"])
def test_a_review_outlasts_the_deletion_of_any_pod(release, component):
    review = review_while_deleting(release, component)
    assert_whole(review)
    assert_stored(release, review)
    assert_whole(release.review())


def test_a_review_outlasts_the_only_generator_being_killed_under_its_calls(release):
    [pod] = release.cluster.pods("generation")
    container = pod["status"]["containerStatuses"][0]["containerID"].removeprefix("containerd://")
    asked = len(release.model.prompts)
    release.model.open.clear()
    with ThreadPoolExecutor() as pool:
        try:
            running = pool.submit(release.review)
            eventually(lambda: len(release.model.prompts) > asked, "the review to reach the model")
            run(*release.cluster.enter, "ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=KILL", container)
        finally:
            release.model.open.set()
    assert_whole(running.result())


def test_a_new_model_server_behind_a_service_gets_work_under_steady_load(release):
    """The servers are on this machine, and keep their connections as vLLM does."""
    models = [ScriptedModel(), ScriptedModel()]

    def add_endpoint(index):
        handler = type("KeepAlive", (models[index].handler,), {"protocol_version": "HTTP/1.1"})
        port = int(serve(release.lab, handler, (HOST, 0)).rsplit(":", 1)[1])
        metadata = {"name": f"model-{index}", "labels": {"kubernetes.io/service-name": "model"}}
        endpoint = {"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "metadata": metadata}
        endpoint |= {"addressType": "IPv4", "endpoints": [{"addresses": [HOST]}], "ports": [{"name": "", "port": port}]}
        release.cluster.create([endpoint])

    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "model"}, "spec": {"ports": [{"port": 80}]}}
    release.cluster.create([service])
    add_endpoint(0)
    release.upgrade({"generation": {"url": "http://model/v1"}})
    for _ in range(3):
        assert_whole(release.review())

    add_endpoint(1)
    models[0].prompts.clear()
    for _ in range(8):
        assert_whole(release.review())
    assert len(models[1].prompts) > len(models[0].prompts) / 3
    release.upgrade()
