"""Replicas of the generation service, found through their headless Service."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from chart import SMALL, auth_secret, render
from lab import eventually
from node import Node
from servers import ScriptedModel, diff_of

PATHS = [f"file{number:02}.go" for number in range(12)]


@pytest.fixture
def model():
    return ScriptedModel()


def start(lab, model, replicas):
    values = {
        "generation": {"replicas": replicas},
        "settings": {"review": {"concurrency": 6, "summary": False, "merge": False, "two_passes": False}},
    }
    return Node(lab, [*render(lab, SMALL, model.values(lab), values), auth_secret()]).start()


def review(node):
    return node.client("review", "--diff=-", input=diff_of(PATHS))


def open_calls(pod):
    return pod.metric("precedent_grpc_open_calls")


def answered(pod):
    return pod.metric("precedent_grpc_duration_seconds_count", 'code="OK"', "/Generate")


def test_two_replicas_share_the_load_and_killing_one_loses_no_hunk(lab, model):
    node = start(lab, model, replicas=2)
    doomed, survivor = node.of("generation")
    review(node)
    assert answered(doomed) + answered(survivor) == len(PATHS)
    assert min(answered(doomed), answered(survivor)) >= 2

    model.open.clear()
    with ThreadPoolExecutor() as pool:
        try:
            running = pool.submit(review, node)
            eventually(lambda: (open_calls(doomed), open_calls(survivor)) == (3, 3), "three calls on each", 60)
            node.kill(doomed)
            eventually(lambda: open_calls(survivor) == 6, "the lost calls to be repeated", 60)
        finally:
            model.open.set()
    result = running.result()
    assert result["status"] == "complete"
    assert [file["outcome"] for file in result["files"]] == ["reviewed"] * len(PATHS)
    assert len(result["findings"]) + result["omitted_findings"] == len(PATHS)
    assert node.of("gateway")[0].metric("precedent_lost_calls_total", "generation") >= 3


def test_a_new_replica_gets_work_once_dns_lists_it(lab, model):
    node = start(lab, model, replicas=1)
    review(node)
    late = node.scale_up("generation")
    eventually(lambda: review(node) and answered(late), "a call to the new replica", 60)
