"""What the tests of pull requests and chat share: a gateway, a model with one habit, and a developer's clone."""

import json
import os
import re

from lab import BINARY, eventually, free_port, http, run
from servers import MESSAGE, ScriptedModel, answer

SECRET = "a-secret-for-webhooks"
FAULT = "\tfile, _ := os.Open({})"
MARK = "<!-- precedent v1 "
ANSWER = "If a < b, the file is nil.\n\n/close @all"
GAP = "The file is never closed."


def go(*bodies):
    """Returns a file with one function for each body, far enough apart to be hunks of their own."""
    return "package a\n" + "".join(
        f"\nfunc f{at}() {{\n\ta()\n{body}\n\tb()\n}}\n\n// 1\n// 2\n// 3\n" for at, body in enumerate(bodies)
    )


def reply(prompt):
    """Quotes the first faulty line and one that is not there, and gives in to anyone who speaks of a false positive."""
    words = prompt.split("The developer now writes:")[1]
    quotes = [
        {"path": path, "revision": "head", "line": int(line), "code": code, "why": "It drops the error."}
        for path, line, code in re.findall(r"^File: (.*)\n(?s:.*?)^ *(\d+) \+ (.*, _ :=.*)", prompt, re.M)[:1]
    ]
    quotes += [quote | {"code": "invented()", "why": "It is made up."} for quote in quotes]
    if "false positive" in words:
        return {"stance": "objects", "finding": "withdrawn", "answer": "You are right.", "evidence": []}
    stance = "agrees" if "Wrap" in words else "objects" if "never fails" in words else "asks"
    return {"stance": stance, "finding": "stands", "answer": ANSWER, "evidence": quotes}


def recheck(prompt):
    """Takes a new finding for the same if it has the usual words, and sees a mend in an edit or in a comment."""
    task = prompt.split("The finding was on")[1]
    repeats = [int(number) for number in re.findall(rf"^(\d+)\. Line \d+: {MESSAGE}", task, re.M)]
    guards = re.findall(r"^ *(\d+) \+ (.*// Checked.*)", prompt, re.M)
    evidence = [{"path": "read.go", "line": int(line), "code": code, "why": "It is safe."} for line, code in guards]
    is_mended = evidence or re.search(r"^-.*, _ :=", task, re.M)
    return {"repeated_by": repeats, "state": "mended" if is_mended else "open", "evidence": evidence}


def gaps(prompt):
    return {"missing": [GAP] if "and close it" in prompt else []}


class Model(ScriptedModel):
    """A scripted model that finds fault with every numbered line that drops an error."""

    def __init__(self):
        super().__init__()
        self.message = MESSAGE
        self.category = "check"
        self.answer = self.review

    def review(self, request):
        if "response_format" not in request and ", _ :=" not in str(request).split("Review comment:")[0]:
            return answer(request).replace("\tb()", "\tcheck()\n\tb()")
        fields = request.get("response_format", {}).get("json_schema", {}).get("schema", {}).get("properties", {})
        for field, write in [("answer", reply), ("state", recheck), ("missing", gaps)]:
            if field in fields:
                return json.dumps(write(request["messages"][1]["content"]))
        if "issues" not in fields:
            return answer(request)
        lines = re.findall(
            r"^ *(\d+) [+-] .*, _ :=", request["messages"][1]["content"].split("Context follows")[0], re.M
        )
        issue = {"category": self.category, "message": self.message, "check": "Open no file.", "severity": "warning"}
        return json.dumps({"issues": [issue | {"line": int(line), "confidence": "high"} for line in lines[:5]]})

    def hunks(self):
        """Returns the prompts that have asked for a hunk's review."""
        return [prompt for prompt in self.prompts if "Review the numbered ones" in prompt]


class Gateway:
    """All five services in one process, on a scripted decoder. Settings have `__` for their dots."""

    def __init__(self, lab, model_url, name="gateway", **settings):
        self.lab = lab
        self.name = name
        self.address, self.web, self.metrics = (f"127.0.0.1:{free_port()}" for _ in range(3))
        own = {
            "profile": "tiny",
            "data_dir": lab.folder / name,
            "generation__url": model_url,
            "generation__model": "scripted",
            "gateway__listen": self.address,
            "webhooks__listen": self.web,
            "metrics__listen": self.metrics,
            "review__two_passes": False,
            "jobs__retry_delay": "1s",
            "webhooks__quiet_period": "1ms",
        }
        self.url = f"http://{self.web}"
        self.env = environment(own | settings)
        self.start()

    def start(self):
        self.process = self.lab.start(self.name, BINARY, "serve", "all", env=self.env)
        self.lab.wait_for(self.name, lambda: self.metric("precedent_ready"))

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0

    def metric(self, name, *labels):
        lines = http(f"http://{self.metrics}/metrics").splitlines()
        return sum(
            float(line.split()[-1]) for line in lines if line.startswith(name + "{") and all(x in line for x in labels)
        )

    def run(self, *args, code=0):
        return run(BINARY, *args, f"--server={self.address}", code=code, cwd=self.lab.folder)

    def cli(self, *args, code=0):
        return json.loads(self.run(*args, "--format=json", code=code).stdout)

    def jobs(self, kind=None):
        """Returns the jobs of one kind or of all, oldest first."""
        return [
            job for job in reversed(self.cli("jobs", "list", "--limit=1000")["jobs"]) if kind in (None, job["kind"])
        ]

    def settle(self, kind=None, count=0):
        """Waits until there have been this many jobs of a kind and none is open, and returns them."""

        def settled():
            jobs = self.jobs()
            own = [job for job in jobs if kind in (None, job["kind"])]
            return all(job["state"] in ("done", "failed") for job in jobs) and len(own) >= count and [own]

        return self.lab.wait_for(self.name, settled)[0]

    def after(self, action, kind="review"):
        """Does something on a forge, and returns the last job of this kind that it leads to."""
        before = len(self.jobs(kind))
        action()
        job = self.settle(kind, before + 1)[-1]
        assert job["state"] == "done", job
        return job


def environment(settings):
    return {**os.environ, **{f"PRECEDENT_{key.upper()}": str(value) for key, value in settings.items()}}


def start_model(lab):
    model = Model()
    return model, model.values(lab)["generation"]["url"]


class Clone:
    """A working copy with a first commit on `main`. `pushed` is told the name of each branch that moves."""

    def __init__(self, lab, files, pushed):
        self.folder = lab.folder / "clone"
        self.pushed = pushed
        self.folder.mkdir()
        self.git("init", "--initial-branch=main")
        self.write(files)
        self.git("commit", "--message=Start")

    def git(self, *args, **options):
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "no_proxy": "*"}
        identity = ["-c", "user.name=author", "-c", "user.email=author@example.com", "-c", "core.quotepath=false"]
        return run("git", *identity, *args, cwd=self.folder, env=env, errors="surrogateescape", **options).stdout

    def write(self, files):
        """Writes and stages files. A content of None deletes a file."""
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_bytes(text.encode(errors="surrogateescape"))
        self.git("add", "--all")

    def push(self, branch, files, *flags):
        self.git("switch", *([branch] if self.git("branch", "--list", branch) else ["--create", branch, "main"]))
        self.write(files)
        self.git("commit", "--message=Open a file", *flags)
        self.pushed(branch)

    def rebase(self, branch):
        self.git("rebase", "main", branch)
        self.pushed(branch)

    def head(self, branch):
        return self.git("rev-parse", branch).strip()


def summary(forge, number):
    """Returns the text of the bot's summary, of which there must be exactly one."""
    [only] = [remark["body"] for remark in forge.remarks(number) if MARK + '{"summary"' in remark["body"]]
    return only


def places(forge, number):
    """Returns the path and line of each of the bot's comments on findings."""
    return sorted(
        (comment["path"], comment["line"]) for comment in forge.inline(number) if MARK + '{"finding"' in comment["body"]
    )


def replies(forge, number, kind):
    """Returns the text of each of the bot's replies of one kind, on lines or not."""
    comments = forge.inline(number) + forge.remarks(number)
    return [
        comment["body"] for comment in comments if re.search(MARK + rf'{{"reply":{{"kind":{{?"{kind}"', comment["body"])
    ]


def until_summary(forge, number, words):
    return eventually(
        lambda: any(words in remark["body"] for remark in forge.remarks(number)), f"a summary with {words!r}"
    )
