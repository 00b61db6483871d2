"""Rendering the chart, and the objects that an operator supplies beside it."""

import base64

import yaml
from lab import CHART, ROLES, run

RELEASE = "precedent"
NAMESPACE = "reviews"
TOKEN = "a-token-for-the-tests"
SERVICE_TOKEN = "a-token-between-the-services"
# These values let any value file run without a GPU, a download or a Qdrant server.
SMALL = {
    "profile": "tiny",
    # This profile's model fills a list with all that it is allowed to, which takes minutes.
    "settings": {"review": {"prompt": "primary_issue"}},
    "auth": {"existingSecret": "precedent-auth"},
    "models": {"offline": True, "volume": {"existingClaim": "prepared"}},
    "vllm": {"volume": {"existingClaim": "prepared"}},
    "qdrant": {"backend": "embedded"},
    "search": {"replicas": 1},
}


def value_flags(lab, layers):
    """Returns helm's flags for layers of values. Each layer is a value file's name or a dictionary."""
    files = [
        CHART / layer if isinstance(layer, str) else lab.write(f"values-{index}.yaml", yaml.safe_dump(layer))
        for index, layer in enumerate(layers)
    ]
    return [f"--values={file}" for file in files]


def template(lab, *layers, code=0):
    return run("helm", "template", RELEASE, CHART, f"--namespace={NAMESPACE}", *value_flags(lab, layers), code=code)


def render(lab, *layers):
    return parse(template(lab, *layers).stdout)


def parse(manifests):
    return [document for document in yaml.safe_load_all(manifests) if document]


def of_kind(objects, *kinds):
    return [manifest for manifest in objects if manifest["kind"] in kinds]


def find(objects, kind, name):
    [found] = [manifest for manifest in of_kind(objects, kind) if manifest["metadata"]["name"] == name]
    return found


def host(component):
    return f"{RELEASE}-{component}.{NAMESPACE}.svc"


def secret(name, data):
    encoded = {key: base64.b64encode(value.encode()).decode() for key, value in data.items()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": encoded}


def auth_secret():
    tokens = f"[[token]]\nname = 'tests'\nsecret = '{TOKEN}'\nrepos = ['*']\n"
    return secret("precedent-auth", {"token": TOKEN, "service-token": SERVICE_TOKEN, "tokens.toml": tokens})


def tls_secret(authority):
    issued = authority.issue_cert(*map(host, ROLES))
    files = {"tls.crt": issued.cert_chain_pems[0], "tls.key": issued.private_key_pem, "ca.crt": authority.cert_pem}
    return secret("precedent-tls", {name: pem.bytes().decode() for name, pem in files.items()})


def authorities(name, authority):
    return {"kind": "ConfigMap", "metadata": {"name": name}, "data": {"ca.crt": authority.cert_pem.bytes().decode()}}
