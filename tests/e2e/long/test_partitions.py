"""Two of each role in containers, on PostgreSQL, reviewing a real Gitea's pull requests while parts are cut off, frozen
or out of disk. Reviews are at `standard`, with a scripted model, and jobs have their default lease and retries.
"""

import itertools
import json
import threading

import images
import pytest
from containers import Container, Network
from delivery import environment, places, summary
from gitea_forge import GiteaForge
from lab import BINARY, ROLES, ROOT, WAIT_TIMEOUT, Lab, eventually, run
from node import MODEL_CACHE
from reader import BASE, LOAD, read
from relay import Relay
from servers import ScriptedModel, serve

TOKEN = "a-token-for-the-tests"
TOKENS = f"[[token]]\nname = 'tests'\nsecret = '{TOKEN}'\nrepos = ['*']\n"
DATABASE_DISK = "/database"
GATEWAY_DISK = "/var/lib/precedent"
# PostgreSQL stops when it cannot write its log, and is started again as a supervisor would.
RUN_POSTGRES = f"""
initdb --pgdata={DATABASE_DISK}/data --encoding=UTF8 --locale=C --wal-segsize=1
echo 'host all all samenet trust' >> {DATABASE_DISK}/data/pg_hba.conf
while true; do postgres -D {DATABASE_DISK}/data --listen_addresses='*'; sleep 1; done
"""
# This is the key of the lock that a gateway holds while it takes a job.
STORE_LOCK = 8102650157170189678
# Where a job is when the fault comes: at a call to the model or to the forge, which has this text.
READING = ("model", "Review this diff.")
COMMENTING = ("forge", "new finding")
# The last thing that a job does before it posts its comments is to read those that are there.
ABOUT_TO_COMMENT = ("forge", "about to comment")


class System:
    def __init__(self, lab):
        self.lab = lab
        self.network = Network(lab)
        self.numbers = itertools.count(1)
        self.due = None
        self.is_verified = False
        self.lock = threading.Lock()
        self.start_forge_and_model()
        self.postgres = self.container("postgres", f"--tmpfs={DATABASE_DISK}:size=128m,mode=777", images.postgres(),
                                       "sh", "-c", RUN_POSTGRES)  # fmt: skip
        qdrant = ["--env=QDRANT__TELEMETRY_DISABLED=true", "--workdir=/qdrant", images.qdrant(), "./qdrant"]
        self.qdrant = self.container("qdrant", *qdrant)
        self.tokens = [self.forge.new_token(name) for name in ("first", "second")]
        self.replicas = {role: [self.start_role(role, index) for index in range(2)] for role in ROLES}
        self.gateways = self.replicas["gateway"]
        # These are the gateways that a load balancer would find healthy.
        self.healthy = list(self.gateways)
        for replica in itertools.chain(*self.replicas.values()):
            replica.wait_until_ready()

    def container(self, name, *arguments):
        return Container(self.network, name, f"--network-alias={name.split('-')[0]}", *arguments)

    def start_forge_and_model(self):
        self.forge = GiteaForge(self.lab, BASE)
        self.forge.hooks.intercept = lambda call, _: call.send(f"http://{self.healthy[0].address}:7325")
        self.api = Relay(self.lab, self.forge.gitea.url, address=self.network.host)
        self.api.intercept = self.call_forge
        model = ScriptedModel()
        model.answer = self.call_model
        self.model_url = serve(self.lab, model.handler, (self.network.host, 0))

    def start_role(self, role, index):
        settings = {
            "profile": "tiny",
            "models__offline": True,
            "metrics__listen": "0.0.0.0:9464",
            "auth__service_token": "a-token-between-the-services",
            "services__wait": "5m",
            "generation__url": f"{self.model_url}/v1",
            "generation__model": "scripted",
            "generation__context_tokens": 32768,
            "qdrant__url": "http://qdrant:6334",
        }
        if role == "gateway":
            settings |= {f"services__{peer}": f"{peer}:7320" for peer in ROLES[1:]}
            # Each gateway has a token of its own, by which the forge's relay tells which of them holds a job.
            settings |= self.forge.settings | {"gitea__url": self.api.url, "gitea__token": self.tokens[index]}
            settings |= {"store__url": "postgres://postgres@postgres/postgres", "auth__tokens_file": "/tokens.toml"}
            settings |= {"webhooks__listen": "0.0.0.0:7325"}
        flags = [f"--env=PRECEDENT_{key.upper()}={value}" for key, value in settings.items()]
        flags += ["--read-only", "--cap-drop=ALL", "--tmpfs=/tmp", f"--tmpfs={GATEWAY_DISK}:size=16m,uid=65532"]
        flags += [f"--volume={MODEL_CACHE}:/models:ro", f"--volume={self.lab.write('tokens', TOKENS)}:/tokens.toml:ro"]
        return self.container(f"{role}-{index}", *flags, images.precedent(), "serve", role, "--listen=0.0.0.0:7320")

    def call_forge(self, call, forward):
        """Lets the forge act, and brings any fault before the gateway has the answer."""
        if "/pulls/" in call.path:
            self.holder = self.gateways[self.tokens.index(call.headers["authorization"].split()[-1])]
        answer = forward()
        is_about_to_comment = self.is_verified and call.method == "GET" and "/reviews" in call.path
        self.strike_if_due("forge", "about to comment" if is_about_to_comment else call.body.decode(errors="replace"))
        return answer

    def call_model(self, request):
        self.is_verified |= "Try to refute it." in request["messages"][1]["content"]
        self.strike_if_due("model", request["messages"][1]["content"])
        return read(request)

    def strike_if_due(self, place, text):
        with self.lock:
            if self.due and self.due[0] == place and self.due[1] in text:
                self.due = None
                self.fault()
                self.has_struck.set()

    def open_pull_request(self, stage=None, fault=None):
        """Opens a pull request that breaks a caller, and returns its number once `fault` has come at that stage."""
        self.is_verified = False
        self.fault = fault
        self.has_struck = threading.Event()
        self.due = stage
        name = f"b{next(self.numbers)}"
        self.forge.clone.push(name, {"load.go": LOAD.format(f"items[name] // {name}")})
        number = self.forge.open(name)
        assert stage is None or self.has_struck.wait(WAIT_TIMEOUT)
        return number

    def take_out(self, gateway, fault):
        self.healthy.remove(gateway)
        self.victim = gateway
        fault(gateway)

    def cli(self, *args, gateway=None):
        env = environment({"server": f"{(gateway or self.healthy[0]).address}:7320", "token": TOKEN})
        ended = run(BINARY, *args, "--format=json", env=env, code=None)
        return ended.returncode == 0 and json.loads(ended.stdout)

    def wait_for_review(self, number):
        """Waits until no job is open and the pull request has had its review, and returns that job."""

        def done():
            jobs = (self.cli("jobs", "list", "--limit=1000") or {"jobs": []})["jobs"]
            assert [job for job in jobs if job["state"] == "failed"] == []
            own = [job for job in jobs if job["kind"] == "review" and job["pull_request"].endswith(f"/{number}")]
            return all(job["state"] == "done" for job in jobs) and own and own[0]

        return eventually(done, f"the review of pull request {number}")

    def assert_said_once(self, number):
        assert places(self.forge, number) == [("load.go", 5)]
        assert len(self.forge.reviews(number)) == 1
        assert "Review complete: 1 finding" in summary(self.forge, number)

    def assert_recovers(self):
        """Waits until both gateways have dropped their old work, and has another pull request reviewed."""
        self.healthy[:] = self.gateways
        for gateway in self.gateways:
            eventually(lambda gateway=gateway: self.cli("jobs", "list", gateway=gateway), f"{gateway.name} to answer")
        self.wait_for_review(number := self.open_pull_request())
        self.assert_said_once(number)

    def psql(self, query):
        return self.postgres.exec("psql", "--tuples-only", "--no-align", f"--command={query}").stdout.strip()


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("partitions")) as lab:
        system = System(lab)
        history = ["history", "import", ROOT / "examples/history.jsonl"]
        assert system.cli(*history, f"--repo={system.network.host}/author/widgets")
        yield system


def test_without_a_fault_a_pull_request_is_fetched_and_reviewed(system):
    job = system.wait_for_review(number := system.open_pull_request())
    system.assert_said_once(number)
    assert job["attempts"] == 1
    review = system.cli("review", f"--id={job['id']}")
    assert review["effort"] == "standard"
    assert "history" in review["context"]


@pytest.mark.parametrize(
    ("stage", "fault", "mend"),
    [
        pytest.param(READING, Container.cut_off, Container.reconnect, id="cut off while reading"),
        pytest.param(COMMENTING, Container.cut_off, Container.reconnect, id="cut off while commenting"),
        pytest.param(ABOUT_TO_COMMENT, Container.freeze, Container.thaw, id="frozen before commenting"),
        pytest.param(COMMENTING, Container.freeze, Container.thaw, id="frozen while commenting"),
    ],
)
def test_a_job_passes_to_the_other_gateway_and_the_first_says_nothing_when_it_returns(system, stage, fault, mend):
    number = system.open_pull_request(stage, lambda: system.take_out(system.holder, fault))
    try:
        assert system.wait_for_review(number)["attempts"] == 2
        system.assert_said_once(number)
        writes = len(system.api.writes())
    finally:
        mend(system.victim)
    system.assert_recovers()
    system.assert_said_once(number)
    assert [call.path for call in system.api.writes()[writes:] if f"/{number}/" in call.path] == []


def test_a_gateway_that_loses_only_the_database_stops_before_the_other_takes_over(system):
    def split():
        system.take_out(system.holder, lambda gateway: gateway.cut_off(system.postgres.address))

    number = system.open_pull_request(READING, split)
    try:
        assert system.wait_for_review(number)["attempts"] == 2
    finally:
        system.victim.reconnect()
    system.assert_recovers()
    system.assert_said_once(number)


def test_a_gateway_that_freezes_with_the_stores_lock_does_not_hold_up_the_other(system):
    waiting = "SELECT client_addr FROM pg_stat_activity WHERE wait_event = 'advisory'"
    hold = f"SELECT pg_advisory_lock({STORE_LOCK}), pg_sleep({WAIT_TIMEOUT})"
    system.postgres.exec("sh", "-c", f"psql --command='{hold}' > /dev/null 2>&1 &")
    number = system.open_pull_request()
    address = eventually(lambda: system.psql(f"{waiting} ORDER BY query_start LIMIT 1"), "a gateway to wait")
    [first] = [gateway for gateway in system.gateways if gateway.address == address]
    system.take_out(first, Container.freeze)
    try:
        system.psql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
        system.wait_for_review(number)
    finally:
        first.thaw()
    system.assert_recovers()
    system.assert_said_once(number)


@pytest.mark.parametrize(
    ("fault", "mend"),
    [(Container.cut_off, Container.reconnect), (Container.freeze, Container.thaw)],
    ids=["cut off", "frozen"],
)
def test_losing_one_replica_of_every_role_costs_a_review_nothing_but_time(system, fault, mend):
    victims = [system.replicas[role][0] for role in ROLES[1:]]
    number = system.open_pull_request(READING, lambda: [fault(victim) for victim in victims])
    try:
        assert system.wait_for_review(number)["attempts"] == 1
    finally:
        for victim in victims:
            mend(victim)
    system.assert_said_once(number)


def test_a_review_outlasts_a_full_disk_under_postgresql(system):
    def fill():
        system.postgres.fill(DATABASE_DISK)
        # The log has spare segments. Once they are used up, the next write needs a new one, for which there is no room.
        use_segment = "SELECT pg_logical_emit_message(true, 'a', 'b'), pg_switch_wal()"
        system.postgres.exec("sh", "-c", f'for _ in $(seq 128); do psql --command="{use_segment}" || break; done')

    number = system.open_pull_request(COMMENTING, fill)
    try:
        eventually(lambda: "PANIC" in system.postgres.log(), "PostgreSQL to stop")
        eventually(lambda: "no job can start" in system.holder.log(), "the gateway to notice")
    finally:
        system.postgres.free(DATABASE_DISK)
    job = system.wait_for_review(number)
    system.assert_recovers()
    system.assert_said_once(number)
    assert len(system.cli("review", f"--id={job['id']}")["findings"]) == 1


def test_gateways_with_a_full_disk_review_without_the_repository(system):
    for gateway in system.gateways:
        gateway.fill(GATEWAY_DISK)
    try:
        job = system.wait_for_review(number := system.open_pull_request())
    finally:
        for gateway in system.gateways:
            gateway.free(GATEWAY_DISK)
    review = system.cli("review", f"--id={job['id']}")
    assert (review["status"], review["effort"]) == ("complete", "quick")
    assert "The repository could not be fetched" in str(review["notes"])
    assert "Review complete" in summary(system.forge, number)
    system.assert_recovers()
