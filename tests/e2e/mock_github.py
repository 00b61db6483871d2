"""A strict stand-in for GitHub Enterprise Server, with the bot as an app."""

import base64
import hmac
import json
import os
import re
import time
import uuid

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from delivery import SECRET
from mock_forge import BOT, OTHER_BOT, WRITERS, MockForge, Refusal, require, route
from openapi import Description

API = "/api/v3"
APP = "4711"
REPO = f"{API}/repos/acme/widgets"
EVENTS = {
    "opened": ("pull_request", "opened"),
    "pushed": ("pull_request", "synchronize"),
    "ready": ("pull_request", "ready_for_review"),
    "remark": ("issue_comment", "created"),
    "reply": ("pull_request_review_comment", "created"),
    "resolved": ("pull_request_review_thread", "resolved"),
}
# GitHub's own description of its API, which is not part of this repository.
DESCRIPTION = os.environ.get("PRECEDENT_TEST_GITHUB_OPENAPI")


def user(name):
    if name == BOT:
        return {"login": f"{name}[bot]", "type": "Bot"}
    return {"login": name, "type": "Bot" if name == OTHER_BOT else "User"}


def has_patch(file):
    return 0 < len(file.patch) < 20_000


class GitHub(MockForge):
    name = "127.0.0.1/acme/widgets"
    git_path = "/acme/widgets.git"
    fence = "```suggestion\n"
    can_resolve = True

    def __init__(self, lab, files):
        super().__init__(lab, files)
        self.key = rsa.generate_private_key(65537, 2048)
        self.tokens = set()
        self.reviews = []
        self.has_pending_review = False
        self.permissions = {"pull_requests": "write", "contents": "write", "issues": "read", "statuses": "write"}
        self.permissions["checks"] = "read"
        self.events = ["pull_request", "issue_comment", "pull_request_review_comment", "pull_request_review_thread"]
        self.description = DESCRIPTION and Description(DESCRIPTION)
        pem = self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
        app = {"github__app_id": APP, "github__app_key_file": lab.write("app.pem", pem)}
        self.settings = app | {"github__url": self.api.url, "github__webhook_secret": SECRET}

    def link(self, number):
        return f"{self.api.url}/acme/widgets/pull/{number}"

    def announce(self, pull, event, body=""):
        name, action = EVENTS[event]
        about = (
            {"issue": {"number": pull.number, "pull_request": {}}}
            if event == "remark"
            else {"pull_request": {"number": pull.number}}
        )
        self.send_event(
            name, {"action": action, "repository": {"full_name": "acme/widgets"}, "comment": {"body": body}, **about}
        )

    def send_event(self, name, payload):
        body = json.dumps(payload).encode()
        signature = "sha256=" + hmac.new(SECRET.encode(), body, "sha256").hexdigest()
        headers = {"x-github-event": name, "x-github-delivery": str(uuid.uuid4()), "x-hub-signature-256": signature}
        return self.deliver("/webhooks/github", headers, body)

    def is_token(self, token):
        return token in self.tokens

    def admit(self, request):
        require(request.call.headers.get("user-agent"), 403, "a User-Agent is needed")
        if self.description and request.path.startswith(API):
            self.complaints += self.description.faults(
                request.call.method, request.path.removeprefix(API), request.query, request.json
            )
        token = request.call.headers.get("authorization", "").removeprefix("Bearer ")
        if not request.path.startswith((f"{API}/app", f"{REPO}/installation")):
            return require(token in self.tokens, 401, "Bad credentials")
        head, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in token.split("."))
        self.key.public_key().verify(signature, token.rpartition(".")[0].encode(), padding.PKCS1v15(), hashes.SHA256())
        head = json.loads(head)
        claims = json.loads(claims)
        is_current = claims["iat"] < time.time() < claims["exp"] < time.time() + 600
        require(head["alg"] == "RS256" and str(claims["iss"]) == APP and is_current, 401, "a bad JWT")

    def check_answer(self, request, body):
        if self.description and request.path.startswith(API) and not isinstance(body, bytes):
            self.complaints += self.description.answer_faults(request.call.method, request.path.removeprefix(API), body)

    def need(self, permission, *levels):
        if self.permissions.get(permission) not in levels:
            raise Refusal(403, "Resource not accessible by integration", is_fair=True)

    @route("GET", f"{API}/app")
    def app(self, _):
        return {"slug": BOT, "permissions": self.permissions, "events": self.events}

    @route("GET", f"{REPO}/installation")
    def installation(self, _):
        return {"id": 5}

    @route("POST", f"{API}/app/installations/5/access_tokens")
    def token(self, request):
        require(request.json == {"repositories": ["widgets"]}, 422, "the token should be for one repository")
        self.tokens.add(token := f"ghs_{uuid.uuid4().hex * 3}")
        return {"token": token}

    @route("GET", f"{REPO}/pulls/#")
    def get_pull(self, request, number):
        pull = self.pull(number)
        if request.call.headers["accept"] == "application/vnd.github.diff":
            require(len(pull.files) <= 300 and pull.diff.count("\n") <= 20_000, 406, "too_large")
            return pull.diff.encode(errors="surrogateescape")
        return {
            "state": "open",
            "title": "Read",
            "body": pull.description or None,
            "draft": pull.is_draft,
            "head": {"sha": pull.head},
            "base": {"sha": pull.start, "ref": "main"},
            "user": user("author"),
            "labels": [{"name": name} for name in self.labels],
            "html_url": self.link(number),
            "changed_files": len(pull.files),
            "requested_reviewers": [user("reviewer")],
        }

    @route("GET", f"{REPO}/pulls")
    def open_pulls(self, request):
        order = {"state": "open", "sort": "updated", "direction": "desc"}
        require(order.items() <= request.query.items(), 422, "the stand-in knows only one order")
        rows = [
            {"number": pull.number, "draft": pull.is_draft, "head": {"sha": pull.head}}
            | {"created_at": pull.created_at, "updated_at": updated_at}
            for pull, updated_at in self.latest_first()
        ]
        return self.paged(request, rows)

    @route("GET", f"{REPO}/issues/#")
    def get_issue(self, _, number):
        if number in self.pulls:
            return {"title": "Read", "body": None, "pull_request": {}}
        return {"title": self.issue(number).title, "body": self.issue(number).body}

    @route("GET", f"{REPO}/branches/main")
    def branch(self, _):
        return {"commit": {"sha": self.clone.head("main")}}

    @route("GET", f"{REPO}/git/trees/([^/]+)")
    def get_tree(self, request, tree):
        entries = self.tree(*["-r"] * ("recursive" in request.query), tree)
        return {"tree": [{"path": name, "mode": mode, "sha": id} for mode, id, name in entries], "truncated": False}

    @route("POST", rf"{REPO}/statuses/(\w+)")
    def set_own_status(self, request, commit):
        self.need("statuses", "write")
        status = request.json
        require(status["state"] in ("error", "failure", "pending", "success"), 422, "there is no such state")
        require(len(status["description"]) <= 140, 422, "the description is too long")
        self.own_statuses[commit] = status["state"]
        return {}

    @route("GET", f"{REPO}/pulls/#/files")
    def files(self, request, number):
        ids = {name: id for _, id, name in self.tree("-r", self.pull(number).head)}

        def row(file):
            kinds = {"new file": "added", "deleted file": "removed", "rename from": "renamed"}
            status = next((name for sign, name in kinds.items() if sign in file.header), "modified")
            row = {"filename": file.new, "status": status, "sha": ids.get(file.new, "0" * 40)} | (
                {"previous_filename": file.old} if status == "renamed" else {}
            )
            return row | ({"patch": file.patch.removesuffix("\n")} if has_patch(file) else {})

        return self.paged(request, [row(file) for file in self.pull(number).files])

    @route("GET", rf"{REPO}/compare/(\w+)\.\.\.(\w+)")
    def compare(self, _, base, head):
        return {"merge_base_commit": {"sha": self.clone.git("merge-base", base, head).strip()}}

    def commit_rows(self, *revisions):
        return [
            {"sha": id, "commit": {"message": message}, "parents": [{}]} for id, message in self.commits(*revisions)
        ]

    @route("GET", f"{REPO}/pulls/#/commits")
    def own_commits(self, request, number):
        return self.paged(request, self.commit_rows("--reverse", f"{self.pull(number).base}..{self.pull(number).head}"))

    @route("GET", f"{REPO}/commits")
    def base_commits(self, request):
        return self.paged(request, self.commit_rows(request.query["sha"]))

    @route("GET", f"{REPO}/contents/?(.*)")
    def contents(self, request, path):
        content = self.content(request.query["ref"], path)
        if isinstance(content, list):
            return [{"name": name, "type": "file"} for name in content[:1000]]
        return content if "raw" in request.call.headers["accept"] else {"content": base64.b64encode(content).decode()}

    @route("GET", rf"{REPO}/commits/(\w+)/status")
    def status(self, _, commit):
        own = self.own_statuses.get(commit)
        return {"statuses": [{"context": "precedent", "state": own}] if own else []}

    @route("GET", rf"{REPO}/commits/(\w+)/check-runs")
    def check_runs(self, _, commit):
        self.need("checks", "read")
        return {
            "check_runs": [{"name": self.statuses[commit], "conclusion": "failure"}] if commit in self.statuses else []
        }

    @route("GET", rf"{REPO}/collaborators/([\w-]+)/permission")
    def permission(self, _, name):
        return {"permission": "write" if name in WRITERS else "read"}

    def row(self, comment):
        return {
            "id": comment["id"],
            "user": user(comment["author"]),
            "body": comment["body"],
            "created_at": comment["at"],
            "updated_at": comment["at"],
        }

    def text(self, holder):
        require(0 < len(holder.get("body", "")) <= 65_536, 422, "the body is missing or too long")
        return holder["body"]

    @route("GET", f"{REPO}/issues/#/comments")
    def list_remarks(self, request, number):
        return self.paged(request, [self.row(remark) for remark in self.pull(number).remarks])

    @route("POST", f"{REPO}/issues/#/comments")
    def add_remark(self, request, number):
        return self.row(self.comment(self.pull(number).remarks, BOT, self.text(request.json)))

    @route("PATCH", f"{REPO}/issues/comments/#")
    def edit_remark(self, request, wanted):
        remark = self.find([remark for pull in self.pulls.values() for remark in pull.remarks], wanted)
        require(remark["author"] == BOT, 403, "it is someone else's")
        remark["body"] = self.comment([], BOT, self.text(request.json))["body"]
        return self.row(remark)

    @route("GET", f"{REPO}/pulls/#/reviews")
    def list_reviews(self, request, number):
        return self.paged(
            request,
            [{"user": user(BOT), "state": "COMMENTED", "body": body} for at, body in self.reviews if at == number],
        )

    @route("POST", f"{REPO}/pulls/#/reviews")
    def add_review(self, request, number):
        pull = self.pull(number)
        review = request.json
        if self.has_pending_review:
            errors = ["User can only have one pending review per pull request"]
            raise Refusal(422, "Unprocessable Entity", is_fair=True, errors=errors)
        require(
            review.get("event") == "COMMENT" and review.get("commit_id") == pull.head,
            422,
            "a verdict, or another commit",
        )
        comments = [(self.text(comment), comment, self.place(pull, comment)) for comment in review["comments"]]
        self.reviews.append((number, self.text(review)))
        for body, comment, place in comments:
            self.comment(
                pull.inline,
                BOT,
                body,
                path=comment["path"],
                line=comment["line"] * (-1 if comment["side"] == "LEFT" else 1),
                place=place,
            )
        return {"id": len(self.reviews)}

    def place(self, pull, comment):
        side = ["LEFT", "RIGHT"].index(comment["side"])
        line = comment["line"]
        files = [file for file in pull.files if file.new == comment["path"]]
        require(all(map(has_patch, files)), 422, "path diff too large")
        hunks = [hunk for file in files for hunk in file.hunks]
        start = comment.get("start_line")
        numbers_by_hunk = [[row[side] for row in hunk] for hunk in hunks]
        numbers = next((numbers for numbers in numbers_by_hunk if line in numbers), None)
        require(numbers, 422, "Line could not be resolved")
        require(
            start is None or (start < line and start in numbers and comment["start_side"] == comment["side"]),
            422,
            "a bad range",
        )
        hunk = hunks[numbers_by_hunk.index(numbers)]
        text = "\n".join(["@@ -1,99 +1,99 @@", *(row[2] for row in hunk[: numbers.index(line) + 1])])
        return {
            "diff_hunk": re.sub("[\udc80-\udcff]", "\ufffd", text),
            "original_line": line,
            "original_start_line": start,
            "original_commit_id": pull.head,
            "side": comment["side"],
            "start_side": comment.get("start_side"),
        }

    def place_on_added_line(self, pull, path, line, start):
        first = {"start_line": start, "start_side": "RIGHT"} if start else {}
        return self.place(pull, {"path": path, "line": line, "side": "RIGHT", **first})

    @route("GET", f"{REPO}/pulls/#/comments")
    def list_inline(self, request, number):
        def row(comment):
            own = {
                "path": comment["path"],
                "reactions": {"total_count": len(comment["reactions"])},
            } | ({"in_reply_to_id": comment["root"]} if "root" in comment else {})
            return (
                self.row(comment)
                | comment["place"]
                | own
                | {"html_url": f"{self.link(number)}#discussion_r{comment['id']}"}
            )

        return self.paged(request, [row(comment) for comment in self.pull(number).inline])

    @route("POST", f"{REPO}/pulls/#/comments/#/replies")
    def add_reply(self, request, number, wanted):
        first = self.find(self.pull(number).inline, wanted)
        require("root" not in first, 422, "a reply cannot be replied to")
        return self.row(self.reply(BOT, number, first, self.text(request.json)))

    @route("GET", f"{REPO}/pulls/comments/#/reactions")
    def reactions(self, request, wanted):
        comment = self.find([comment for pull in self.pulls.values() for comment in pull.inline], wanted)
        return self.paged(
            request, [{"user": user(name), "content": "+1" if is_up else "-1"} for name, is_up in comment["reactions"]]
        )

    @route("POST", "/api/graphql")
    def threads(self, request):
        if request.json["query"].startswith("mutation"):
            return self.resolve_thread(request.json)
        number = request.json["variables"]["number"]
        nodes = [
            {
                "id": f"PRRT_{comment['id']}",
                "isResolved": bool(comment["resolver"]),
                "resolvedBy": comment["resolver"] and user(comment["resolver"]),
                "comments": {"nodes": [{"url": f"{self.link(number)}#discussion_r{comment['id']}"}]},
            }
            for comment in self.pull(number).inline
            if "root" not in comment
        ]
        return {
            "data": {
                "repository": {"pullRequest": {"reviewThreads": {"pageInfo": {"hasNextPage": False}, "nodes": nodes}}}
            }
        }

    def resolve_thread(self, mutation):
        require("resolveReviewThread(input: {threadId: $thread})" in mutation["query"], 403, "another mutation")
        if self.permissions["contents"] != "write":
            return {"data": {"resolveReviewThread": None}, "errors": [{"type": "FORBIDDEN"}]}
        wanted = int(mutation["variables"]["thread"].removeprefix("PRRT_"))
        self.find([comment for pull in self.pulls.values() for comment in pull.inline], wanted)["resolver"] = BOT
        return {"data": {"resolveReviewThread": {"thread": {"isResolved": True}}}}
