"""Every part is killed, stalled and restarted while reviews run, and the data folder is filled."""

import contextlib
import itertools
import json
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import postgres
import pytest
import trustme
import workload
from delivery import environment
from lab import BINARY, ROLES, ROOT, Lab, eventually, free_port, http, kill, run

REPO = "--repo=example.com/acme/widgets"
THREADS = 40
# A review that meets a stalled part lasts this long.
DEADLINE = 6
# The seconds for starting and ending the client on a busy machine. A review that takes more has ignored its deadline.
SLACK = 10
CALLERS = 2
NAMES = (f"N{number}" for number in itertools.count())


class Client:
    """A client that holds each result to the contract, and remembers the results that were stored."""

    def __init__(self, lab, *flags, env=None):
        self.lab = lab
        self.flags = flags
        self.env = env
        self.stored = []

    def run(self, *args, code=0, **options):
        return run(BINARY, *args, *self.flags, "--format=json", code=code, cwd=self.lab.folder, env=self.env, **options)

    def json(self, *args, **options):
        return json.loads(self.run(*args, **options).stdout)

    def review(self, seconds=120):
        started = time.monotonic()
        diff = workload.change(next(NAMES))[0]
        ended = self.run("review", "--diff=-", REPO, f"--timeout={seconds}s", input=diff, code=None)
        assert time.monotonic() - started < seconds + SLACK
        result = json.loads(ended.stdout)
        if result["status"] == "complete":
            assert (ended.returncode, result["problems"], len(result["findings"])) == (0, [], workload.HUNKS)
            assert all(finding["suggestion"] and finding["precedents"] for finding in result["findings"])
        else:
            assert ended.returncode == 3
            assert result["problems"]
            assert "Review complete" not in result["teaser"]
        for file in result["files"]:
            patches = [
                finding for finding in result["findings"] if finding["path"] == file["path"] and "suggestion" in finding
            ]
            assert file["outcome"] == "failed" or len(patches) == workload.HUNKS_PER_FILE, result
        if result["files"] and not any("not stored" in note for note in result["notes"]):
            self.stored.append(result)
        return result

    def recover(self):
        eventually(lambda: self.review()["status"] == "complete", "a complete review", 120)

    def assert_nothing_is_lost(self, threads=THREADS):
        [stats] = self.json("history", "stats", REPO)["repos"]
        assert (stats["comments"], stats["indexed"]) == (threads, threads)
        while self.stored:
            result = self.stored.pop()
            again = self.json("review", f"--id={result['id']}", code=None)
            assert (again["status"], again["findings"]) == (result["status"], result["findings"])


def start_model(lab, port):
    lab.start("model", sys.executable, ROOT / "scripts/lib/scripted_model.py", str(port), "0.05")
    lab.wait_for("model", lambda: http(f"http://127.0.0.1:{port}/busy"))


def on_model(port):
    own = {"url": f"http://127.0.0.1:{port}/v1", "model": "scripted"}
    return {f"{role}__{key}": value for role in ["embedding", "generation"] for key, value in own.items()}


def start_role(lab, role, settings, *before):
    metrics = f"127.0.0.1:{free_port()}"
    lab.start(role, *before, BINARY, "serve", role, env=environment(settings | {"metrics__listen": metrics}))
    lab.wait_for(role, lambda: f'precedent_ready{{role="{role}"}} 1' in http(f"http://{metrics}/metrics"))


def process_tree(pid):
    """Returns a process and all its descendants. A process group would miss those of PostgreSQL."""
    children = []
    with contextlib.suppress(OSError):
        children = [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
    return [pid, *(descendant for child in children for descendant in process_tree(int(child)))]


class System:
    """Five processes, the model's server and a database."""

    def __init__(self, lab, is_on_postgres):
        self.lab = lab
        self.port = free_port()
        authority = trustme.CA()
        self.settings = on_model(self.port) | {"data_dir": lab.folder / "data"}
        self.settings |= {f"{role}__listen": f"127.0.0.1:{free_port()}" for role in ROLES}
        self.settings |= {f"services__{role}": self.settings[f"{role}__listen"] for role in ROLES[1:]}
        if is_on_postgres:
            self.settings["store__url"] = postgres.start(lab, authority)
            self.settings["tls__ca_file"] = lab.write("ca.crt", authority.cert_pem.bytes())
        for part in ["model", *ROLES]:
            self.start(part)
        self.client = Client(lab, f"--server={self.settings['gateway__listen']}")
        self.client.run("history", "import", "-", REPO, input=workload.history(THREADS))

    def start(self, part):
        if part == "model":
            start_model(self.lab, self.port)
        elif part == "postgres":
            postgres.serve(self.lab, self.lab.processes[part].args)
        else:
            start_role(self.lab, part, self.settings)

    def send(self, part, number):
        for pid in process_tree(self.lab.processes[part].pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    @contextlib.contextmanager
    def killed(self, part):
        self.send(part, signal.SIGKILL)
        self.lab.processes[part].wait()
        yield
        self.start(part)

    @contextlib.contextmanager
    def stalled(self, part):
        self.send(part, signal.SIGSTOP)
        yield
        self.send(part, signal.SIGCONT)

    @contextlib.contextmanager
    def restarted(self, part):
        """Restarts a part as a rolling update would. To PostgreSQL, SIGINT means not to wait for its clients."""
        self.send(part, signal.SIGINT if part == "postgres" else signal.SIGTERM)
        self.lab.processes[part].wait(60)
        self.start(part)
        yield

    def review_during(self, fault, part):
        """Returns the result of a review that has met the fault from start to end. Other reviews meet it halfway."""
        is_over = threading.Event()
        calls = float(http(f"http://127.0.0.1:{self.port}/busy"))

        def call():
            while not is_over.is_set():
                if not self.client.review(DEADLINE)["files"]:
                    is_over.wait(0.2)

        with ThreadPoolExecutor() as pool:
            callers = [pool.submit(call) for _ in range(CALLERS)]
            try:
                eventually(
                    lambda: float(http(f"http://127.0.0.1:{self.port}/busy")) > calls + 0.005, "reviews to start"
                )
                with getattr(self, fault)(part):
                    is_over.set()
                    result = self.client.review(DEADLINE)
            finally:
                is_over.set()
            for caller in callers:
                caller.result()
        self.client.recover()
        self.client.assert_nothing_is_lost()
        return result


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("faults")) as lab:
        yield System(lab, is_on_postgres=True)


@pytest.mark.parametrize("fault", ["killed", "stalled", "restarted"])
@pytest.mark.parametrize("part", [*ROLES, "postgres", "model"])
def test_reviews_end_honestly_and_in_time_and_nothing_stored_is_lost(system, part, fault):
    result = system.review_during(fault, part)
    print(result["status"], result["problems"][:1])
    assert fault == "restarted" or result["status"] != "complete"


def test_sqlite_loses_nothing_when_its_gateway_is_killed(lab):
    assert System(lab, is_on_postgres=False).review_during("killed", "gateway")["status"] == "failed"


@pytest.mark.parametrize("is_restarted", [False, True])
def test_a_full_data_folder_is_named_and_loses_nothing(lab, is_restarted):
    """The folder is a small file system that only this test's processes see."""
    data = lab.write("data/mount", "").parent
    port = free_port()
    address = f"127.0.0.1:{free_port()}"
    mount = 'mount -t tmpfs -o size=256m full "$0" && echo mounted && exec sleep 600'
    holder = lab.start("disk", "unshare", "--user", "--map-root-user", "--mount", "sh", "-c", mount, data)
    lab.wait_for("disk", lambda: "mounted" in lab.log("disk"))
    inside = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
    settings = on_model(port) | {"data_dir": data, "gateway__listen": address}
    start_model(lab, port)
    start_role(lab, "all", settings, *inside)
    client = Client(lab, f"--server={address}")
    more = workload.history(500, first=THREADS)
    client.run("history", "import", "-", REPO, input=workload.history(THREADS))
    assert client.review()["status"] == "complete"

    assert "No space" in run(*inside, "dd", "if=/dev/zero", f"of={data}/filler", "bs=4096", code=1).stderr
    notes = eventually(
        lambda: [note for note in client.review()["notes"] if "not stored" in note], "a result to be lost", 60
    )
    assert "is full" in notes[0]
    assert "is full" in client.run("history", "import", "-", REPO, input=more, code=3).stderr
    # Now the store has room for the comments, and the index has none.
    run(*inside, "truncate", "--size=-1500K", data / "filler")
    assert "is full" in client.run("history", "import", "-", REPO, input=more, code=3).stderr
    assert client.review()["status"] == "complete"
    if is_restarted:
        kill(lab.processes["all"])
        start_role(lab, "all", settings, *inside)
        client.review()

    run(*inside, "rm", data / "filler")
    client.run("history", "import", "-", REPO, input=more)
    assert client.review()["status"] == "complete"
    client.assert_nothing_is_lost(THREADS + 500)


def test_commands_at_once_on_one_new_data_folder_all_work(lab):
    start_model(lab, port := free_port())
    client = Client(lab, env=environment(on_model(port) | {"data_dir": lab.folder / "data"}))

    def add(part):
        client.run("history", "import", "-", REPO, input=workload.history(THREADS, first=part * THREADS))

    with ThreadPoolExecutor() as pool:
        list(pool.map(add, [0, 1]))
        reviews = [pool.submit(client.review) for _ in range(2)]
        adding = pool.submit(add, 2)
        assert [review.result()["status"] for review in reviews] == ["complete"] * 2
        adding.result()
    client.assert_nothing_is_lost(3 * THREADS)
