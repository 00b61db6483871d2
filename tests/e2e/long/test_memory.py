"""The largest legal diffs, in the shapes that cost the most, on a gateway whose memory is capped."""

import base64
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from delivery import environment
from lab import BINARY, free_port
from servers import ScriptedModel

CAP = 2 << 30
# The largest diff, less some room for its headers.
SIZE = (64 << 20) - 4096
CALLERS = 32
REVIEW = "/precedent.v1.GatewayService/Review"
ALLOW_PARTIAL = bytes([8 << 3, 1])


def new_file(path, body):
    return b"--- /dev/null\n+++ b/%s\n@@ -0,0 +1,%d @@\n%s" % (path, body.count(b"\n"), body)


def filled(line, size=SIZE):
    return line * (size // len(line))


def numbered(template, size=SIZE):
    """Repeats a text whose %-fields are all the same number, which has eight digits."""
    fields = template.count(b"%d")
    count = size // len(template % ((10**7,) * fields))
    return b"".join(template % ((10**7 + number,) * fields) for number in range(count))


def many_files(count, suffix, body):
    return b"".join(new_file(b"f%d%s" % (number, suffix), body) for number in range(count))


def secrets():
    letters = base64.b32encode(random.Random(1).randbytes(SIZE * 5 // 8))
    return new_file(b"a.txt", b"".join(b"+ghp_%s\n" % letters[at : at + 36] for at in range(0, SIZE - 42, 42)))


def series():
    half = SIZE // 2
    edit = b"--- a/a.go\n+++ b/a.go\n@@ -1 +1 @@\n-\n+x\n"
    commits = [new_file(b"a.go", filled(b"+\n", half)), edit, new_file(b"b.go", filled(b"+\n", half))]
    return b"".join(b"commit %040d\n\n%s" % pair for pair in enumerate(commits))


SHAPES = {
    "one_array_literal": lambda: new_file(b"a.go", b"+var a = []int{\n" + filled(b"+" + b"1," * 40 + b"\n") + b"+}\n"),
    "one_line": lambda: new_file(b"a.go", b"+var a = []int{" + filled(b"1,") + b"}\n"),
    "deep_nesting": lambda: new_file(b"a.js", filled(b"+" + b"(" * 80 + b"\n")),
    "blank_lines": lambda: new_file(b"a.go", filled(b"+\n", SIZE - 64) + b"+// TODO: remove\n+<<<<<<< HEAD\n"),
    "invalid_bytes": lambda: new_file(b"a.go", filled(b"+" + b"\xff" * 80 + b"\n")),
    "distinct_names": lambda: new_file(b"a.py", numbered(b"+" + b"name%d " * 30 + b"\n")),
    "a_json_array": lambda: new_file(b"a.json", b"+[\n" + filled(b"+[],\n") + b"+0]\n"),
    "tiny_hunks": lambda: b"--- a/a.go\n+++ b/a.go\n" + numbered(b"@@ -%d +%d @@\n-\n+a\n"),
    "tiny_yaml_hunks": lambda: b"--- a/a.yaml\n+++ b/a.yaml\n" + numbered(b"@@ -%d +%d @@\n-a: 1\n+a: 2\n"),
    "files_that_are_just_parsed": lambda: many_files(
        64, b".go", b"+var a = []int{\n" + filled(b"+" + b"1," * 200 + b"\n", 10**6)
    ),
    "the_most_files": lambda: many_files(100_000, b".go", filled(b"+f()\n", 600)),
    "the_longest_paths": lambda: many_files(15_000, b"/d" * 2000 + b".go", b"+<<<<<<< HEAD\n" * 10),
    "findings_in_every_file": lambda: many_files(100_000, b".py", filled(b"+<<<<<<< HEAD\n+get(verify=False)\n", 600)),
    "matches_in_one_file": lambda: new_file(b"a.py", filled(b"+<<<<<<< HEAD\n")),
    "distinct_secrets": secrets,
    "a_series": series,
}


class CappedGateway:
    def __init__(self, lab):
        self.lab = lab
        self.address = f"127.0.0.1:{free_port()}"
        model = ScriptedModel()
        model.answer = lambda _: '{"issues": [], "summary": "It is large.", "teaser": "Large."}'
        url = model.values(lab)["generation"]["url"]
        settings = {"profile": "tiny", "data_dir": lab.folder / "data", "generation__url": url}
        env = environment(settings | {"generation__model": "scripted"})
        command = ["prlimit", f"--data={CAP}", BINARY, "serve", "all", f"--listen={self.address}"]
        self.process = lab.start("gateway", *command, env=env)
        lab.wait_for("gateway", lambda: "ready" in lab.log("gateway"))

    def send(self, request, timeout=240):
        """Sends an encoded request on a connection of its own, and returns the call's status."""
        options = [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)]
        with grpc.insecure_channel(self.address, [*options, ("grpc.enable_http_proxy", 0)]) as channel:
            try:
                channel.unary_unary(REVIEW)(request, timeout=timeout)
            except grpc.RpcError as error:
                return error.code()
        return grpc.StatusCode.OK

    def peak_mebibytes(self):
        assert self.process.poll() is None, self.lab.log("gateway")[-2000:]
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) >> 10

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / 100


def review_request(diff):
    length = len(diff)
    varint = bytes([length >> shift & 127 | 128 for shift in range(0, 28, 7)] + [length >> 28])
    return ALLOW_PARTIAL + bytes([1 << 3 | 2]) + varint + diff


@pytest.mark.parametrize("shape", SHAPES)
def test_the_gateway_outlives_the_largest_diff(lab, shape):
    gateway = CappedGateway(lab)
    request = review_request(SHAPES[shape]())
    with ThreadPoolExecutor(CALLERS) as callers:
        statuses = list(callers.map(gateway.send, [request] * CALLERS))
    served = statuses.count(grpc.StatusCode.OK)
    print(f"{served} of {CALLERS} served, with a peak of {gateway.peak_mebibytes()} MiB")

    assert set(statuses) == {grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED}
    assert gateway.send(review_request(new_file(b"a.go", b"+f()\n"))) == grpc.StatusCode.OK


def test_the_work_on_a_large_diff_ends_with_its_deadline(lab):
    gateway = CappedGateway(lab)
    gateway.send(review_request(SHAPES["files_that_are_just_parsed"]()), timeout=2)
    time.sleep(3)
    spent = gateway.cpu_seconds()
    time.sleep(3)
    assert gateway.cpu_seconds() - spent < 0.5
