"""The five services under load, as a real Prometheus and a real Jaeger see them."""

import json
import math
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from chart import NAMESPACE, RELEASE, SMALL, auth_secret, find, of_kind, render, secret
from delivery import SECRET
from jaeger import Jaeger
from lab import ROLES, ROOT, Lab, eventually, free_port, http, run
from mock_forge import TOKEN
from mock_gitlab import GitLab
from node import Node
from reader import BASE, CHANGE, read
from servers import ScriptedModel, answer, diff_of

REPO = "git.example.com/acme/widgets"
# These panels' series come from NVIDIA's DCGM exporter, the kubelet and vLLM, and not from Precedent.
PANELS_WITHOUT_DATA = {"GPU use", "GPU memory", "CPU throttling", "vLLM's requests"}
# Only a built-in decoder has these, and the one here is scripted.
PANELS_WITHOUT_DATA |= {"Keys and values reserved", "Drafts accepted"}
VARIABLES = {"$namespace": NAMESPACE, "$release": RELEASE, "$window": "5m", "$__range": "6h"}
MONITORED = {
    "monitoring": {"serviceMonitor": {"enabled": True, "interval": "1s"}, "alerts": {"enabled": True}},
    "keda": {"prometheusUrl": "http://prometheus:9090"},
    "generation": {"autoscaling": {"mode": "keda", "minReplicas": 2}},
}


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    """Starts real embedding and search and a scripted decoder, and runs some sixty reviews of every size and ending."""
    with Lab(tmp_path_factory.mktemp("observability")) as lab:
        jaeger = Jaeger(lab)
        model = ScriptedModel()
        forge = GitLab(lab, BASE)
        named = {"name": "gitlab"}
        values = {"gitlab": {"url": forge.settings["gitlab__url"], "tokenSecret": named, "webhookSecret": named}}
        objects = render(lab, SMALL, MONITORED, model.values(lab), values, {"traces": {"url": jaeger.otlp}})
        node = Node(
            lab, [*objects, auth_secret(), secret("gitlab", {"token": TOKEN, "webhook-secret": SECRET})]
        ).start()
        query = start_prometheus(lab, node)
        node.client("history", "import", "/examples/history.jsonl")

        def review(paths):
            code = 3 if "prose.go" in paths else 0
            node.client("review", "--diff=-", f"--repo={REPO}", input=diff_of(paths), code=code)

        changes = [[f"{number}.go" for number in range(size)] for size in [1, 2, 3, 5] * 12 + [0, 12, 20, 60]]
        changes += [["prose.go"], ["prose.go", "a.go"]] * 4
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(review, changes))
        forge.gateway = f"http://{node.of('gateway')[0].address}:7325"
        forge.clone.push("work", CHANGE)
        forge.open("work")
        counted = f"sum(precedent_review_duration_seconds_count) == {len(changes) + 2}"
        eventually(lambda: query("sum(precedent_job_attempts_total) == 1"), "Prometheus to count the job", 60)
        model.answer = read
        result = node.client("review", f"--pr={forge.link(1)}", "--effort=standard")
        assert result["findings"][0]["verified"]
        node.client("feedback", result["findings"][0]["fingerprint"], "accepted", f"--repo={result['repo']}")
        model.answer = answer
        eventually(lambda: query(counted), "Prometheus to count every review", 60)
        eventually(lambda: query("sum(precedent_repo_feedback_total) == 1"), "Prometheus to count the feedback", 60)
        yield SimpleNamespace(lab=lab, node=node, objects=objects, query=query, jaeger=jaeger, model=model)


def start_prometheus(lab, node):
    """Scrapes what the ServiceMonitor selects, with the labels that the operator would give it."""
    [monitor] = of_kind(node.objects, "ServiceMonitor")
    [endpoint] = monitor["spec"]["endpoints"]
    wanted = monitor["spec"]["selector"]["matchLabels"].items()
    [service] = [
        service["spec"]
        for service in of_kind(node.objects, "Service")
        if wanted <= service["metadata"]["labels"].items()
    ]
    [name] = [port["targetPort"] for port in service["ports"] if port["name"] == endpoint["port"]]
    targets = [
        {"targets": [f"{pod.address}:{port['containerPort']}"], "labels": {"namespace": NAMESPACE, "pod": pod.name}}
        for pod in node.pods
        for port in pod.container["ports"]
        if port["name"] == name and service["selector"].items() <= pod.labels.items()
    ]
    labels = [
        {"target_label": rule["targetLabel"], "replacement": rule["replacement"]} for rule in endpoint["relabelings"]
    ]
    job = {"job_name": "precedent", "static_configs": targets, "relabel_configs": labels}
    config = {
        "global": {"scrape_interval": endpoint["interval"], "evaluation_interval": "1s"},
        "rule_files": [str(write_rules(lab, node.objects))],
        "scrape_configs": [job],
    }
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--web.listen-address={address}", f"--storage.tsdb.path={lab.folder}/tsdb"]
    lab.start(
        "prometheus", "prometheus", f"--config.file={lab.write('prometheus.yaml', yaml.safe_dump(config))}", *flags
    )

    def query(expression):
        return json.loads(http(f"http://{address}/api/v1/query", query=expression))["data"]["result"]

    lab.wait_for("prometheus", lambda: query(f"sum(up) == {len(node.pods)}"))
    return query


def write_rules(lab, objects):
    return lab.write("rules.yaml", yaml.safe_dump(find(objects, "PrometheusRule", "precedent-alerts")["spec"]))


def has_data(result):
    return any(math.isfinite(float(series["value"][1])) for series in result)


def test_every_dashboard_query_returns_data(system):
    boards = [json.loads(text) for text in find(system.objects, "ConfigMap", "precedent-dashboards")["data"].values()]
    targets = [
        (panel["title"], target["expr"])
        for board in boards
        for panel in board["panels"]
        for target in panel.get("targets", [])
    ]
    empty = set()
    for title, expression in targets:
        for name, value in VARIABLES.items():
            expression = expression.replace(name, value)
        if not has_data(system.query(expression)):
            empty.add(title)
    print(f"{len(targets)} queries on {len(boards)} dashboards; without data here: {sorted(empty)}")
    assert len(boards) == 2
    assert empty == PANELS_WITHOUT_DATA
    names = set(re.findall(r"(precedent_\w+?)(?:_bucket|_sum|_count)?\{", str(targets)))
    assert {name for name in names if f"`{name}`" not in (ROOT / "docs/monitoring.md").read_text()} == set()


def test_the_alerts_and_keda_read_series_that_exist(system):
    gateways = {
        "gateway": {"autoscaling": {"mode": "keda"}},
        "store": {"backend": "postgres", "urlSecret": {"name": "a"}},
    }
    scalers = of_kind(render(system.lab, MONITORED, gateways), "ScaledObject")
    queries = [trigger["metadata"]["query"] for scaler in scalers for trigger in scaler["spec"]["triggers"]]
    assert len(queries) == 3
    for query in queries:
        [depth] = system.query(query)
        assert has_data([depth])
    [group] = find(system.objects, "PrometheusRule", "precedent-alerts")["spec"]["groups"]
    runbook = (ROOT / "docs/runbook.md").read_text()
    for rule in group["rules"]:
        selectors = re.findall(r"precedent_\w+\{.*?\}", rule["expr"])
        assert selectors, rule["alert"]
        assert all(system.query(selector) for selector in selectors), rule["alert"]
        assert rule["annotations"]["runbook_url"].endswith(f"#{rule['alert'].lower()}")
        assert f"\n## {rule['alert']}\n" in runbook
    assert system.query('ALERTS{alertname="PrecedentReviewsFailing"}'), "eight of sixty reviews were not complete"


def test_promtool_accepts_the_metrics_and_tests_the_alerts(system):
    for pod in system.node.pods:
        run("promtool", "check", "metrics", input=http(f"http://{pod.address}:9464/metrics"))
    shutil.copy(Path(__file__).with_name("alerts.yaml"), system.lab.folder)
    run("promtool", "test", "rules", "alerts.yaml", cwd=system.lab.folder)


def test_an_alert_fires_once_no_vllm_pod_has_answered_for_a_while(lab):
    objects = render(lab, "values-production.yaml")
    write_rules(lab, objects)
    # The Prometheus operator names a job after its Service.
    find(objects, "Service", "precedent-vllm")
    shutil.copy(Path(__file__).with_name("vllm_alert.yaml"), lab.folder)
    run("promtool", "test", "rules", "vllm_alert.yaml", cwd=lab.folder)


def test_one_trace_spans_the_five_services_and_continues_the_callers(system):
    trace_id = "4bf92f3577b34da6a3ce929d0e0e4736"
    caller = "00f067aa0ba902b7"
    parent = {"TRACEPARENT": f"00-{trace_id}-{caller}-01"}
    review = system.node.client("review", "--diff=/examples/change.diff", f"--repo={REPO}", env=parent)

    def whole_trace():
        for trace in system.jaeger.find("precedent-gateway", {"review.id": review["id"]}):
            parents = {link["spanID"] for span in trace["spans"] for link in span["references"]}
            services = {process["serviceName"] for process in trace["processes"].values()}
            missing = parents - {span["spanID"] for span in trace["spans"]}
            return services == {f"precedent-{role}" for role in ROLES} and missing == {caller} and trace

    trace = eventually(whole_trace, "a trace with all five services", 60)
    print(sorted(span["operationName"] for span in trace["spans"]))
    assert trace["traceID"] == trace_id
    assert all(span["references"] for span in trace["spans"])
    assert trace_id in system.model.headers[-1]["traceparent"]
    assert "os.Open" not in json.dumps(trace)

    logs = [system.lab.log(pod.name) for pod in system.node.pods]
    lines = [json.loads(line) for log in logs for line in log.splitlines()]
    assert [line["trace_id"] for line in lines if line.get("review_id") == review["id"]] == [trace_id]
    assert "os.Open" not in "".join(logs)
