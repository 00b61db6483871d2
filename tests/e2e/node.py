"""Runs a release's pods as a kubelet would, from their rendered arguments, environment and volumes.

Each pod is a bubblewrap sandbox with the pod's user, a read-only root and its volumes at their real paths. It has a
loopback address of its own, which replaces 0.0.0.0: that is the one change made to what the chart wrote. Services
resolve through a hosts file that lists their ready pods. Images, resource limits and network policies do not apply.
"""

import base64
import itertools
import json
import math
import os
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

import grpc
from chart import NAMESPACE, find, host, of_kind
from grpc_health.v1 import health_pb2, health_pb2_grpc
from lab import BINARY, ROOT, http, kill, run

MODEL_CACHE = Path(
    os.environ.get("PRECEDENT_MODELS__CACHE_DIR")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "precedent/models"
)
# A Qdrant server's program, if there is one to run the StatefulSet with.
QDRANT = os.environ.get("PRECEDENT_TEST_QDRANT_BINARY")


@dataclass
class Pod:
    name: str
    labels: dict
    spec: dict
    address: str
    ready: bool = False

    @property
    def component(self):
        return self.labels["app.kubernetes.io/component"]

    @property
    def container(self):
        [only] = self.spec["containers"]
        return only

    def passes(self, kind):
        probe = self.container[kind]
        if "httpGet" in probe:
            [port] = [
                port["containerPort"] for port in self.container["ports"] if port["name"] == probe["httpGet"]["port"]
            ]
            return http(f"http://{self.address}:{port}{probe['httpGet']['path']}") is not None
        with grpc.insecure_channel(f"{self.address}:{probe['grpc']['port']}", [("grpc.enable_http_proxy", 0)]) as to:
            request = health_pb2.HealthCheckRequest(service=probe["grpc"].get("service", ""))
            try:
                answer = health_pb2_grpc.HealthStub(to).Check(request, timeout=probe["timeoutSeconds"])
            except grpc.RpcError:
                return False
        return answer.status == answer.SERVING

    def metric(self, name, *labels):
        """Returns the sum of the series that have all these labels."""
        lines = http(f"http://{self.address}:9464/metrics").splitlines()
        series = [line for line in lines if line.startswith(name + "{") and all(label in line for label in labels)]
        return sum(float(line.split()[-1]) for line in series)


class Node:
    def __init__(self, lab, objects):
        self.lab = lab
        self.objects = objects
        self.pods = []
        network = f"127.{random.randrange(1, 255)}.{random.randrange(1, 255)}"
        self.addresses = (f"{network}.{number}" for number in itertools.count(1))
        self.ordinals = {}
        self.hosts = lab.write("hosts", "")

    def start(self):
        """Starts every workload, and waits until each pod is ready. vLLM's pods only get an address."""
        new = []
        for workload in of_kind(self.objects, "StatefulSet", "Deployment"):
            new += [self.add(workload) for _ in range(self.replicas(workload))]
        self.launch(new)
        return self

    def scale_up(self, component):
        pod = self.add(find(self.objects, "Deployment", host(component).split(".")[0]))
        self.launch([pod])
        return pod

    def kill(self, pod):
        """Kills a pod as the death of its node would, so that DNS still names it."""
        kill(self.lab.processes[pod.name])

    def of(self, component):
        return [pod for pod in self.pods if pod.component == component]

    def helm_test(self):
        """Runs the chart's test pod, which must succeed, and returns its output."""
        [hook] = of_kind(self.objects, "Pod")
        return run(*self.sandbox(Pod("test", hook["metadata"]["labels"], hook["spec"], next(self.addresses)))).stdout

    def run_job(self):
        """Runs the CronJob's pod, which must succeed, and returns its output."""
        [job] = of_kind(self.objects, "CronJob")
        template = job["spec"]["jobTemplate"]["spec"]["template"]
        return run(*self.sandbox(Pod("job", template["metadata"]["labels"], template["spec"], ""))).stdout

    def client(self, *args, env=(), code=0, input=None):
        """Runs the CLI as the test pod would, with the examples at /examples, and returns its JSON."""
        [hook] = of_kind(self.objects, "Pod")
        container = {**hook["spec"]["containers"][0], "command": ["precedent", *args, "--format=json"]}
        container["env"] = container["env"] + [{"name": name, "value": value} for name, value in dict(env).items()]
        pod = Pod(f"client-{random.getrandbits(32)}", {}, {**hook["spec"], "containers": [container]}, "")
        return json.loads(run(*self.sandbox(pod), code=code, input=input).stdout)

    def replicas(self, workload):
        scalers = of_kind(self.objects, "HorizontalPodAutoscaler", "ScaledObject")
        for scaler in (
            scaler["spec"] for scaler in scalers if scaler["spec"]["scaleTargetRef"]["name"] == name_of(workload)
        ):
            return scaler.get("minReplicas") or scaler["minReplicaCount"]
        return workload["spec"]["replicas"]

    def add(self, workload):
        ordinal = next(self.ordinals.setdefault(name_of(workload), itertools.count()))
        name = f"{name_of(workload)}-{ordinal}"
        template = workload["spec"]["template"]
        claims = [name_of(template) for template in workload["spec"].get("volumeClaimTemplates", [])]
        volumes = [{"name": claim, "persistentVolumeClaim": {"claimName": f"{claim}-{name}"}} for claim in claims]
        spec = {**template["spec"], "volumes": template["spec"]["volumes"] + volumes}
        self.pods.append(Pod(name, template["metadata"]["labels"], spec, next(self.addresses)))
        self.pods[-1].ready = self.pods[-1].component == "vllm"
        return self.pods[-1]

    def launch(self, pods):
        self.publish()
        pods = [pod for pod in pods if not pod.ready]
        for pod in pods:
            self.lab.start(pod.name, *self.sandbox(pod))
        # Search is not ready before Qdrant is.
        for pod in sorted(pods, key=lambda pod: pod.component != "qdrant"):
            self.lab.wait_for(pod.name, lambda pod=pod: pod.passes("startupProbe"))
            assert pod.passes("readinessProbe")
            assert pod.passes("livenessProbe")
            pod.ready = True
            self.publish()

    def publish(self):
        lines = ["127.0.0.1 localhost"]
        for service in of_kind(self.objects, "Service"):
            domain = f"{name_of(service)}.{NAMESPACE}.svc"
            spec = service["spec"]
            for pod in self.pods:
                if spec["selector"].items() <= pod.labels.items() and (pod.ready or "publishNotReadyAddresses" in spec):
                    lines += [f"{pod.address} {domain}", f"{pod.address} {pod.name}.{domain}"]
        # The sandboxes have this very file mounted, so it is neither replaced nor ever empty.
        with self.hosts.open("r+") as file:
            file.write("\n".join(lines) + "\n")
            file.truncate()

    def sandbox(self, pod):
        container = pod.container
        user = pod.spec["securityContext"]
        command = ["bwrap", "--unshare-user", "--unshare-pid", "--die-with-parent", "--clearenv"]
        command += [
            "--uid",
            str(user["runAsUser"]),
            "--gid",
            str(user["runAsGroup"]),
            "--proc",
            "/proc",
            "--dev",
            "/dev",
        ]
        files = {path: path for path in ["/usr", "/bin", "/lib", "/lib64", "/sys", "/etc/ssl/certs"]}
        files |= {"/etc/hosts": self.hosts, "/image/precedent": BINARY, "/examples": ROOT / "examples"}
        for name, content in [("host.conf", "multi on\n"), ("nsswitch.conf", "hosts: files\n")]:
            files[f"/etc/{name}"] = self.lab.write(f"{pod.name}/{name}", content)
        if "workingDir" in container:
            files["/qdrant/qdrant"] = QDRANT
        for target, source in files.items():
            command += ["--ro-bind-try", source, target]
        for mount in container.get("volumeMounts", []):
            [volume] = [volume for volume in pod.spec["volumes"] if volume["name"] == mount["name"]]
            command += [
                "--ro-bind" if mount.get("readOnly") else "--bind",
                self.folder(pod, volume),
                mount["mountPath"],
            ]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        command += ["--remount-ro", "/", "--chdir", container.get("workingDir", "/")]
        command += ["--setenv", "PATH", "/image:/usr/bin:/bin"]
        for variable in container["env"]:
            command += ["--setenv", variable["name"], self.value(pod, variable).replace("0.0.0.0", pod.address)]
        return command + container.get("command", ["precedent"]) + container.get("args", [])

    def value(self, pod, variable):
        match variable.get("valueFrom"):
            case None:
                return variable["value"]
            case {"secretKeyRef": reference}:
                return self.data("Secret", reference["name"])[reference["key"]]
            case {"fieldRef": {"fieldPath": "metadata.name"}}:
                return pod.name
            case {"resourceFieldRef": {"resource": "limits.cpu", "divisor": "1"}}:
                cores = str(pod.container["resources"]["limits"]["cpu"])
                cores = math.ceil(int(cores[:-1]) / 1000 if cores.endswith("m") else float(cores))
                # No scheduler would put a pod on a node with fewer.
                return str(min(cores, os.cpu_count()))
        raise AssertionError(f"the node cannot supply {variable}")

    def data(self, kind, name):
        data = find(self.objects, kind, name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()} if kind == "Secret" else data

    def folder(self, pod, volume):
        if claim := volume.get("persistentVolumeClaim"):
            if claim["claimName"] == "prepared":
                return MODEL_CACHE
            folder = self.lab.folder / "claims" / claim["claimName"]
            folder.mkdir(parents=True, exist_ok=True)
            return folder
        folder = self.lab.folder / pod.name / volume["name"]
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "..data").mkdir(parents=True)
        if source := volume.get("configMap") or volume.get("secret"):
            data = (
                self.data("Secret", source["secretName"])
                if "secret" in volume
                else self.data("ConfigMap", source["name"])
            )
            # The kubelet's layout: each file is a link into a hidden folder.
            for item in source.get("items") or [{"key": key, "path": key} for key in data]:
                (folder / "..data" / item["path"]).write_text(data[item["key"]].replace("0.0.0.0", pod.address))
                (folder / item["path"]).symlink_to(f"..data/{item['path']}")
        return folder


def name_of(thing):
    return thing["metadata"]["name"]
