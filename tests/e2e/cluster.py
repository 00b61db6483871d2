"""A real Kubernetes API server on its own etcd. It has no controllers and no nodes."""

import os

import trustme
import yaml
from chart import NAMESPACE, RELEASE, value_flags
from lab import CHART, free_port, run

CUSTOM_KINDS = [
    ("monitoring.coreos.com", "v1", "ServiceMonitor"),
    ("monitoring.coreos.com", "v1", "PrometheusRule"),
    ("keda.sh", "v1alpha1", "ScaledObject"),
]
SERVICE_NETWORK = "10.96.0.0/16"
WITHOUT_CONTROLLERS = {
    "endpoint-reconciler-type": "none",
    # No controller makes a namespace's default account, or lets a deleted claim go.
    "disable-admission-plugins": "ServiceAccount,StorageObjectInUseProtection",
}


class Cluster:
    def __init__(self, lab, address="127.0.0.1", more_flags=WITHOUT_CONTROLLERS):
        self.lab = lab
        etcd = f"http://127.0.0.1:{free_port()}"
        peers = f"http://127.0.0.1:{free_port()}"
        port = free_port()
        flags = [f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}", f"--listen-peer-urls={peers}"]
        lab.start("etcd", "etcd", f"--data-dir={lab.folder}/etcd", *flags)

        authority = trustme.CA()
        token = os.urandom(16).hex()
        issued = authority.issue_cert(address)
        key = lab.write("server.key", issued.private_key_pem.bytes())
        certificate = lab.write("server.crt", issued.cert_chain_pems[0].bytes())
        flags = {
            "etcd-servers": etcd,
            "bind-address": address,
            "advertise-address": address,
            "secure-port": port,
            "tls-cert-file": certificate,
            "tls-private-key-file": key,
            "service-account-issuer": "https://localhost",
            "service-account-key-file": certificate,
            "service-account-signing-key-file": key,
            "service-cluster-ip-range": SERVICE_NETWORK,
            "token-auth-file": lab.write("tokens.csv", f"{token},admin,admin,system:masters\n"),
            "authorization-mode": "RBAC",
            **more_flags,
        }
        lab.start("apiserver", "kube-apiserver", *(f"--{name}={value}" for name, value in flags.items()))

        trusted = str(lab.write("ca.crt", authority.cert_pem.bytes()))
        config = {
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": NAMESPACE}}],
            "clusters": [
                {"name": "test", "cluster": {"server": f"https://{address}:{port}", "certificate-authority": trusted}}
            ],
            "users": [{"name": "test", "user": {"token": token}}],
        }
        self.config = lab.write("kubeconfig", yaml.safe_dump(config))
        self.config.chmod(0o600)
        self.env = {**os.environ, "KUBECONFIG": str(self.config), "KUBECACHEDIR": str(lab.folder / "cache")}
        lab.wait_for("apiserver", lambda: self.kubectl("get", "--raw=/readyz", code=None).returncode == 0)
        self.prepare()

    def prepare(self):
        levels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        for name in (NAMESPACE, "precedent"):
            self.create([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": levels}}])
        runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "nvidia"}}
        self.create([runtime | {"handler": "nvidia"}])
        if folder := os.environ.get("PRECEDENT_TEST_CRDS"):
            self.kubectl("create", "--filename", folder)
        else:
            self.create([any_content(*kind) for kind in CUSTOM_KINDS])
        self.kubectl("wait", "--for=condition=Established", "customresourcedefinitions", "--all")

    def kubectl(self, *args, **options):
        return run("kubectl", *args, env=self.env, **options)

    def helm(self, command, *args, chart=CHART, layers=(), code=0):
        source = [chart, *value_flags(self.lab, layers)] if command in ("install", "upgrade") else []
        return run("helm", *command.split(), RELEASE, *source, *args, env=self.env, code=code)

    def create(self, objects, *flags, code=0):
        """Creates objects. A warning, such as one about pod security or an unknown field, is an error."""
        flags = ["--validate=strict", "--warnings-as-errors", *flags]
        return self.kubectl("create", "--filename=-", *flags, input=yaml.safe_dump_all(objects), code=code)


def any_content(group, version, kind):
    """Returns a definition that only makes the kind known. PRECEDENT_TEST_CRDS names a folder with the real ones."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }
