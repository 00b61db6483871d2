"""A scripted model that calls tools. It looks for the callers of a function whose result has changed, and cites one."""

import json
import re

from servers import ScriptedModel, answer

LOAD = "package a\n\n// load never returns nil.\nfunc load(name string) *Item {{\n\treturn {}\n}}\n"
CALLER = "package a\n\nfunc show(name string) {\n\tprint(load(name).Size)\n}\n"
BASE = {"load.go": LOAD.format("orEmpty(items[name])"), "cmd/show all.go": CALLER}
CHANGE = {"load.go": LOAD.format("items[name]")}
MESSAGE = "`load` now returns nil for an unknown name, and a caller reads a field of its result."


def call(tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": "call00001", "type": "function", "function": function}]}


class Reader(ScriptedModel):
    def __init__(self, lab):
        super().__init__()
        self.answer = read
        self.url = self.values(lab)["generation"]["url"]

    def finder_turns(self):
        return [prompt for prompt in self.prompts if "Review this diff." in prompt]


def read(request):
    messages = request["messages"]
    if "tools" not in request:
        return answer(request)
    if "List the folder" in messages[1]["content"]:
        return call("list_folder", path="src")
    if messages[-1]["role"] != "tool":
        return call("find_symbol", name="load")
    use = re.search(r"^(.+)\n(\d+): (.*load\(name\)\.\w+.*)", messages[-1]["content"], re.M)
    if "Is it mended?" in messages[1]["content"]:
        evidence = {"path": "cmd/show all.go", "line": 4, "code": "print(load(name))", "why": "It reads no field."}
        return json.dumps({"state": "open" if use else "mended", "evidence": [evidence]})
    if "The developer now writes" in messages[1]["content"]:
        evidence = {"path": use[1], "revision": "head", "line": int(use[2]), "code": use[3], "why": "It calls it."}
        return json.dumps({"answer": "`show` does.", "evidence": [evidence]})
    if "Try to refute it." in messages[1]["content"]:
        evidence = {"path": use[1], "revision": "head", "line": int(use[2]), "code": use[3], "why": "It has no check."}
        old = {"path": "load.go", "revision": "base", "line": 5, "code": "orEmpty(items[name])", "why": "It was safe."}
        return json.dumps({"verdict": "confirmed", "evidence": [evidence, old], "mend": "elsewhere"})
    issue = {"path": "load.go", "line": 5, "category": "interface", "severity": "critical", "message": MESSAGE}
    return json.dumps({"issues": [issue] if use and "File: load.go" in messages[1]["content"] else []})
