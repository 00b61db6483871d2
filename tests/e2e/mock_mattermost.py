"""A strict stand-in for Mattermost, under a sub-path."""

import base64
import hashlib
import json
import queue
import re
import struct
import time
import urllib.parse
import uuid

from mock_forge import outside_code
from relay import Call
from servers import Handler, serve

TOKEN = "a-token-for-the-bot"
COMMAND_TOKEN = "a-token-for-the-command"
BOT = "b" * 26


def new_id():
    return uuid.uuid4().hex[:26]


class Mattermost:
    """A server on which every connection hears every post, the bot's own too."""

    def __init__(self, lab):
        self.posts = []
        self.listeners = []
        self.hooks = {}
        self.expired_hooks = set()
        self.complaints = []
        self.planned_failures = []
        chat = self

        class Api(Handler):
            protocol_version = "HTTP/1.1"

            def do_GET(self):
                path = self.path.removeprefix("/chat")
                body = json.loads(self.body() or "null")
                if path.startswith("/api") and self.headers["authorization"] != f"Bearer {TOKEN}":
                    return self.send(401, b'{"message": "Invalid or expired session"}')
                if path == "/api/v4/websocket":
                    return chat.stream(self)
                mishap = chat.planned_failures.pop(0) if body and chat.planned_failures else None
                if mishap == 429:
                    return self.send(429, b"limit exceeded", {"retry-after": 1})
                status, answer = chat.answer(self.command, path, body)
                if status >= 400 and path.split("/")[-1] not in chat.expired_hooks:
                    chat.complaints.append((path, answer))
                self.send(mishap or status, json.dumps(answer).encode())

            do_POST = do_GET

        self.url = serve(lab, Api) + "/chat"
        self.settings = {
            "mattermost__url": self.url,
            "mattermost__token": TOKEN,
            "mattermost__command_token": COMMAND_TOKEN,
        }
        lab.callback(self.hang_up)

    def answer(self, method, path, body):
        text = body and body.get("message", body.get("text"))
        if text and (len(text) > 16_383 or re.search(r"(^|\s)@\w|!\[", outside_code(text))):
            return 400, "it is too long, would notify someone, or would load an image"
        if text and re.search(r"\\[<&$%/=:]", outside_code(text)):
            return 400, "the web app would show a backslash"
        match method, path.split("/")[1:]:
            case "GET", ["api", "v4", "users", "me"]:
                return 200, {"id": BOT, "username": "precedent"}
            case "GET", ["api", "v4", "posts", root, "thread"]:
                return 200, {
                    "posts": {post["id"]: post for post in self.posts if root in (post["id"], post["root_id"])}
                }
            case "GET", ["api", "v4", "channels", channel, "posts"]:
                return 200, {"posts": {post["id"]: post for post in self.posts if post["channel_id"] == channel}}
            case "POST", ["api", "v4", "posts"]:
                if "root_id" in body and not any(
                    (other["id"], other["root_id"], other["channel_id"]) == (body["root_id"], "", body["channel_id"])
                    for other in self.posts
                ):
                    return 400, "Invalid RootId parameter."
                return 201, self.say(body["channel_id"], text, body.get("root_id", ""), BOT, body["props"])
            case "POST", ["hooks", "commands", hook] if hook in self.expired_hooks:
                return 404, "Couldn't find the command"
            case "POST", ["hooks", "commands", hook] if len(self.hooks.get(hook, [0] * 5)) < 5:
                self.hooks[hook].append(body)
                return 200, "ok"
        return 404, "there is no such route"

    def stream(self, handler):
        key = handler.headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        handler.send(101, b"", {"upgrade": "websocket", "connection": "Upgrade", "sec-websocket-accept": accept})
        handler.close_connection = True
        events = queue.Queue()
        events.put({"event": "hello", "data": {}})
        self.listeners.append(events)
        while event := events.get():
            data = json.dumps(event).encode()
            handler.wfile.write(
                (struct.pack("!BB", 0x81, len(data)) if len(data) < 126 else struct.pack("!BBH", 0x81, 126, len(data)))
                + data
            )

    def hang_up(self):
        while self.listeners:
            self.listeners.pop().put(None)

    def say(self, channel, message, root="", user="u" * 26, props=()):
        post = {"id": new_id(), "channel_id": channel, "root_id": root, "user_id": user, "message": message}
        self.posts.append(post := post | {"type": "", "props": dict(props), "create_at": time.time_ns() // 1000})
        for events in self.listeners:
            events.put({"event": "posted", "data": {"channel_type": "O", "post": json.dumps(post)}})
        return post

    def answers(self, post):
        return [reply["message"] for reply in self.posts if reply["user_id"] == BOT and reply["root_id"] == post["id"]]

    def command(self, gateway, channel, text, token=COMMAND_TOKEN):
        """Sends a slash command, and returns the status, the immediate answer, and the list that gets later answers."""
        self.hooks[hook := new_id()] = []
        form = {
            "token": token,
            "text": text,
            "channel_id": channel,
            "response_url": f"https://site.invalid/hooks/commands/{hook}",
        }
        headers = {"content-type": "application/x-www-form-urlencoded"}
        status, body, _ = Call("POST", "/webhooks/mattermost", headers, urllib.parse.urlencode(form).encode()).send(
            gateway.url
        )
        return status, json.loads(body)["text"] if status == 200 else None, self.hooks[hook]
