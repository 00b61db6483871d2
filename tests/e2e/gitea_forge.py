"""A real Gitea, as the story of a pull request uses a forge."""

import http.cookiejar
import itertools
import json
import urllib.parse
import urllib.request
import uuid

from delivery import SECRET, Clone
from gitea import Gitea
from lab import eventually
from relay import Relay


class GiteaForge:
    """A Gitea that the gateway reaches through the relay `api`, and that reaches the gateway through `hooks`."""

    name = "127.0.0.1/author/widgets"
    fence = "```diff"

    def __init__(self, lab, files):
        self.gitea = gitea = Gitea(lab, ["author", "reviewer", "stranger", "precedent"])
        self.api = Relay(lab, gitea.url)
        self.hooks = Relay(lab)
        routes = (
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{gitea.url}/swagger.v1.json").read()
        )
        self.can_resolve = b"/pulls/comments/{id}/resolve" in routes
        gitea.repo("author", "PUT", "collaborators/precedent", permission="write")
        gitea.repo("author", "PUT", "collaborators/stranger", permission="read")
        self.clone = Clone(lab, files, lambda branch: gitea.push(self.clone, branch))
        gitea.push(self.clone, "main")
        config = {"url": f"{self.hooks.url}/webhooks/gitea", "content_type": "json", "secret": SECRET}
        gitea.repo("author", "POST", "hooks", type="gitea", active=True, events=["pull_request"], config=config)
        self.settings = {
            "gitea__url": self.api.url,
            "gitea__token": gitea.tokens["precedent"],
            "gitea__webhook_secret": SECRET,
        }

    def new_token(self, name, scopes="all"):
        return self.gitea.admin(
            "generate-access-token", "--username=precedent", f"--token-name={name}", f"--scopes={scopes}", "--raw"
        ).split()[-1]

    def link(self, number):
        return f"{self.api.url}/author/widgets/pulls/{number}"

    def open(self, branch, is_draft=False, description=""):
        title = "WIP: " * is_draft + "Read"
        return self.gitea.repo("author", "POST", "pulls", head=branch, base="main", title=title, body=description)[
            "number"
        ]

    def add_issue(self, title, body):
        return self.gitea.repo("author", "POST", "issues", title=title, body=body)["number"]

    def miss(self, action):
        """Does something whose one webhook is lost."""
        lost = []
        intercept = self.hooks.intercept
        self.hooks.intercept = lambda call, _: (lost.append(call), (502, b"", {}))[1]
        result = action()
        eventually(lambda: lost, "the webhook")
        self.hooks.intercept = intercept
        return result

    def own_status(self, branch):
        statuses = self.gitea.repo("author", "GET", f"commits/{self.clone.head(branch)}/status")["statuses"]
        return next((status["status"] for status in statuses or [] if status["context"] == "precedent"), None)

    def is_resolved(self, number, comment):
        return any(other["resolver"] for other in self.inline(number) if other["id"] == comment["id"])

    def mark_ready(self, number):
        self.gitea.repo("author", "PATCH", f"pulls/{number}", title="Read")

    def set_status(self, branch, name):
        self.gitea.repo("author", "POST", f"statuses/{self.clone.head(branch)}", context=name, state="failure")

    def redeliver(self):
        return {json.loads(call.send(self.hooks.target)[1])["outcome"] for call in self.hooks.calls} - {"ignored"}

    def remarks(self, number):
        return self.gitea.repo("author", "GET", f"issues/{number}/comments")

    def reviews(self, number):
        pages = (
            self.gitea.repo("precedent", "GET", f"pulls/{number}/reviews?page={page}") for page in itertools.count(1)
        )
        return [review for page in itertools.takewhile(bool, pages) for review in page]

    def inline(self, number):
        lists = (
            self.gitea.repo("precedent", "GET", f"pulls/{number}/reviews/{review['id']}/comments")
            for review in self.reviews(number)
        )
        return [
            {**comment, "line": comment["position"] or -comment["original_position"]}
            for comments in lists
            for comment in comments
        ]

    def say(self, user, number, body):
        self.gitea.repo(user, "POST", f"issues/{number}/comments", body=body)

    def submit(self, user, page, **form):
        """Submits a form as a browser does, because the API can neither reply in a thread nor resolve one."""
        cookies = http.cookiejar.CookieJar()
        password = uuid.uuid4().hex
        browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(cookies)
        )
        self.gitea.admin(
            "change-password", f"--username={user}", f"--password={password}", "--must-change-password=false"
        )
        for path, fields in [
            ("user/login", {"user_name": user, "password": password}),
            (f"author/widgets/{page}", form),
        ]:
            browser.open(f"{self.gitea.url}/user/settings").close()
            fields = fields | {cookie.name: cookie.value for cookie in cookies if cookie.name == "_csrf"}
            browser.open(f"{self.gitea.url}/{path}", urllib.parse.urlencode(fields).encode()).close()

    def reply(self, user, number, to, body):
        place = {"path": to["path"], "line": to["position"], "side": "proposed", "reply": to["pull_request_review_id"]}
        self.submit(
            user,
            f"pulls/{number}/files/reviews/comments",
            origin="timeline",
            content=body,
            single_review="true",
            **place,
        )

    def resolve(self, user, _, comment):
        self.submit(user, "issues/resolve_conversation", origin="timeline", action="Resolve", comment_id=comment["id"])

    def react(self, user, _, comment, is_up):
        self.gitea.repo(user, "POST", f"issues/comments/{comment['id']}/reactions", content="+1" if is_up else "-1")
