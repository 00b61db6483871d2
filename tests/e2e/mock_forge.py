"""What the stand-ins for GitHub and GitLab share: a real git repository, pull requests, people and routing."""

import base64
import itertools
import json
import os
import re
import subprocess
import threading
import urllib.parse
from datetime import UTC, datetime
from types import SimpleNamespace

from delivery import Clone
from relay import Call, Relay, serve_calls

BOT = "precedent"
# The forge knows that `helper` is a bot, though its name does not say so.
OTHER_BOT = "helper"
WRITERS = ["author", "reviewer", "precedent", OTHER_BOT]
TOKEN = "a-token-for-the-forge"


class Refusal(Exception):
    """An error answer. One that a client could not have foreseen is `is_fair`, and so no complaint."""

    def __init__(self, status, message, is_fair=False, **fields):
        self.status = status
        self.message = message
        self.is_fair = is_fair or status in (404, 406)
        self.body = {"message": message, **fields}


def require(condition, status, message):
    if not condition:
        raise Refusal(status, message)


def route(method, pattern):
    """Marks a method as a route. The pattern's groups become its arguments, decoded, and `#` matches a number."""

    def decorate(function):
        function.route = method, re.compile(pattern.replace("#", r"(\d+)"))
        return function

    return decorate


def now():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def outside_code(body):
    return re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "", body, flags=re.S)


class MockForge:
    """A forge that lists in `complaints` every request that the real one would refuse or act on unexpectedly.

    A request that only asks whether something exists is never a complaint.
    """

    def __init__(self, lab, files):
        # These are the labels of every pull request.
        self.labels = []
        self.pulls = {}
        self.statuses = {}
        self.own_statuses = {}
        self.issues = {}
        self.deliveries = []
        self.complaints = []
        self.ids = itertools.count(1001)
        self.lock = threading.RLock()
        self.gateway = None
        self.clone = Clone(lab, files, self.pushed)
        self.api = Relay(lab, serve_calls(lab, self.answer))

    def answer(self, call):
        url = urllib.parse.urlsplit(call.path)
        if f"{self.git_path}/" in url.path:
            return self.serve_git(call, url)
        request = SimpleNamespace(call=call, path=url.path, query=dict(urllib.parse.parse_qsl(url.query)), headers={})
        request.json = json.loads(call.body or "null")
        try:
            with self.lock:
                self.admit(request)
                status, body = self.dispatch(request)
                self.check_answer(request, body)
        except Refusal as refusal:
            status = refusal.status
            body = refusal.body
            if not refusal.is_fair:
                self.complaints.append(f"{call.method} {call.path}: {status} {refusal.message}")
        return status, body if isinstance(body, bytes) else json.dumps(body).encode(), request.headers

    def check_answer(self, request, body):
        """Complains of an answer that the real forge would not give."""

    def serve_git(self, call, url):
        """Answers git through its own HTTP backend, for a caller whose password is a token of the API."""
        scheme, _, credential = call.headers.get("authorization", "").partition(" ")
        if scheme != "Basic" or not self.is_token(base64.b64decode(credential).decode().partition(":")[2]):
            return 401, b"", {"www-authenticate": "Basic"}
        cgi = {
            "GIT_PROJECT_ROOT": str(self.clone.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": call.headers.get("git-protocol", ""),
            "PATH": os.environ["PATH"],
            "PATH_INFO": "/.git" + url.path.removeprefix(self.git_path),
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": call.method,
            "CONTENT_TYPE": call.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": call.headers.get("content-encoding", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=call.body, env=cgi, capture_output=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.lower().split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("status", "200")[:3]), body, headers

    def dispatch(self, request):
        for function in vars(type(self)).values():
            method, pattern = getattr(function, "route", (None, None))
            if method == request.call.method and (found := pattern.fullmatch(request.path)):
                parts = [
                    int(group) if group.isdigit() and len(group) < 9 else urllib.parse.unquote(group)
                    for group in found.groups()
                ]
                return 201 if method == "POST" else 200, function(self, request, *parts)
        raise Refusal(400, "there is no such route")

    def paged(self, request, items):
        """Returns the requested page of a list. Pages are short, so that every list has several."""
        size = min(int(request.query.get("per_page", 20)), max(3, len(items) // 4))
        page = int(request.query.get("page", 1))
        if page * size < len(items):
            request.headers["link"] = f'<https://elsewhere.invalid/?page={page + 1}>; rel="next"'
        return items[(page - 1) * size : page * size]

    def pull(self, number):
        require(number in self.pulls, 404, "Not Found")
        return self.pulls[number]

    def open(self, branch, is_draft=False, description=""):
        number = len(self.pulls) + 1
        pull = SimpleNamespace(number=number, branch=branch, is_draft=is_draft, description=description)
        vars(pull).update(remarks=[], inline=[], heads=[], created_at=now())
        self.pulls[number] = pull
        self.follow(pull, "opened")
        return number

    def add_issue(self, title, body, is_confidential=False):
        number = 500 + len(self.issues)
        self.issues[number] = SimpleNamespace(title=title, body=body, is_confidential=is_confidential)
        return number

    def issue(self, number):
        require(number in self.issues, 404, "Not Found")
        return self.issues[number]

    def latest_first(self):
        """Returns each pull request with the time of its last push or comment."""
        times = {
            number: max(pull.heads[-1][1], *(comment["at"] for comment in pull.remarks + pull.inline), "")
            for number, pull in self.pulls.items()
        }
        return [(self.pulls[number], times[number]) for number in sorted(times, key=times.get, reverse=True)]

    def miss(self, action):
        """Does something whose webhook is lost."""
        gateway, self.gateway = self.gateway, None
        result = action()
        self.gateway = gateway
        return result

    def own_status(self, branch):
        """Returns the state of the bot's commit status, in GitHub's words."""
        return self.own_statuses.get(self.clone.head(branch))

    def is_resolved(self, _, comment):
        return bool(comment["resolver"])

    def pushed(self, branch):
        for pull in self.pulls.values():
            if pull.branch == branch:
                self.follow(pull, "pushed")

    def mark_ready(self, number):
        self.pulls[number].is_draft = False
        self.follow(self.pulls[number], "ready")

    def follow(self, pull, event):
        with self.lock:
            pull.head = self.clone.head(pull.branch)
            pull.start = self.clone.head("main")
            pull.base = self.clone.git("merge-base", pull.start, pull.head).strip()
            pull.diff = self.clone.git("diff", "--find-renames", pull.base, pull.head)
            pull.files = changed_files(pull.diff)
            pull.heads.append((pull.head, now()))
            self.move_comments(pull)
        self.announce(pull, event)

    def move_comments(self, pull):
        """Does to the comments on lines what the forge does at a push."""

    def deliver(self, path, headers, body):
        self.deliveries.append(Call("POST", path, {"content-type": "application/json", **headers}, body))
        status, answer, _ = self.deliveries[-1].send(self.gateway) if self.gateway else (202, b"{}", {})
        assert status == 202, answer
        return json.loads(answer)

    def redeliver(self):
        return {json.loads(call.send(self.gateway)[1])["outcome"] for call in self.deliveries} - {"ignored"}

    def set_status(self, branch, name):
        self.statuses[self.clone.head(branch)] = name

    def commits(self, *revisions):
        """Returns the ids and messages of commits, newest first."""
        return [line.split(" ", 1) for line in self.clone.git("log", "--format=%H %s", *revisions).splitlines()]

    def content(self, commit, path):
        """Returns a file's bytes, or a folder's names. `HEAD` is the default branch."""
        commit = "main" if commit == "HEAD" else commit
        kind = self.clone.git("cat-file", "-t", f"{commit}:{path}", code=None).strip()
        require(kind, 404, "Not Found")
        if kind == "tree":
            return self.clone.git("ls-tree", "--name-only", f"{commit}:{path}").splitlines()
        return self.clone.git("cat-file", "blob", f"{commit}:{path}").encode(errors="surrogateescape")

    def tree(self, *arguments):
        """Returns the mode, the id and the name of each entry that `git ls-tree` lists."""
        rows = (line.split("\t") for line in self.clone.git("ls-tree", *arguments, code=None).splitlines())
        return [(details.split()[0], details.split()[2], name) for details, name in rows]

    def comment(self, into, user, body, **more):
        if user == BOT and re.search(r"(^|\s)@\w|!\[|^/[a-z]", outside_code(body), re.M | re.I):
            self.complaints.append(f"this would notify someone, load an image or run a command: {body}")
        into.append(
            {"id": next(self.ids), "author": user, "body": body, "at": now(), "reactions": [], "resolver": None, **more}
        )
        return into[-1]

    def find(self, comments, wanted):
        found = [comment for comment in comments if comment["id"] == wanted]
        require(found, 404, "Not Found")
        return found[0]

    def remarks(self, number):
        return self.pulls[number].remarks

    def inline(self, number):
        return self.pulls[number].inline

    def say(self, user, number, body):
        self.comment(self.pulls[number].remarks, user, body)
        self.announce(self.pulls[number], "remark", body)

    def comment_on_line(self, user, number, path, line, body, start=None):
        pull = self.pulls[number]
        place = self.place_on_added_line(pull, path, line, start)
        comment = self.comment(pull.inline, user, body, path=path, line=line, place=place)
        self.announce(pull, "reply", body)
        return comment

    def reply(self, user, number, to, body):
        place = {key: to[key] for key in ("path", "line", "place")}
        answer = self.comment(self.pulls[number].inline, user, body, root=to.get("root", to["id"]), **place)
        if user != BOT:
            self.announce(self.pulls[number], "reply", body)
        return answer

    def react(self, user, _, comment, is_up):
        comment["reactions"].append((user, is_up))

    def resolve(self, user, number, comment):
        comment["resolver"] = user
        self.announce(self.pulls[number], "resolved")


def changed_files(diff):
    """Returns each file's two paths, its hunks as text, and each hunk's lines as (old number, new number, text)."""
    files = []
    for section in re.split(r"^(?=diff --git )", diff, flags=re.M)[1:]:
        header, *hunks = re.split(r"^(?=@@ )", section, flags=re.M)
        old, new = re.match(r"diff --git a/(.*) b/(.*)", header).groups()
        file = SimpleNamespace(old=old, new=new, header=header, patch="".join(hunks), hunks=[])
        for hunk in hunks:
            old, new = (itertools.count(int(start)) for start in re.match(r"@@ -(\d+)\S* \+(\d+)", hunk).groups())
            lines = [line for line in hunk.split("\n")[1:] if line[:1] in ("+", "-", " ")]
            file.hunks.append(
                [(None if line[0] == "+" else next(old), None if line[0] == "-" else next(new), line) for line in lines]
            )
        files.append(file)
    return files
