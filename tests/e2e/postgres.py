"""A real PostgreSQL server that asks for TLS and a password."""

from lab import free_port, run

# PostgreSQL refuses to run as root, so it runs as another user in a namespace of its own.
AS_USER = ["bwrap", "--unshare-user", "--unshare-pid", "--die-with-parent", "--uid", "65532", "--gid", "65532"]
READY = "ready to accept connections"


def start(lab, authority):
    """Starts a server and returns its URL. A client must trust `authority`."""
    data = lab.folder / "postgres"
    port = free_port()
    users = lab.write("passwd", "postgres:x:65532:65532::/:/bin/sh\n")
    as_user = [*AS_USER, "--dev-bind", "/", "/", "--ro-bind", users, "/etc/passwd"]
    password = lab.write("password", "p@ss/word")
    run(*as_user, "initdb", data, "--no-sync", "--encoding=UTF8", "--locale=C", "--locale-provider=icu",
        "--icu-locale=en", "--auth=scram-sha-256", f"--pwfile={password}")  # fmt: skip
    issued = authority.issue_cert("localhost")
    lab.write("postgres/server.crt", issued.cert_chain_pems[0].bytes())
    lab.write("postgres/server.key", issued.private_key_pem.bytes()).chmod(0o600)
    lab.write("postgres/pg_hba.conf", "hostssl all all 127.0.0.0/8 scram-sha-256\n")
    settings = [f"--port={port}", "--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--ssl=on"]
    settings += ["--fsync=off", "--shared_memory_type=mmap", "--dynamic_shared_memory_type=mmap"]
    lab.write("postgres.log", "")
    serve(lab, [*as_user, "postgres", "-D", data, *settings])
    return f"postgres://postgres:p%40ss%2Fword@localhost:{port}/postgres?sslmode=verify-full"


def serve(lab, command):
    starts = lab.log("postgres").count(READY)
    lab.start("postgres", *command)
    lab.wait_for("postgres", lambda: lab.log("postgres").count(READY) > starts)
