"""A real Gitea, with an author, a reviewer and one private repository."""

import base64
import json
import os
import urllib.request

from lab import eventually, free_port, run
from postgres import AS_USER

SETTINGS = """
RUN_USER = git
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = {page_size}
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
"""


class Gitea:
    def __init__(self, lab, names=("author", "reviewer"), page_size=2):
        port = free_port()
        folder = lab.folder / "gitea"
        config = lab.write("gitea/app.ini", SETTINGS.format(folder=folder, port=port, page_size=page_size))
        users = lab.write("gitea/passwd", f"git:x:65532:65532::{folder}:/bin/sh\n")
        # Gitea refuses to run as root.
        gitea = [*AS_USER, "--dev-bind", "/", "/", "--ro-bind", users, "/etc/passwd", "gitea", f"--config={config}"]
        env = {**os.environ, "HOME": str(folder), "USER": "git"}
        run(*gitea, "migrate", env=env)
        self.admin = lambda *args: run(*gitea, "admin", "user", *args, env=env).stdout
        self.url = f"http://127.0.0.1:{port}"
        self.tokens = {}
        for user in names:
            flags = [f"--username={user}", f"--email={user}@example.com", "--random-password", "--access-token"]
            created = self.admin("create", *flags, "--must-change-password=false")
            self.tokens[user] = created.split("Access token was successfully created... ")[1].split()[0]
        lab.start("gitea", *gitea, "web", env=env)
        lab.wait_for("gitea", lambda: self.call("author", "GET", "/version"))
        self.call("author", "POST", "/user/repos", name="widgets", auto_init=True, private=True, default_branch="main")
        self.repo("author", "PUT", "collaborators/reviewer", permission="write")

    def call(self, user, method, path, **body):
        headers = {"content-type": "application/json", "authorization": f"token {self.tokens[user]}"}
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(f"{self.url}/api/v1{path}", data, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as answer:
            return json.loads(answer.read() or "{}")

    def repo(self, user, method, path, **body):
        return self.call(user, method, f"/repos/author/widgets/{path}", **body)

    def push(self, clone, branch):
        remote = self.url.replace("//", f"//author:{self.tokens['author']}@")
        clone.git("push", "--force", f"{remote}/author/widgets.git", branch)
        head = clone.head(branch)
        eventually(lambda: self.repo("author", "GET", f"branches/{branch}")["commit"]["id"] == head, "the push")

    def commit(self, name, text, **where):
        """Commits a file and returns its new id, which the next change to it has to name as `sha`."""
        method = "PUT" if "sha" in where else "POST"
        content = base64.b64encode(text.encode()).decode()
        return self.repo("author", method, f"contents/{name}", content=content, **where)["content"]["sha"]

    def comment(self, user, pull, name, line, body):
        comments = [{"path": name, "new_position": line, "body": body}]
        self.repo(user, "POST", f"pulls/{pull}/reviews", event="COMMENT", body="", comments=comments)
