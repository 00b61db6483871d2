"""A strict stand-in for a GitLab under a sub-path, with the project in a subgroup."""

import difflib
import json
import re
import uuid

from delivery import SECRET
from mock_forge import BOT, OTHER_BOT, TOKEN, WRITERS, MockForge, Refusal, require, route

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
    can_resolve = True

    def __init__(self, lab, files):
        super().__init__(lab, files)
        self.version = (18, 4)
        self.scopes = ["api"]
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

    @route("GET", f"{API}/version")
    def server_version(self, _):
        return {"version": "{}.{}.0-ee".format(*self.version)}

    @route("GET", f"{API}/personal_access_tokens/self")
    def own_token(self, _):
        return {"scopes": self.scopes}

    @route("GET", f"{API}/projects")
    def own_projects(self, _):
        return [{"path_with_namespace": "acme/tools/widgets"}]

    @route("GET", PROJECT)
    def project(self, _):
        return {"visibility": "internal", "issues_access_level": "enabled"}

    @route("GET", f"{API}/users/#")
    def one_user(self, _, number):
        return {"username": USERS[number - 1], "bot": USERS[number - 1] in (BOT, OTHER_BOT)}

    @route("GET", f"{PROJECT}/issues/#")
    def get_issue(self, _, number):
        issue = self.issue(number)
        return {"title": issue.title, "description": issue.body, "confidential": issue.is_confidential}

    @route("GET", f"{PROJECT}/repository/branches/main")
    def branch(self, _):
        return {"commit": {"id": self.clone.head("main")}}

    @route("GET", f"{PROJECT}/merge_requests")
    def open_requests(self, request):
        order = {"state": "opened", "order_by": "updated_at", "sort": "desc"}
        require(order.items() <= request.query.items(), 400, "the stand-in knows only one order")
        rows = [
            {"iid": pull.number, "draft": pull.is_draft, "sha": pull.head}
            | {"created_at": pull.created_at, "updated_at": updated_at}
            for pull, updated_at in self.latest_first()
        ]
        return self.paged(request, rows)

    @route("POST", rf"{PROJECT}/statuses/(\w+)")
    def set_own_status(self, request, commit):
        states = {"pending": "pending", "success": "success", "failed": "failure"}
        require(request.json["state"] in states, 400, "state does not have a valid value")
        require("ref" in request.json or "pipeline_id" in request.json, 400, "the pipeline would be a guess")
        state = states[request.json["state"]]
        if state == "pending" == self.own_statuses.get(commit):
            raise Refusal(400, "Cannot transition status via :enqueue from :pending", is_fair=True)
        self.own_statuses[commit] = state
        return {}

    @route("GET", f"{REQUEST}/versions")
    def versions(self, request, number):
        heads = reversed(self.pull(number).heads)
        return self.paged(request, [{"head_commit_sha": head, "created_at": at} for head, at in heads])

    @route("GET", f"{API}/users")
    def users(self, request):
        return [{"id": USERS.index(request.query["username"]) + 1}]

    @route("GET", f"{PROJECT}/members/all/#")
    def member(self, _, number):
        return {"access_level": 30 if USERS[number - 1] in WRITERS else 20}

    def refs(self, pull):
        return {"base_sha": pull.base, "start_sha": pull.start, "head_sha": pull.head}

    def move_comments(self, pull):
        """Moves each thread whose line is unchanged to the new head. Its `line_range` keeps the old numbers."""
        for comment in pull.inline:
            position = comment["place"]
            if line := position.get("new_line"):
                before, after = (
                    self.clone.git("show", f"{commit}:{position['new_path']}", code=None).splitlines()
                    for commit in (position["head_sha"], pull.head)
                )
                for old, new, size in difflib.SequenceMatcher(None, before, after, False).get_matching_blocks():
                    if old < line <= old + size:
                        comment["place"] = position | self.refs(pull) | {"new_line": line - old + new}

    def place_on_added_line(self, pull, path, line, start):
        line_range = start and {"start": {"new_line": start}, "end": {"new_line": line}}
        return self.refs(pull) | {"old_path": path, "new_path": path, "new_line": line, "line_range": line_range}

    def apply_suggestion(self, user, number, comment, files):
        """Commits `files` as the comment's suggestion, which also resolves its thread."""
        comment.update(is_applied=True, resolver=user)
        self.clone.push(self.pulls[number].branch, files)

    @route("GET", REQUEST)
    def get_request(self, _, number):
        """Returns a merge request. Just after a push, its diff has not been worked out."""
        pull = self.pull(number)
        refs = self.refs(pull) if pull.is_worked_out else None
        pull.is_worked_out = True
        return {
            "state": "opened",
            "title": "Read",
            "description": pull.description or None,
            "source_branch": pull.branch,
            "target_branch": "main",
            "draft": pull.is_draft,
            "sha": pull.head,
            "diff_refs": refs,
            "author": {"username": "author"},
            "labels": self.labels,
            "web_url": self.link(number),
            "changes_count": str(len(pull.files)),
            "head_pipeline": {"status": "failed"} if pull.head in self.statuses else None,
        }

    @route("GET", f"{REQUEST}/diffs")
    def diffs(self, request, number):
        require(self.version >= (15, 7), 404, "404 Not Found")

        def row(file):
            signs = {"new_file": "new file", "deleted_file": "deleted file", "renamed_file": "rename from"}
            patch = re.sub("[\udc80-\udcff]", "\ufffd", file.patch)
            is_collapsed = len(file.patch) >= 20_000
            own = {
                "old_path": file.old,
                "new_path": file.new,
                "a_mode": "100644",
                "b_mode": "100644",
                "diff": "" if is_collapsed else patch,
            }
            if self.version >= (18, 4):
                own |= {"collapsed": is_collapsed, "too_large": False}
            return own | {name: sign in file.header for name, sign in signs.items()}

        page = self.paged(request, [row(file) for file in self.pull(number).files])
        if self.version == (17, 11):
            request.headers.clear()
        return page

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
    def get_tree(self, request):
        commit = "main" if request.query["ref"] == "HEAD" else request.query["ref"]
        entries = self.tree(f"{commit}:{request.query.get('path', '')}")
        require(entries, 404, "404 Tree Not Found")
        return self.paged(request, [{"name": name, "mode": mode, "id": id} for mode, id, name in entries])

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
            "suggestions": [{"applied": True}] if comment.get("is_applied") else [],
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
        pull = self.pull(number)
        first = self.find(pull.inline + pull.remarks, wanted)
        if "place" in first:
            return self.row(self.reply(BOT, number, first, request.json["body"]))
        return self.row(self.comment(pull.remarks, BOT, request.json["body"], root=wanted))

    @route("PUT", f"{REQUEST}/discussions/d#")
    def resolve_thread(self, request, number, wanted):
        require(request.json == {"resolved": True}, 400, "resolved is missing")
        self.find(self.pull(number).inline, wanted)["resolver"] = BOT
        return {}

    @route("GET", f"{REQUEST}/notes/#/award_emoji")
    def emoji(self, request, number, wanted):
        reactions = self.find(self.pull(number).inline, wanted)["reactions"]
        return self.paged(
            request,
            [{"user": {"username": name}, "name": "thumbsup" if is_up else "thumbsdown"} for name, is_up in reactions],
        )
