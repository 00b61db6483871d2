"""The store and its jobs on PostgreSQL."""

import json
import os
import threading

import postgres
from delivery import FAULT, Gateway, go, places, start_model, summary
from gitea_forge import GiteaForge
from lab import BINARY, ROOT, WAIT_TIMEOUT, kill, run
from servers import Hub, ScriptedModel, serve
from story import BASE, CLEAN

STORE = ROOT / "crates/store"
# When a job's gateway is killed: before or after the forge has acted on a request, which has this method and text.
STAGES = {
    "taken": ("before", "GET", "/pulls/"),
    "fetching": ("after", "GET", "/raw/"),
    "creating the summary": ("before", "POST", "Reviewing"),
    "summary created": ("after", "POST", "Reviewing"),
    "generating": ("model", "", "Review the numbered"),
    "refining": ("model", "", "Review comment:"),
    "commenting": ("before", "POST", "new findings"),
    "commented": ("after", "POST", "new findings"),
    "finishing the summary": ("before", "PATCH", "Review complete"),
    "summary finished": ("after", "PATCH", "Review complete"),
}


def programs_that_test(package):
    """Returns a package's test programs from the whole workspace's build. Building it alone would compile much anew."""
    build = run("cargo", "test", "--locked", "--workspace", "--no-run", "--message-format=json", cwd=ROOT)
    messages = map(json.loads, build.stdout.splitlines())
    programs = [message for message in messages if message.get("executable")]
    return [program["executable"] for program in programs if program["manifest_path"] == str(package / "Cargo.toml")]


def test_the_store_passes_the_same_tests_as_on_sqlite(lab, authority):
    url = f"{postgres.start(lab, authority)}&sslrootcert={lab.write('ca.crt', authority.cert_pem.bytes())}"
    env = {**os.environ, "PRECEDENT_TEST_POSTGRES_URL": url}
    for program in programs_that_test(STORE):
        run(program, env=env, cwd=STORE)
    databases = run("psql", url, "--tuples-only", "--command=SELECT datname FROM pg_database").stdout
    assert databases.count("test_") >= 6, "the tests did not use this server"


def test_one_setting_makes_every_client_trust_a_private_authority(lab, authority):
    settings = {
        "STORE__URL": postgres.start(lab, authority),
        "GENERATION__URL": ScriptedModel().values(lab, authority)["generation"]["url"],
        "GENERATION__MODEL": "scripted",
        "MODELS__HUB_URL": serve(lab, Hub, authority=authority),
        "MODELS__CACHE_DIR": lab.folder / "empty",
        "DATA_DIR": lab.folder / "data",
    }

    def failures(**more):
        env = {**os.environ, **{f"PRECEDENT_{key}": str(value) for key, value in (settings | more).items()}}
        report = json.loads(run(BINARY, "doctor", "--profile=tiny", "--format=json", env=env, code=None).stdout)
        return {check["subject"] for check in report["checks"] if check["status"] == "failed"}

    assert failures() == {"store", "embedding model", "generation model", "refinement model"}
    assert failures(TLS__CA_FILE=lab.write("ca.crt", authority.cert_pem.bytes())) == set()


def test_a_gateway_may_be_killed_at_any_stage_of_a_job(lab, authority):
    forge = GiteaForge(lab, BASE)
    model, url = start_model(lab)
    settings = {
        "store__url": postgres.start(lab, authority),
        "tls__ca_file": lab.write("ca.crt", authority.cert_pem.bytes()),
    }
    # Each gateway has a token of its own, so that the forge's relay can tell which of the two holds the job.
    tokens = {name: forge.new_token(name) for name in ["first", "second"]}
    # A restarted gateway must not catch up, or its calls would be taken for those of the next job.
    settings |= forge.settings | {"jobs__lease": "3s", "catch_up__enabled": False}
    gateways = {
        f"Bearer {token}": Gateway(lab, url, name, **settings | {"gitea__token": token})
        for name, token in tokens.items()
    }
    stage = None
    killed = []
    is_dead = threading.Event()
    lock = threading.Lock()
    answer = model.answer

    def kill_if_due(moment, method, text):
        with lock:
            if is_due := stage and not is_dead.is_set() and stage[:2] == (moment, method) and stage[2] in text:
                killed.append(gateways[forge.api.calls[-1].headers["authorization"]])
                kill(killed[-1].process)
                is_dead.set()
            return is_due

    def intercept(call, forward):
        text = call.path + call.body.decode()
        outcome = (502, b"", {}) if kill_if_due("before", call.method, text) else forward()
        kill_if_due("after", call.method, text)
        return outcome

    forge.api.intercept = intercept
    model.answer = lambda request: (kill_if_due("model", "", request["messages"][1]["content"]), answer(request))[1]
    first, second = gateways.values()
    forge.hooks.target = first.url
    for number, (name, stage) in enumerate(STAGES.items(), 1):  # noqa: B007
        is_dead.clear()
        forge.clone.push(f"b{number}", {"read.go": go(FAULT.format(f"a{number}"), FAULT.format(f"b{number}"), CLEAN)})
        forge.open(f"b{number}")
        assert is_dead.wait(WAIT_TIMEOUT), name
        survivor = second if killed[-1] is first else first
        forge.hooks.target = survivor.url
        job = survivor.settle("review", number)[-1]
        assert (job["state"], job["attempts"]) == ("done", 2), name
        assert places(forge, number) == [("read.go", 5), ("read.go", 15)], name
        assert len(forge.reviews(number)) == 1, name
        assert "Review complete" in summary(forge, number)
        assert len(survivor.cli("review", f"--id={job['id']}")["findings"]) == 2
        killed[-1].start()

    acknowledged = {json.loads(body)["job"] for _, (status, body, _) in forge.hooks.answers if status == 202} - {None}
    assert len(acknowledged) == len(STAGES)
    assert acknowledged <= {job["id"] for job in first.jobs() if job["state"] == "done"}
