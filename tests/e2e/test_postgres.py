"""The store's own tests, on PostgreSQL."""

import os

import postgres
from lab import ROOT, run


def test_the_store_passes_the_same_tests_as_on_sqlite(lab, authority):
    url = f"{postgres.start(lab, authority)}&sslrootcert={lab.write('ca.crt', authority.cert_pem.bytes())}"
    env = {**os.environ, "PRECEDENT_TEST_POSTGRES_URL": url}
    run("cargo", "test", "--locked", "--workspace", "--lib", "store::", env=env, cwd=ROOT)
    databases = run("psql", url, "--tuples-only", "--command=SELECT datname FROM pg_database").stdout
    assert databases.count("test_") >= 6, "the tests did not use this server"
