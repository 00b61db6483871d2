"""Stand-ins for a model server and for the hub."""

import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from node import MODEL_CACHE

MESSAGE = "The error from os.Open is ignored."


def diff_of(paths):
    """Returns a diff that adds one faulty line to each file. The scripted model's answer for `prose.go` is unusable."""
    hunk = "@@ -1,2 +1,3 @@\n func read(path string) {\n+\tfile, _ := os.Open(path)\n }\n"
    return "".join(f"--- a/{path}\n+++ b/{path}\n{hunk}" for path in paths)


def serve(lab, handler, address=("127.0.0.1", 0), authority=None):
    """Serves until the test ends, and returns the base URL."""
    server = ThreadingHTTPServer(address, handler, bind_and_activate=False)
    server.request_queue_size = 128
    server.server_bind()
    server.server_activate()
    if authority:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(address[0]).configure_cert(context)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    lab.callback(server.server_close)
    lab.callback(server.shutdown)
    return f"{'https' if authority else 'http'}://{address[0]}:{server.server_port}"


class Handler(BaseHTTPRequestHandler):
    def body(self):
        return self.rfile.read(int(self.headers["content-length"] or 0))

    def send(self, status, body, headers=()):
        # A caller that was killed is part of some tests.
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {**dict(headers), "content-length": len(body)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Hub(Handler):
    """Serves the models in this machine's cache."""

    def do_GET(self):
        repo, name = self.path.lstrip("/").split("/resolve/main/")
        path = MODEL_CACHE / "v1" / f"{repo}@main" / name
        self.send(*((200, path.read_bytes()) if path.exists() else (404, b"")))


class ScriptedModel:
    """OpenAI's chat API, for one model and one key. Requests wait while `open` is clear."""

    def __init__(self, name="scripted", key=None):
        self.open = threading.Event()
        self.open.set()
        self.headers = []
        self.prompts = []
        self.answer = answer
        model = self

        class Chat(Handler):
            def do_POST(self):
                request = json.loads(self.body())
                if self.headers["authorization"] != (key and f"Bearer {key}"):
                    return self.send(401, b"{}")
                if (self.path, request["model"]) != ("/v1/chat/completions", name):
                    return self.send(404, b"{}")
                model.headers.append(self.headers)
                model.prompts.append("\n".join(message["content"] for message in request["messages"]))
                model.open.wait()
                message = model.answer(request)
                choice = {
                    "message": {"content": message} if isinstance(message, str) else message,
                    "finish_reason": "stop",
                }
                usage = {"prompt_tokens": 100, "completion_tokens": 10}
                self.send(200, json.dumps({"choices": [choice], "usage": usage}).encode())

        self.handler = Chat

    def values(self, lab, authority=None):
        """Starts the server, and returns the chart values that make it the generator."""
        url = serve(lab, self.handler, authority=authority)
        lab.callback(self.open.set)
        return {"generation": {"backend": "external", "url": f"{url}/v1", "model": "scripted"}}


def answer(request):
    prompt = request["messages"][1]["content"]
    if "response_format" not in request:
        return f"```go{prompt.split('```')[1].replace(', _ :=', ', err :=')}```" if "```" in prompt else "Yes."
    if "teaser" in request["response_format"]["json_schema"]["schema"]["properties"]:
        return json.dumps({"summary": "It opens a file.", "teaser": "Opens a file."})
    if "groups" in request["response_format"]["json_schema"]["schema"]["properties"]:
        return json.dumps({"groups": []})
    if "prose.go" in prompt:
        return "Looks good to me!"
    issue = request["response_format"]["json_schema"]["schema"]["properties"]["issues"]["items"]
    found = {"line": issue["properties"]["line"]["enum"][0], "category": "check", "message": MESSAGE}
    return json.dumps({"issues": [found | {"check": "Open no file.", "severity": "warning", "confidence": "high"}]})
