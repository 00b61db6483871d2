"""A strict stand-in for a GitLab under a sub-path, with the project in a subgroup."""

import json
import re
import uuid

from delivery import SECRET
from mock_forge import BOT, TOKEN, WRITERS, MockForge, require, route

API = "/lab/api/v4"
PROJECT = f"{API}/projects/acme%2Ftools%2Fwidgets"
REQUEST = f"{PROJECT}/merge_requests/#"
USERS = [*WRITERS, "stranger"]
EVENTS = {
    "opened": {"object_attributes": {"action": "open"}},
    "pushed": {"object_attributes": {"action": "update", "oldrev": "0" * 40}},
    "ready": {"object_attributes": {"action": "update"}, "changes": {"draft": {"previous": True, "current": False}}},
    "resolved": {"object_attributes": {"action": "update"}, "changes": {}},
}


class GitLab(MockForge):
    name = "127.0.0.1/lab/acme/tools/widgets"
    git_path = "/lab/acme/tools/widgets.git"
    fence = "```suggestion:-0+0\n"

    def __init__(self, lab, files):
        super().__init__(lab, files)
        self.settings = {"gitlab__url": f"{self.api.url}/lab", "gitlab__token": TOKEN, "gitlab__webhook_secret": SECRET}

    def link(self, number):
        return f"{self.api.url}/lab/acme/tools/widgets/-/merge_requests/{number}"

    def announce(self, pull, event, body=""):
        if event in EVENTS:
            pull.is_worked_out = event not in ("opened", "pushed")
            payload = {**EVENTS[event], "object_kind": "merge_request"}
            payload["object_attributes"] = {**payload["object_attributes"], "iid": pull.number, "id": 90_000}
        else:
            payload = {
                "object_kind": "note",
                "object_attributes": {"note": body},
                "merge_request": {"iid": pull.number},
            }
        payload["project"] = {"path_with_namespace": "acme/tools/widgets"}
        self.deliver(
            "/webhooks/gitlab",
            {"x-gitlab-token": SECRET, "idempotency-key": str(uuid.uuid4())},
            json.dumps(payload).encode(),
        )

    def is_token(self, token):
        return token == TOKEN

    def admit(self, request):
        headers = request.call.headers
        require(
            TOKEN in (headers.get("private-token"), headers.get("authorization", "").removeprefix("Bearer ")),
            401,
            "Unauthorized",
        )

    @route("GET", f"{API}/user")
    def account(self, _):
        return {"username": BOT}

    @route("GET", f"{API}/users")
    def users(self, request):
        return [{"id": USERS.index(request.query["username"]) + 1}]

    @route("GET", f"{PROJECT}/members/all/#")
    def member(self, _, number):
        return {"access_level": 30 if USERS[number - 1] in WRITERS else 20}

    def refs(self, pull):
        return {"base_sha": pull.base, "start_sha": pull.start, "head_sha": pull.head}

    @route("GET", REQUEST)
    def get_request(self, _, number):
        """Returns a merge request. Just after a push, its diff has not been worked out."""
        pull = self.pull(number)
        refs = self.refs(pull) if pull.is_worked_out else None
        pull.is_worked_out = True
        return {
            "state": "opened",
            "title": "Read",
            "description": None,
            "draft": pull.is_draft,
            "sha": pull.head,
            "diff_refs": refs,
            "author": {"username": "author"},
            "web_url": self.link(number),
            "changes_count": str(len(pull.files)),
            "head_pipeline": {"status": "failed"} if pull.head in self.statuses else None,
        }

    @route("GET", f"{REQUEST}/diffs")
    def diffs(self, request, number):
        def row(file):
            signs = {"new_file": "new file", "deleted_file": "deleted file", "renamed_file": "rename from"}
            patch = re.sub("[\udc80-\udcff]", "\ufffd", file.patch)
            is_collapsed = len(file.patch) >= 20_000
            own = {
                "old_path": file.old,
                "new_path": file.new,
                "a_mode": "100644",
                "b_mode": "100644",
                "too_large": False,
            }
            own |= {"collapsed": is_collapsed, "diff": "" if is_collapsed else patch}
            return own | {name: sign in file.header for name, sign in signs.items()}

        return self.paged(request, [row(file) for file in self.pull(number).files])

    def commit_rows(self, revisions):
        return [{"id": id, "message": message} for id, message in self.commits(revisions)]

    @route("GET", f"{REQUEST}/commits")
    def own_commits(self, request, number):
        return self.paged(request, self.commit_rows(f"{self.pull(number).base}..{self.pull(number).head}"))

    @route("GET", f"{PROJECT}/repository/commits")
    def base_commits(self, request):
        return self.paged(request, self.commit_rows(request.query["ref_name"]))

    @route("GET", f"{PROJECT}/repository/files/([^/]+)/raw")
    def raw(self, request, path):
        return self.content(request.query["ref"], path)

    @route("GET", f"{PROJECT}/repository/tree")
    def tree(self, request):
        return self.paged(
            request, [{"name": name} for name in self.content(request.query["ref"], request.query.get("path", ""))]
        )

    @route("GET", f"{REQUEST}/reviewers")
    def reviewers(self, *_):
        return [{"user": {"username": "reviewer"}, "state": "unreviewed"}]

    def row(self, comment):
        row = {
            "id": comment["id"],
            "author": {"username": comment["author"]},
            "body": comment["body"],
            "created_at": comment["at"],
            "system": False,
        }
        return row | {
            "position": comment.get("place"),
            "resolved": bool(comment["resolver"]),
            "resolved_by": {"username": comment["resolver"]},
        }

    @route("GET", f"{REQUEST}/notes")
    def list_notes(self, request, number):
        notes = sorted(
            self.pull(number).remarks + self.pull(number).inline,
            key=lambda note: note["id"],
            reverse=request.query.get("sort") != "asc",
        )
        return self.paged(request, [self.row(note) for note in notes])

    @route("POST", f"{REQUEST}/notes")
    def add_note(self, request, number):
        return self.row(self.comment(self.pull(number).remarks, BOT, request.json["body"]))

    @route("PUT", f"{REQUEST}/notes/#")
    def edit_note(self, request, number, wanted):
        note = self.find(self.pull(number).remarks, wanted)
        require(note["author"] == BOT, 403, "it is someone else's")
        note["body"] = self.comment([], BOT, request.json["body"])["body"]
        return self.row(note)

    @route("GET", f"{REQUEST}/discussions")
    def list_discussions(self, request, number):
        threads = {}
        for comment in self.pull(number).remarks + self.pull(number).inline:
            threads.setdefault(comment.get("root", comment["id"]), []).append(self.row(comment))
        return self.paged(request, [{"id": f"d{first}", "notes": notes} for first, notes in sorted(threads.items())])

    @route("POST", f"{REQUEST}/discussions")
    def add_discussion(self, request, number):
        pull = self.pull(number)
        position = request.json["position"]
        require(
            self.refs(pull).items() <= position.items() and position["position_type"] == "text",
            400,
            "position is incomplete",
        )
        files = [file for file in pull.files if (file.old, file.new) == (position["old_path"], position["new_path"])]
        lines = position.get("old_line"), position.get("new_line")
        require(
            lines in [line[:2] for file in files for hunk in file.hunks for line in hunk],
            400,
            "line_code must be a valid line code",
        )
        self.comment(
            pull.inline,
            BOT,
            request.json["body"],
            path=position["new_path"],
            line=lines[1] or -lines[0],
            place=position,
        )
        return {}

    @route("POST", f"{REQUEST}/discussions/d#/notes")
    def add_reply(self, request, number, wanted):
        return self.row(self.reply(BOT, number, self.find(self.pull(number).inline, wanted), request.json["body"]))

    @route("GET", f"{REQUEST}/notes/#/award_emoji")
    def emoji(self, request, number, wanted):
        reactions = self.find(self.pull(number).inline, wanted)["reactions"]
        return self.paged(
            request,
            [{"user": {"username": name}, "name": "thumbsup" if is_up else "thumbsdown"} for name, is_up in reactions],
        )
