"""Precedent at `quick` and xai-review, otherwise with their defaults, on Gitea and one OpenAI-compatible server.

It prints what each did on the first push, on a second, on another pull request, and with a model server that fails.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from delivery import Clone, environment
from gitea import Gitea
from lab import BINARY, Lab, eventually, run
from relay import Relay

PEER = "xai-review==1.4.0"
# A small model on a CPU needs this long.
MODEL_TIMEOUT = 3600
HEAD = 'package app\n\nimport (\n\t"encoding/json"\n\t"os"\n)\n\n'
BASE = {
    "load.go": HEAD + "func Load(path string) (*Settings, error) {\n\treturn &Settings{}, nil\n}\n",
    "mean.go": "package app\n\nfunc Mean(values []int) int {\n\treturn 0\n}\n",
    "save.go": HEAD + "func Save(path string, settings *Settings) error {\n\treturn nil\n}\n",
}
LOAD = """\tfile, _ := os.Open(path)
\tvar settings Settings
\terr := json.NewDecoder(file).Decode(&settings)
\treturn &settings, err"""
MEAN = "\tsum := 0\n\tfor i := 0; i <= len(values); i++ {\n\t\tsum += values[i]\n\t}\n\treturn sum / len(values)"
SAVE = "\tdata, _ := json.Marshal(settings)\n\tos.WriteFile(path, data, 0o666)\n\treturn nil"
FIRST = {
    "load.go": BASE["load.go"].replace("\treturn &Settings{}, nil", LOAD),
    "mean.go": BASE["mean.go"].replace("\treturn 0", MEAN),
}
SECOND = {"save.go": BASE["save.go"].replace("\treturn nil", SAVE)}


def renamed(values, file):
    """Returns the first push with other names for two variables, so that no cache has its code."""
    return {name: text.replace("values", values).replace("file", file) for name, text in FIRST.items()}


class Comparison:
    def __init__(self, lab, url, model):
        self.lab = lab
        self.model = model
        self.prompts = defaultdict(list)
        self.server = Relay(lab, url.removesuffix("/v1"), MODEL_TIMEOUT)
        self.gitea = Gitea(lab, ["author", "reviewer", "precedent"], page_size=50)
        self.gitea.repo("author", "PUT", "collaborators/precedent", permission="write")
        self.clone = Clone(lab, BASE, lambda branch: self.gitea.push(self.clone, branch))
        self.gitea.push(self.clone, "main")
        run(sys.executable, "-m", "venv", lab.folder / "peer")
        run(lab.folder / "peer/bin/pip", "install", PEER)

    def open(self, branch, files):
        self.clone.push(branch, files)
        new = {"head": branch, "base": "main", "title": "Load settings, and take a mean"}
        return self.gitea.repo("author", "POST", "pulls", **new)["number"]

    def precedent(self, number):
        settings = {"generation__url": f"{self.server.url}/v1", "generation__model": self.model}
        settings |= {"gitea__url": self.gitea.url, "gitea__token": self.gitea.tokens["precedent"]}
        env = environment(settings | {"data_dir": self.lab.folder / "data", "review__timeout": f"{MODEL_TIMEOUT}s"})
        return [
            BINARY,
            "review",
            f"--pr={self.gitea.url}/author/widgets/pulls/{number}",
            "--post",
            "--effort=quick",
        ], env

    def peer(self, number):
        """Runs xai-review, with the limit on an answer that its README gives."""
        client = {"API_URL": f"{self.server.url}/v1", "API_TOKEN": "none", "TIMEOUT": MODEL_TIMEOUT}
        env = {f"LLM__HTTP_CLIENT__{key}": value for key, value in client.items()}
        env |= {"LLM__PROVIDER": "OPENAI", "LLM__META__MODEL": self.model, "LLM__META__MAX_TOKENS": 1200}
        env |= {"LLM__META__TEMPERATURE": 0, "VCS__PROVIDER": "GITEA", "VCS__PIPELINE__PULL_NUMBER": number}
        env |= {"VCS__PIPELINE__OWNER": "author", "VCS__PIPELINE__REPO": "widgets", "no_proxy": "127.0.0.1"}
        env |= {"VCS__HTTP_CLIENT__API_URL": f"{self.gitea.url}/api/v1"}
        env |= {"VCS__HTTP_CLIENT__API_TOKEN": self.gitea.tokens["reviewer"]}
        return [self.lab.folder / "peer/bin/ai-review", "run"], os.environ | {
            key: str(value) for key, value in env.items()
        }

    def comments(self, user, number):
        def get(path):
            return self.gitea.repo(user, "GET", path)

        lists = (get(f"pulls/{number}/reviews/{review['id']}/comments") for review in get(f"pulls/{number}/reviews"))
        everything = itertools.chain(get(f"issues/{number}/comments"), *lists)
        own = [comment for comment in everything if comment["user"]["login"] == user]
        return {
            (f"{comment['path']}:{comment['position']}" if "path" in comment else "", comment["body"])
            for comment in own
        }

    def count_tokens(self, tool):
        """Counts the latest calls and their tokens. Uncached are those that no earlier prompt has as its prefix."""
        counts = Counter()
        for call, (status, body, _) in self.server.answers:
            if not call.path.endswith("/chat/completions"):
                continue
            counts["calls"] += 1
            if status != 200:
                continue
            usage = json.loads(body)["usage"]
            prompt = "\n".join(message["content"] for message in json.loads(call.body)["messages"])
            shared = max((len(os.path.commonprefix([prompt, earlier])) for earlier in self.prompts[tool]), default=0)
            self.prompts[tool].append(prompt)
            counts["prompt_tokens"] += usage["prompt_tokens"]
            counts["uncached_tokens"] += round(usage["prompt_tokens"] * (1 - shared / len(prompt)))
            counts["completion_tokens"] += usage["completion_tokens"]
        return counts

    def compare(self, stage, number):
        head = self.clone.head("HEAD")
        eventually(lambda: self.gitea.repo("author", "GET", f"pulls/{number}")["head"]["sha"] == head, "the push")
        for tool, user, prepare in [("precedent", "precedent", self.precedent), (PEER, "reviewer", self.peer)]:
            command, env = prepare(number)
            before = self.comments(user, number)
            started = time.perf_counter()
            self.server.answers.clear()
            ended = subprocess.run(command, env=env, cwd=self.clone.folder, capture_output=True, text=True)
            row = {"stage": stage, "tool": tool, "exit": ended.returncode}
            row |= {"seconds": round(time.perf_counter() - started, 1)} | self.count_tokens(tool)
            row |= {
                "posted": sorted(self.comments(user, number) - before),
                "log": (ended.stdout + ended.stderr)[-3000:],
            }
            print(json.dumps(row), flush=True)


def main():
    parser = argparse.ArgumentParser(prog="scripts/e2e peer", description=__doc__)
    parser.add_argument("url", help="ending in /v1")
    parser.add_argument("model")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        contest = Comparison(lab, args.url, args.model)
        contest.compare("first push", number := contest.open("work", FIRST))
        contest.clone.push("work", SECOND)
        contest.compare("second push", number)
        contest.compare("another pull request", contest.open("another", renamed("scores", "source")))
        contest.server.intercept = lambda *_: (500, b'{"error": {"message": "out of memory"}}', {})
        contest.compare("the model fails", contest.open("other", renamed("numbers", "input")))


if __name__ == "__main__":
    main()
