"""Docker containers on a private network, and the faults that can befall them."""

import json
import os

from lab import eventually, http, run


def docker(*args, **options):
    return run("docker", *args, **options).stdout.strip()


class Network:
    """A bridge network with no route beyond this machine, which is at `host`."""

    def __init__(self, lab):
        self.lab = lab
        self.name = f"precedent-test-{os.urandom(4).hex()}"
        docker("network", "create", "--opt=com.docker.network.bridge.enable_ip_masquerade=false", self.name)
        lab.callback(docker, "network", "rm", self.name)
        self.host = json.loads(docker("network", "inspect", self.name))[0]["IPAM"]["Config"][0]["Gateway"]


class Container:
    """A container that runs until the test ends, and then leaves its output in NAME.log."""

    def __init__(self, network, name, *arguments):
        self.name = name
        self.lab = network.lab
        self.id = docker("run", "--detach", f"--name={network.name}-{name}", f"--network={network.name}", *arguments)
        self.lab.callback(self.remove)
        details = json.loads(docker("inspect", self.id))[0]
        self.address = details["NetworkSettings"]["Networks"][network.name]["IPAddress"]
        self.pid = details["State"]["Pid"]

    def remove(self):
        self.lab.write(f"{self.name}.log", self.log())
        docker("rm", "--force", "--volumes", self.id)

    def log(self):
        output = run("docker", "logs", self.id)
        return output.stdout + output.stderr

    def exec(self, *command, **options):
        return run("docker", "exec", self.id, *command, **options)

    def wait_until_ready(self):
        eventually(lambda: self.metric("precedent_ready"), f"{self.name} to be ready")

    def metric(self, name, *labels):
        """Returns the sum of the series that have all these labels."""
        lines = http(f"http://{self.address}:9464/metrics").splitlines()
        series = [line for line in lines if line.startswith(name + "{") and all(label in line for label in labels)]
        return sum(float(line.split()[-1]) for line in series)

    def freeze(self):
        docker("pause", self.id)

    def thaw(self):
        docker("unpause", self.id)

    def cut_off(self, peer="0.0.0.0/0"):
        """Drops the packets to and from a peer, or all of them. Nobody is told, and DNS still names the container."""
        self.iptables("--append", "INPUT", "--source", peer, "--jump", "DROP")
        self.iptables("--append", "OUTPUT", "--destination", peer, "--jump", "DROP")

    def reconnect(self):
        self.iptables("--flush")

    def iptables(self, *args):
        run("nsenter", f"--target={self.pid}", "--net", "iptables", *args)

    def fill(self, folder):
        """Fills the disk of a folder, which must be a small one of the container's own."""
        filled = self.exec(
            "dd", "if=/dev/zero", f"of={folder}/filler", "bs=4K", "count=1G", "iflag=count_bytes", code=1
        )
        assert "No space left" in filled.stderr

    def free(self, folder):
        self.exec("rm", f"{folder}/filler")
