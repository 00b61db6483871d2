"""The chart: what a real API server makes of it, and whether its pods review a change."""

import base64
import json
import re
import tomllib

import postgres
import pytest
import yaml
from chart import (
    SERVICE_TOKEN,
    SMALL,
    auth_secret,
    authorities,
    find,
    of_kind,
    parse,
    render,
    secret,
    template,
    tls_secret,
)
from cluster import Cluster
from lab import CHART, ROLES, ROOT, Lab, http, run
from node import QDRANT, Node
from servers import MESSAGE, Hub, ScriptedModel, serve

VALUE_FILES = sorted(path.name for path in CHART.glob("values*.yaml"))
REPO = "git.example.com/acme/widgets"
# Most of what no value file turns on.
OPTIONS = {
    "image": {"registry": "registry.example.com/mirror/", "tag": "1.2", "pullSecrets": ["pull"]},
    "privateCa": {"configMap": "corporate-ca"},
    "models": {"hubUrl": "https://hub.example.com", "hubTokenSecret": {"name": "hub"}},
    "gitlab": {"url": "https://git.example.com", "tokenSecret": {"name": "gitlab"}},
    "github": {"appId": "12", "appKeySecret": {"name": "app"}, "webhookSecret": {"name": "app"}},
    "webhooks": {"ingress": {"enabled": True, "host": "hooks.example.com"}, "installationUrlSecret": {"name": "news"}},
    "mattermost": {"url": "https://chat.example.com", "tokenSecret": {"name": "chat"}, "channels": {"*": ["a.com/*"]}},
    "sync": {"repos": ["https://git.example.com/acme/widgets"], "full": True, "nodeSelector": {"pool": "cpu"}},
    "gateway": {
        "service": {"type": "LoadBalancer", "annotations": {"a": "b"}},
        "ingress": {"enabled": True, "className": "nginx", "host": "precedent.example.com", "tlsSecret": "public"},
    },
    "embedding": {"gpu": {"count": 1, "runtimeClassName": "nvidia"}, "nodeSelector": {"pool": "gpu"}},
    "search": {"env": [{"name": "RAYON_NUM_THREADS", "value": "1"}], "podLabels": {"a": "b"}, "maxUnavailable": "50%"},
    "refinement": {"backend": "builtin", "podAnnotations": {"a": "b"}},
    "monitoring": {"serviceMonitor": {"labels": {"release": "stack"}}, "alerts": {"labels": {"release": "stack"}}},
    "networkPolicy": {
        "callers": [{"namespaceSelector": {"matchLabels": {"team": "ci"}}}],
        "webhookSenders": [{"namespaceSelector": {"matchLabels": {"team": "ingress"}}}],
        "restrictEgress": True,
        "egress": [{"ports": [{"port": 5432}]}],
    },
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("cluster")) as lab:
        yield Cluster(lab)


def pods_of(objects):
    """Returns the pods that controllers would ask for. Pod security refuses only pods, and not their owners."""
    for owner in of_kind(objects, "Deployment", "StatefulSet", "CronJob"):
        pod = json.loads(json.dumps(owner["spec"].get("jobTemplate", owner)["spec"]["template"])) | {
            "apiVersion": "v1",
            "kind": "Pod",
        }
        pod["metadata"]["name"] = owner["metadata"]["name"]
        for claim in owner["spec"].get("volumeClaimTemplates", []):
            pod["spec"]["volumes"].append({**claim["metadata"], "persistentVolumeClaim": {"claimName": "any"}})
        yield pod


@pytest.mark.parametrize(
    "layers", [[name] for name in VALUE_FILES] + [["values-production.yaml", OPTIONS]], ids=[*VALUE_FILES, "options"]
)
def test_the_api_server_accepts_it_under_restricted_pod_security(cluster, lab, layers):
    objects = render(lab, *layers)
    cluster.create([*objects, *pods_of(objects)], "--dry-run=server")
    for role in ROLES:
        for kind in ("Deployment", "Service", "PodDisruptionBudget", "NetworkPolicy"):
            find(objects, kind, f"precedent-{role}")


def test_the_api_server_does_refuse_a_pod_that_is_less_restricted(cluster, lab):
    pods = list(pods_of(render(lab, {"securityContext": {"allowPrivilegeEscalation": True}})))
    assert 'violates PodSecurity "restricted' in cluster.create(pods, "--dry-run=server", code=1).stderr


def test_the_plain_manifests_apply_with_kustomize(cluster):
    applied = cluster.kubectl(
        "apply", "-k", ROOT / "k8s", "-n", "precedent", "--dry-run=server", "--warnings-as-errors"
    )
    assert "configmap/precedent-dashboards" in applied.stdout
    assert applied.stdout.count("deployment.apps/") == 5


def test_a_gpu_goes_only_to_a_pod_that_runs_a_model(lab):
    pods = {pod["metadata"]["name"]: pod["spec"] for pod in pods_of(render(lab, "values-production.yaml", OPTIONS))}
    images = {name: spec["containers"][0]["image"] for name, spec in pods.items()}
    with_gpu = {name for name, spec in pods.items() if "nvidia.com/gpu" in spec["containers"][0]["resources"]["limits"]}
    assert with_gpu == {"precedent-embedding", "precedent-refinement", "precedent-vllm"}
    assert with_gpu == {name for name, spec in pods.items() if "tolerations" in spec}
    assert with_gpu - {"precedent-vllm"} == {name for name, image in images.items() if image.endswith("-cuda:1.2")}
    assert all(image.startswith("registry.example.com/mirror/") for image in images.values())
    assert pods["precedent-embedding"]["runtimeClassName"] == "nvidia"


@pytest.mark.parametrize(
    ("layers", "surge"),
    [(["values-cpu.yaml"], 0), (["values-cpu.yaml", {"models": {"volume": {"accessMode": "ReadWriteMany"}}}], 1)],
    ids=["one node", "any node"],
)
def test_a_pod_that_is_bound_to_one_node_stops_before_its_successor_starts(lab, layers, surge):
    strategy = find(render(lab, *layers), "Deployment", "precedent-generation")["spec"]["strategy"]
    assert strategy["rollingUpdate"]["maxSurge"] == surge


def test_the_recommended_values_need_one_card_and_their_webhook_lines_work(lab):
    text = (CHART / "values-80gb.yaml").read_text()
    uncommented = re.sub(r"^# ", "", text[text.index("# github:") :], flags=re.M)
    objects = render(lab, "values-80gb.yaml", yaml.safe_load(uncommented))
    limits = [pod["spec"]["containers"][0]["resources"]["limits"] for pod in pods_of(objects)]
    assert sum(limit.get("nvidia.com/gpu", 0) for limit in limits) == 1
    find(objects, "Ingress", "precedent-webhooks")
    for role, reasoning in [("generation", "low"), ("refinement", "off")]:
        settings = tomllib.loads(find(objects, "ConfigMap", f"precedent-{role}")["data"]["config.toml"])[role]
        assert (settings["model"], settings["reasoning"]) == ("Qwen/Qwen3.8-27B-FP8", reasoning)


def test_the_recommended_values_start_and_pass_the_helm_test(lab):
    node = Node(lab, [*render(lab, "values-80gb.yaml", SMALL), auth_secret()]).start()
    [vllm] = node.of("vllm")
    serve(lab, ScriptedModel(vllm.container["args"][0], SERVICE_TOKEN).handler, (vllm.address, 8000))
    assert MESSAGE in node.helm_test()


def test_only_the_gateway_gets_the_roll_out_file_and_restarts_for_it(lab):
    text = '[[repos]]\nmatch = ["*"]\nmode = "shadow"\n'
    before = render(lab, "values-cpu.yaml")
    after = render(lab, "values-cpu.yaml", {"rollout": text, "auth": {"alsoAllow": ["report"]}})
    files = find(after, "ConfigMap", "precedent-gateway")["data"]
    assert files["rollout.toml"] == text
    assert tomllib.loads(files["config.toml"])["rollout"]["file"].endswith("/rollout.toml")
    for role, restarts in [("gateway", True), ("generation", False)]:
        old, new = (find(objects, "Deployment", f"precedent-{role}")["spec"]["template"] for objects in (before, after))
        assert (old["metadata"] != new["metadata"]) == restarts
    tokens = base64.b64decode(find(after, "Secret", "precedent-auth")["data"]["tokens.toml"]).decode()
    assert {"post", "report"} <= set(tomllib.loads(tokens)["token"][0]["allow"])


def test_the_refiner_follows_what_is_asked_of_the_generators_server(lab):
    asked = {"reasoning": "low", "reasoningTokens": 2_000_000, "extraBody": {"stop": ["a"]}}
    rendered = template(lab, {"generation": {"backend": "vllm"} | asked}).stdout
    for role in "generation", "refinement":
        assert f'{role}.reasoning = "low"' in rendered
        assert f'{role}.reasoning_tokens = "2000000"' in rendered
        assert rf'{role}.extra_body = "{{\"stop\":[\"a\"]}}"' in rendered
    assert "context_tokens" not in rendered


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"gateway": {"replicas": 2}}, "cannot share SQLite"),
        ({"gateway": {"autoscaling": {"mode": "hpa"}}}, "cannot share SQLite"),
        ({"search": {"replicas": 2}, "qdrant": {"backend": "embedded"}}, "cannot share embedded Qdrant"),
        ({"store": {"backend": "postgres"}}, "store.urlSecret.name"),
        ({"gitea": {"webhookSecret": {"name": "a"}}}, "gitea.tokenSecret"),
        ({"image": {"repository": "example.com:5000/precedent:2"}}, "give that as image.tag"),
        ({"image": {"tag": "2@sha256:0"}}, "set image.cudaTag too"),
        ({"github": {"appId": "1"}}, "github.appKeySecret"),
        ({"mattermost": {"url": "https://chat.example.com"}}, "mattermost.channels"),
        ({"webhooks": {"ingress": {"enabled": True, "host": "a"}}}, "webhookSecret"),
        ({"qdrant": {"url": "http://qdrant:6334"}}, "qdrant.backend=external"),
        ({"qdrant": {"replicationFactor": 2}}, "above qdrant.replicas"),
        ({"generation": {"url": "http://vllm/v1", "model": "m"}}, "generation.backend=external"),
        ({"generation": {"backend": "vllm", "model": "m"}}, "vllm.model"),
        ({"generation": {"autoscaling": {"mode": "keda"}}}, "keda.prometheusUrl"),
        ({"models": {"offline": True}}, "models.volume.existingClaim"),
        ({"tls": {"mutual": True}}, "tls.existingSecret"),
        ({"generation": {"gpu": None}}, "gpu"),
        ({"generation": {"replica": 2}}, "replica"),
        ({"settings": {"review": {"timeout": 30}}}, "timeout"),
    ],
)
def test_values_that_cannot_work_are_refused(lab, values, cause):
    assert cause in template(lab, values, code=1).stderr


def test_an_upgrade_goes_through_whole_or_is_refused_before_it_starts(cluster, lab):
    cluster.helm("install")
    lab.callback(cluster.helm, "uninstall")
    for layers in (["values-cpu.yaml"], ["values-production.yaml"], ["values-production.yaml", OPTIONS]):
        cluster.helm("upgrade", layers=layers)
    for values, cause in [({"replicas": 2}, "cannot lose pods"), ({"volume": {"size": "20Gi"}}, "cannot change")]:
        assert cause in cluster.helm("upgrade", layers=["values-production.yaml", {"qdrant": values}], code=1).stderr


def test_the_installed_services_pass_the_helm_test_on_real_models(cluster, lab):
    layers = ["values-cpu.yaml", SMALL, {"auth": {"existingSecret": ""}}]
    cluster.helm("install", layers=layers)
    lab.callback(cluster.helm, "uninstall")

    def stored():
        found = cluster.kubectl("get", "deployments,services,configmaps,secrets", "--output=json").stdout
        return json.loads(found)["items"] + parse(cluster.helm("get hooks").stdout)

    tokens = find(stored(), "Secret", "precedent-auth")["data"]
    cluster.helm("upgrade", "--set=settings.review.max_findings=3", layers=layers)
    assert find(stored(), "Secret", "precedent-auth")["data"] == tokens

    node = Node(lab, stored()).start()
    output = node.helm_test()
    print(output)
    assert "0 failed, 0 warnings" in output
    assert "Review complete" in output
    assert output.count("SmolLM2-135M-Instruct is loaded") == 2


def test_the_production_values_review_over_mutual_tls_and_postgresql(lab, authority):
    # The embedding pods fill their own claim, from a hub that only the private authority vouches for.
    values = {
        "profile": "tiny",
        "privateCa": {"configMap": "corporate-ca"},
        "models": {"hubUrl": serve(lab, Hub, authority=authority)},
        **({} if QDRANT else {key: SMALL[key] for key in ("qdrant", "search")}),
    }
    supplied = [
        auth_secret(),
        tls_secret(authority),
        secret("precedent-postgres", {"url": postgres.start(lab, authority)}),
        authorities("corporate-ca", authority),
    ]
    node = Node(lab, render(lab, "values-production.yaml", values) + supplied).start()
    for pod in node.of("vllm"):
        serve(lab, ScriptedModel(pod.container["args"][0], SERVICE_TOKEN).handler, (pod.address, 8000))
    assert "".join(lab.log(pod.name) for pod in node.of("embedding")).count("Downloading") == 1

    output = node.helm_test()
    print(output)
    assert "PostgreSQL at localhost" in output
    assert output.count("(2 replicas)") >= 3
    assert MESSAGE in output

    # What one gateway stored, the other recalls after it has died.
    node.client("history", "import", "/examples/history.jsonl")
    [first] = [pod for pod in node.of("gateway") if pod.metric("precedent_grpc_duration_seconds_count", "/Import")]
    node.kill(first)
    review = node.client("review", "--diff=/examples/change.diff", f"--repo={REPO}")
    assert review["context"] == ["history"]
    assert review["findings"][0]["precedents"]

    [search, *_] = node.of("search")
    run("grpcurl", "-insecure", "-connect-timeout=2", f"{search.address}:7322", "list", code=1)
    assert "peer sent no certificates" in lab.log(search.name)
    for pod in node.of("qdrant"):
        [collection] = ask_qdrant(pod, "/collections")["collections"]
        layout = ask_qdrant(pod, f"/collections/{collection['name']}/cluster")
        assert (layout["shard_count"], len(layout["local_shards"]), len(layout["remote_shards"])) == (3, 2, 4)
        assert "Telemetry reporting disabled" in lab.log(pod.name)


def ask_qdrant(pod, path):
    return json.loads(http(f"http://{pod.address}:6333{path}", headers={"api-key": SERVICE_TOKEN}))["result"]


@pytest.mark.parametrize("trusted", [True, False])
def test_an_external_model_server_gets_its_key_only_if_its_authority_is_trusted(lab, authority, trusted):
    model = ScriptedModel(key="the-key")
    values = {"generation": {"apiKeySecret": {"name": "model"}}, "privateCa": {"configMap": "ca" if trusted else ""}}
    supplied = [auth_secret(), secret("model", {"api-key": "the-key"}), authorities("ca", authority)]
    node = Node(lab, render(lab, SMALL, model.values(lab, authority), values) + supplied).start()
    review = node.client("review", "--diff=/examples/change.diff", code=0 if trusted else 3)
    assert len(model.headers) == (3 if trusted else 0)
    assert trusted or "its authority" in review["problems"][0]["message"]
