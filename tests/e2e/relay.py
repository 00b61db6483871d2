"""An HTTP relay, which records what passes and can hold it up or lose its answer."""

import urllib.error
import urllib.request
from dataclasses import dataclass

from servers import Handler, serve

HOP_BY_HOP = {"host", "connection", "content-length", "transfer-encoding", "accept-encoding"}


@dataclass
class Call:
    method: str
    path: str
    headers: dict
    body: bytes

    def send(self, base, timeout=60):
        """Sends the call to `base`, and returns the answer's status, body and headers."""
        request = urllib.request.Request(base + self.path, self.body or None, self.headers, method=self.method)
        try:
            answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=timeout)
        except urllib.error.HTTPError as error:
            answer = error
        with answer:
            return answer.status, answer.read(), end_to_end(answer.headers)


def end_to_end(headers):
    return {name.lower(): value for name, value in headers.items() if name.lower() not in HOP_BY_HOP}


def serve_calls(lab, answer, address="127.0.0.1"):
    """Starts a server that leaves every request to `answer`, and returns its URL."""

    class Any(Handler):
        def handle_call(self):
            self.send(*answer(Call(self.command, self.path, end_to_end(self.headers), self.body())))

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_call

    return serve(lab, Any, (address, 0))


class Relay:
    """A proxy whose `intercept` gets each call and a function that forwards it, and returns the answer."""

    def __init__(self, lab, target=None, timeout=60, address="127.0.0.1"):
        self.target = target
        self.timeout = timeout
        self.calls = []
        self.answers = []
        self.intercept = lambda call, forward: forward()
        self.url = serve_calls(lab, self.answer, address)

    def answer(self, call):
        self.calls.append(call)
        answer = self.intercept(call, lambda: call.send(self.target, self.timeout))
        self.answers.append((call, answer))
        return answer

    def writes(self):
        return [
            call for call in self.calls if call.method != "GET" and not call.path.endswith(("graphql", "access_tokens"))
        ]
