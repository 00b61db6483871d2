"""The search service on a real Qdrant server.

`PRECEDENT_TEST_QDRANT_BINARY` names the server's program, which the tests start and kill. To try a server of your own,
set `PRECEDENT_TEST_QDRANT_URL` and `PRECEDENT_TEST_QDRANT_API_KEY`, and choose its test with `-k suite`.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import workload
from delivery import Gateway
from lab import ROOT, eventually, free_port, http, kill, run
from node import QDRANT
from test_faults import on_model, start_model
from test_postgres import programs_that_test

SEARCH = ROOT / "services/search"
KEY = "the-key-of-the-tests"
REPO = "--repo=example.com/acme/widgets"
THREADS = 3000


class Qdrant:
    """A server on loopback that asks for a key. Like the chart's, it is a cluster of one."""

    def __init__(self, lab):
        assert QDRANT, "set PRECEDENT_TEST_QDRANT_BINARY to the program of a Qdrant server"
        self.lab = lab
        self.http_port, grpc_port, self.peer_port = (free_port() for _ in range(3))
        self.url = f"http://127.0.0.1:{grpc_port}"
        settings = {
            "TELEMETRY_DISABLED": "true",
            "SERVICE__HOST": "127.0.0.1",
            "SERVICE__HTTP_PORT": self.http_port,
            "SERVICE__GRPC_PORT": grpc_port,
            "SERVICE__API_KEY": KEY,
            "CLUSTER__ENABLED": "true",
            "CLUSTER__P2P__PORT": self.peer_port,
        }
        self.env = {f"QDRANT__{key}": str(value) for key, value in settings.items()}
        self.start()

    def start(self):
        uri = f"--uri=http://127.0.0.1:{self.peer_port}"
        self.process = self.lab.start("qdrant", QDRANT, uri, env=self.env, cwd=self.lab.folder)
        self.lab.wait_for("qdrant", lambda: http(f"http://127.0.0.1:{self.http_port}/readyz"))

    def ask(self, path):
        return json.loads(http(f"http://127.0.0.1:{self.http_port}{path}", headers={"api-key": KEY}))["result"]

    def collection(self):
        """Returns the details of the only collection, once there is one."""
        names = [collection["name"] for collection in self.ask("/collections")["collections"]]
        return names and self.ask(f"/collections/{names[0]}")


@pytest.fixture
def qdrant(lab):
    return Qdrant(lab)


def start_gateway(lab, qdrant, **settings):
    start_model(lab, port := free_port())
    settings |= on_model(port) | {"qdrant__url": qdrant.url, "qdrant__api_key": KEY, "webhooks__listen": ""}
    return Gateway(lab, settings["generation__url"], **settings)


def assert_recalls_everything(gateway):
    [stats] = gateway.cli("history", "stats", REPO)["repos"]
    assert (stats["comments"], stats["indexed"]) == (THREADS, THREADS)
    review = gateway.cli("review", f"--diff={gateway.lab.write('change.diff', workload.change('A')[0])}", REPO)
    assert review["status"] == "complete"
    assert [bool(finding["precedents"]) for finding in review["findings"]] == [True] * workload.HUNKS


def kill_during_import(lab, pool, gateway, qdrant):
    """Starts an import, kills the server once it has some of it, and returns the import's future."""
    history = lab.write("history.jsonl", workload.history(THREADS))
    importing = pool.submit(gateway.run, "history", "import", history, REPO, code=None)
    eventually(lambda: (collection := qdrant.collection()) and collection["points_count"], "the first points")
    assert not importing.done()
    kill(qdrant.process)
    return importing


def test_the_search_suite_passes(lab):
    env = dict(os.environ)
    if "PRECEDENT_TEST_QDRANT_URL" not in env:
        env |= {"PRECEDENT_TEST_QDRANT_URL": Qdrant(lab).url, "PRECEDENT_TEST_QDRANT_API_KEY": KEY}
    outputs = [run(program, "::server", env=env, cwd=SEARCH).stdout for program in programs_that_test(SEARCH)]
    assert "".join(outputs).count("::server ... ok") >= 10


def test_an_import_waits_for_a_server_that_is_killed_and_restarted(lab, qdrant):
    gateway = start_gateway(lab, qdrant, services__wait="5m")
    with ThreadPoolExecutor() as pool:
        importing = kill_during_import(lab, pool, gateway, qdrant)
        eventually(lambda: "a replica failed" in lab.log("gateway"), "the loss to be noticed")
        qdrant.start()
    assert importing.result().returncode == 0, importing.result().stderr
    assert_recalls_everything(gateway)

    collection = qdrant.collection()
    assert [vector["on_disk"] for vector in collection["config"]["params"]["vectors"].values()] == [True, True]
    assert collection["payload_schema"]["repo"]["params"]["is_tenant"]


def test_an_import_that_does_not_wait_names_the_server_and_can_be_repeated(lab, qdrant):
    gateway = start_gateway(lab, qdrant)
    with ThreadPoolExecutor() as pool:
        failed = kill_during_import(lab, pool, gateway, qdrant).result()
    assert failed.returncode == 3
    assert f"Qdrant at {qdrant.url} failed" in failed.stderr
    qdrant.start()
    gateway.run("history", "import", lab.folder / "history.jsonl", REPO)
    assert_recalls_everything(gateway)

    gateway.run("history", "forget", REPO)
    assert qdrant.collection()["points_count"] == 0
