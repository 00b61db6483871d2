"""The store on PostgreSQL."""

import json
import os

import postgres
from lab import BINARY, ROOT, run
from servers import Hub, ScriptedModel, serve


def test_the_store_passes_the_same_tests_as_on_sqlite(lab, authority):
    url = f"{postgres.start(lab, authority)}&sslrootcert={lab.write('ca.crt', authority.cert_pem.bytes())}"
    env = {**os.environ, "PRECEDENT_TEST_POSTGRES_URL": url}
    run("cargo", "test", "--locked", "--workspace", "--lib", "store::", env=env, cwd=ROOT)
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
