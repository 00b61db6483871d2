"""Real model servers with SmolLM2, the grammar engine of vLLM and SGLang, and a built-in model's tool call."""

import json
import os
import re
import secrets
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from delivery import environment
from lab import BINARY, ROOT, Lab, eventually, free_port, http, kill, run
from node import MODEL_CACHE
from servers import ScriptedModel, answer

MODEL = "smollm2"
MANIFEST = f"models/manifests/registry.ollama.ai/library/{MODEL}/latest"
WINDOW = 4096
# Only LiteLLM checks the key.
API_KEY = f"sk-{secrets.token_hex(32)}"
CHANGE = ROOT / "examples/change.diff"
QUOTING_TEXT = 'It opens "a\\b", and ignores the error.'


def start_ollama(lab, folder):
    address = f"127.0.0.1:{free_port()}"
    env = os.environ | {"OLLAMA_HOST": address, "OLLAMA_CONTEXT_LENGTH": str(WINDOW), "OLLAMA_NO_CLOUD": "1"}
    env |= {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models")}
    lab.start("ollama", "ollama", "serve", env=env)
    lab.wait_for("ollama", lambda: http(f"http://{address}/api/version"))
    return f"http://{address}/v1", env


@pytest.fixture(scope="session")
def weights(tmp_path_factory):
    """Has Ollama convert SmolLM2-135M once, and returns its folder. conda-forge's llama.cpp is too slow for more."""
    folder = Path(shutil.which("ollama")).parents[1] / MODEL
    if not (folder / MANIFEST).exists():
        with Lab(tmp_path_factory.mktemp("ollama")) as lab:
            source = lab.folder / "source"
            original = MODEL_CACHE / "v1/HuggingFaceTB/SmolLM2-135M-Instruct@main"
            shutil.copytree(original, source, ignore=shutil.ignore_patterns("*.gguf"))
            lab.callback(shutil.rmtree, source)
            _, env = start_ollama(lab, folder)
            modelfile = lab.write("Modelfile", f"FROM {source}\n")
            create = ["ollama", "create", MODEL, "--quantize=q8_0", f"--file={modelfile}"]
            subprocess.run(create, env=env, check=True, capture_output=True)
    return folder


def start_llama_cpp(lab, weights, port=None):
    port = port or free_port()
    layers = json.loads((weights / MANIFEST).read_text())["layers"]
    [digest] = [layer["digest"] for layer in layers if layer["mediaType"].endswith(".model")]
    gguf = weights / "models/blobs" / digest.replace(":", "-")
    flags = ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", str(WINDOW), "--parallel", "1", "--jinja"]
    lab.start("llama.cpp", "llama-server", "--model", gguf, *flags)
    lab.wait_for("llama.cpp", lambda: http(f"http://127.0.0.1:{port}/health"))
    return f"http://127.0.0.1:{port}/v1"


def start_litellm(lab, weights):
    behind = {"model": f"openai/{MODEL}", "api_base": start_llama_cpp(lab, weights), "api_key": "none"}
    model = {"model_name": MODEL, "litellm_params": behind, "model_info": {"max_input_tokens": WINDOW}}
    config = lab.write("litellm.yaml", json.dumps({"model_list": [model]}))
    port = free_port()
    env = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MASTER_KEY": API_KEY}
    lab.start("litellm", "litellm", f"--config={config}", "--host=127.0.0.1", f"--port={port}", env=env)
    lab.wait_for("litellm", lambda: http(f"http://127.0.0.1:{port}/health/liveliness"))
    return f"http://127.0.0.1:{port}/v1"


SERVERS = {
    "llama.cpp": start_llama_cpp,
    "Ollama": lambda lab, weights: start_ollama(lab, weights)[0],
    "LiteLLM": start_litellm,
}


def precedent(lab, url, *arguments, model=MODEL, key=API_KEY, **settings):
    """Runs a command that must succeed, with nothing set for the model but its address, name and key."""
    settings |= {"profile": "tiny", "data_dir": lab.folder / "data", "generation__url": url, "generation__model": model}
    settings["generation__api_key"] = key
    done = subprocess.run(
        [BINARY, *arguments, "--format=json"], env=environment(settings), capture_output=True, cwd=lab.folder
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return json.loads(done.stdout)


def review(lab, url, *flags, **settings):
    return precedent(lab, url, "review", f"--diff={CHANGE}", "--no-cache", *flags, **settings)


@pytest.mark.parametrize("server", SERVERS)
def test_a_change_is_reviewed_and_doctor_knows_the_server(lab, weights, server):
    url = SERVERS[server](lab, weights)
    result = review(lab, url, "--explain")
    print(json.dumps({key: result[key] for key in ("findings", "notes", "usage")}, indent=1))
    assert result["status"] == "complete"
    assert result["usage"]["generation"]["output_tokens"] > 0
    assert result["explanation"][0]["passes"]

    report = "\n".join(f"{check['subject']}: {check['message']}" for check in precedent(lab, url, "doctor")["checks"])
    print(report)
    assert f"{WINDOW} tokens, as the server says" in report
    assert f"({server})" in report
    assert "schema: it is not enforced" not in report


def test_a_restart_of_the_server_in_mid_review_loses_nothing(lab, weights):
    port = free_port()
    url = start_llama_cpp(lab, weights, port)
    with ThreadPoolExecutor() as pool:
        interrupted = pool.submit(review, lab, url)
        eventually(lambda: json.loads(http(f"http://127.0.0.1:{port}/slots"))[0]["is_processing"], "the first call")
        kill(lab.processes["llama.cpp"])
        time.sleep(10)
        assert not interrupted.done()
        start_llama_cpp(lab, weights, port)
    kill(lab.processes["llama.cpp"])
    undisturbed = review(lab, start_llama_cpp(lab, weights))
    assert interrupted.result()["status"] == "complete"
    assert interrupted.result()["findings"] == undisturbed["findings"]


def instance_of(schema):
    """Returns a value that fits a schema, and whose every free text has a quotation mark and a backslash."""
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: instance_of(inner) for name, inner in schema["properties"].items()}
    if schema["type"] == "array":
        return [instance_of(schema["items"])] * max(1, schema.get("minItems", 0))
    return {"string": QUOTING_TEXT, "integer": schema.get("minimum", 1), "boolean": True}[schema["type"]]


def test_xgrammar_compiles_the_schemas_that_are_sent_and_admits_a_quoted_string(lab):
    schemas = []

    def record(request):
        if "tools" in request:
            return "I have read enough."
        if "response_format" not in request:
            return answer(request)
        schemas.append(request["response_format"]["json_schema"]["schema"])
        # Findings in different words have to be compared, which takes one more schema.
        return json.dumps(instance_of(schemas[-1])).replace("the error", f"error {len(schemas)}")

    model = ScriptedModel()
    model.answer = record
    url = model.values(lab)["generation"]["url"]
    review(lab, url, model="scripted", key="")
    review(lab, url, "--effort=deep", model="scripted", key="", generation__context_tokens=32768)
    for name in "abc":
        lab.write(
            f"repo/{name}.py",
            f"def add_{name}(x, y):\n    return x - y\n\n\ndef twice_{name}(x):\n    return add_{name}(x, x)\n",
        )
    run("git", "init", cwd=lab.folder / "repo")
    run("git", "add", ".", cwd=lab.folder / "repo")
    fix = [
        "fix",
        "--problem=-",
        "--recipe=model/model/model",
        "--attempts=1",
        "--profile=tiny",
        "--repo=git.example.com/a/b",
    ]
    env = environment({"data_dir": lab.folder / "data", "generation__url": url, "generation__model": "scripted"})
    print(run(BINARY, *fix, input="add_a subtracts.", cwd=lab.folder / "repo", env=env, code=None).stderr)
    assert {next(iter(schema["properties"])) for schema in schemas} == {
        "issues",
        "reasoning",
        "groups",
        "summary",
        "files",
        "elements",
        "lines",
    }

    python = Path(shutil.which("litellm")).with_name("python")
    cases = json.dumps([[schema, instance_of(schema)] for schema in schemas] + [[schemas[0], {"issues": [{}]}]])
    admitted = json.loads(run(python, Path(__file__).with_name("grammars.py"), input=cases).stdout)
    assert admitted == [True] * len(schemas) + [False]


def test_a_tool_call_makes_the_round_trip_on_the_built_in_model(lab):
    subprocess.run([BINARY, "models", "pull", "--profile=demo"], check=True)
    address = f"127.0.0.1:{free_port()}"
    env = environment({"profile": "demo", "data_dir": lab.folder / "data"})
    lab.start("generation", BINARY, "serve", "generation", f"--listen={address}", env=env)
    lab.wait_for("generation", lambda: "ready" in lab.log("generation"))
    parameters = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    tool = {
        "name": "read_file",
        "description": "Returns the text of a file.",
        "parametersSchema": json.dumps(parameters),
    }
    messages = [{"system": "You review code."}, {"user": "Read the file config.toml, and tell me which port it sets."}]

    def chat():
        request = json.dumps({"messages": messages, "tools": [tool], "maxTokens": 100, "cacheScope": "test"})
        method = "precedent.v1.GenerationService/Chat"
        response = json.loads(run("grpcurl", "-plaintext", "-emit-defaults", "-d", request, address, method).stdout)
        print(response)
        messages.append({"assistant": response["message"]})
        return response["message"], response["work"]

    turn, first = chat()
    [call] = turn["toolCalls"]
    assert (call["name"], json.loads(call["arguments"])) == ("read_file", {"path": "config.toml"})

    messages.append({"toolResult": {"callId": call["id"], "content": "port = 4817"}})
    turn, second = chat()
    assert re.search(r"\b4817\b", turn["text"])
    # The first turn had no need to read the call's closing braces.
    assert second["cachedTokens"] + 2 >= first["inputTokens"] + first["outputTokens"]
