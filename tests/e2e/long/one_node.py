"""A real Kubernetes cluster of one node: the control plane, a kubelet, containerd, kube-proxy and CoreDNS.

The node has network, mount and process namespaces of its own, so its rules, mounts and containers end with it. This
machine reaches its pods and Services, and they reach this machine at `HOST`. No network policy is enforced.
"""

import contextlib
import json
import os
import shutil
from pathlib import Path

import images
from cluster import SERVICE_NETWORK, Cluster
from lab import eventually, run

HOST = "10.213.0.1"
NODE = "10.213.0.2"
POD_NETWORK = "10.214.0.0/24"
LINK = "precedent-test"
CGROUP = "precedent-test"
VOLUME_COUNT = 12
# The kubelet sets these for the whole kernel, so it is given plain files in their place.
KERNEL_SETTINGS = ["vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops"]
KERNEL_SETTINGS += ["kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes"]
CONTAINERD = """
version = 2
root = "{folder}/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
restrict_oom_score_adj = true
cni = {{ bin_dir = "{plugins}", conf_dir = "{folder}/cni" }}
"""
COREDNS = """
cluster.local:53 {{
    bind {address}
    kubernetes {{
        kubeconfig {config} test
    }}
}}
"""


class OneNodeCluster(Cluster):
    def __init__(self, lab):
        self.lab = lab
        self.make_node()
        super().__init__(lab, HOST, {"kubelet-preferred-address-types": "InternalIP"})
        for program in ["kube-controller-manager", "kube-scheduler"]:
            lab.start(program, program, f"--kubeconfig={self.config}", "--leader-elect=false", "--secure-port=0")
        self.start_containerd()
        self.start_kubelet()
        proxy = [f"--kubeconfig={self.config}", f"--cluster-cidr={POD_NETWORK}", "--hostname-override=node"]
        self.start_on_node("kube-proxy", *proxy, "--conntrack-max-per-core=0")
        corefile = lab.write("Corefile", COREDNS.format(address=NODE, config=self.config))
        self.start_on_node("coredns", f"-conf={corefile}")
        self.create([self.volume(number) for number in range(VOLUME_COUNT)])
        ready = ["wait", "node/node", "--for=condition=Ready"]
        lab.wait_for("kubelet", lambda: self.kubectl(*ready, code=None).returncode == 0)

    def make_node(self):
        self.lab.callback(remove_cgroups)
        namespaces = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        # A shell collects the orphans, as the first process of a namespace must.
        parent = self.lab.start("node", "unshare", *namespaces, "bash", "-c", "while true; do sleep 1; done")
        children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
        pid = eventually(lambda: children.read_text().strip(), "the node's first process")
        self.enter = ["nsenter", f"--target={pid}", "--net", "--mount", "--pid"]

        run("ip", "link", "add", LINK, "type", "veth", "peer", "name", "eth0", "netns", pid)
        self.lab.callback(run, "ip", "link", "delete", LINK)
        run("ip", "address", "add", f"{HOST}/30", "dev", LINK)
        run("ip", "link", "set", LINK, "up")
        for network in [POD_NETWORK, SERVICE_NETWORK]:
            run("ip", "route", "add", network, "via", NODE)
        stand_ins = "".join(
            f"mount --bind {self.lab.write(f'sysctl/{name}', '0')} /proc/sys/{name}\n" for name in KERNEL_SETTINGS
        )
        script = f"""
            ip link set lo up
            ip address add {NODE}/30 dev eth0
            ip link set eth0 up
            ip route add default via {HOST}
            mount --make-rshared /
            mount --types=tmpfs none /run
            mount --types=tmpfs none /var/log
            {stand_ins}
        """
        run(*self.enter, "sh", "-ec", script)

    def start_on_node(self, program, *args):
        self.lab.start(program, *self.enter, program, *args)

    def start_containerd(self):
        folder = self.lab.folder
        addresses = {"type": "host-local", "subnet": POD_NETWORK, "routes": [{"dst": "0.0.0.0/0"}]}
        addresses["dataDir"] = f"{folder}/addresses"
        bridge = {"type": "bridge", "bridge": "pods", "isGateway": True, "hairpinMode": True, "ipam": addresses}
        self.lab.write("cni/pods.conflist", json.dumps({"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]}))
        plugins = Path(shutil.which("cnitool")).parents[1] / "lib/cni"
        pause = images.pause()
        config = self.lab.write("containerd.toml", CONTAINERD.format(folder=folder, pause=pause, plugins=plugins))
        self.start_on_node("containerd", f"--config={config}")
        self.lab.wait_for("containerd", lambda: run(*self.enter, "ctr", "version", code=None).returncode == 0)
        self.load(pause)

    def start_kubelet(self):
        for hierarchy in cgroup_hierarchies():
            (hierarchy / CGROUP).mkdir(exist_ok=True)
        config = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "address": NODE,
            # Only this machine can reach the node.
            "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"},
            "cgroupRoot": f"/{CGROUP}",
            "clusterDNS": [NODE],
            "clusterDomain": "cluster.local",
            "resolvConf": "",
            "failSwapOn": False,
            # The disk is this machine's, and no registry could give an image back.
            "evictionHard": {"memory.available": "100Mi"},
            "imageGCHighThresholdPercent": 100,
        }
        flags = {
            "config": self.lab.write("kubelet.json", json.dumps(config)),
            "kubeconfig": self.config,
            "root-dir": self.lab.folder / "kubelet",
            "cert-dir": self.lab.folder / "kubelet/pki",
            "hostname-override": "node",
            "node-ip": NODE,
        }
        self.start_on_node("kubelet", *(f"--{name}={value}" for name, value in flags.items()))

    def volume(self, number):
        """Returns a local volume, which any claim without a class can have. Like a new disk, it belongs to root."""
        folder = self.lab.folder / f"volumes/{number}"
        folder.mkdir(parents=True)
        on_node = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
        spec = {
            "capacity": {"storage": "100Gi"},
            "accessModes": ["ReadWriteOnce"],
            "local": {"path": str(folder)},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [on_node]}},
        }
        return {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": f"local-{number}"}, "spec": spec}

    def load(self, image):
        """Copies an image from Docker to the node, and returns the chart's values that name it."""
        archive = self.lab.folder / "image.tar"
        run("docker", "save", f"--output={archive}", image)
        run(*self.enter, "ctr", "--namespace=k8s.io", "images", "import", archive)
        archive.unlink()
        repository, tag = image.rsplit(":", 1)
        return {"repository": repository, "tag": tag}

    def get(self, kind, *args):
        return json.loads(self.kubectl("get", kind, *args, "--output=json").stdout)

    def pods(self, component):
        """Returns a component's pods, but for those that are being deleted."""
        pods = self.get("pods", f"--selector=app.kubernetes.io/component={component}")["items"]
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]


def cgroup_hierarchies():
    mounts = map(str.split, Path("/proc/mounts").read_text().splitlines())
    return [Path(folder) for _, folder, kind, *_ in mounts if kind in ("cgroup", "cgroup2")]


def remove_cgroups():
    def are_gone():
        for hierarchy in cgroup_hierarchies():
            for folder, _, _ in os.walk(hierarchy / CGROUP, topdown=False):
                with contextlib.suppress(FileNotFoundError):
                    os.rmdir(folder)
        return True

    eventually(are_gone, "the node's processes to end")
